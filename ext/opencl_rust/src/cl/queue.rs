//! A command queue, and what it remembers of the commands that went through it.

use crate::cl::backlog::Backlog;
use crate::cl::blocking::{Blocking, blocking};
use crate::cl::command::Command;
use crate::cl::command::{Label, Placement};
use crate::cl::commands::ordering;
use crate::cl::completion::Watch;
use crate::cl::context::Context;
use crate::cl::device::{Device, Feature};
use crate::cl::error::{Result, refuse};
use crate::cl::handle::{Event, Handle, HasRaw, Object, QueueKind, Registry};
use crate::cl::info::{Ask, Info, ask};
use crate::cl::library::checked;
use crate::cl::sync::lock;
use crate::cl::{completion, library, pinned};
use crate::tables::constants::{
    CL_COMPLETE, CL_EVENT_COMMAND_QUEUE, CL_EVENT_CONTEXT, CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE,
    CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
    CL_QUEUE_PROPERTIES,
};
use crate::tables::errors::CL_INVALID_COMMAND_QUEUE;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, RwLock};

pub struct Queue {
    journal: Mutex<Journal>,
    handle: Handle<QueueKind>,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub in_order: bool,
    pub profiling: bool,
    /// Whether other code has the handle, and so may enqueue commands that the journal lacks.
    is_exposed: AtomicBool,
    /// The bytes of the buffers that the command being prepared is the first to use.
    new_bytes: AtomicUsize,
    /// Commands that are enqueued without the GVL share this, and steps that nothing may come between
    /// take it alone.
    pub(super) enqueueing: RwLock<()>,
}

#[derive(Default)]
struct Journal {
    /// How many commands have been noted.
    count: u64,
    /// The event of the last of them, unless it is not known which that was.
    last: Option<Event>,
    /// The count when every command was last known to have ended.
    drained: u64,
    backlog: Backlog,
    profiles_started: u64,
    /// The commands seen by each profile that is running, by its number.
    profiles: BTreeMap<u64, Vec<Arc<Sample>>>,
}

/// A command seen while profiling. It lasts from `first`, if it has several parts, to `last`.
pub struct Sample {
    pub name: String,
    pub bytes: Option<usize>,
    pub first: Option<Event>,
    pub last: Event,
}

/// A command that has just been enqueued, for the journal.
pub struct Note<'a> {
    pub label: Label<'a>,
    pub event: &'a Event,
    /// The event of its first part, if it has several.
    pub first: Option<&'a Event>,
    /// The bytes of host memory that it keeps alive while it is pending.
    pub held_bytes: usize,
    /// The [`Queue::count`] from before an enqueue during which other threads ran.
    pub count_before: Option<u64>,
}

static QUEUES: Registry<Queue> = Registry::new();
/// The last commands of queues that were dropped while busy.
static ORPHANS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

impl Handle<QueueKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl Ask> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetCommandQueueInfo(self.raw()); param) }
    }

    /// Sends the queue's commands to the device. Some drivers run them here and now.
    pub fn flush(&self) -> impl Blocking<Result<()>> {
        // SAFETY: the handle is live.
        blocking(|| unsafe { checked!(clFlush, opencl3::command_queue::flush(self.raw())) })
    }
}

impl Object for Queue {
    type Kind = QueueKind;

    #[inline]
    fn handle(&self) -> &Handle<QueueKind> {
        &self.handle
    }

    fn describe(handle: Handle<QueueKind>) -> Result<Arc<Self>> {
        let flags = handle.info(CL_QUEUE_PROPERTIES).one()?;
        // SAFETY: this query gives a context.
        let context = unsafe { handle.info(CL_QUEUE_CONTEXT).object() }?;
        // SAFETY: this query gives a device.
        let device = unsafe { handle.info(CL_QUEUE_DEVICE).object() }?;
        let queue = Self::new(handle, context, device, flags);
        queue.expose();
        Ok(queue)
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        QUEUES.get(address)
    }

    fn expose(&self) {
        self.is_exposed.store(true, Relaxed);
    }
}

impl Queue {
    /// A new queue. `size` is that of an on-device queue.
    pub fn create(
        context: &Arc<Context>,
        device: &Arc<Device>,
        flags: u64,
        size: Option<u64>,
    ) -> impl Blocking<Result<Arc<Self>>> {
        blocking(move || {
            if flags & CL_QUEUE_ON_DEVICE != 0 {
                device.require(Feature::DeviceQueues)?;
            }
            let handle = pinned::create_queue(context.handle(), device, flags, size)?;
            Ok(Self::new(handle, context.clone(), device.clone(), flags))
        })
    }

    fn new(
        handle: Handle<QueueKind>,
        context: Arc<Context>,
        device: Arc<Device>,
        flags: u64,
    ) -> Arc<Self> {
        if !device.is_cpu() {
            completion::expect_gpu();
        }
        QUEUES.add(Self {
            journal: Mutex::default(),
            handle,
            context,
            device,
            in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
            is_exposed: AtomicBool::new(false),
            new_bytes: AtomicUsize::new(0),
            enqueueing: RwLock::default(),
        })
    }

    /// Makes this the queue that kernels on `device` enqueue to by default.
    pub fn make_default(&self, context: &Context, device: &Device) -> Result<()> {
        context.platform.require((2, 1), "clSetDefaultDeviceCommandQueue")?;
        device.require(Feature::DeviceQueues)?;
        let set = opencl3::device::set_default_device_command_queue;
        // SAFETY: all three are live, and the device has the function.
        unsafe {
            checked!(clSetDefaultDeviceCommandQueue, set(context.raw(), device.raw(), self.raw()))
        }
    }

    /// For a command that waits for nothing, uses no host memory, and gives an event.
    #[inline]
    pub(super) fn placement(&self) -> Placement<'_> {
        Placement::on(&self.handle, &self.context.platform)
    }

    /// How many commands have been noted.
    pub fn count(&self) -> u64 {
        lock(&self.journal).count
    }

    /// Counts a buffer's bytes with the next command, which keeps them even if the program drops it.
    pub(super) fn note_new_buffer(&self, bytes: usize) {
        self.new_bytes.fetch_add(bytes, Relaxed);
    }

    /// Notes a command. Returns whether it is time to ask [`Self::overdue`].
    #[inline]
    pub fn note(&self, note: Note) -> Result<bool> {
        let Note { label, event, first, held_bytes, count_before } = note;
        let mut journal = lock(&self.journal);
        let is_surely_last = count_before.is_none_or(|count| count == journal.count);
        journal.count += label.parts;
        journal.last = None;
        if is_surely_last {
            journal.last = Some(event.share()?);
        }
        if !journal.profiles.is_empty() {
            let first = first.map(Event::share).transpose()?;
            let sample = Arc::new(Sample {
                name: label.name.into(),
                bytes: label.bytes,
                first,
                last: event.share()?,
            });
            journal.profiles.values_mut().for_each(|samples| samples.push(sample.clone()));
        }
        let new_bytes = match self.new_bytes.load(Relaxed) {
            0 => 0,
            _ => self.new_bytes.swap(0, Relaxed),
        };
        journal.backlog.add(event, label.parts, held_bytes.saturating_add(new_bytes))
    }

    /// Notes that the first `count` commands have ended.
    pub fn note_drained(&self, count: u64) {
        lock(&self.journal).drained = count;
    }

    /// The commands to wait for, if the host has run too far ahead of the device.
    pub fn overdue(&self) -> Vec<Event> {
        lock(&self.journal).backlog.overdue(self.device.is_cpu())
    }

    /// Notes that an overdue command was waited for in vain.
    pub fn stall(&self, event: Event) {
        lock(&self.journal).backlog.stall(event);
    }

    /// Whether the journal's last command is the last to end.
    fn has_whole_journal(&self) -> bool {
        self.in_order && !self.is_exposed.load(Relaxed)
    }

    /// An event that ends when everything enqueued so far has.
    pub fn tail(&self) -> Result<Event> {
        library::open()?;
        if self.has_whole_journal()
            && let Some(last) = &lock(&self.journal).last
        {
            return last.share();
        }
        ordering::marker().enqueue(&self.placement())?.into_event()
    }

    /// Whether nothing is pending, or on a GPU ceases to be within a moment, and still no more than
    /// `count` commands have been noted. It may block for that moment.
    pub(super) fn becomes_idle(&self, count: u64) -> Result<bool> {
        if !self.has_whole_journal() {
            return Ok(false);
        }
        let journal = lock(&self.journal);
        if journal.drained == journal.count {
            return Ok(journal.count == count);
        }
        let Some(last) = journal.last.as_ref().map(Event::share).transpose()? else {
            return Ok(false);
        };
        drop(journal);
        let is_idle = last.is_over()
            || (!self.device.is_cpu() && Watch::new(&last).poll().run()? <= CL_COMPLETE);
        Ok(is_idle && self.count() == count)
    }

    /// Begins a profile, and returns its number.
    pub fn start_sampling(&self) -> u64 {
        let mut journal = lock(&self.journal);
        journal.profiles_started += 1;
        let number = journal.profiles_started;
        journal.profiles.insert(number, Vec::new());
        number
    }

    pub fn stop_sampling(&self, number: u64) -> Vec<Arc<Sample>> {
        lock(&self.journal).profiles.remove(&number).unwrap_or_default()
    }

    /// Takes the last known command, unless it can never be at work unasked: a simulator runs its
    /// commands only inside a flush.
    fn take_running(&self) -> Option<Event> {
        lock(&self.journal).last.take().filter(|_| !self.context.platform.is_simulator())
    }

    /// The last known command of every queue, dropped ones too, where it may still be at work.
    pub fn unfinished() -> Vec<Event> {
        let mut events = std::mem::take(&mut *lock(&ORPHANS));
        events.extend(QUEUES.living().iter().filter_map(|queue| queue.take_running()));
        events.retain(|event| !event.is_over());
        events
    }
}

/// Refuses an event whose queue is gone, on Oclgrind, where it would go on naming the freed queue.
pub fn must_still_have_queue(event: &Event) -> Result<()> {
    let queue: usize = event.info(CL_EVENT_COMMAND_QUEUE).one()?;
    if queue == 0 || Queue::known(queue).is_some() {
        return Ok(());
    }
    let context = event.info(CL_EVENT_CONTEXT).one().ok().and_then(Context::known);
    if context.is_some_and(|context| context.platform.is_simulator()) {
        refuse!(CL_INVALID_COMMAND_QUEUE, "this event's queue has been released");
    }
    Ok(())
}

impl Drop for Queue {
    fn drop(&mut self) {
        if library::is_abandoned() {
            return;
        }
        // Releasing it would run its commands on the reaper's thread, beside the user's.
        if self.context.platform.is_simulator()
            && lock(&self.journal).last.as_ref().is_some_and(|last| !last.is_over())
        {
            std::mem::forget(self.handle.share());
        }
        if let Some(last) = self.take_running() {
            let mut orphans = lock(&ORPHANS);
            orphans.push(last);
            orphans.retain(|event| event.status().is_ok_and(|status| status > CL_COMPLETE));
        }
    }
}
