//! The device buffer of one computed value.

use crate::cl::base::library;
use crate::cl::memory::Mem;
use crate::compute::error::Result;
use crate::compute::memory::{BufferPool, DeferredChecks, MemoryCharge};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// A buffer that returns to its pool when the last reference to it is dropped.
pub struct Block {
    pub mem: Arc<Mem>,
    /// The bytes that were requested. The buffer may be larger.
    pub size: usize,
    /// Whether deferred work has used the buffer since its last export. Other queues must wait for such work: see
    /// `cl/queue/hazards.rs`.
    pub has_deferred_work: Cell<bool>,
    /// Whether the buffer is still an output of the launches that take it. While it is, it inherits the deferred checks
    /// of their inputs.
    pub is_being_written: Cell<bool>,
    deferred_checks: RefCell<DeferredChecks>,
    pool: Rc<BufferPool>,
    is_pooled: bool,
    _charge: MemoryCharge,
}

impl Block {
    /// Takes a buffer of at least `size` bytes from `pool`. Its contents are undefined.
    pub fn take(pool: &Rc<BufferPool>, size: usize) -> Result<Rc<Self>> {
        Ok(Self::new(pool, pool.take(size)?, size, true))
    }

    /// Wraps a buffer that has not come from `pool`, and will not return there.
    pub fn unpooled(pool: &Rc<BufferPool>, mem: Arc<Mem>) -> Rc<Self> {
        let size = mem.size;
        Self::new(pool, mem, size, false)
    }

    fn new(pool: &Rc<BufferPool>, mem: Arc<Mem>, size: usize, is_pooled: bool) -> Rc<Self> {
        Rc::new(Self {
            _charge: MemoryCharge::buffer(mem.size),
            mem,
            size,
            has_deferred_work: Cell::new(false),
            is_being_written: Cell::new(is_pooled),
            deferred_checks: RefCell::default(),
            pool: pool.clone(),
            is_pooled,
        })
    }

    /// Exports the buffer, for commands that may outlive this block. Any deferred work that has used the buffer is
    /// first recorded as a hazard for those commands.
    pub fn export(&self) -> Arc<Mem> {
        if self.has_deferred_work.replace(false) {
            self.mem.deferred_work().note(&self.pool.queue);
        }
        self.mem.export(self.size)
    }

    /// Whether commands outside the array library may use the buffer: it is exported now, or another queue or C code
    /// has ever had it.
    pub fn is_exposed(&self) -> bool {
        self.mem.is_exported() || !self.mem.stayed_on(&self.pool.queue)
    }

    /// The deferred checks that the contents depend on.
    #[inline]
    pub fn deferred_checks(&self) -> DeferredChecks {
        self.deferred_checks.borrow().clone()
    }

    pub fn set_deferred_checks(&self, checks: DeferredChecks) {
        self.deferred_checks.replace(checks);
    }

    /// Adds `checks` to the block's deferred checks, if the block is being written.
    pub fn inherit(&self, checks: &DeferredChecks) {
        if self.is_being_written.get() {
            self.deferred_checks.borrow_mut().extend(checks);
        }
    }
}

impl Drop for Block {
    /// Returns the buffer to the pool. Commands may still be using it, so that is safe only if the next user enqueues
    /// behind them, on the same queue.
    fn drop(&mut self) {
        if self.is_pooled && !library::is_abandoned() && !self.is_exposed() {
            self.pool.put(self.mem.clone());
        }
    }
}
