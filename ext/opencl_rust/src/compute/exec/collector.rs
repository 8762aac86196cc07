//! Starts collections for the memory that arrays hold.
//!
//! Ruby is not told of that memory. It would answer with major collections, which take long in a large
//! process, while nearly all dead arrays are young enough for a minor one.

use crate::cl::base::lock;
use crate::vm::{Result, pressure, ruby};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Fewer new bytes than this never start a collection, unless the pool is smaller.
const LEAST_ALLOWANCE: usize = 64 << 20;
/// The bytes that may be taken for each second that the last collection lasted. A GPU works through its
/// queue meanwhile, while a CPU must be given several times as long.
const GPU_BYTES_PER_SECOND: f64 = 1.5e12;
const CPU_BYTES_PER_SECOND: f64 = 1e11;
/// This many new points start a collection, however small the things are that they count.
const MOST_POINTS: usize = 1 << 16;
/// So that what one collection frees is half of the buffers that a pool can keep.
const BUFFER_POINTS: usize = 8;
/// What the host holds for a buffer or a pending operation, roughly.
const OVERHEAD: usize = 1 << 10;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static POINTS: AtomicUsize = AtomicUsize::new(0);
static HISTORY: Mutex<History> =
    Mutex::new(History { bytes: 0, points: 0, bytes_after_major: 0, pause: Duration::ZERO });

/// The least that has been held since the last collection, and how long the last minor one took.
struct History {
    bytes: usize,
    points: usize,
    bytes_after_major: usize,
    pause: Duration,
}

/// Counts something as held until this is dropped.
pub struct Holding {
    bytes: usize,
    points: usize,
}

impl Holding {
    pub fn buffer(bytes: usize) -> Self {
        Self::new(bytes + OVERHEAD, BUFFER_POINTS)
    }

    fn new(bytes: usize, points: usize) -> Self {
        BYTES.fetch_add(bytes, Relaxed);
        POINTS.fetch_add(points, Relaxed);
        Self { bytes, points }
    }
}

/// That of a pending operation.
impl Default for Holding {
    fn default() -> Self {
        Self::new(OVERHEAD, 1)
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.bytes, Relaxed);
        POINTS.fetch_sub(self.points, Relaxed);
    }
}

/// How much dead memory one device may carry.
pub struct Allowance {
    pub most_bytes: usize,
    pub is_cpu: bool,
}

impl Allowance {
    /// Collects if enough has been taken since the last time. `wanted` more bytes are about to be.
    pub fn collect_if_due(&self, wanted: usize) -> Result<()> {
        if self.is_due(wanted) { self.collect() } else { Ok(()) }
    }

    fn is_due(&self, wanted: usize) -> bool {
        let bytes = BYTES.load(Relaxed);
        let points = POINTS.load(Relaxed);
        let mut history = lock(&HISTORY);
        history.bytes = history.bytes.min(bytes);
        history.points = history.points.min(points);
        history.bytes_after_major = history.bytes_after_major.min(bytes);
        let rate = if self.is_cpu { CPU_BYTES_PER_SECOND } else { GPU_BYTES_PER_SECOND };
        let for_the_pause = (history.pause.as_secs_f64() * rate) as usize;
        let allowed = for_the_pause.max(LEAST_ALLOWANCE).max(wanted.saturating_mul(4));
        // All that is freed must fit the pool, or the next arrays would need new buffers.
        let allowed = allowed.min(self.most_bytes.saturating_sub(wanted).max(self.most_bytes / 2));
        bytes - history.bytes >= allowed || points - history.points >= MOST_POINTS
    }

    #[cold]
    fn collect(&self) -> Result<()> {
        let started = Instant::now();
        pressure::collect_young_objects()?;
        let pause = started.elapsed();
        // Arrays that have grown old are found only by a major collection, which waits for real growth.
        let settled = lock(&HISTORY).bytes_after_major;
        let is_major = BYTES.load(Relaxed) > settled + settled / 2 + self.most_bytes;
        if is_major {
            ruby().gc_start();
        }
        let bytes = BYTES.load(Relaxed);
        let bytes_after_major = if is_major { bytes } else { settled };
        *lock(&HISTORY) = History { bytes, points: POINTS.load(Relaxed), bytes_after_major, pause };
        Ok(())
    }
}
