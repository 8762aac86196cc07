//! Submits a command to a queue: decides whether it needs an event and whether to release the GVL, keeps its resources
//! alive while it is pending, and waits if the call is blocking.
//!
//! ```text
//! launch, Event unlikely to be used    no event; the Event object refers to a later marker
//! small blocking read, idle queue      the driver blocks
//! large non-blocking write             enqueued without the GVL; the host memory is held until the event ends
//! ```

use crate::cl::base::{Blocking, Direction, Event, HostBytes, refuse};
use crate::cl::commands::{RecordableStep, Recording, buffers, step};
use crate::cl::memory::Span;
use crate::cl::queue::{
    CallCost, Command, EnqueueMode, Enqueued, EnqueuedCommand, EventlessOutcome, Label, Queue,
    Submitted, backlog, lazy_event, submit,
};
use crate::cl::transfer::staging;
use crate::runtime::{Holds, HostMemory, frozen, in_flight, memory, objects, recorder, wait};
use crate::tables::errors::CL_INVALID_EVENT_WAIT_LIST;
use crate::vm::values::{self, given};
use crate::vm::{Result, gvl};
use magnus::Value;
use magnus::prelude::*;
use smallvec::SmallVec;
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub type Waits = SmallVec<[Event; 4]>;

/// A driver may copy host memory inside the enqueue call. From this size on, the call releases the GVL.
const SLOW_BYTES: usize = 256 << 10;
/// A command with more parts than this can fill the driver's queue, which makes the enqueue call block.
const SLOW_PARTS: u64 = 2 * backlog::STRIDE;
/// A transfer of up to this size may block in the driver: it ends too soon for a missed interrupt to matter.
const BRIEF_BYTES: usize = 64 << 20;

static COMMANDS: AtomicU64 = AtomicU64::new(0);

/// How many commands have been submitted, to any queue.
pub fn count() -> u64 {
    COMMANDS.load(Relaxed)
}

/// Increments [`COMMANDS`]. Only the thread that holds the GVL does so, so no atomic read-modify-write is needed.
#[inline(always)]
fn count_command() {
    COMMANDS.store(count() + 1, Relaxed);
}

/// Reads a wait list: nothing, one event, or nested Arrays of them.
#[inline]
pub fn read_waits(queue: &Queue, list: Value) -> Result<Waits> {
    let mut events = Waits::new();
    let Some(list) = given(list) else { return Ok(events) };
    // A recorded command gives nil in place of an Event, which the next may be told to wait for.
    let allows_nil = recorder::is_recording(queue);
    values::each_leaf(list, &mut |item| {
        if !(allows_nil && item.is_nil()) {
            events.push(objects::event(item)?);
        }
        Ok(())
    })?;
    Ok(events)
}

/// How a command is to be submitted: its queue, its wait list, the resources it holds, and whether the call blocks.
pub struct Submission<'a> {
    pub queue: &'a Queue,
    waits: Waits,
    holds: Holds,
    is_blocking: bool,
    /// Whether the program gets an Event for the command.
    has_receiver: bool,
}

impl<'a> Submission<'a> {
    #[inline(always)]
    pub fn new(queue: &'a Queue, waits: Waits) -> Self {
        queue.user_events().note_awaited(&waits);
        Self { queue, waits, holds: Holds::default(), is_blocking: false, has_receiver: true }
    }

    /// A submission whose wait list is read from the Ruby value `list`.
    #[inline]
    pub fn after(queue: &'a Queue, list: Value) -> Result<Self> {
        Ok(Self::new(queue, read_waits(queue, list)?))
    }

    /// Adds to the command's host memory, which is kept until the command has ended.
    pub fn with_hosts(mut self, hosts: impl IntoIterator<Item = HostMemory>) -> Self {
        self.holds.hosts.extend(hosts);
        self
    }

    /// Keeps `held` until the command has ended.
    pub fn holding(mut self, held: impl Any) -> Self {
        self.holds.others.push(Box::new(held));
        self
    }

    /// Whether to wait for the command's end.
    pub fn blocking(mut self, is_blocking: bool) -> Self {
        self.is_blocking = is_blocking;
        self
    }

    /// Marks an internal command, whose Event the program never receives.
    pub fn without_receiver(mut self) -> Self {
        self.has_receiver = false;
        self
    }

    pub fn is_blocking(&self) -> bool {
        self.is_blocking
    }

    /// Enqueues a step, or inside `queue.record` adds it to the recording and gives no event.
    pub fn perform(self, step: RecordableStep) -> Result<Enqueued> {
        if recorder::is_recording(self.queue) {
            self.record(vec![step])
        } else {
            self.submit(&step)
        }
    }

    /// [`Self::perform`] for steps that no interrupt and no other thread's command may come between.
    pub fn perform_as_one(self, name: &str, steps: Vec<RecordableStep>) -> Result<Enqueued> {
        let queue = self.queue;
        if recorder::is_recording(queue) {
            self.record(steps)
        } else {
            self.submit(&step::as_one(queue, name, &steps))
        }
    }

    fn record(self, steps: Vec<RecordableStep>) -> Result<Enqueued> {
        if !self.waits.is_empty() {
            refuse!(
                CL_INVALID_EVENT_WAIT_LIST,
                "a recorded command cannot wait for events; give them to the recording's enqueue"
            );
        }
        let uses = self.queue.take_uses();
        recorder::edit(self.queue, |open| {
            open.script.steps.extend(steps);
            open.script.uses.extend(uses);
        });
        Ok(Enqueued::default())
    }

    /// Enqueues a command. No other Ruby thread runs before it is enqueued, unless its [`EnqueueMode`] releases the
    /// GVL.
    #[inline(always)]
    pub fn submit(self, command: &impl Command) -> Result<Enqueued> {
        let label = command.label();
        recorder::must_not_be_recording(self.queue, label.name)?;
        let may_omit_event = self.may_omit_event(&label);
        if !may_omit_event || label.parts > SLOW_PARTS || self.is_blocking || !self.holds.is_empty()
        {
            count_command();
            return self.submit_slow_path(command, &label, may_omit_event);
        }
        let queue = self.queue;
        self.submit_without_event(&label, || {
            memory::retrying(|| submit::submit_without_event(queue, command))
        })
    }

    /// Calls `enqueue` for a command that [may omit its event](Self::may_omit_event), records the command on the queue,
    /// and throttles the host if it is too far ahead.
    #[inline(always)]
    pub(super) fn submit_without_event(
        self,
        label: &Label,
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<Enqueued> {
        count_command();
        enqueue()?;
        let EventlessOutcome { lazy_event, is_due } =
            self.queue.note_without_event(self.lazy_event_type(label), label.parts)?;
        if is_due {
            wait::throttle(self.queue)?;
        }
        Ok(Enqueued { lazy_event, ..Enqueued::default() })
    }

    /// Does a blocking staged transfer directly, with no command on the queue. Returns `None`, having done nothing,
    /// unless the queue is idle and the transfer qualifies.
    pub fn transfer_at_once(
        &self,
        span: &Span,
        host: &HostMemory,
        direction: Direction,
    ) -> Result<Option<Enqueued>> {
        let label = buffers::transfer_label(span, direction);
        let qualifies = self.is_blocking
            && span.size > staging::MIN_PIECE_BYTES
            && self.may_block(&label)
            && !recorder::is_recording(self.queue)
            && self.may_omit_event(&label);
        let Some(count_before) = self.queue.count_if_idle().filter(|_| qualifies) else {
            return Ok(None);
        };
        count_command();
        let guard = self.queue.begin_command(false)?;
        let transfer =
            staging::transfer_at_once(&guard, count_before, span, host.bytes(), direction);
        let is_done = memory::retrying_without_gvl(&transfer)?;
        is_done.then(|| self.note_ended(&label, count_before)).transpose()
    }

    /// Records a command that has ended, and has no event.
    fn note_ended(&self, label: &Label, count_before: u64) -> Result<Enqueued> {
        let lazy_event = self.queue.note_ended(count_before, self.lazy_event_type(label))?;
        in_flight::sweep();
        Ok(Enqueued { lazy_event, ..Enqueued::default() })
    }

    /// Whether a lazy event can replace the command's real event, and is likely to be faster.
    #[inline(always)]
    pub(super) fn may_omit_event(&self, label: &Label) -> bool {
        let needs_own_event =
            || (self.queue.profiling && label.is_timed) || lazy_event::is_use_likely();
        label.eventless_type.is_some()
            && self.waits.is_empty()
            && self.queue.can_omit_event()
            && !(self.has_receiver && needs_own_event())
    }

    /// The command type for a lazy event. `None` if the program receives no Event, so that none is needed.
    #[inline(always)]
    fn lazy_event_type(&self, label: &Label) -> Option<u32> {
        label.eventless_type.filter(|_| self.has_receiver)
    }

    /// The slow path of [`Self::submit`]: the command gets an event, unless the driver blocks until it has ended.
    fn submit_slow_path(
        mut self,
        command: &impl Command,
        label: &Label,
        may_omit_event: bool,
    ) -> Result<Enqueued> {
        let mode = self.mode(label);
        let guard = self.queue.begin_command(matches!(mode, EnqueueMode::BlockIfIdle { .. }))?;
        let Submitted { enqueued, has_ended } = self.call_driver(command, mode, may_omit_event)?;
        let Some(event) = &enqueued.event else {
            return match mode.count_before() {
                Some(count) if has_ended => self.note_ended(label, count),
                _ => Ok(enqueued),
            };
        };
        let is_due = self.note(label, &enqueued, mode);
        drop(guard);
        let is_complete = has_ended && !self.queue.context.platform.quirks.completes_events_late;
        let is_due = is_due.and_then(|is_due| {
            match mode.count_before() {
                Some(count) if is_complete => {
                    self.queue.note_drained(count + 1);
                    in_flight::sweep();
                }
                _ if self.is_blocking => wait::complete(event)?,
                _ => self.keep_until_ended(&enqueued)?,
            }
            Ok(is_due)
        });
        match is_due {
            Ok(true) => wait::throttle(self.queue)?,
            Ok(false) => {}
            Err(error) => return Err(self.leave_running(enqueued, error)),
        }
        // Internal reads check the validity of the memory that they read, and so raise only for a failure that this
        // memory depends on.
        if self.is_blocking && self.has_receiver {
            self.queue.must_have_no_failure()?;
        } else if self.is_blocking {
            self.queue.look_for_failures();
        }
        Ok(enqueued)
    }

    /// Whether the driver may block inside the call. That is faster, on NVIDIA by half, but cannot be interrupted.
    #[inline(always)]
    fn may_block(&self, label: &Label) -> bool {
        matches!(label.call, CallCost::CopiesOrBlocks | CallCost::BlocksBriefly)
            && label.bytes.unwrap_or(0) <= BRIEF_BYTES
            && self.waits.is_empty()
            && !self.queue.user_events().may_block_commands()
            && gvl::scheduler().is_none()
    }

    /// Decides how the enqueue call is made.
    #[inline(always)]
    fn mode(&self, label: &Label) -> EnqueueMode {
        let bytes = label.bytes.unwrap_or(0);
        let may_block = self.may_block(label);
        if may_block
            && label.call == CallCost::BlocksBriefly
            && let Some(count_before) = self.queue.count_if_idle()
        {
            return EnqueueMode::BlockBriefly { count_before };
        }
        if may_block && self.is_blocking {
            return EnqueueMode::BlockIfIdle { count_before: self.queue.count() };
        }
        let copies_much = label.call != CallCost::Nothing && bytes >= SLOW_BYTES;
        // Behind a user event the GVL is kept, so that no thread can fail it halfway through the parts.
        let has_many_parts =
            label.parts > SLOW_PARTS && !self.queue.user_events().may_block_commands();
        if copies_much || has_many_parts {
            EnqueueMode::Slow { count_before: self.queue.count() }
        } else {
            EnqueueMode::Quick
        }
    }

    #[inline(always)]
    fn call_driver(
        &self,
        command: &impl Command,
        mode: EnqueueMode,
        may_omit_event: bool,
    ) -> Result<Submitted> {
        let mut host_memory = SmallVec::<[HostBytes; 2]>::new();
        if !self.holds.is_empty() {
            host_memory.extend(self.holds.hosts.iter().map(HostMemory::bytes));
        }
        // SAFETY: the memory is in `holds`, which `submit` keeps until the command has ended, on every path.
        let call = unsafe {
            submit::submit(self.queue, command, &self.waits, &host_memory, mode, may_omit_event)
        };
        if mode.keeps_gvl() {
            memory::retrying(|| call.run())
        } else {
            memory::retrying_without_gvl(&call)
        }
    }

    /// Records the command on the queue's timeline. Returns whether it is time to check the backlog.
    #[inline(always)]
    fn note(&self, label: &Label, enqueued: &Enqueued, mode: EnqueueMode) -> Result<bool> {
        let Some(event) = &enqueued.event else { return Ok(false) };
        let holds_its_bytes = !self.is_blocking && !self.holds.hosts.is_empty();
        Ok(self.queue.note(EnqueuedCommand {
            label: *label,
            event,
            earlier_parts: &enqueued.earlier_parts,
            held_bytes: if holds_its_bytes { label.bytes.unwrap_or(0) } else { 0 },
            count_before: mode.count_before(),
        })?)
    }

    /// Hands the command's resources to `in_flight`, which keeps them until the command has ended.
    #[inline(always)]
    fn keep_until_ended(&mut self, enqueued: &Enqueued) -> Result<()> {
        // PoCL aborts when a user event fails a command whose event nobody holds.
        let is_gated = self.queue.user_events().may_block_commands();
        let Some(event) = enqueued.event.as_ref().filter(|_| is_gated || !self.holds.is_empty())
        else {
            return Ok(());
        };
        for part in enqueued.earlier_parts.iter().filter(|_| is_gated) {
            self.holds.others.push(Box::new(part.share()?));
        }
        in_flight::track(self.queue, event.share()?, std::mem::take(&mut self.holds));
        Ok(())
    }

    /// Keeps the resources of a command that is still running after `error`, such as an interrupt, has ended the call
    /// early. Returns `error`.
    #[cold]
    fn leave_running(self, enqueued: Enqueued, error: magnus::Error) -> magnus::Error {
        let queue = self.queue;
        let Enqueued { event, earlier_parts, .. } = enqueued;
        if let Some(event) = event.filter(|event| !event.has_ended()) {
            in_flight::track(queue, event, self.holding(earlier_parts).holds);
        }
        error
    }
}

/// Runs a recording after `waits`.
pub fn replay(recording: &Arc<Recording>, mut waits: Waits) -> Result<Enqueued> {
    let queue = &recording.queue;
    recorder::must_not_be_recording(queue, "recording")?;
    frozen::must_not_be_set(&recording.script.written_arrays, "this recording")?;
    if recording.script.follows_queue {
        waits.push(queue.tail()?);
    }
    let mut submission = Submission::new(queue, waits);
    let regions = recording.regions()?;
    if !regions.is_empty()
        || recording.has_command_buffer()
        || queue.user_events().may_block_commands()
    {
        submission = submission.holding((recording.clone(), regions));
    }
    if queue.is_watched {
        queue.add_uses(recording.script.uses.iter().cloned());
    }
    submission.submit(&recording.replay())
}
