//! Buffers for arrays, kept for reuse: allocating is slow, and most arrays are temporaries.

use crate::cl::base::{library, lock};
use crate::cl::memory::Mem;
use crate::cl::queue::Queue;
use crate::compute::exec::{Allowance, Holding, WeakList};
use crate::runtime::{memory, recorder};
use crate::vm::Result;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

/// A pool holds at most this share of the device's memory, and no more than this of the host's.
const SHARE: u64 = 5;
const MOST_HOST_BYTES: u64 = 1 << 30;
const MOST_BUFFERS: usize = 1 << 14;
/// A size that nobody has asked for during this many allocations is let go.
const IDLE_MISSES: u64 = 32;

/// A pool from which nothing has been taken for so long is emptied, since other processes may share the device.
const IDLE_TIME: Duration = Duration::from_secs(5);

static POOLS: Mutex<WeakList<Pool>> = Mutex::new(WeakList::new());

pub struct Pool {
    queue: Arc<Queue>,
    /// Its `most_bytes` is also the most that the pool keeps.
    pub allowance: Allowance,
    stock: Mutex<Stock>,
    /// The bytes of all its buffers that exist, and the most that those have been.
    held: Arc<AtomicUsize>,
    peak: AtomicUsize,
}

/// In bytes.
pub struct MemoryUse {
    pub in_use: usize,
    pub pooled: usize,
    pub peak: usize,
}

#[derive(Default)]
struct Stock {
    by_size: FxHashMap<usize, Spares>,
    bytes: usize,
    buffers: usize,
    misses: u64,
    /// Whether a buffer has been wanted since the last look, and whether a thread is looking.
    was_wanted: bool,
    is_watched: bool,
}

/// The spare buffers of one size.
struct Spares {
    buffers: Vec<Arc<Mem>>,
    /// The count of misses when one was last wanted.
    last_wanted: u64,
}

impl Stock {
    fn keep_only(&mut self, keep: impl Fn(usize, &Spares) -> bool) {
        self.by_size.retain(|size, spares| keep(*size, spares));
        self.buffers = self.by_size.values().map(|spares| spares.buffers.len()).sum();
        self.bytes = self.by_size.iter().map(|(size, spares)| size * spares.buffers.len()).sum();
    }

    fn take(&mut self, size: usize) -> Option<Arc<Mem>> {
        self.was_wanted = true;
        let spares = self.by_size.get_mut(&size)?;
        spares.last_wanted = self.misses;
        let mem = spares.buffers.pop()?;
        self.bytes -= size;
        self.buffers -= 1;
        Some(mem)
    }

    fn note_miss(&mut self) {
        self.misses += 1;
        let now = self.misses;
        if now.is_multiple_of(IDLE_MISSES) {
            self.keep_only(|_, spares| now - spares.last_wanted < IDLE_MISSES);
        }
    }

    /// Keeps a buffer, unless those of its own size fill the pool.
    fn put(&mut self, mem: &Arc<Mem>, most_bytes: usize) {
        if mem.size > most_bytes {
            return;
        }
        while self.bytes + mem.size > most_bytes || self.buffers >= MOST_BUFFERS {
            if !self.let_one_go(mem.size) {
                return;
            }
        }
        let none = Spares { buffers: Vec::new(), last_wanted: self.misses };
        self.by_size.entry(mem.size).or_insert(none).buffers.push(mem.clone());
        self.bytes += mem.size;
        self.buffers += 1;
    }

    /// Frees one spare of the size that was wanted longest ago. False if only `kept_size` has any.
    #[cold]
    fn let_one_go(&mut self, kept_size: usize) -> bool {
        let stalest = self
            .by_size
            .iter_mut()
            .filter(|(size, spares)| **size != kept_size && !spares.buffers.is_empty())
            .min_by_key(|(_, spares)| spares.last_wanted);
        let Some((size, spares)) = stalest else { return false };
        spares.buffers.pop();
        self.bytes -= size;
        self.buffers -= 1;
        true
    }
}

/// A buffer that goes back to its pool when nothing needs its contents any more.
pub struct Block {
    pub mem: Arc<Mem>,
    /// Whether deferred work has used it since it was last lent: see `cl/queue/hazards.rs`.
    pub has_late_work: AtomicBool,
    /// Whether commands that are not ours have had it.
    pub was_lent_out: AtomicBool,
    pool: Weak<Pool>,
    /// Those of the recording that it was taken in, while that is open.
    recorded_spares: Weak<recorder::Spares>,
    _holding: Holding,
}

impl Block {
    /// Tells those who are about to get the buffer of the deferred work that has used it.
    pub fn announce_late_work(&self, queue: &Arc<Queue>) {
        if self.has_late_work.swap(false, Relaxed) {
            self.mem.late_work().note(queue);
        }
    }

    /// A buffer that belongs to no pool.
    pub fn unpooled(mem: Arc<Mem>) -> Self {
        Self::new(mem, Weak::new())
    }

    fn new(mem: Arc<Mem>, pool: Weak<Pool>) -> Self {
        Self {
            _holding: Holding::buffer(mem.size),
            has_late_work: AtomicBool::new(false),
            was_lent_out: AtomicBool::new(false),
            recorded_spares: Weak::new(),
            mem,
            pool,
        }
    }
}

impl Pool {
    pub fn new(queue: &Arc<Queue>) -> Arc<Self> {
        let device = &queue.device;
        let share = device.global_memory / SHARE;
        let most_bytes = if device.unified { share.min(MOST_HOST_BYTES) } else { share } as usize;
        let allowance = Allowance { most_bytes, is_cpu: device.is_cpu() };
        let pool = Arc::new(Self {
            queue: queue.clone(),
            allowance,
            stock: Mutex::default(),
            held: Arc::default(),
            peak: 0.into(),
        });
        lock(&POOLS).push(&pool);
        pool
    }

    /// A buffer of exactly `size` bytes, with whatever it held before.
    pub fn take(self: &Arc<Self>, size: usize) -> Result<Block> {
        library::open()?;
        let mut recorded = None;
        if recorder::is_recording(&self.queue) {
            recorder::edit(&self.queue, |open| recorded = Some(open.spares.clone()));
        }
        let find = || {
            let own = recorded.as_ref().and_then(|spares| {
                let mut spares = lock(spares);
                spares
                    .iter()
                    .rposition(|mem| mem.size == size)
                    .map(|index| spares.swap_remove(index))
            });
            own.or_else(|| lock(&self.stock).take(size))
        };
        let mut spare = find();
        if spare.is_none() {
            self.allowance.collect_if_due(size)?;
            spare = find();
        }
        let mem = match spare {
            Some(mem) => mem,
            None => {
                lock(&self.stock).note_miss();
                let mem = memory::allocate(&self.queue.context, size, Some(&self.held))?;
                self.peak.fetch_max(self.held.load(Relaxed), Relaxed);
                mem
            }
        };
        mem.first_write.expect();
        if self.queue.is_watched {
            mem.soundness.begin_array();
        }
        let mut block = Block::new(mem, Arc::downgrade(self));
        block.recorded_spares = recorded.as_ref().map(Arc::downgrade).unwrap_or_default();
        Ok(block)
    }

    fn put(self: &Arc<Self>, mem: &Arc<Mem>) {
        let mut stock = lock(&self.stock);
        stock.put(mem, self.allowance.most_bytes);
        if !stock.is_watched && !self.queue.context.platform.quirks.is_simulator {
            let pool = Arc::downgrade(self);
            let watch = move || loop {
                std::thread::sleep(IDLE_TIME);
                if library::is_abandoned() || pool.upgrade().is_none_or(|pool| pool.empty_if_idle())
                {
                    break;
                }
            };
            stock.is_watched =
                std::thread::Builder::new().name("opencl-pool".into()).spawn(watch).is_ok();
        }
    }

    /// It says whether it was idle. The next buffer that comes back is then watched anew.
    fn empty_if_idle(&self) -> bool {
        let mut stock = lock(&self.stock);
        stock.is_watched = std::mem::take(&mut stock.was_wanted);
        if !stock.is_watched {
            stock.keep_only(|_, _| false);
        }
        !stock.is_watched
    }

    pub fn memory_use(&self) -> MemoryUse {
        let pooled = lock(&self.stock).bytes;
        MemoryUse {
            in_use: self.held.load(Relaxed).saturating_sub(pooled),
            pooled,
            peak: self.peak.load(Relaxed),
        }
    }

    pub fn empty_all() {
        let pools = lock(&POOLS).living();
        for pool in pools {
            lock(&pool.stock).keep_only(|_, _| false);
        }
    }
}

impl Drop for Block {
    /// Commands may still be using the buffer. That is safe only if its next user queues behind them,
    /// and nothing else, such as a kernel or a Buffer object, still names it.
    fn drop(&mut self) {
        if library::is_abandoned() {
            return;
        }
        if let Some(spares) =
            self.recorded_spares.upgrade().filter(|_| !*self.was_lent_out.get_mut())
        {
            lock(&spares).push(self.mem.clone());
        } else if Arc::strong_count(&self.mem) == 1
            && let Some(pool) = self.pool.upgrade()
            && self.mem.stayed_on(&pool.queue)
        {
            pool.put(&self.mem);
        }
    }
}
