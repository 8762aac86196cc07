//! Decides when to run Ruby's garbage collector, so that the device memory of dead arrays is reused.
//!
//! Ruby is not told about that memory. It would answer with major collections, which take long in a large process,
//! while nearly all dead arrays are young enough for a minor collection.
//!
//! Two global counts measure what arrays hold: bytes, and points, a weighted count of buffers and pending operations. A
//! minor collection starts when either has grown enough since the last one. The thresholds scale with how long a
//! collection pauses the program, and with the size of recent buffers.

use crate::cl::base::lock;
use crate::compute::error::Result;
use crate::vm::{pressure, ruby};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Growth of fewer bytes than this does not start a collection, unless the pool's limit is smaller or a CPU hopes to
/// reuse a buffer.
const MIN_GROWTH: usize = 64 << 20;
/// Once the minimum has been allocated, the next collection is due when the program has run this many times as long as
/// a collection's pause.
const WORK_PER_MINOR_PAUSE: f64 = 8.0;
/// A collection is due sooner if the growth reaches `USUAL_BYTES`, or `USUAL_BUFFERS` times the largest recent buffer
/// if that is more. Both limits grow in proportion where a pause is longer than `USUAL_PAUSE` seconds, as in a process
/// with millions of objects.
const USUAL_BYTES: usize = 384 << 20;
const USUAL_BUFFERS: usize = 64;
const USUAL_PAUSE: f64 = 0.005;
/// The size of the largest recent buffer decays by `1 / DECAY_DIVISOR` with each later allocation.
const DECAY_DIVISOR: usize = 8;
/// A host that runs ahead of its device allocates faster than the device can use the memory. So growth is also limited
/// to these bytes for each second of a pause. A GPU works through its queue during the pause, while a CPU must be given
/// several times as long.
const GPU_BYTES_PER_SECOND: f64 = 1.5e12;
const CPU_BYTES_PER_SECOND: f64 = 1e11;
/// How quickly the operating system supplies new pages to a CPU device, on their first use.
const NEW_BYTES_PER_SECOND: f64 = 1e9;
/// A buffer smaller than this is never worth a collection in the hope of reusing a dead one.
const MIN_REUSED_BYTES: usize = 2 << 20;
/// A major collection starts when the bytes that outlive a minor one exceed 1.5 times the level after the last major
/// one by this much.
const MAX_OLD_BYTES: usize = 2 << 30;
/// This smaller margin applies once the program has run `WORK_PER_MAJOR_PAUSE` times as long as the last major
/// collection took. Without that wait, a program whose live arrays swell and shrink would spend its time in major
/// collections.
const MIN_OLD_BYTES: usize = 64 << 20;
const WORK_PER_MAJOR_PAUSE: u32 = 50;
/// Until a major collection has been timed, one is assumed to last as long as this many minor ones.
const MINORS_IN_A_MAJOR: u32 = 4;
/// Small objects also trigger a collection, by their points, so that they are freed while still in the processor's
/// cache. `MIN_POINTS` suffice if the program has run long enough since the last collection, and `MAX_POINTS` always
/// do.
const MIN_POINTS: usize = 1 << 11;
const MAX_POINTS: usize = 1 << 16;
/// The points of a buffer; a pending operation has 1. With this weight, one collection frees at most half as many
/// buffers as a pool can keep.
const BUFFER_POINTS: usize = 8;
/// Roughly the bytes of host memory behind one buffer or pending operation.
const OVERHEAD: usize = 1 << 10;

/// The bytes and the points that are held now, by the arrays of all devices.
static BYTES: AtomicUsize = AtomicUsize::new(0);
static POINTS: AtomicUsize = AtomicUsize::new(0);
static SURVIVING_BYTES: AtomicUsize = AtomicUsize::new(0);
static HISTORY: Mutex<History> = Mutex::new(History {
    bytes: 0,
    points: 0,
    bytes_after_major: 0,
    largest: 0,
    recent: 0,
    pauses: [0.0; 2],
    spent_for_reuse: 0.0,
    ended: None,
    next_major: None,
});

/// What has happened since the last collection.
struct History {
    /// The lowest counts of bytes and of points since the last collection. Growth is measured from these.
    bytes: usize,
    points: usize,
    /// The lowest count of bytes since the last major collection.
    bytes_after_major: usize,
    /// The size of the largest buffer that has been requested.
    largest: usize,
    /// The same size, decaying with each new buffer, so that a loop's small results do not wait as long for a
    /// collection as its large input could.
    recent: usize,
    /// The durations of the last two minor collections, in seconds. The shorter is used, to ignore an outlier.
    pauses: [f64; 2],
    /// The seconds spent on collections that tried to avoid allocating a new buffer.
    spent_for_reuse: f64,
    /// When the last collection ended.
    ended: Option<Instant>,
    /// From this time on, the smaller margin of growth starts a major collection.
    next_major: Option<Instant>,
}

impl History {
    /// Whether a CPU should collect in the hope of reusing a dead buffer of `wanted` bytes. As in the ski-rental
    /// problem, it collects until the pauses have cost as much as a new buffer would. So a short loop takes little
    /// memory, and a long loop takes few collections.
    fn is_reuse_cheaper(&mut self, wanted: usize, taken: usize, pause: f64) -> bool {
        // With a collection for each result, the previous result would survive enough collections to be promoted to the
        // old generation.
        if wanted < MIN_REUSED_BYTES || taken / 2 < wanted {
            return false;
        }
        let is_cheaper = self.spent_for_reuse + pause < wanted as f64 / NEW_BYTES_PER_SECOND;
        self.spent_for_reuse = if is_cheaper { self.spent_for_reuse + pause } else { 0.0 };
        is_cheaper
    }
}

/// The bytes that were still held after the last collection.
pub fn surviving_bytes() -> usize {
    SURVIVING_BYTES.load(Relaxed)
}

/// Adds a buffer or a pending operation to the global counts, until this guard is dropped.
pub struct MemoryCharge {
    bytes: usize,
    points: usize,
}

impl MemoryCharge {
    pub fn buffer(bytes: usize) -> Self {
        Self::new(bytes + OVERHEAD, BUFFER_POINTS)
    }

    #[inline]
    pub fn operation() -> Self {
        Self::new(OVERHEAD, 1)
    }

    #[inline]
    fn new(bytes: usize, points: usize) -> Self {
        count(&BYTES, bytes);
        count(&POINTS, points);
        Self { bytes, points }
    }
}

impl Drop for MemoryCharge {
    #[inline]
    fn drop(&mut self) {
        count(&BYTES, self.bytes.wrapping_neg());
        count(&POINTS, self.points.wrapping_neg());
    }
}

/// Adds `change` to `counter`. Only the thread that holds the GVL calls this, so no atomic read-modify-write is needed.
#[inline]
fn count(counter: &AtomicUsize, change: usize) {
    counter.store(counter.load(Relaxed).wrapping_add(change), Relaxed);
}

/// The limits on how much memory of dead arrays one device may carry.
pub struct Allowance {
    /// The most bytes that the device's pool keeps.
    pub max_bytes: usize,
    /// The device's global memory.
    pub device_bytes: usize,
    pub is_cpu: bool,
}

impl Allowance {
    /// Runs a collection if enough has been allocated since the last. `wanted` is the size of the new buffer that is
    /// about to be allocated, or 0.
    pub fn collect_if_due(&self, wanted: usize) -> Result<()> {
        if self.is_due(wanted) && self.may_collect() { self.collect() } else { Ok(()) }
    }

    /// Whether collecting is allowed. `GC.disable` is respected until arrays hold half of the device's memory, since
    /// the system would kill a process whose arrays fill the host's.
    fn may_collect(&self) -> bool {
        !pressure::is_collector_disabled() || BYTES.load(Relaxed) > self.device_bytes / 2
    }

    /// Updates the history for a request of `wanted` bytes, and returns whether to collect first.
    fn is_due(&self, wanted: usize) -> bool {
        let bytes = BYTES.load(Relaxed);
        let points = POINTS.load(Relaxed);
        let mut history = lock(&HISTORY);
        history.bytes = history.bytes.min(bytes);
        history.points = history.points.min(points);
        history.bytes_after_major = history.bytes_after_major.min(bytes);
        history.largest = history.largest.max(wanted);
        if wanted > 0 {
            history.recent = wanted.max(history.recent - history.recent / DECAY_DIVISOR);
        }
        let History { largest, recent, pauses, ended, .. } = *history;
        // While the pool serves every request, collecting to free bytes would save nothing.
        let taken = if wanted == 0 { 0 } else { bytes - history.bytes };
        // Everything that a collection frees must fit the pool, or the next arrays would need new buffers.
        let room = self.max_bytes.saturating_sub(largest).max(self.max_bytes / 2);
        let points = points - history.points;
        if points >= MAX_POINTS || taken >= room {
            return true;
        }
        let pause = pauses[0].min(pauses[1]);
        if self.is_cpu && history.is_reuse_cheaper(wanted, taken, pause) {
            return true;
        }
        let has_worked = || {
            ended.is_none_or(|ended| ended.elapsed().as_secs_f64() >= WORK_PER_MINOR_PAUSE * pause)
        };
        if taken < MIN_GROWTH.max(recent.saturating_mul(4)) {
            return points >= MIN_POINTS && has_worked();
        }
        let usual = USUAL_BYTES.max(recent.saturating_mul(USUAL_BUFFERS)) as f64
            * (pause / USUAL_PAUSE).max(1.0);
        let rate = if self.is_cpu { CPU_BYTES_PER_SECOND } else { GPU_BYTES_PER_SECOND };
        taken as f64 >= usual.min(pause * rate) || has_worked()
    }

    /// Runs a minor collection, and then a major one if too much is still held.
    #[cold]
    fn collect(&self) -> Result<()> {
        let started = Instant::now();
        pressure::collect_young_objects()?;
        let pause = started.elapsed().as_secs_f64();
        // Only a major collection finds dead arrays of the old generation. It is slow, so it waits for lasting growth.
        let History { bytes_after_major: settled, next_major, .. } = *lock(&HISTORY);
        let mut next_major = next_major
            .unwrap_or(started + started.elapsed() * MINORS_IN_A_MAJOR * WORK_PER_MAJOR_PAUSE);
        let growth = if started > next_major { MIN_OLD_BYTES } else { MAX_OLD_BYTES };
        let is_major = BYTES.load(Relaxed) > settled + settled / 2 + growth.min(self.max_bytes);
        if is_major {
            ruby().gc_start();
            next_major = Instant::now() + started.elapsed() * WORK_PER_MAJOR_PAUSE;
        }
        let bytes = BYTES.load(Relaxed);
        let mut history = lock(&HISTORY);
        *history = History {
            bytes,
            points: POINTS.load(Relaxed),
            bytes_after_major: if is_major { bytes } else { settled },
            largest: 0,
            recent: 0,
            pauses: [history.pauses[1], pause],
            spent_for_reuse: history.spent_for_reuse,
            ended: Some(Instant::now()),
            next_major: Some(next_major),
        };
        SURVIVING_BYTES.store(bytes, Relaxed);
        Ok(())
    }
}
