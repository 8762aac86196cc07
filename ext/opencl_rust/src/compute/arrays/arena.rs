//! The arena, which owns all arrays of one Compute. There are four levels between a Ruby object and its data:
//!
//! | Level | Is |
//! |---|---|
//! | Handle | What one DeviceArray holds. It belongs to a scope, whose end may release it |
//! | View | A layout and a type over a storage |
//! | Storage | The mutable identity that an array shares with its views. It names their current value |
//! | Value | One immutable version of all the elements: a buffer, or a pending operation |
//!
//! ```text
//! x = gpu.array(...)    x -> storage A -> value 1, a buffer
//! v = x[0..1]           v -> storage A                        a view shares the storage
//! d = x.dup             d -> storage B -> value 1             a copy shares the value
//! y = x + 1             y -> storage C -> value 2, pending, which reads value 1
//! x[0] = 5              storage A -> value 3                  v sees the write; d and y keep value 1
//! ```

use crate::compute::arrays::scopes::{HandleId, OUTSIDE, ScopeId, Scopes};
use crate::compute::arrays::values::{Backend, ValueId, Values};
use crate::compute::model::{DType, Layout};
use slab::Slab;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StorageId(u32);

/// The mutable identity that an array shares with its views.
pub struct Storage {
    /// The current contents.
    pub value: ValueId,
    /// The reference count: handles, and Rust code that holds the storage for a while.
    holders: u32,
    /// How many times the storage has been written by the array library, or exported for writing.
    pub writes: u64,
    /// Whether commands outside the array library, such as a user's kernel, may have written the storage.
    pub has_other_writers: bool,
}

/// Which elements of a storage one DeviceArray sees.
pub struct StorageView {
    pub storage: StorageId,
    pub layout: Layout,
    /// The element type. It is that of the storage's value, unless the view is a field of an array of structs.
    pub dtype: DType,
    /// Whether writing through the view is an error, since it is a copy where NumPy would have given a view.
    pub refuses_writes: bool,
}

/// The arena's record of one handle. It lives until the DeviceArray is garbage collected, long after a scope has freed
/// the view, and so is kept small.
struct HandleSlot {
    /// The index of the handle's view. `None` once the handle has been released.
    view: Option<u32>,
    scope: ScopeId,
    /// The handle's index in its scope's list of handles.
    index: u32,
    /// Whether the block of the handle's scope has returned the array.
    is_returned: bool,
    was_released_by_its_scope: bool,
}

pub struct Arena<B: Backend> {
    pub values: Values<B>,
    pub scopes: Scopes,
    storages: Slab<Storage>,
    views: Slab<StorageView>,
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

    /// Adds a storage for `value`. The caller owns its one reference.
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

    /// Drops one reference to a storage, and frees the storage with the last.
    #[inline]
    pub fn drop_storage_hold(&mut self, id: StorageId) {
        self[id].holders -= 1;
        if self[id].holders == 0 {
            let value = self.storages.remove(id.0 as usize).value;
            self.values[value].storages -= 1;
            self.values.free_if_unreferenced(value);
        }
    }

    /// Compare-and-swap of a storage's value from `old` to `new`. It returns false, and does nothing, if another thread
    /// has replaced `old` or has exported it for writing. Pending operations that read `old` keep it.
    pub fn replace(&mut self, id: StorageId, old: ValueId, new: ValueId) -> bool {
        if self[id].value != old || self.values[old].may_change() {
            return false;
        }
        self[id].value = new;
        self[id].writes += 1;
        self.values[new].storages += 1;
        self.values[old].storages -= 1;
        self.values.free_if_unreferenced(old);
        true
    }

    /// Marks `value` as exported for writing in place, and returns whether that is allowed. The storage must still have
    /// `value`, and either nothing but the storage and the caller refers to it, or it is exported for writing already.
    pub fn begin_export(&mut self, id: StorageId, value: ValueId) -> bool {
        let is_current = self[id].value == value;
        let value = &mut self.values[value];
        let is_alone = (value.storages, value.readers, value.holders) == (1, 0, 1);
        if !(is_current && (is_alone || value.may_change())) {
            return false;
        }
        value.is_exported = true;
        (value.index_limit, value.checked_length) = (None, None);
        self[id].writes += 1;
        true
    }

    /// Adds a handle, which holds the storage of `view` until the handle is released or `scope` ends.
    #[inline]
    pub fn add_handle(&mut self, view: StorageView, scope: ScopeId) -> HandleId {
        self.hold_storage(view.storage);
        let view = Some(self.views.insert(view) as u32);
        let slot = HandleSlot {
            view,
            scope: OUTSIDE,
            index: 0,
            is_returned: false,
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
            handle.index = handles.len() as u32;
            handles.push(id);
        }
    }

    /// The view of a handle. `None` once the handle has been released.
    #[inline]
    pub fn view(&self, id: HandleId) -> Option<&StorageView> {
        self.handles[id.0 as usize].view.map(|index| &self.views[index as usize])
    }

    pub fn was_released_by_its_scope(&self, id: HandleId) -> bool {
        self.handles[id.0 as usize].was_released_by_its_scope
    }

    /// Drops a handle's view and its reference to the storage. The handle itself remains, and reports that it is
    /// released.
    #[inline]
    pub fn release(&mut self, id: HandleId) {
        if let Some(index) = self.handles[id.0 as usize].view.take() {
            let storage = self.views.remove(index as usize).storage;
            self.drop_storage_hold(storage);
        }
    }

    /// Removes the handle of a DeviceArray that has been garbage collected.
    #[inline]
    pub fn remove_handle(&mut self, id: HandleId) {
        self.release(id);
        let HandleSlot { scope, index, .. } = self.handles.remove(id.0 as usize);
        if scope != OUTSIDE {
            let handles = &mut self.scopes[scope].handles;
            handles.swap_remove(index as usize);
            if let Some(moved) = handles.get(index as usize) {
                self.handles[moved.0 as usize].index = index;
            }
        }
    }

    pub fn open_scope(&mut self, fiber: usize) -> ScopeId {
        let pending = self.values.new_list();
        self.scopes.open(fiber, pending)
    }

    /// Records that the block of `scope` returns the handle `id`. A handle of another scope is not affected.
    pub fn mark_returned(&mut self, id: HandleId, scope: ScopeId) {
        let handle = &mut self.handles[id.0 as usize];
        handle.is_returned |= handle.scope == scope;
    }

    /// Ends a scope. For each of the scope's handles, `escapes` is told whether the block returned it, and decides
    /// whether the handle moves to the enclosing scope or is released.
    ///
    /// Returns the escaping values, oldest first: the scope's pending values that some array still has.
    pub fn close_scope(&mut self, id: ScopeId, escapes: impl Fn(bool) -> bool) -> Vec<ValueId> {
        let (scope, enclosing) = self.scopes.close(id);
        // Newest first, so that each value is freed with its handle, and not in a cascade from its last reader.
        for handle in scope.handles.into_iter().rev() {
            if escapes(std::mem::take(&mut self.handles[handle.0 as usize].is_returned)) {
                self.join_scope(handle, enclosing);
            } else {
                self.join_scope(handle, OUTSIDE);
                self.handles[handle.0 as usize].was_released_by_its_scope =
                    self.view(handle).is_some();
                self.release(handle);
            }
        }
        let pending = self.values.listed(scope.pending).iter().copied();
        let mut escaping: Vec<_> =
            pending.filter(|value| self.values[*value].storages > 0).collect();
        escaping.sort_unstable_by_key(|value| self.values[*value].serial);
        self.values.merge_list(scope.pending, self.scopes[enclosing].pending);
        escaping
    }
}
