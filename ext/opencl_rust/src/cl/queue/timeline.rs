//! A queue's timeline: its record of the commands enqueued so far. The timeline answers whether the queue is idle and
//! which event comes last, mostly without calling the driver, and feeds throttling, failure detection and profiles.
//!
//! ```text
//!                               count  last     is_unmarked
//! launch with event e             1    e        false
//! launch without an event         2    none     true
//! tail() enqueues marker m        2    m        false
//! ```

use crate::cl::base::{Blocking, Event, Object, Result, library, lock};
use crate::cl::objects::Wait;
use crate::cl::queue::lazy_event::{BatchEnd, SharedLazyEvent};
use crate::cl::queue::{
    Backlog, Batch, Command, Enqueued, Label, LazyEvent, MemoryAccess, Queue, ordering,
};
use crate::tables::constants::CL_COMPLETE;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Weak};

/// A command that has just been enqueued with an event, as [`Queue::note`] records it.
pub struct EnqueuedCommand<'a> {
    pub label: Label<'a>,
    pub event: &'a Event,
    /// The events of the command's earlier driver commands, if it consists of several.
    pub earlier_parts: &'a [Event],
    /// The bytes of host memory that the command keeps alive while it is pending.
    pub held_bytes: usize,
    /// The [`Queue::count`] from before an enqueue during which other threads ran.
    pub count_before: Option<u64>,
}

/// The result of [`Queue::note_without_event`].
pub struct EventlessOutcome {
    pub lazy_event: Option<Arc<LazyEvent>>,
    /// Whether it is time to ask [`Queue::overdue`].
    pub is_due: bool,
}

/// Held from before a command with an event is enqueued until it has been recorded. Meanwhile no other command may omit
/// its event, since the marker that replaces that event might land behind the guarded command.
pub struct EnqueueGuard<'a>(&'a Queue);

impl Drop for EnqueueGuard<'_> {
    fn drop(&mut self) {
        self.0.commands_under_way.fetch_sub(1, SeqCst);
    }
}

impl EnqueueGuard<'_> {
    pub(in crate::cl) fn queue(&self) -> &Queue {
        self.0
    }

    /// Runs `work` while no command can be enqueued. Returns `None` without running it if another command is being
    /// enqueued, or the queue's count is no longer `count_before`. Other threads wait with the GVL held, so `work` must
    /// take only milliseconds, and must not unwind.
    pub(in crate::cl) fn run_exclusively<T>(
        &self,
        count_before: u64,
        work: impl FnOnce() -> T,
    ) -> Option<T> {
        let queue = self.0;
        queue.is_reserved.store(true, SeqCst);
        let is_alone = queue.commands_under_way.load(SeqCst) == 1 && queue.count() == count_before;
        let outcome = is_alone.then(work);
        queue.is_reserved.store(false, SeqCst);
        outcome
    }
}

impl Queue {
    /// How many commands have been recorded.
    pub fn count(&self) -> u64 {
        lock(&self.timeline).count
    }

    /// Adds the next command to the current run of relayable launches, and returns how many came before it in that run.
    /// Any other command, or a wait, starts a new run.
    pub(super) fn continue_run(&self) -> u64 {
        let timeline = &mut *lock(&self.timeline);
        let is_unbroken = timeline.run.end == timeline.count;
        let start = if is_unbroken { timeline.run.start } else { timeline.count };
        timeline.run = start..timeline.count + 1;
        timeline.count - start
    }

    /// Adds a buffer's bytes to the backlog of the next command, which keeps the buffer alive even if the program drops
    /// it.
    pub(in crate::cl) fn note_new_buffer(&self, bytes: usize) {
        self.new_bytes.fetch_add(bytes, Relaxed);
    }

    #[inline]
    fn take_new_bytes(&self) -> usize {
        if self.new_bytes.load(Relaxed) == 0 { 0 } else { self.new_bytes.swap(0, Relaxed) }
    }

    /// Whether a command with no wait list can be enqueued without an event now.
    #[inline]
    pub fn can_omit_event(&self) -> bool {
        self.has_reliable_markers
            && self.has_whole_timeline()
            && self.commands_under_way.load(Relaxed) == 0
            && !self.user_events().is_any_unset()
            && !self.user_events().may_block_commands()
            && !self.may_pass_on_a_failure()
            && (!self.profiling || lock(&self.timeline).profiles.is_empty())
    }

    /// Whether the next command could fail because of a user event that has already failed. NVIDIA propagates a failure
    /// down the queue from another thread, and so also to a command that is enqueued just after the failure was seen.
    #[inline]
    pub fn may_pass_on_a_failure(&self) -> bool {
        self.failures_passed.load(Relaxed) != self.user_events().failures()
    }

    /// Records that the last command has completed, so that the first `failures` failed user events cannot affect new
    /// commands.
    pub fn note_failures_passed(&self, failures: u64) {
        self.failures_passed.store(failures, Relaxed);
    }

    /// Enqueues a new marker as the last command, and returns its event.
    pub fn new_tail(&self) -> Result<Event> {
        self.enqueue_marker(&mut lock(&self.timeline))
    }

    /// Records a command that has no event. Given its `command_type`, the command joins the open batch and gets a lazy
    /// event.
    #[inline(always)]
    pub fn note_without_event(
        &self,
        command_type: Option<u32>,
        parts: u64,
    ) -> Result<EventlessOutcome> {
        let timeline = &mut *lock(&self.timeline);
        timeline.count += 1;
        timeline.last = None;
        timeline.is_unmarked = true;
        let lazy_event = command_type.map(|command_type| {
            let batch =
                timeline.batch.get_or_insert_with(|| Batch::new(&self.context, self.address()));
            timeline.shared_lazy_event.get(batch, command_type)
        });
        let is_due = timeline.backlog.add(parts, self.take_new_bytes());
        if is_due {
            let marker = self.enqueue_marker(timeline)?;
            timeline.backlog.keep(&marker)?;
        }
        Ok(EventlessOutcome { lazy_event, is_due })
    }

    /// Records a command that has no event because the driver blocked until it ended. `count_before` is the
    /// [`Self::count`] from before the enqueue. Given a `command_type`, this returns a lazy event.
    pub fn note_ended(
        &self,
        count_before: u64,
        command_type: Option<u32>,
    ) -> Result<Option<Arc<LazyEvent>>> {
        let mut timeline = lock(&self.timeline);
        timeline.count += 1;
        timeline.drained = count_before + 1;
        self.take_new_bytes();
        let Some(command_type) = command_type else { return Ok(None) };
        let batch = match timeline.ended.upgrade() {
            Some(batch) => batch,
            None => {
                let batch = Batch::new(&self.context, self.address());
                batch.end_with(BatchEnd::Completed(self.handle.share()?));
                timeline.ended = Arc::downgrade(&batch);
                batch
            }
        };
        Ok(Some(timeline.shared_lazy_event.get(&batch, command_type)))
    }

    /// Enqueues a marker as the timeline's last command, which ends its batch.
    pub(super) fn enqueue_marker(&self, timeline: &mut Timeline) -> Result<Event> {
        let marker = ordering::marker().enqueue(&self.target()?).and_then(Enqueued::into_event)?;
        if let Some(batch) = &timeline.batch {
            batch.end_with(BatchEnd::Marker(marker.share()?));
        }
        timeline.batch = None;
        timeline.last = Some(marker.share()?);
        timeline.is_unmarked = false;
        Ok(marker)
    }

    /// Ends the open batch, if any. If the marker fails, the batch's Events report that error when they are used.
    pub(super) fn end_batch(&self) {
        let mut timeline = lock(&self.timeline);
        if timeline.batch.is_some()
            && let Err(error) = self.enqueue_marker(&mut timeline)
            && let Some(batch) = timeline.batch.take()
        {
            batch.end_with(BatchEnd::MarkerFailed(error));
        }
    }

    /// Prepares for a command that has an event, and so may wait for the host or for another queue. The open batch gets
    /// its marker first, so that a wait for the batch never waits for the new command. With `asks_if_idle`, any earlier
    /// commands without events get a marker, whose status shows whether the queue is idle.
    #[inline]
    pub fn begin_command(&self, asks_if_idle: bool) -> Result<EnqueueGuard<'_>> {
        self.commands_under_way.fetch_add(1, SeqCst);
        let guard = EnqueueGuard(self);
        while self.is_reserved.load(SeqCst) {
            std::thread::yield_now();
        }
        let mut timeline = lock(&self.timeline);
        if timeline.batch.is_some() || (asks_if_idle && timeline.is_unmarked) {
            self.enqueue_marker(&mut timeline)?;
        }
        Ok(guard)
    }

    /// Records a command that has an event. Returns whether it is time to ask [`Self::overdue`].
    #[inline]
    pub fn note(&self, note: EnqueuedCommand) -> Result<bool> {
        let EnqueuedCommand { label, event, earlier_parts, held_bytes, count_before } = note;
        if self.is_watched {
            self.watch(label.name, earlier_parts.iter().chain([event]))?;
        }
        let mut timeline = lock(&self.timeline);
        let is_surely_last = count_before.is_none_or(|count| count == timeline.count);
        timeline.count += label.parts;
        timeline.last = None;
        timeline.is_unmarked = false;
        if is_surely_last {
            timeline.last = Some(event.share()?);
        }
        if !timeline.profiles.is_empty() {
            let first = earlier_parts.first().map(Event::share).transpose()?;
            let sample = Arc::new(ProfiledCommand {
                name: label.name.into(),
                bytes: label.bytes,
                first,
                last: event.share()?,
            });
            timeline.profiles.values_mut().for_each(|samples| samples.push(sample.clone()));
        }
        let is_due =
            timeline.backlog.add(label.parts, held_bytes.saturating_add(self.take_new_bytes()));
        if is_due {
            timeline.backlog.keep(event)?;
        }
        Ok(is_due)
    }

    /// Adds a command's events to the list that is checked for failures.
    fn watch<'a>(&self, name: &str, events: impl Iterator<Item = &'a Event>) -> Result<()> {
        let may_be_cancelled =
            self.user_events().may_block_commands() || self.may_pass_on_a_failure();
        let harmless = may_be_cancelled.then(|| self.failures_passed.load(Relaxed));
        let events = events.map(Event::share).collect::<Result<_>>()?;
        lock(&self.watchlist).add(name, events, harmless);
        Ok(())
    }

    /// Records memory accesses for the command that is being prepared.
    pub fn add_uses(&self, uses: impl IntoIterator<Item = MemoryAccess>) {
        lock(&self.watchlist).next_uses.extend(uses);
    }

    /// Takes the memory accesses of the command that is being prepared, for a recording to keep.
    pub fn take_uses(&self) -> Vec<MemoryAccess> {
        std::mem::take(&mut lock(&self.watchlist).next_uses)
    }

    /// Checks the watched commands that have ended, and invalidates the memory that depends on a failed one.
    #[inline]
    pub fn look_for_failures(&self) {
        if self.is_watched {
            lock(&self.watchlist).retire_ended();
        }
    }

    /// Raises, once, for a command that the driver has failed.
    #[inline]
    pub fn must_have_no_failure(&self) -> Result<()> {
        self.look_for_failures();
        if self.is_watched { lock(&self.watchlist).report_failure() } else { Ok(()) }
    }

    /// Records that the first `count` commands have ended.
    pub fn note_drained(&self, count: u64) {
        lock(&self.timeline).drained = count;
    }

    /// The commands to wait for, if the host has run too far ahead of the device.
    pub fn overdue(&self) -> Vec<Event> {
        lock(&self.timeline).backlog.overdue(self.device.is_cpu())
    }

    /// Records that the wait for an overdue command timed out.
    pub fn stall(&self, event: Event) {
        lock(&self.timeline).backlog.stall(event);
    }

    /// Whether the timeline has every command and the queue runs them in order, so that the last recorded command ends
    /// last.
    fn has_whole_timeline(&self) -> bool {
        self.in_order && !self.is_exposed.load(Relaxed)
    }

    /// An event that ends when everything enqueued so far has.
    pub fn tail(&self) -> Result<Event> {
        library::open()?;
        if !self.has_whole_timeline() {
            return ordering::marker().enqueue(&self.target()?)?.into_event();
        }
        let mut timeline = lock(&self.timeline);
        timeline.run.start = timeline.run.end;
        match &timeline.last {
            Some(last) => last.share(),
            None => self.enqueue_marker(&mut timeline),
        }
    }

    /// Whether every command is known to have ended, without asking the driver.
    pub fn is_drained(&self) -> bool {
        let timeline = lock(&self.timeline);
        self.has_whole_timeline() && timeline.drained == timeline.count
    }

    /// The queue's [`Self::count`], if nothing is pending or being enqueued.
    pub fn count_if_idle(&self) -> Option<u64> {
        if !self.has_whole_timeline() || self.commands_under_way.load(Relaxed) > 0 {
            return None;
        }
        let timeline = lock(&self.timeline);
        let is_complete = |last: &Event| matches!(last.confirmed_status(), Ok(CL_COMPLETE));
        let is_idle =
            timeline.drained == timeline.count || timeline.last.as_ref().is_some_and(is_complete);
        is_idle.then_some(timeline.count)
    }

    /// Whether the queue is idle and its command count is still `count`. On a GPU this polls the last command briefly,
    /// and so may block.
    pub(super) fn becomes_idle(&self, count: u64) -> Result<bool> {
        if !self.has_whole_timeline() {
            return Ok(false);
        }
        let timeline = lock(&self.timeline);
        if timeline.drained == timeline.count {
            return Ok(timeline.count == count);
        }
        let Some(last) = timeline.last.as_ref().map(Event::share).transpose()? else {
            return Ok(false);
        };
        drop(timeline);
        let is_idle = last.has_ended()
            || (!self.device.is_cpu() && Wait::new(&last).poll().run()? <= CL_COMPLETE);
        Ok(is_idle && self.count() == count)
    }

    /// Begins a profile, and returns its number.
    pub fn start_sampling(&self) -> u64 {
        let mut timeline = lock(&self.timeline);
        timeline.profiles_started += 1;
        let number = timeline.profiles_started;
        timeline.profiles.insert(number, Vec::new());
        number
    }

    pub fn stop_sampling(&self, number: u64) -> Vec<Arc<ProfiledCommand>> {
        lock(&self.timeline).profiles.remove(&number).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    /// The latest run of relayable launches, as a range of command counts.
    run: Range<u64>,
    /// How many commands have been recorded.
    pub(in crate::cl) count: u64,
    /// The last command's event. `None` if it has no event, or if concurrent enqueues left the order unknown.
    pub(in crate::cl) last: Option<Event>,
    /// Whether the last command has no event, and no marker follows it yet.
    pub(super) is_unmarked: bool,
    /// The open batch: the commands since the last event, if any of them has been given a lazy event.
    pub(super) batch: Option<Arc<Batch>>,
    /// The batch of all blocking commands that have no event.
    pub(in crate::cl) ended: Weak<Batch>,
    pub(super) shared_lazy_event: SharedLazyEvent,
    /// The count when every command was last known to have ended.
    pub(super) drained: u64,
    pub(super) backlog: Backlog,
    pub(super) profiles_started: u64,
    /// The commands seen by each profile that is running, by its number.
    pub(super) profiles: BTreeMap<u64, Vec<Arc<ProfiledCommand>>>,
}

/// A command that a profile has recorded. Its time span runs from the event `first`, if it has several parts, to
/// `last`.
pub struct ProfiledCommand {
    pub name: String,
    pub bytes: Option<usize>,
    pub first: Option<Event>,
    pub last: Event,
}
