//! What pending commands and living buffers hold on to. Callers usually drop a command's Event, so
//! nothing here depends on it.

use crate::cl::{self, Event, Mem, Object, Queue, Raw, lock};
use crate::tables::constants::COMPLETE;
use crate::vm::gvl::Guarded;
use smallvec::SmallVec;
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Leases, regions and the like: dropped once their command has ended.
pub type Holds = SmallVec<[Hold; 2]>;
pub type Hold = Box<dyn Any>;

struct Pending {
    event: Event,
    holds: Holds,
}

/// One queue's pending commands, oldest first.
#[derive(Default)]
struct Lane {
    pending: VecDeque<Pending>,
    in_order: bool,
    /// Out of order, an enqueue looks past the oldest command only when there are this many.
    next_scan: usize,
}

static LANES: Guarded<BTreeMap<usize, Lane>> = Guarded::new(BTreeMap::new());

/// The host memory behind `USE_HOST_PTR` objects, by ticket, and the last ticket given.
static BACKING: Guarded<(BTreeMap<usize, Hold>, usize)> = Guarded::new((BTreeMap::new(), 0));
/// The tickets of objects that the driver has destroyed, on whichever thread.
static DESTROYED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static ANY_DESTROYED: AtomicBool = AtomicBool::new(false);

impl Pending {
    fn has_ended(&self) -> bool {
        match self.event.status() {
            Ok(COMPLETE) => self.holds.is_empty() || self.event.verdict(COMPLETE).is_ok(),
            status => status.is_ok_and(|status| status < COMPLETE),
        }
    }
}

impl Lane {
    fn take_ended(&mut self, thorough: bool, ended: &mut Vec<Pending>) {
        while self.pending.front().is_some_and(Pending::has_ended) {
            ended.extend(self.pending.pop_front());
        }
        // A command can fail, or on an out-of-order queue end, while an earlier one is pending.
        if (thorough && !self.in_order) || self.pending.len() >= self.next_scan {
            let (over, waiting): (VecDeque<_>, _) =
                self.pending.drain(..).partition(Pending::has_ended);
            ended.extend(over);
            self.pending = waiting;
            self.next_scan = (2 * self.pending.len()).max(64);
        }
    }
}

/// Keeps `holds`, and the event itself, until the command has ended.
pub fn track(queue: &Queue, event: Event, holds: Holds) {
    let mut ended = Vec::new();
    LANES.with(|lanes| {
        let lane = lanes.entry(queue.raw() as usize).or_default();
        lane.in_order = queue.in_order;
        lane.take_ended(false, &mut ended);
        lane.pending.push_back(Pending { event, holds });
    });
}

/// Lets go of everything that the driver has finished with.
#[inline]
pub fn sweep() {
    if LANES.with(|lanes| !lanes.is_empty()) {
        let mut ended = Vec::new();
        LANES.with(|lanes| {
            lanes.retain(|_, lane| {
                lane.take_ended(true, &mut ended);
                !lane.pending.is_empty()
            })
        });
    }
    if ANY_DESTROYED.load(Relaxed) && !cl::library::abandoned() {
        ANY_DESTROYED.store(false, Relaxed);
        let tickets = std::mem::take(&mut *lock(&DESTROYED));
        tickets
            .into_iter()
            .for_each(|ticket| drop(BACKING.with(|(backing, _)| backing.remove(&ticket))));
    }
}

pub fn backed() -> usize {
    BACKING.with(|(backing, _)| backing.len())
}

/// Blocks briefly for the driver to destroy a backed object: some do that on a thread of their own.
pub fn await_destruction() {
    let started = std::time::Instant::now();
    while !ANY_DESTROYED.load(Relaxed) && started.elapsed() < cl::completion::SLICE {
        std::thread::sleep(std::time::Duration::from_micros(50));
    }
}

pub fn pending() -> usize {
    LANES.with(|lanes| lanes.values().map(|lane| lane.pending.len()).sum())
}

/// Keeps `memory` until the driver destroys `mem`, which outlives its sub-buffers and commands.
pub fn back(mem: &Mem, memory: Hold) -> cl::Result<()> {
    extern "C" fn destroyed(_mem: Raw, ticket: Raw) {
        lock(&DESTROYED).push(ticket as usize);
        ANY_DESTROYED.store(true, Relaxed);
    }

    sweep();
    let ticket = BACKING.with(|(_, last)| {
        *last += 1;
        *last
    });
    // OpenCL 1.0 never tells, so there the memory is kept for good.
    if mem.context.platform.version >= (1, 1) {
        call!(clSetMemObjectDestructorCallback(mem.raw(), Some(destroyed), ticket as Raw))?;
    }
    BACKING.with(|(backing, _)| backing.insert(ticket, memory));
    Ok(())
}
