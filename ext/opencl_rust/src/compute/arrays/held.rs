//! Values and storages as the code of an operation holds them: each counts as a holder until it is dropped.

use crate::compute::arrays::arena::{Arena, StorageId};
use crate::compute::arrays::values::{Backend, ValueId};
use crate::compute::graph::node;
use crate::compute::memory::{Block, Doubts};
use crate::compute::model::{DType, Layout};
use crate::compute::programs::Primitive;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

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
    fn doubts(block: &Rc<Block>) -> Doubts {
        block.doubts()
    }
}

/// Nothing in this file may be cloned or dropped while it is borrowed, and Ruby may not be called then.
pub type SharedArena = Rc<RefCell<Arena<OnDevice>>>;

pub type Elements = node::Elements<HeldValue>;
pub type Term = node::Term<HeldValue>;
pub type Terms = SmallVec<[Term; 3]>;

/// Whoever has one keeps those elements as they are, since a writer that finds them held moves to a copy.
pub struct HeldValue {
    arena: SharedArena,
    pub(super) id: ValueId,
}

impl HeldValue {
    /// Takes over a holder that has been counted.
    #[inline]
    pub(super) fn adopt(arena: &SharedArena, id: ValueId) -> Self {
        Self { arena: arena.clone(), id }
    }

    #[inline]
    pub(super) fn new(arena: &SharedArena, id: ValueId) -> Self {
        arena.borrow_mut().values.hold(id);
        Self::adopt(arena, id)
    }

    /// `None` while it is pending.
    #[inline]
    pub fn block(&self) -> Option<Rc<Block>> {
        self.arena.borrow().values[self.id].buffer().cloned()
    }

    pub fn doubts(&self) -> Doubts {
        self.arena.borrow().values[self.id].doubts()
    }

    /// Whether each of its elements is known to be an index from 0 to below `length`.
    pub fn lies_below(&self, length: usize) -> bool {
        self.arena.borrow().values[self.id].index_limit.is_some_and(|limit| limit <= length)
    }

    /// Whether each of its elements is known to index an axis of this `length`, from either end.
    pub fn indexes(&self, length: usize) -> bool {
        let checked = self.arena.borrow().values[self.id].checked_length;
        self.lies_below(length) || checked.is_some_and(|checked| checked <= length)
    }

    /// Notes that those of its elements that `layout` gives index an axis of this `length`. If they are all, and stay as
    /// they are, no later call need wait for that check.
    pub fn note_checked(&self, layout: &Layout, dtype: DType, length: usize) {
        let value = &mut self.arena.borrow_mut().values[self.id];
        if dtype == value.dtype && layout.covers(value.size) && !value.may_change() {
            value.checked_length = Some(length);
        }
    }

    /// Notes what [`Self::lies_below`] tells.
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
        self.arena.borrow_mut().values.let_go(self.id);
    }
}

pub struct HeldStorage {
    arena: SharedArena,
    pub(super) id: StorageId,
}

impl HeldStorage {
    /// Takes over a holder that has been counted.
    #[inline]
    pub(super) fn adopt(arena: &SharedArena, id: StorageId) -> Self {
        Self { arena: arena.clone(), id }
    }

    /// The value that it has now.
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
        self.arena.borrow_mut().let_storage_go(self.id);
    }
}
