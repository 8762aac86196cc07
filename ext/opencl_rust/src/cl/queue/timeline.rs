//! Keeps a queue's timeline, and answers from it: what is pending, and which event comes last.

use crate::cl::base::{Blocking, Event, Object, Result, library, lock};
use crate::cl::objects::Wait;
use crate::cl::queue::lazy_event::{End, SharedLazyEvent};
use crate::cl::queue::{Backlog, Batch, Command, Enqueued, Label, LazyEvent, Queue, Use, ordering};
use crate::tables::constants::CL_COMPLETE;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Weak};

/// A command that has just been enqueued, for the timeline.
pub struct Note<'a> {
    pub label: Label<'a>,
    pub event: &'a Event,
    /// The events of its other parts, if it has several.
    pub earlier_parts: &'a [Event],
    /// The bytes of host memory that it keeps alive while it is pending.
    pub held_bytes: usize,
    /// The [`Queue::count`] from before an enqueue during which other threads ran.
    pub count_before: Option<u64>,
}

/// What came of noting a command that has no event.
pub struct Noted {
    pub place: Option<Arc<LazyEvent>>,
    /// Whether it is time to ask [`Queue::overdue`].
    pub is_due: bool,
}

/// Stands for a command with an event, from before its enqueue until it has been noted. No other does
/// without an event meanwhile, since its marker might come behind this one.
pub struct Enqueueing<'a>(&'a Queue);

impl Drop for Enqueueing<'_> {
    fn drop(&mut self) {
        self.0.commands_under_way.fetch_sub(1, SeqCst);
    }
}

impl Enqueueing<'_> {
    pub(in crate::cl) fn queue(&self) -> &Queue {
        self.0
    }

    /// Runs `work` while no command can be enqueued, unless one has been since the queue's count was
    /// `count_before`. Other threads wait with the GVL held, so `work` takes milliseconds and never unwinds.
    pub(in crate::cl) fn alone<T>(&self, count_before: u64, work: impl FnOnce() -> T) -> Option<T> {
        let queue = self.0;
        queue.is_reserved.store(true, SeqCst);
        let is_alone = queue.commands_under_way.load(SeqCst) == 1 && queue.count() == count_before;
        let outcome = is_alone.then(work);
        queue.is_reserved.store(false, SeqCst);
        outcome
    }
}

impl Queue {
    /// How many commands have been noted.
    pub fn count(&self) -> u64 {
        lock(&self.timeline).count
    }

    /// How many launches that could be relayed have come just before the next, which is one too, with no other command and no
    /// wait among them.
    pub(super) fn continue_run(&self) -> u64 {
        let timeline = &mut *lock(&self.timeline);
        let is_unbroken = timeline.run.end == timeline.count;
        let start = if is_unbroken { timeline.run.start } else { timeline.count };
        timeline.run = start..timeline.count + 1;
        timeline.count - start
    }

    /// Counts a buffer's bytes with the next command, which keeps them even if the program drops it.
    pub(in crate::cl) fn note_new_buffer(&self, bytes: usize) {
        self.new_bytes.fetch_add(bytes, Relaxed);
    }

    #[inline]
    fn take_new_bytes(&self) -> usize {
        if self.new_bytes.load(Relaxed) == 0 { 0 } else { self.new_bytes.swap(0, Relaxed) }
    }

    /// Whether a command that waits for nothing can do without an event now.
    #[inline]
    pub fn can_omit_event(&self) -> bool {
        self.has_reliable_markers
            && self.has_whole_timeline()
            && self.commands_under_way.load(Relaxed) == 0
            && !self.user_events().is_any_unset()
            && !self.user_events().may_hold_back()
            && !self.may_pass_on_a_failure()
            && (!self.profiling || lock(&self.timeline).profiles.is_empty())
    }

    /// Whether the next command could fail for a user event that has failed already. NVIDIA passes a failure down the
    /// queue from another thread, and so also to a command that is enqueued just after the failure was seen.
    #[inline]
    pub fn may_pass_on_a_failure(&self) -> bool {
        self.failures_passed.load(Relaxed) != self.user_events().failures()
    }

    /// Notes that the last command has completed, after so many user events had failed.
    pub fn note_failures_passed(&self, failures: u64) {
        self.failures_passed.store(failures, Relaxed);
    }

    /// A new last command, which does nothing.
    pub fn new_tail(&self) -> Result<Event> {
        self.mark(&mut lock(&self.timeline))
    }

    /// Notes a command that has no event. Given its type, it gets a place.
    #[inline(always)]
    pub fn note_without_event(&self, command_type: Option<u32>, parts: u64) -> Result<Noted> {
        let timeline = &mut *lock(&self.timeline);
        timeline.count += 1;
        timeline.last = None;
        timeline.is_unmarked = true;
        let place = command_type.map(|command_type| {
            let batch =
                timeline.batch.get_or_insert_with(|| Batch::new(&self.context, self.address()));
            timeline.shared_lazy_event.get(batch, command_type)
        });
        let is_due = timeline.backlog.add(parts, self.take_new_bytes());
        if is_due {
            let marker = self.mark(timeline)?;
            timeline.backlog.keep(&marker)?;
        }
        Ok(Noted { place, is_due })
    }

    /// Notes a command that has no event because the driver blocked until its end. `count_before` is the
    /// [`Self::count`] from before its enqueue.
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
                batch.end_with(End::Reached(self.handle.share()?));
                timeline.ended = Arc::downgrade(&batch);
                batch
            }
        };
        Ok(Some(timeline.shared_lazy_event.get(&batch, command_type)))
    }

    /// Enqueues a marker as the timeline's last command, which ends its batch.
    pub(super) fn mark(&self, timeline: &mut Timeline) -> Result<Event> {
        let marker =
            ordering::marker().enqueue(&self.placement()?).and_then(Enqueued::into_event)?;
        if let Some(batch) = &timeline.batch {
            batch.end_with(End::Marker(marker.share()?));
        }
        timeline.batch = None;
        timeline.last = Some(marker.share()?);
        timeline.is_unmarked = false;
        Ok(marker)
    }

    /// Ends the batch, if there is one. Its Events report a failure to do so when they are used.
    pub(super) fn end_batch(&self) {
        let mut timeline = lock(&self.timeline);
        if timeline.batch.is_some()
            && let Err(error) = self.mark(&mut timeline)
            && let Some(batch) = timeline.batch.take()
        {
            batch.end_with(End::Refused(error));
        }
    }

    /// Prepares for a command that has an event, and so may wait for the host or for another queue.
    /// Earlier commands get their marker first, so that no wait for them waits for this one.
    #[inline]
    pub fn begin_command(&self, asks_if_idle: bool) -> Result<Enqueueing<'_>> {
        self.commands_under_way.fetch_add(1, SeqCst);
        let enqueueing = Enqueueing(self);
        while self.is_reserved.load(SeqCst) {
            std::thread::yield_now();
        }
        let mut timeline = lock(&self.timeline);
        if timeline.batch.is_some() || (asks_if_idle && timeline.is_unmarked) {
            self.mark(&mut timeline)?;
        }
        Ok(enqueueing)
    }

    /// Notes a command. Returns whether it is time to ask [`Self::overdue`].
    #[inline]
    pub fn note(&self, note: Note) -> Result<bool> {
        let Note { label, event, earlier_parts, held_bytes, count_before } = note;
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
            let sample = Arc::new(Sample {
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

    fn watch<'a>(&self, name: &str, events: impl Iterator<Item = &'a Event>) -> Result<()> {
        let may_be_cancelled = self.user_events().may_hold_back() || self.may_pass_on_a_failure();
        let harmless = may_be_cancelled.then(|| self.failures_passed.load(Relaxed));
        let events = events.map(Event::share).collect::<Result<_>>()?;
        lock(&self.watchlist).add(name, events, harmless);
        Ok(())
    }

    /// Adds to the memory of the command that is being prepared.
    pub fn add_uses(&self, uses: impl IntoIterator<Item = Use>) {
        lock(&self.watchlist).next_uses.extend(uses);
    }

    /// The memory of the command that is being prepared, for a recording to keep.
    pub fn take_uses(&self) -> Vec<Use> {
        std::mem::take(&mut lock(&self.watchlist).next_uses)
    }

    /// Marks the memory that failed commands have spoilt.
    #[inline]
    pub fn look_for_failures(&self) {
        if self.is_watched {
            lock(&self.watchlist).judge_all();
        }
    }

    /// Raises, once, for a command that the driver has failed.
    #[inline]
    pub fn must_have_no_failure(&self) -> Result<()> {
        self.look_for_failures();
        if self.is_watched { lock(&self.watchlist).must_have_no_news() } else { Ok(()) }
    }

    /// Notes that the first `count` commands have ended.
    pub fn note_drained(&self, count: u64) {
        lock(&self.timeline).drained = count;
    }

    /// The commands to wait for, if the host has run too far ahead of the device.
    pub fn overdue(&self) -> Vec<Event> {
        lock(&self.timeline).backlog.overdue(self.device.is_cpu())
    }

    /// Notes that an overdue command was waited for in vain.
    pub fn stall(&self, event: Event) {
        lock(&self.timeline).backlog.stall(event);
    }

    /// Whether the timeline's last command is the last to end.
    fn has_whole_timeline(&self) -> bool {
        self.in_order && !self.is_exposed.load(Relaxed)
    }

    /// An event that ends when everything enqueued so far has.
    pub fn tail(&self) -> Result<Event> {
        library::open()?;
        if !self.has_whole_timeline() {
            return ordering::marker().enqueue(&self.placement()?)?.into_event();
        }
        let mut timeline = lock(&self.timeline);
        timeline.run.start = timeline.run.end;
        match &timeline.last {
            Some(last) => last.share(),
            None => self.mark(&mut timeline),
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

    /// Whether nothing is pending, or on a GPU ceases to be within a moment, and still no more than
    /// `count` commands have been noted. It may block for that moment.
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
        let is_idle = last.is_over()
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

    pub fn stop_sampling(&self, number: u64) -> Vec<Arc<Sample>> {
        lock(&self.timeline).profiles.remove(&number).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    /// The last run of launches that could be relayed, by their counts.
    run: Range<u64>,
    /// How many commands have been noted.
    pub(in crate::cl) count: u64,
    /// The event of the last of them, unless it is not known which that was.
    pub(in crate::cl) last: Option<Event>,
    /// Whether the last of them has no event, and no marker follows it yet.
    pub(super) is_unmarked: bool,
    /// The commands since the last event, if any of them has been given a [`Place`].
    pub(super) batch: Option<Arc<Batch>>,
    /// The batch of all blocking commands that have no event.
    pub(in crate::cl) ended: Weak<Batch>,
    pub(super) shared_lazy_event: SharedLazyEvent,
    /// The count when every command was last known to have ended.
    pub(super) drained: u64,
    pub(super) backlog: Backlog,
    pub(super) profiles_started: u64,
    /// The commands seen by each profile that is running, by its number.
    pub(super) profiles: BTreeMap<u64, Vec<Arc<Sample>>>,
}

/// A command seen while profiling. It lasts from `first`, if it has several parts, to `last`.
pub struct Sample {
    pub name: String,
    pub bytes: Option<usize>,
    pub first: Option<Event>,
    pub last: Event,
}
