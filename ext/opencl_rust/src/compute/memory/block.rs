//! The buffer of one value.

use crate::cl::base::library;
use crate::cl::memory::Mem;
use crate::compute::error::Result;
use crate::compute::memory::{Doubts, Holding, Pool};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// A buffer that goes back to its pool when nothing needs its contents any more.
pub struct Block {
    pub mem: Arc<Mem>,
    /// The bytes that were asked for. The buffer may have more.
    pub size: usize,
    /// Whether deferred work has used it since it was last lent: see `cl/queue/hazards.rs`.
    pub has_late_work: Cell<bool>,
    /// Whether the launches that name it are writing it. It then takes on the doubts of what they read.
    pub is_being_written: Cell<bool>,
    doubts: RefCell<Doubts>,
    pool: Rc<Pool>,
    is_pooled: bool,
    _holding: Holding,
}

impl Block {
    /// One that is yet to be written.
    pub fn take(pool: &Rc<Pool>, size: usize) -> Result<Rc<Self>> {
        Ok(Self::new(pool, pool.take(size)?, size, true))
    }

    /// A buffer that has not come from `pool`, and does not go there.
    pub fn unpooled(pool: &Rc<Pool>, mem: Arc<Mem>) -> Rc<Self> {
        let size = mem.size;
        Self::new(pool, mem, size, false)
    }

    fn new(pool: &Rc<Pool>, mem: Arc<Mem>, size: usize, is_pooled: bool) -> Rc<Self> {
        Rc::new(Self {
            _holding: Holding::buffer(mem.size),
            mem,
            size,
            has_late_work: Cell::new(false),
            is_being_written: Cell::new(is_pooled),
            doubts: RefCell::default(),
            pool: pool.clone(),
            is_pooled,
        })
    }

    /// Its buffer for commands that may outlive it. It first tells them of the deferred work that has used it.
    pub fn lend(&self) -> Arc<Mem> {
        if self.has_late_work.replace(false) {
            self.mem.late_work().note(&self.pool.queue);
        }
        self.mem.lend(self.size)
    }

    /// Whether commands that we do not see may use it: a loan is out, or another queue or C code has ever had it.
    pub fn is_exposed(&self) -> bool {
        self.mem.is_lent() || !self.mem.stayed_on(&self.pool.queue)
    }

    /// The checks that its contents depend on.
    #[inline]
    pub fn doubts(&self) -> Doubts {
        self.doubts.borrow().clone()
    }

    pub fn set_doubts(&self, doubts: Doubts) {
        self.doubts.replace(doubts);
    }

    /// Takes on `doubts`, if it is being written.
    pub fn inherit(&self, doubts: &Doubts) {
        if self.is_being_written.get() {
            self.doubts.borrow_mut().extend(doubts);
        }
    }
}

impl Drop for Block {
    /// Commands may still be using the buffer. That is safe only if its next user queues behind them.
    fn drop(&mut self) {
        if self.is_pooled && !library::is_abandoned() && !self.is_exposed() {
            self.pool.put(self.mem.clone());
        }
    }
}
