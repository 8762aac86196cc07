//! Buffers for arrays, kept for reuse: allocating is slow, and most arrays are temporaries.

use super::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::{Mutex, Weak};

/// A pool holds at most this share of the device's memory, and no more than this of the host's.
const SHARE: u64 = 8;
const MOST_HOST_BYTES: u64 = 1 << 30;
const MOST_BUFFERS: usize = 1 << 14;
/// A size that nobody has asked for during this many allocations is let go.
const IDLE_MISSES: u64 = 32;

static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub struct Pool {
    queue: Arc<Queue>,
    limit: usize,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// By size: the buffers, and the count of misses when one was last wanted.
    shelves: FxHashMap<usize, (Vec<Arc<Mem>>, u64)>,
    bytes: usize,
    buffers: usize,
    misses: u64,
}

impl Stock {
    fn keep_only(&mut self, keep: impl Fn(usize, u64) -> bool) {
        self.shelves.retain(|size, (_, wanted)| keep(*size, *wanted));
        self.buffers = self.shelves.values().map(|(shelf, _)| shelf.len()).sum();
        self.bytes = self.shelves.iter().map(|(size, (shelf, _))| size * shelf.len()).sum();
    }
}

/// A buffer that goes back to its pool when the last array in it is gone.
pub struct Block {
    pub mem: Arc<Mem>,
    pool: Weak<Pool>,
}

impl Block {
    /// A buffer that belongs to no pool.
    pub fn unpooled(mem: Arc<Mem>) -> Self {
        Self { mem, pool: Weak::new() }
    }
}

impl Pool {
    pub fn new(queue: &Arc<Queue>) -> Arc<Self> {
        let share = queue.device.global_memory / SHARE;
        let limit = if queue.device.unified { share.min(MOST_HOST_BYTES) } else { share } as usize;
        let pool = Arc::new(Self { queue: queue.clone(), limit, stock: Mutex::default() });
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        pool
    }

    /// A buffer of exactly `size` bytes, with whatever it held before.
    pub fn take(self: &Arc<Self>, size: usize) -> Result<Block> {
        cl::library::open()?;
        let mem = match self.reuse(size) {
            // Its last owner came back through a collection, so reuse must keep those coming.
            Some(mem) => {
                memory::account(size.min(8 << 20) / if self.queue.device.unified { 1 } else { 16 });
                mem
            }
            None => memory::allocate(&self.queue.context, size)?,
        };
        mem.first_write.expect();
        Ok(Block { mem, pool: Arc::downgrade(self) })
    }

    fn reuse(&self, size: usize) -> Option<Arc<Mem>> {
        let stock = &mut *lock(&self.stock);
        let found = stock.shelves.get_mut(&size).and_then(|(shelf, wanted)| {
            *wanted = stock.misses;
            shelf.pop()
        });
        if found.is_some() {
            (stock.bytes, stock.buffers) = (stock.bytes - size, stock.buffers - 1);
        } else {
            stock.misses += 1;
            let now = stock.misses;
            if now.is_multiple_of(IDLE_MISSES) {
                stock.keep_only(|_, wanted| now - wanted < IDLE_MISSES);
            }
        }
        found
    }

    fn put(&self, mem: &Arc<Mem>) {
        let stock = &mut *lock(&self.stock);
        let fits =
            |stock: &Stock| stock.bytes + mem.size <= self.limit && stock.buffers < MOST_BUFFERS;
        if !fits(stock) && stock.shelves.len() > 1 {
            stock.keep_only(|size, _| size == mem.size);
        }
        if fits(stock) {
            stock.shelves.entry(mem.size).or_insert((Vec::new(), stock.misses)).0.push(mem.clone());
            (stock.bytes, stock.buffers) = (stock.bytes + mem.size, stock.buffers + 1);
        }
    }

    pub fn empty_all() {
        let pools: Vec<_> = lock(&POOLS).iter().filter_map(Weak::upgrade).collect();
        pools.iter().for_each(|pool| lock(&pool.stock).keep_only(|_, _| false));
    }
}

impl Drop for Block {
    /// Commands may still be using the buffer. That is safe only if its next user queues behind them,
    /// and nothing else, such as a kernel or a Buffer object, still names it.
    fn drop(&mut self) {
        if !cl::library::is_abandoned()
            && Arc::strong_count(&self.mem) == 1
            && let Some(pool) = self.pool.upgrade()
            && self.mem.stayed_on(&pool.queue)
        {
            pool.put(&self.mem);
        }
    }
}
