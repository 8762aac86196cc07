//! What a DeviceArray holds: a place in one table for all Computes, so that making it allocates nothing.

use crate::cl::program::FrozenFlag;
use crate::compute::arrays::arena::View;
use crate::compute::arrays::array::Array;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::HeldStorage;
use crate::compute::arrays::scopes::HandleId;
use crate::vm::Guarded;
use slab::Slab;
use std::any::Any;
use std::rc::Rc;

static HANDLES: Guarded<Slab<Record>> = Guarded::new(Slab::new());

struct Record {
    engine: Rc<Engine>,
    id: HandleId,
    /// Made when the array is first lent to be written.
    frozen: Option<FrozenFlag>,
    /// Its place on the tapes of `gradients`, which this layer does not know.
    track: Option<Rc<dyn Any>>,
}

/// It owns its record, and takes that out of the table when it is dropped.
pub struct Handle(usize);

/// Names a handle for as long as its DeviceArray lives.
#[derive(Clone, Copy)]
pub struct HandleKey(usize);

impl Handle {
    /// It belongs to the innermost scope of the running fiber.
    pub fn new(Array { engine, storage, layout, dtype, refuses_writes }: Array) -> Self {
        let scope = engine.current_scope();
        let id = {
            let mut arena = engine.arena.borrow_mut();
            let value = arena[storage.id].value;
            arena.put_off(value, scope);
            arena.add_handle(View { storage: storage.id, layout, dtype, refuses_writes }, scope)
        };
        Self::of(engine, id)
    }

    #[inline]
    pub(super) fn of(engine: Rc<Engine>, id: HandleId) -> Self {
        Self(HANDLES.with(|all| all.insert(Record { engine, id, frozen: None, track: None })))
    }

    pub fn with_track(self, track: Option<Rc<dyn Any>>) -> Self {
        HANDLES.with(|all| all[self.0].track = track);
        self
    }

    /// The number under which a Ruby object keeps it.
    #[inline]
    pub fn into_number(self) -> usize {
        std::mem::ManuallyDrop::new(self).0
    }

    /// The handle that gave `number`. At most one that is made from it may be dropped.
    #[inline]
    pub fn from_number(number: usize) -> Self {
        Self(number)
    }

    #[inline]
    pub fn key(&self) -> HandleKey {
        HandleKey(self.0)
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        let Record { engine, id, .. } = HANDLES.with(|all| all.remove(self.0));
        engine.arena.borrow_mut().remove_handle(id);
    }
}

impl HandleKey {
    #[inline]
    pub(super) fn owner(self) -> (Rc<Engine>, HandleId) {
        HANDLES.with(|all| (all[self.0].engine.clone(), all[self.0].id))
    }

    /// Its id in the arena of `engine`, if that is its own.
    #[inline]
    pub(super) fn id_in(self, engine: &Rc<Engine>) -> Option<HandleId> {
        HANDLES.with(|all| Rc::ptr_eq(&all[self.0].engine, engine).then_some(all[self.0].id))
    }

    /// `None` once it has been released.
    #[inline]
    pub fn array(self) -> Option<Array> {
        let (engine, id) = self.owner();
        let mut arena = engine.arena.borrow_mut();
        let &View { storage, ref layout, dtype, refuses_writes } = arena.view(id)?;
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

    /// Views, pending results and commands keep the memory that they need.
    pub fn release(self) {
        let (engine, id) = self.owner();
        engine.arena.borrow_mut().release(id);
    }

    /// Shows `change` the flag that tells kernels and recordings of a `freeze`, or the room for one.
    pub fn with_frozen_flag<T>(self, change: impl FnOnce(&mut Option<FrozenFlag>) -> T) -> T {
        HANDLES.with(|all| change(&mut all[self.0].frozen))
    }
}
