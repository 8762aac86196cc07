//! A command queue, and what it remembers of the commands that went through it.

use super::backlog::Backlog;
use super::handle::{Handle, Object, QueueKind, Raw, Registry};
use super::info::{self, source};
use super::recording::Tape;
use super::{Context, Device, Event, Explain, Result, completion, library, list, lock};
use crate::tables::constants::*;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};

pub struct Queue {
    journal: Mutex<Journal>,
    handle: Handle<QueueKind>,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub in_order: bool,
    pub profiling: bool,
    /// Whether other code has the handle, and so may enqueue commands that the journal lacks.
    exposed: AtomicBool,
    /// The bytes of the buffers that the command being prepared is the first to use.
    new_bytes: AtomicUsize,
    pub tape: Tape,
    /// Commands that are enqueued without the GVL share this, and steps that nothing may come between
    /// take it alone.
    enqueueing: RwLock<()>,
}

#[derive(Default)]
struct Journal {
    count: u64,
    last: Option<Event>,
    /// The count when every command was last known to have ended.
    drained: u64,
    backlog: Backlog,
    profiles_started: u64,
    /// The commands seen by each profile that is running, by its number.
    profiles: Vec<(u64, Vec<Arc<Sample>>)>,
}

/// What a command does, for a profile.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub name: &'a str,
    /// The bytes that a transfer moves.
    pub bytes: Option<usize>,
    /// How many of the driver's commands it stands for.
    pub weight: u64,
    /// The bytes of host memory that it keeps alive while it is pending.
    pub held_bytes: usize,
}

/// A command seen while profiling. It lasts from `first`, if it has several parts, to `last`.
pub struct Sample {
    pub name: String,
    pub bytes: Option<usize>,
    pub first: Option<Event>,
    pub last: Event,
}

/// The arguments that every `clEnqueue*` function shares.
#[derive(Clone, Copy)]
pub struct Slots {
    pub queue: Raw,
    pub count: u32,
    pub waits: *const Raw,
    pub event: *mut Raw,
    /// Whether a transfer may make the driver block.
    pub blocking: bool,
}

/// Calls a `clEnqueue*` function with its own arguments between those of the [`Slots`].
macro_rules! enqueue {
    ($slots:expr, $name:ident($($arg:expr),* $(,)?)) => {
        call!($name($slots.queue, $($arg,)* $slots.count, $slots.waits, $slots.event))
    };
    ($slots:expr, $platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        extension!($platform, $name(
            $slots.queue => $crate::cl::Raw, $($arg => $type,)* $slots.count => u32,
            $slots.waits => *const $crate::cl::Raw, $slots.event => *mut $crate::cl::Raw,
        ))
    };
}
pub(crate) use enqueue;

/// Runs `command` on a raw queue after `waits`, and takes its event.
#[inline(always)]
pub fn submit(
    queue: Raw,
    waits: &[Event],
    command: impl FnOnce(&Slots) -> Result<()>,
) -> Result<Event> {
    let mut event = std::ptr::null_mut();
    command(&Slots {
        queue,
        count: waits.len() as u32,
        waits: list(waits).cast(),
        event: &raw mut event,
        blocking: false,
    })?;
    Event::adopt(event)
}

/// Makes a driver queue. `size` is that of an on-device queue.
pub fn create(
    context: &Context,
    device: &Device,
    flags: u64,
    size: Option<u64>,
) -> Result<Handle<QueueKind>> {
    let made = if context.platform.version < (2, 0) {
        create!(clCreateCommandQueue(context.raw(), device.raw(), flags))
    } else {
        let pairs =
            [(QUEUE_PROPERTIES, Some(flags).filter(|flags| *flags != 0)), (QUEUE_SIZE, size)];
        let given = pairs.into_iter().filter_map(|(key, value)| Some([key.into(), value?]));
        let mut properties: Vec<u64> = given.flatten().collect();
        if !properties.is_empty() {
            properties.push(0);
        }
        create!(clCreateCommandQueueWithProperties(context.raw(), device.raw(), list(&properties)))
    };
    Handle::adopt(made.explain(|| format!("device {}, properties {flags:#x}", device.name))?)
}

static QUEUES: Registry<Queue> = Registry::new();
/// The last commands of queues that were dropped while busy.
static ORPHANS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

impl Object for Queue {
    type Kind = QueueKind;

    #[inline]
    fn raw(&self) -> Raw {
        self.handle.raw()
    }

    fn describe(handle: Handle<QueueKind>) -> Result<Arc<Self>> {
        let raw = handle.raw();
        let owner = |param| info::handle(source!(clGetCommandQueueInfo(raw, param)));
        let flags = info::one(source!(clGetCommandQueueInfo(raw, QUEUE_PROPERTIES)))?;
        let (context, device) =
            (Context::find(owner(QUEUE_CONTEXT)?)?, Device::find(owner(QUEUE_DEVICE)?)?);
        let queue = Self::new(handle, context, device, flags);
        queue.expose();
        Ok(queue)
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        QUEUES.get(raw)
    }

    fn expose(&self) {
        self.exposed.store(true, Relaxed);
    }
}

impl Queue {
    pub fn new(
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
            in_order: flags & QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            profiling: flags & QUEUE_PROFILING_ENABLE != 0,
            exposed: AtomicBool::new(false),
            new_bytes: AtomicUsize::new(0),
            tape: Tape::default(),
            enqueueing: RwLock::default(),
        })
    }

    /// A guard for an enqueue during which other Ruby threads run.
    pub fn enqueue_beside_others(&self) -> impl Sized {
        self.enqueueing.read()
    }

    /// A guard under which no other thread is in [`Self::enqueue_beside_others`].
    pub fn enqueue_alone(&self) -> impl Sized {
        self.enqueueing.write()
    }

    /// How many commands have been noted. It tells [`Self::note`] whether others came in between.
    pub fn count(&self) -> u64 {
        lock(&self.journal).count
    }

    /// Counts a buffer's bytes with the next command, which keeps them even if the program drops it.
    pub fn note_new_buffer(&self, bytes: usize) {
        self.new_bytes.fetch_add(bytes, Relaxed);
    }

    /// Notes a command just enqueued. `since` is the [`Self::count`] from before an enqueue that let
    /// other threads run. Returns whether it is time to ask [`Self::overdue`].
    #[inline(always)]
    pub fn note(
        &self,
        event: &Event,
        first: Option<&Event>,
        label: Label,
        since: Option<u64>,
    ) -> Result<bool> {
        let mut journal = lock(&self.journal);
        let surely_last = since.is_none_or(|count| count == journal.count);
        journal.count += label.weight;
        journal.last = None;
        if surely_last {
            journal.last = Some(event.share()?);
        }
        if !journal.profiles.is_empty() {
            let (first, last) = (first.map(Event::share).transpose()?, event.share()?);
            let sample =
                Arc::new(Sample { name: label.name.into(), bytes: label.bytes, first, last });
            journal.profiles.iter_mut().for_each(|(_, samples)| samples.push(sample.clone()));
        }
        let new_bytes = match self.new_bytes.load(Relaxed) {
            0 => 0,
            _ => self.new_bytes.swap(0, Relaxed),
        };
        journal.backlog.add(event, label.weight, label.held_bytes.saturating_add(new_bytes))
    }

    /// Notes that the first `count` commands have ended.
    pub fn drained(&self, count: u64) {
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

    /// An event that ends when everything enqueued so far has.
    pub fn tail(&self) -> Result<Event> {
        library::open()?;
        if self.in_order
            && !self.exposed.load(Relaxed)
            && let Some(last) = &lock(&self.journal).last
        {
            return last.share();
        }
        submit(self.raw(), &[], |slots| self.mark(slots))
    }

    /// Whether nothing is pending, or on a GPU ceases to be within a moment, and still no more than
    /// `count` commands have been noted. It may block for that moment.
    pub fn catch_up(&self, count: u64) -> Result<bool> {
        if !self.in_order || self.exposed.load(Relaxed) {
            return Ok(false);
        }
        let last = match &*lock(&self.journal) {
            journal if journal.drained == journal.count => return Ok(journal.count == count),
            journal => journal.last.as_ref().map(Event::share).transpose()?,
        };
        let idle = match last {
            Some(last) if last.is_over() => true,
            Some(last) if !self.device.is_cpu() => {
                completion::Watch::new(&last).spin()? <= COMPLETE
            }
            _ => false,
        };
        Ok(idle && self.count() == count)
    }

    /// Enqueues a marker.
    pub fn mark(&self, slots: &Slots) -> Result<()> {
        if self.context.platform.version >= (1, 2) {
            return enqueue!(slots, clEnqueueMarkerWithWaitList());
        }
        if slots.count > 0 {
            call!(clEnqueueWaitForEvents(slots.queue, slots.count, slots.waits.cast_mut()))?;
        }
        call!(clEnqueueMarker(slots.queue, slots.event))
    }

    /// Begins a profile, and returns its number.
    pub fn start_sampling(&self) -> u64 {
        let mut journal = lock(&self.journal);
        journal.profiles_started += 1;
        let number = journal.profiles_started;
        journal.profiles.push((number, Vec::new()));
        number
    }

    pub fn stop_sampling(&self, number: u64) -> Vec<Arc<Sample>> {
        lock(&self.journal)
            .profiles
            .extract_if(.., |(own, _)| *own == number)
            .flat_map(|(_, samples)| samples)
            .collect()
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

impl Drop for Queue {
    fn drop(&mut self) {
        if library::abandoned() {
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
            orphans.retain(|event| event.status().is_ok_and(|status| status > COMPLETE));
        }
    }
}
