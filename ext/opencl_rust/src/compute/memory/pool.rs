//! The pool of buffers for arrays. Buffers are kept for reuse, since allocating is slow and most arrays are
//! temporaries.

use crate::cl::base::{library, lock};
use crate::cl::memory::Mem;
use crate::cl::queue::Queue;
use crate::compute::error::Result;
use crate::compute::memory::collector::Allowance;
use crate::compute::memory::free_list::{FreeList, Limits};
use crate::runtime::memory;
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A pool keeps at most `1 / MEMORY_DIVISOR` of the device's memory, and at most `MAX_HOST_BYTES` if the device shares
/// the host's memory.
const MEMORY_DIVISOR: u64 = 5;
const MAX_HOST_BYTES: u64 = 1 << 30;
/// A pool from which nothing has been taken for this long is emptied, since other processes may share the device.
const IDLE_TIME: Duration = Duration::from_secs(5);

pub struct BufferPool {
    pub queue: Arc<Queue>,
    /// When to collect garbage. Its `max_bytes` also limits the free buffers that the pool keeps.
    pub allowance: Allowance,
    shared: Arc<Mutex<SharedFreeList>>,
    /// The bytes of all buffers that the pool has allocated and that still exist, in use or free.
    allocated_bytes: Arc<AtomicUsize>,
    /// The highest value that `allocated_bytes` has had.
    peak: Cell<usize>,
}

/// The state that a pool shares with the watcher thread, which empties the pool when it is idle.
struct SharedFreeList {
    free_list: FreeList<Arc<Mem>>,
    /// Whether a buffer has been requested since the watcher last woke.
    was_requested: bool,
    /// Whether a watcher thread is running.
    is_watched: bool,
}

/// A pool's memory statistics, in bytes.
pub struct MemoryUse {
    pub in_use: usize,
    pub pooled: usize,
    pub peak: usize,
}

impl BufferPool {
    pub fn new(queue: &Arc<Queue>) -> Self {
        let device = &queue.device;
        let in_bytes = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let fraction = device.global_memory / MEMORY_DIVISOR;
        let max_bytes =
            in_bytes(if device.unified { fraction.min(MAX_HOST_BYTES) } else { fraction });
        let free_list = FreeList::new(Limits {
            max_bytes,
            largest_buffer: in_bytes(device.max_allocation),
            // A simulator such as Oclgrind detects an out-of-bounds access only past the end of the buffer.
            is_exact: device.platform.quirks.is_simulator,
        });
        Self {
            queue: queue.clone(),
            allowance: Allowance {
                max_bytes,
                device_bytes: in_bytes(device.global_memory),
                is_cpu: device.is_cpu(),
            },
            shared: Arc::new(Mutex::new(SharedFreeList {
                free_list,
                was_requested: false,
                is_watched: false,
            })),
            allocated_bytes: Arc::default(),
            peak: Cell::new(0),
        }
    }

    /// A buffer of at least `size` bytes, with undefined contents.
    pub(super) fn take(&self, size: usize) -> Result<Arc<Mem>> {
        library::open()?;
        let mem = match self.take_free(size) {
            Some(mem) => mem,
            None => self.collect_or_allocate(size)?,
        };
        mem.first_write.expect();
        if self.queue.is_watched {
            mem.validity.begin_array();
        }
        Ok(mem)
    }

    fn take_free(&self, size: usize) -> Option<Arc<Mem>> {
        let mut shared = lock(&self.shared);
        shared.was_requested = true;
        shared.free_list.take(size)
    }

    /// Collects garbage if that is due, tries the free list again, and only then allocates a new buffer.
    fn collect_or_allocate(&self, size: usize) -> Result<Arc<Mem>> {
        self.allowance.collect_if_due(size)?;
        if let Some(mem) = self.take_free(size) {
            return Ok(mem);
        }
        let size = lock(&self.shared).free_list.miss(size);
        let mem = memory::allocate(&self.queue.context, size, Some(&self.allocated_bytes))?;
        self.peak.set(self.peak.get().max(self.allocated_bytes.load(Relaxed)));
        Ok(mem)
    }

    /// Takes back a buffer that only commands already on the pool's queue may still use.
    pub(super) fn put(&self, mem: Arc<Mem>) {
        let mut shared = lock(&self.shared);
        let size = mem.size;
        shared.free_list.put(mem, size);
        if !shared.is_watched && !self.queue.context.platform.quirks.is_simulator {
            let watched = self.shared.clone();
            let thread = std::thread::Builder::new().name("opencl-pool".into());
            shared.is_watched = thread.spawn(move || empty_when_idle(&watched)).is_ok();
        }
    }

    pub fn memory_use(&self) -> MemoryUse {
        let pooled = lock(&self.shared).free_list.bytes();
        let in_use = self.allocated_bytes.load(Relaxed).saturating_sub(pooled);
        MemoryUse { in_use, pooled, peak: self.peak.get() }
    }

    pub fn empty(&self) {
        lock(&self.shared).free_list.clear();
    }
}

impl Drop for BufferPool {
    fn drop(&mut self) {
        // After a fork, the lock may belong to a thread that does not exist in this process.
        if !library::is_abandoned() {
            self.empty();
        }
    }
}

/// The watcher thread: empties the free list after `IDLE_TIME` without a request, and then ends. The next buffer that
/// returns to the pool starts a new watcher.
fn empty_when_idle(shared: &Mutex<SharedFreeList>) {
    loop {
        std::thread::sleep(IDLE_TIME);
        if library::is_abandoned() {
            return;
        }
        let mut shared = lock(shared);
        shared.is_watched = std::mem::take(&mut shared.was_requested);
        if !shared.is_watched {
            return shared.free_list.clear();
        }
    }
}
