//! Buffers for arrays, kept for reuse: allocating is slow, and most arrays are temporaries.

use crate::cl::base::{library, lock};
use crate::cl::memory::Mem;
use crate::cl::queue::Queue;
use crate::compute::error::Result;
use crate::compute::memory::collector::Allowance;
use crate::compute::memory::stock::{Limits, Stock};
use crate::runtime::memory;
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A pool holds at most this share of the device's memory, and no more than this of the host's.
const SHARE: u64 = 5;
const MOST_HOST_BYTES: u64 = 1 << 30;
/// A pool from which nothing has been taken for so long is emptied, since other processes may share the device.
const IDLE_TIME: Duration = Duration::from_secs(5);

pub struct Pool {
    pub queue: Arc<Queue>,
    /// Its `most_bytes` is also the most that the pool keeps.
    pub allowance: Allowance,
    spares: Arc<Mutex<Spares>>,
    /// The bytes of all its buffers that exist, and the most that those have been.
    held: Arc<AtomicUsize>,
    peak: Cell<usize>,
}

/// What a pool shares with the thread that empties it.
struct Spares {
    stock: Stock<Arc<Mem>>,
    /// Whether a buffer has been wanted since the last look, and whether a thread is looking.
    was_wanted: bool,
    is_watched: bool,
}

/// In bytes.
pub struct MemoryUse {
    pub in_use: usize,
    pub pooled: usize,
    pub peak: usize,
}

impl Pool {
    pub fn new(queue: &Arc<Queue>) -> Self {
        let device = &queue.device;
        let in_bytes = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let share = device.global_memory / SHARE;
        let most_bytes = in_bytes(if device.unified { share.min(MOST_HOST_BYTES) } else { share });
        let stock = Stock::new(Limits {
            most_bytes,
            largest_buffer: in_bytes(device.max_allocation),
            // A simulator finds a kernel that goes past an array only at the end of its buffer.
            is_exact: device.platform.quirks.is_simulator,
        });
        Self {
            queue: queue.clone(),
            allowance: Allowance {
                most_bytes,
                device_bytes: in_bytes(device.global_memory),
                is_cpu: device.is_cpu(),
            },
            spares: Arc::new(Mutex::new(Spares { stock, was_wanted: false, is_watched: false })),
            held: Arc::default(),
            peak: Cell::new(0),
        }
    }

    /// A buffer of at least `size` bytes, with whatever it held before.
    pub(super) fn take(&self, size: usize) -> Result<Arc<Mem>> {
        library::open()?;
        let mem = match self.take_spare(size) {
            Some(mem) => mem,
            None => self.collect_or_allocate(size)?,
        };
        mem.first_write.expect();
        if self.queue.is_watched {
            mem.soundness.begin_array();
        }
        Ok(mem)
    }

    fn take_spare(&self, size: usize) -> Option<Arc<Mem>> {
        let mut spares = lock(&self.spares);
        spares.was_wanted = true;
        spares.stock.take(size)
    }

    fn collect_or_allocate(&self, size: usize) -> Result<Arc<Mem>> {
        self.allowance.collect_if_due(size)?;
        if let Some(mem) = self.take_spare(size) {
            return Ok(mem);
        }
        let size = lock(&self.spares).stock.miss(size);
        let mem = memory::allocate(&self.queue.context, size, Some(&self.held))?;
        self.peak.set(self.peak.get().max(self.held.load(Relaxed)));
        Ok(mem)
    }

    /// Takes back a buffer that only earlier commands on its queue still use.
    pub(super) fn put(&self, mem: Arc<Mem>) {
        let mut spares = lock(&self.spares);
        let size = mem.size;
        spares.stock.put(mem, size);
        if !spares.is_watched && !self.queue.context.platform.quirks.is_simulator {
            let shared = self.spares.clone();
            let thread = std::thread::Builder::new().name("opencl-pool".into());
            spares.is_watched = thread.spawn(move || empty_when_idle(&shared)).is_ok();
        }
    }

    pub fn memory_use(&self) -> MemoryUse {
        let pooled = lock(&self.spares).stock.bytes();
        let in_use = self.held.load(Relaxed).saturating_sub(pooled);
        MemoryUse { in_use, pooled, peak: self.peak.get() }
    }

    pub fn empty(&self) {
        lock(&self.spares).stock.clear();
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // After a fork, the lock may belong to a thread that is no longer there.
        if !library::is_abandoned() {
            self.empty();
        }
    }
}

/// The next buffer that comes back after this has ended is watched by a new thread.
fn empty_when_idle(spares: &Mutex<Spares>) {
    loop {
        std::thread::sleep(IDLE_TIME);
        if library::is_abandoned() {
            return;
        }
        let mut spares = lock(spares);
        spares.is_watched = std::mem::take(&mut spares.was_wanted);
        if !spares.is_watched {
            return spares.stock.clear();
        }
    }
}
