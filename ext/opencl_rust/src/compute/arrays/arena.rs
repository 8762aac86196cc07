//! The one owner of a Compute's arrays. A DeviceArray has a handle, the handle has a view of a storage, and the storage
//! names the value that it has now. Views share a storage, and `dup` shares a value. A write gives a storage another value.

use crate::compute::arrays::scopes::{HandleId, OUTSIDE, ScopeId, Scopes};
use crate::compute::arrays::values::{Backend, ValueId, Values};
use crate::compute::model::{DType, Layout};
use slab::Slab;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StorageId(u32);

/// What an array shares with its views.
pub struct Storage {
    pub value: ValueId,
    /// The handles that name it, and the code that holds it for a while.
    holders: u32,
    /// How often it has been written by us, or lent to be written.
    pub writes: u64,
    /// Whether commands that are not ours may have written it.
    pub has_other_writers: bool,
}

/// Which elements of a storage a DeviceArray has.
pub struct View {
    pub storage: StorageId,
    pub layout: Layout,
    /// That of the storage's value, unless it is a field of structs.
    pub dtype: DType,
    pub refuses_writes: bool,
}

/// It lives until the collector takes its DeviceArray, long after a scope has freed the rest, and so is kept small.
struct HandleSlot {
    /// Its place among the views. `None` once it has been released.
    view: Option<u32>,
    scope: ScopeId,
    /// Its place among the handles of that scope.
    place: u32,
    /// Whether the block of its scope returns it.
    is_kept: bool,
    was_released_by_its_scope: bool,
}

pub struct Arena<B: Backend> {
    pub values: Values<B>,
    pub scopes: Scopes,
    storages: Slab<Storage>,
    views: Slab<View>,
    handles: Slab<HandleSlot>,
}

impl<B: Backend> Index<StorageId> for Arena<B> {
    type Output = Storage;

    #[inline]
    fn index(&self, id: StorageId) -> &Storage {
        &self.storages[id.0 as usize]
    }
}

impl<B: Backend> IndexMut<StorageId> for Arena<B> {
    #[inline]
    fn index_mut(&mut self, id: StorageId) -> &mut Storage {
        &mut self.storages[id.0 as usize]
    }
}

impl<B: Backend> Arena<B> {
    pub fn new() -> Self {
        Self {
            values: Values::new(),
            scopes: Scopes::new(),
            storages: Slab::new(),
            views: Slab::new(),
            handles: Slab::new(),
        }
    }

    /// A new storage, which the caller holds.
    #[inline]
    pub fn add_storage(&mut self, value: ValueId) -> StorageId {
        self.values[value].storages += 1;
        let storage = Storage { value, holders: 1, writes: 0, has_other_writers: false };
        StorageId(self.storages.insert(storage) as u32)
    }

    #[inline]
    pub fn hold_storage(&mut self, id: StorageId) {
        self[id].holders += 1;
    }

    #[inline]
    pub fn let_storage_go(&mut self, id: StorageId) {
        self[id].holders -= 1;
        if self[id].holders == 0 {
            let value = self.storages.remove(id.0 as usize).value;
            self.values[value].storages -= 1;
            self.values.free_if_unwanted(value);
        }
    }

    /// Gives a storage another value, unless another thread has done so since it had `old`, or has lent it. Pending work
    /// keeps the old one. It says whether it has.
    pub fn replace(&mut self, id: StorageId, old: ValueId, new: ValueId) -> bool {
        if self[id].value != old || self.values[old].may_change() {
            return false;
        }
        self[id].value = new;
        self[id].writes += 1;
        self.values[new].storages += 1;
        self.values[old].storages -= 1;
        self.values.free_if_unwanted(old);
        true
    }

    /// Lets the caller, who holds `value`, write it in place, if the storage still has that and nothing else can see it.
    pub fn begin_loan(&mut self, id: StorageId, value: ValueId) -> bool {
        let is_current = self[id].value == value;
        let value = &mut self.values[value];
        let is_alone = (value.storages, value.readers, value.holders) == (1, 0, 1);
        if !(is_current && (is_alone || value.may_change())) {
            return false;
        }
        value.is_lent = true;
        (value.index_limit, value.checked_length) = (None, None);
        self[id].writes += 1;
        true
    }

    /// A handle that holds the storage of `view` until it is released, or `scope` ends.
    #[inline]
    pub fn add_handle(&mut self, view: View, scope: ScopeId) -> HandleId {
        self.hold_storage(view.storage);
        let view = Some(self.views.insert(view) as u32);
        let slot = HandleSlot {
            view,
            scope: OUTSIDE,
            place: 0,
            is_kept: false,
            was_released_by_its_scope: false,
        };
        let id = HandleId(self.handles.insert(slot) as u32);
        self.join_scope(id, scope);
        id
    }

    #[inline]
    fn join_scope(&mut self, id: HandleId, scope: ScopeId) {
        let handle = &mut self.handles[id.0 as usize];
        handle.scope = scope;
        if scope != OUTSIDE {
            let handles = &mut self.scopes[scope].handles;
            handle.place = handles.len() as u32;
            handles.push(id);
        }
    }

    /// `None` once the handle has been released.
    #[inline]
    pub fn view(&self, id: HandleId) -> Option<&View> {
        self.handles[id.0 as usize].view.map(|place| &self.views[place as usize])
    }

    pub fn was_released_by_its_scope(&self, id: HandleId) -> bool {
        self.handles[id.0 as usize].was_released_by_its_scope
    }

    #[inline]
    pub fn release(&mut self, id: HandleId) {
        if let Some(place) = self.handles[id.0 as usize].view.take() {
            let storage = self.views.remove(place as usize).storage;
            self.let_storage_go(storage);
        }
    }

    /// For a DeviceArray that the collector has taken.
    #[inline]
    pub fn remove_handle(&mut self, id: HandleId) {
        self.release(id);
        let HandleSlot { scope, place, .. } = self.handles.remove(id.0 as usize);
        if scope != OUTSIDE {
            let handles = &mut self.scopes[scope].handles;
            handles.swap_remove(place as usize);
            if let Some(moved) = handles.get(place as usize) {
                self.handles[moved.0 as usize].place = place;
            }
        }
    }

    pub fn open_scope(&mut self, fiber: usize) -> ScopeId {
        let pending = self.values.new_list();
        self.scopes.open(fiber, pending)
    }

    /// Notes that the block of `scope` returns a handle.
    pub fn keep(&mut self, id: HandleId, scope: ScopeId) {
        let handle = &mut self.handles[id.0 as usize];
        handle.is_kept |= handle.scope == scope;
    }

    /// Ends a scope. `spares` is told whether its block returns a handle, and says whether that passes to the scope
    /// around it. It gives the pending values that an array still has, oldest first.
    pub fn close_scope(&mut self, id: ScopeId, spares: impl Fn(bool) -> bool) -> Vec<ValueId> {
        let (scope, around) = self.scopes.close(id);
        // From the newest, so that each value is freed with its handle, and not by a cascade.
        for handle in scope.handles.into_iter().rev() {
            if spares(std::mem::take(&mut self.handles[handle.0 as usize].is_kept)) {
                self.join_scope(handle, around);
            } else {
                self.join_scope(handle, OUTSIDE);
                self.handles[handle.0 as usize].was_released_by_its_scope =
                    self.view(handle).is_some();
                self.release(handle);
            }
        }
        let pending = self.values.listed(scope.pending).iter().copied();
        let mut survivors: Vec<_> =
            pending.filter(|value| self.values[*value].storages > 0).collect();
        survivors.sort_unstable_by_key(|value| self.values[*value].serial);
        self.values.merge_list(scope.pending, self.scopes[around].pending);
        survivors
    }
}
