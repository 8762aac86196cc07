//! The handle that a DeviceArray holds. It is an index into one table for all Computes, so making a DeviceArray
//! allocates only the Ruby object.

use crate::cl::program::FrozenFlag;
use crate::compute::arrays::arena::StorageView;
use crate::compute::arrays::array::Array;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::HeldStorage;
use crate::compute::arrays::scopes::HandleId;
use crate::vm::Guarded;
use slab::Slab;
use std::any::Any;
use std::rc::Rc;

static HANDLES: Guarded<Slab<HandleEntry>> = Guarded::new(Slab::new());

/// One entry of the table: the engine that owns the array, and the array's id in that engine's arena.
struct HandleEntry {
    engine: Rc<Engine>,
    id: HandleId,
    /// The flag that tells kernels and recordings of a `freeze`. It is created when the array is first exported for
    /// writing.
    frozen: Option<FrozenFlag>,
    /// The array's position on the tapes of automatic differentiation. The type belongs to a higher layer.
    track: Option<Rc<dyn Any>>,
}

/// Owns an entry of the table, and removes it when dropped.
pub struct ArrayHandle(usize);

/// A copyable reference to a handle, which is valid for as long as its DeviceArray lives.
#[derive(Clone, Copy)]
pub struct HandleKey(usize);

impl ArrayHandle {
    /// A handle for an array, in the innermost scope of the running fiber.
    pub fn new(Array { engine, storage, layout, dtype, refuses_writes }: Array) -> Self {
        let scope = engine.current_scope();
        let id = {
            let mut arena = engine.arena.borrow_mut();
            let value = arena[storage.id].value;
            arena.note_deferred(value, scope);
            arena.add_handle(
                StorageView { storage: storage.id, layout, dtype, refuses_writes },
                scope,
            )
        };
        Self::of(engine, id)
    }

    #[inline]
    pub(super) fn of(engine: Rc<Engine>, id: HandleId) -> Self {
        Self(HANDLES.with(|all| all.insert(HandleEntry { engine, id, frozen: None, track: None })))
    }

    pub fn with_track(self, track: Option<Rc<dyn Any>>) -> Self {
        HANDLES.with(|all| all[self.0].track = track);
        self
    }

    /// Gives up ownership, and returns the index for a Ruby object to keep.
    #[inline]
    pub fn into_number(self) -> usize {
        std::mem::ManuallyDrop::new(self).0
    }

    /// The inverse of [`Self::into_number`]. Of the handles made from one `number`, at most one may be dropped.
    #[inline]
    pub fn from_number(number: usize) -> Self {
        Self(number)
    }

    #[inline]
    pub fn key(&self) -> HandleKey {
        HandleKey(self.0)
    }
}

impl Drop for ArrayHandle {
    #[inline]
    fn drop(&mut self) {
        let HandleEntry { engine, id, .. } = HANDLES.with(|all| all.remove(self.0));
        engine.arena.borrow_mut().remove_handle(id);
    }
}

impl HandleKey {
    #[inline]
    pub(super) fn owner(self) -> (Rc<Engine>, HandleId) {
        HANDLES.with(|all| (all[self.0].engine.clone(), all[self.0].id))
    }

    /// The handle's id in the arena of `engine`. `None` if it belongs to another engine.
    #[inline]
    pub(super) fn id_in(self, engine: &Rc<Engine>) -> Option<HandleId> {
        HANDLES.with(|all| Rc::ptr_eq(&all[self.0].engine, engine).then_some(all[self.0].id))
    }

    /// The handle's array. `None` once the handle has been released.
    #[inline]
    pub fn array(self) -> Option<Array> {
        let (engine, id) = self.owner();
        let mut arena = engine.arena.borrow_mut();
        let &StorageView { storage, ref layout, dtype, refuses_writes } = arena.view(id)?;
        let layout = layout.clone();
        arena.hold_storage(storage);
        drop(arena);
        Some(Array {
            storage: HeldStorage::adopt(&engine.arena, storage),
            engine,
            layout,
            dtype,
            refuses_writes,
        })
    }

    #[inline]
    pub fn track(self) -> Option<Rc<dyn Any>> {
        HANDLES.with(|all| all[self.0].track.clone())
    }

    pub fn was_released_by_its_scope(self) -> bool {
        let (engine, id) = self.owner();
        engine.arena.borrow().was_released_by_its_scope(id)
    }

    /// Releases the array. Its memory lasts for as long as views, pending results or commands need it.
    pub fn release(self) {
        let (engine, id) = self.owner();
        engine.arena.borrow_mut().release(id);
    }

    /// Calls `change` with the flag that tells kernels and recordings of a `freeze`, which is `None` until it is
    /// created.
    pub fn with_frozen_flag<T>(self, change: impl FnOnce(&mut Option<FrozenFlag>) -> T) -> T {
        HANDLES.with(|all| change(&mut all[self.0].frozen))
    }
}
