//! Keeps host memory and other resources alive for pending commands, and for buffers that live in host memory. Callers
//! usually drop a command's Event, so these resources cannot be tied to the Event.

use crate::cl;
use crate::cl::base::{Event, Object};
use crate::cl::memory::{Mem, destruction};
use crate::cl::queue::Queue;
use crate::runtime::HostMemory;
use crate::tables::constants::CL_COMPLETE;
use crate::vm::Guarded;
use std::any::Any;
use std::collections::{BTreeMap, VecDeque};

/// What a command keeps until it has ended.
#[derive(Default)]
pub struct Holds {
    pub hosts: Vec<HostMemory>,
    /// Regions, recordings, events and the like.
    pub others: Vec<Box<dyn Any>>,
}

impl Holds {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty() && self.others.is_empty()
    }
}

struct PendingCommand {
    event: Event,
    holds: Holds,
}

/// One queue's pending commands, oldest first.
#[derive(Default)]
struct PendingList {
    commands: VecDeque<PendingCommand>,
    in_order: bool,
    /// An enqueue scans the whole list only once it has this many commands, which amortizes the scan.
    next_scan: usize,
}

/// The host memory that `USE_HOST_PTR` objects live in, keyed by a unique number that the destructor callback reports.
struct Backings {
    by_number: BTreeMap<usize, HostMemory>,
    last_number: usize,
}

/// Each queue's pending commands, by the queue's address.
static PENDING: Guarded<BTreeMap<usize, PendingList>> = Guarded::new(BTreeMap::new());
static BACKINGS: Guarded<Backings> =
    Guarded::new(Backings { by_number: BTreeMap::new(), last_number: 0 });

impl PendingCommand {
    fn has_ended(&self) -> bool {
        match self.event.status() {
            Ok(CL_COMPLETE) => self.holds.is_empty() || self.event.confirm(CL_COMPLETE).is_ok(),
            Ok(status) => status < CL_COMPLETE,
            Err(_) => false,
        }
    }
}

impl PendingList {
    /// Moves commands that have ended to `ended`. The caller drops them outside the borrow, since dropping calls Ruby.
    fn take_ended(&mut self, must_find_all: bool, ended: &mut Vec<PendingCommand>) {
        while self.commands.front().is_some_and(PendingCommand::has_ended) {
            ended.extend(self.commands.pop_front());
        }
        // A command can fail, or on an out-of-order queue end, while an earlier one is pending.
        if (must_find_all && !self.in_order) || self.commands.len() >= self.next_scan {
            let (over, waiting): (VecDeque<_>, _) =
                self.commands.drain(..).partition(PendingCommand::has_ended);
            ended.extend(over);
            self.commands = waiting;
            self.next_scan = (2 * self.commands.len()).max(64);
        }
    }
}

/// Keeps `holds`, and the event itself, until the command has ended.
pub fn track(queue: &Queue, event: Event, holds: Holds) {
    let mut ended = Vec::new();
    PENDING.with(|lists| {
        let list = lists.entry(queue.address()).or_default();
        list.in_order = queue.in_order;
        list.take_ended(false, &mut ended);
        list.commands.push_back(PendingCommand { event, holds });
    });
}

/// Releases the resources of all commands that have ended, and the host memory of all destroyed memory objects.
#[inline]
pub fn sweep() {
    if PENDING.with(|lists| !lists.is_empty()) {
        let mut ended = Vec::new();
        PENDING.with(|lists| {
            lists.retain(|_, list| {
                list.take_ended(true, &mut ended);
                !list.commands.is_empty()
            })
        });
    }
    for number in destruction::take_destroyed() {
        drop(BACKINGS.with(|backings| backings.by_number.remove(&number)));
    }
}

/// How many commands are being tracked.
pub fn pending() -> usize {
    PENDING.with(|lists| lists.values().map(|list| list.commands.len()).sum())
}

/// How many memory objects have host memory kept behind them.
pub fn backed_objects() -> usize {
    BACKINGS.with(|backings| backings.by_number.len())
}

/// Keeps `host` until the driver destroys `mem`, which outlives its sub-buffers and commands.
pub fn keep_behind(mem: &Mem, host: HostMemory) -> cl::Result<()> {
    sweep();
    let number = BACKINGS.with(|backings| {
        backings.last_number += 1;
        backings.last_number
    });
    destruction::watch(mem, number)?;
    BACKINGS.with(|backings| backings.by_number.insert(number, host));
    Ok(())
}
