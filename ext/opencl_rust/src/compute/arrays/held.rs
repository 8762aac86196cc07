//! Counted references into the arena, for the code of operations. Each adds one to the `holders` of its value or
//! storage until it is dropped.

use crate::compute::arrays::arena::{Arena, StorageId};
use crate::compute::arrays::values::{Backend, ValueId};
use crate::compute::graph::node;
use crate::compute::memory::{Block, DeferredChecks};
use crate::compute::model::{DType, Layout};
use crate::compute::programs::Primitive;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// The arena's backend outside tests, with real buffers and kernels.
pub struct OnDevice;

impl Backend for OnDevice {
    type Buffer = Rc<Block>;
    type Primitive = &'static dyn Primitive;

    #[inline]
    fn bytes(block: &Rc<Block>) -> usize {
        block.size
    }

    #[inline]
    fn is_exposed(block: &Rc<Block>) -> bool {
        block.is_exposed()
    }

    #[inline]
    fn deferred_checks(block: &Rc<Block>) -> DeferredChecks {
        block.deferred_checks()
    }
}

/// While the arena is borrowed, no [`HeldValue`] or [`HeldStorage`] may be cloned or dropped, and Ruby may not be
/// called.
pub type SharedArena = Rc<RefCell<Arena<OnDevice>>>;

/// A view of a held value.
pub type Elements = node::ElementsOf<HeldValue>;
/// An operand that holds the value that it reads.
pub type Term = node::TermOf<HeldValue>;
pub type Terms = SmallVec<[Term; 3]>;

/// A counted reference to a value. The elements do not change while it exists, since a writer that finds the value held
/// works on a copy.
pub struct HeldValue {
    arena: SharedArena,
    pub(super) id: ValueId,
}

impl HeldValue {
    /// Takes over a reference that has already been counted.
    #[inline]
    pub(super) fn adopt(arena: &SharedArena, id: ValueId) -> Self {
        Self { arena: arena.clone(), id }
    }

    #[inline]
    pub(super) fn new(arena: &SharedArena, id: ValueId) -> Self {
        arena.borrow_mut().values.hold(id);
        Self::adopt(arena, id)
    }

    /// The value's buffer. `None` while the value is pending.
    #[inline]
    pub fn block(&self) -> Option<Rc<Block>> {
        self.arena.borrow().values[self.id].buffer().cloned()
    }

    pub fn deferred_checks(&self) -> DeferredChecks {
        self.arena.borrow().values[self.id].deferred_checks()
    }

    /// Whether every element is known to be an index in `0..length`.
    pub fn lies_below(&self, length: usize) -> bool {
        self.arena.borrow().values[self.id].index_limit.is_some_and(|limit| limit <= length)
    }

    /// Whether every element is known to be a valid index for an axis of `length`, where negative indices count from
    /// the end.
    pub fn is_valid_index_for(&self, length: usize) -> bool {
        let checked = self.arena.borrow().values[self.id].checked_length;
        self.lies_below(length) || checked.is_some_and(|checked| checked <= length)
    }

    /// Records that the elements that `layout` selects have been checked as indices for an axis of `length`. If they
    /// are the whole value, and it cannot change, later calls need not check them again.
    pub fn note_checked(&self, layout: &Layout, dtype: DType, length: usize) {
        let value = &mut self.arena.borrow_mut().values[self.id];
        if dtype == value.dtype && layout.covers(value.size) && !value.may_change() {
            value.checked_length = Some(length);
        }
    }

    /// Records that every element is an index in `0..length`.
    pub fn limit_to(&self, length: usize) {
        self.arena.borrow_mut().values[self.id].index_limit = Some(length);
    }
}

impl PartialEq for HeldValue {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && Rc::ptr_eq(&self.arena, &other.arena)
    }
}

impl Clone for HeldValue {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(&self.arena, self.id)
    }
}

impl Drop for HeldValue {
    #[inline]
    fn drop(&mut self) {
        self.arena.borrow_mut().values.drop_hold(self.id);
    }
}

/// A counted reference to a storage, the mutable identity that an array shares with its views.
pub struct HeldStorage {
    arena: SharedArena,
    pub(super) id: StorageId,
}

impl HeldStorage {
    /// Takes over a reference that has already been counted.
    #[inline]
    pub(super) fn adopt(arena: &SharedArena, id: StorageId) -> Self {
        Self { arena: arena.clone(), id }
    }

    /// The storage's current value.
    #[inline]
    pub fn value(&self) -> HeldValue {
        let id = self.arena.borrow()[self.id].value;
        HeldValue::new(&self.arena, id)
    }
}

impl Clone for HeldStorage {
    #[inline]
    fn clone(&self) -> Self {
        self.arena.borrow_mut().hold_storage(self.id);
        Self::adopt(&self.arena, self.id)
    }
}

impl Drop for HeldStorage {
    #[inline]
    fn drop(&mut self) {
        self.arena.borrow_mut().drop_storage_hold(self.id);
    }
}
