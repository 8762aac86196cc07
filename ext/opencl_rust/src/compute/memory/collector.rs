//! Starts collections for the memory that arrays hold.
//!
//! Ruby is not told of that memory. It would answer with major collections, which take long in a large
//! process, while nearly all dead arrays are young enough for a minor one.

use crate::cl::base::lock;
use crate::compute::error::Result;
use crate::vm::{pressure, ruby};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Fewer new bytes than this never start a collection, unless the pool is smaller.
const LEAST_ALLOWANCE: usize = 64 << 20;
/// A loop may run so many times as long as a collection lasts, before the next.
const WORK_FOR_A_PAUSE: f64 = 8.0;
/// In that time it may take so many bytes, or so many of its largest buffer. Where collections last longer than
/// `USUAL_PAUSE`, as beside millions of objects, those grow with them.
const USUAL_BYTES: usize = 384 << 20;
const USUAL_BUFFERS: usize = 64;
const USUAL_PAUSE: f64 = 0.005;
/// With each later buffer, a large one counts for one part in so many less.
const FADING: usize = 8;
/// A host that is ahead of its device takes bytes faster than that can use them. So at most these count for each second
/// of a pause. A GPU works through its queue meanwhile, while a CPU must be given several times as long.
const GPU_BYTES_PER_SECOND: f64 = 1.5e12;
const CPU_BYTES_PER_SECOND: f64 = 1e11;
/// How quickly the system gives a CPU new memory, at its first use.
const NEW_BYTES_PER_SECOND: f64 = 1e9;
/// A smaller buffer is never worth a collection of its own.
const LEAST_REUSED: usize = 2 << 20;
/// So much growth, beyond half of what was alive, starts a major collection.
const MOST_OLD_BYTES: usize = 2 << 30;
/// So does this, once the program has run so many times as long as the last one took. A program whose living arrays
/// swell and shrink would else spend its time in them.
const LEAST_OLD_BYTES: usize = 64 << 20;
const WORK_FOR_A_MAJOR: u32 = 50;
/// Before the first major collection, it is taken to last as long as so many minor ones.
const MINORS_IN_A_MAJOR: u32 = 4;
/// New points start a collection too, however small the things are that they count. Few stay in the processor's cache.
const LEAST_POINTS: usize = 1 << 11;
const MOST_POINTS: usize = 1 << 16;
/// So that what one collection frees is half of the buffers that a pool can keep.
const BUFFER_POINTS: usize = 8;
/// What the host holds for a buffer or a pending operation, roughly.
const OVERHEAD: usize = 1 << 10;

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
    /// The least that has been held.
    bytes: usize,
    points: usize,
    bytes_after_major: usize,
    /// The largest buffer that has been wanted.
    largest: usize,
    /// The same, but it fades with each new buffer. A loop's small results must not wait as long as its large input could.
    recent: usize,
    /// The seconds of the last two minor collections. One that was long by chance must not count.
    pauses: [f64; 2],
    /// The seconds of the collections that were made to spare one new buffer.
    spent_for_reuse: f64,
    ended: Option<Instant>,
    /// From when on a little growth is worth a major collection.
    next_major: Option<Instant>,
}

impl History {
    /// Whether a CPU should collect, in the hope of a dead buffer. It does so until that has cost as much as a new one,
    /// so a short loop takes little memory, and a long one few collections.
    fn is_reuse_cheaper(&mut self, wanted: usize, taken: usize, pause: f64) -> bool {
        // With a collection for each result, the last would live through enough of them to grow old.
        if wanted < LEAST_REUSED || taken / 2 < wanted {
            return false;
        }
        let is_cheaper = self.spent_for_reuse + pause < wanted as f64 / NEW_BYTES_PER_SECOND;
        self.spent_for_reuse = if is_cheaper { self.spent_for_reuse + pause } else { 0.0 };
        is_cheaper
    }
}

/// The bytes that the last collection has left.
pub fn surviving_bytes() -> usize {
    SURVIVING_BYTES.load(Relaxed)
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

impl Drop for Holding {
    #[inline]
    fn drop(&mut self) {
        count(&BYTES, self.bytes.wrapping_neg());
        count(&POINTS, self.points.wrapping_neg());
    }
}

/// Only a thread that holds the GVL counts, so this needs no locked instruction.
#[inline]
fn count(counter: &AtomicUsize, change: usize) {
    counter.store(counter.load(Relaxed).wrapping_add(change), Relaxed);
}

/// How much dead memory one device may carry.
pub struct Allowance {
    pub most_bytes: usize,
    pub device_bytes: usize,
    pub is_cpu: bool,
}

impl Allowance {
    /// Collects if enough has been taken since the last time. `wanted` new bytes are about to be.
    pub fn collect_if_due(&self, wanted: usize) -> Result<()> {
        if self.is_due(wanted) && self.may_collect() { self.collect() } else { Ok(()) }
    }

    /// `GC.disable` holds until memory is about to run out. The system would kill a process whose arrays fill the host's.
    fn may_collect(&self) -> bool {
        !pressure::is_collector_disabled() || BYTES.load(Relaxed) > self.device_bytes / 2
    }

    fn is_due(&self, wanted: usize) -> bool {
        let bytes = BYTES.load(Relaxed);
        let points = POINTS.load(Relaxed);
        let mut history = lock(&HISTORY);
        history.bytes = history.bytes.min(bytes);
        history.points = history.points.min(points);
        history.bytes_after_major = history.bytes_after_major.min(bytes);
        history.largest = history.largest.max(wanted);
        if wanted > 0 {
            history.recent = wanted.max(history.recent - history.recent / FADING);
        }
        let History { largest, recent, pauses, ended, .. } = *history;
        // While the pool serves every buffer, a collection for their bytes would save nothing.
        let taken = if wanted == 0 { 0 } else { bytes - history.bytes };
        // All that is freed must fit the pool, or the next arrays would need new buffers.
        let room = self.most_bytes.saturating_sub(largest).max(self.most_bytes / 2);
        let points = points - history.points;
        if points >= MOST_POINTS || taken >= room {
            return true;
        }
        let pause = pauses[0].min(pauses[1]);
        if self.is_cpu && history.is_reuse_cheaper(wanted, taken, pause) {
            return true;
        }
        let has_worked =
            || ended.is_none_or(|ended| ended.elapsed().as_secs_f64() >= WORK_FOR_A_PAUSE * pause);
        if taken < LEAST_ALLOWANCE.max(recent.saturating_mul(4)) {
            return points >= LEAST_POINTS && has_worked();
        }
        let usual = USUAL_BYTES.max(recent.saturating_mul(USUAL_BUFFERS)) as f64
            * (pause / USUAL_PAUSE).max(1.0);
        let rate = if self.is_cpu { CPU_BYTES_PER_SECOND } else { GPU_BYTES_PER_SECOND };
        taken as f64 >= usual.min(pause * rate) || has_worked()
    }

    #[cold]
    fn collect(&self) -> Result<()> {
        let started = Instant::now();
        pressure::collect_young_objects()?;
        let pause = started.elapsed().as_secs_f64();
        // Arrays that have grown old are found only by a major collection, which waits for real growth.
        let History { bytes_after_major: settled, next_major, .. } = *lock(&HISTORY);
        let mut next_major = next_major
            .unwrap_or(started + started.elapsed() * MINORS_IN_A_MAJOR * WORK_FOR_A_MAJOR);
        let growth = if started > next_major { LEAST_OLD_BYTES } else { MOST_OLD_BYTES };
        let is_major = BYTES.load(Relaxed) > settled + settled / 2 + growth.min(self.most_bytes);
        if is_major {
            ruby().gc_start();
            next_major = Instant::now() + started.elapsed() * WORK_FOR_A_MAJOR;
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
