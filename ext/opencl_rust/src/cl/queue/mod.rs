//! `cl_command_queue`, and the state that the binding keeps for each queue. `timeline.rs` has the methods that record
//! enqueued commands.

pub mod backlog;
pub mod command;
pub mod failures;
pub mod hazards;
pub mod lazy_event;
pub mod ordering;
pub(in crate::cl) mod relay;
pub mod submit;
pub mod timeline;

pub use backlog::Backlog;
pub use command::{CallCost, Command, EnqueueTarget, Enqueued, Label};
pub use failures::{ContentValidity, MemoryAccess};
pub use hazards::{DeferredWork, FirstWrite};
pub use lazy_event::{Batch, LazyEvent, QueueSource};
pub use submit::{EnqueueMode, Submitted};
pub use timeline::{EnqueueGuard, EnqueuedCommand, EventlessOutcome, ProfiledCommand};

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::QueueKind;
use crate::cl::base::info::ask;
use crate::cl::base::library::{self, checked};
use crate::cl::base::{
    Blocking, Event, Handle, HasRaw, Info, InfoGetter, Object, Registry, Result, lock, refuse,
};
use crate::cl::objects::{Context, Device, Feature, UserEvents, private_queues};
use crate::cl::queue::failures::Watchlist;
use crate::cl::queue::relay::{Relay, RelayedLaunch};
use crate::cl::queue::timeline::Timeline;
use crate::tables::constants::{
    CL_COMPLETE, CL_EVENT_COMMAND_QUEUE, CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_ON_DEVICE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES,
};
use crate::tables::errors::CL_INVALID_COMMAND_QUEUE;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock};

pub struct Queue {
    timeline: Mutex<Timeline>,
    pub(in crate::cl) handle: Handle<QueueKind>,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    pub in_order: bool,
    pub profiling: bool,
    /// Whether foreign code has the handle, and so may enqueue commands that the timeline lacks.
    is_exposed: AtomicBool,
    /// The bytes of the buffers that the command being prepared is the first to use.
    new_bytes: AtomicUsize,
    /// How many [`EnqueueGuard`]s exist.
    commands_under_way: AtomicUsize,
    /// Whether a transfer that bypasses the queue is keeping other commands out: see [`EnqueueGuard::run_exclusively`].
    is_reserved: AtomicBool,
    /// Whether the queue and its driver are such that a later marker can stand for a command's event.
    has_reliable_markers: bool,
    /// Whether every command's event must be checked for failure, since the driver reports it in no other way.
    pub is_watched: bool,
    watchlist: Mutex<Watchlist>,
    /// The count of failed user events when a later command was last seen to complete. Those failures can no longer
    /// affect new commands.
    failures_passed: AtomicU64,
    /// Locked for reading by an enqueue that runs without the GVL, and for writing by a sequence of commands that no
    /// other command may interleave with.
    pub(in crate::cl) enqueueing: RwLock<()>,
    /// The background launch thread, created for the first launch that is relayed to it.
    relay: OnceLock<Arc<Relay>>,
    /// Held while the steps of a recording are enqueued.
    pub(in crate::cl) replaying: Mutex<()>,
}

/// The calling thread makes this many consecutive launches itself before the relay thread takes over.
const MIN_RELAYED_RUN: u64 = 8;

/// Whether any queue has ever had [`Queue::is_watched`] set.
pub static HAS_WATCHED_QUEUE: AtomicBool = AtomicBool::new(false);
static QUEUES: Registry<Queue> = Registry::new();
/// The last commands of queues that were dropped while busy.
static ORPHANS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

impl Handle<QueueKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetCommandQueueInfo(self.raw()); param) }
    }

    /// Calls `clFlush`. Some drivers run the commands inside this call.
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
        if library::open().is_ok() {
            // Foreign commands must come after the relayed launches. If one of those fails, our next command raises.
            drop(self.target());
            self.end_batch();
        }
    }
}

impl Queue {
    /// Creates a queue. `size` is the `CL_QUEUE_SIZE` of an on-device queue.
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
            let handle = private_queues::create(context.handle(), device, flags, size)?;
            Ok(Self::new(handle, context.clone(), device.clone(), flags))
        })
    }

    fn new(
        handle: Handle<QueueKind>,
        context: Arc<Context>,
        device: Arc<Device>,
        flags: u64,
    ) -> Arc<Self> {
        // A simulator runs its commands inside the flush that a marker would need.
        let platform = &context.platform;
        let is_watched = !platform.quirks.reports_failures(device.is_cpu());
        let has_reliable_markers =
            platform.version >= (1, 2) && !platform.quirks.is_simulator && !is_watched;
        HAS_WATCHED_QUEUE.fetch_or(is_watched, Relaxed);
        QUEUES.add(Self {
            has_reliable_markers,
            is_watched,
            watchlist: Mutex::default(),
            commands_under_way: AtomicUsize::new(0),
            failures_passed: AtomicU64::new(context.user_events.failures()),
            is_reserved: AtomicBool::new(false),
            timeline: Mutex::default(),
            handle,
            context,
            device,
            in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
            is_exposed: AtomicBool::new(false),
            new_bytes: AtomicUsize::new(0),
            enqueueing: RwLock::default(),
            relay: OnceLock::new(),
            replaying: Mutex::default(),
        })
    }

    #[inline]
    pub fn user_events(&self) -> &UserEvents {
        &self.context.user_events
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

    /// Returns the default [`EnqueueTarget`] on this queue, once every relayed launch has been enqueued.
    #[inline]
    pub(in crate::cl) fn target(&self) -> Result<EnqueueTarget<'_>> {
        self.relay.get().map_or(Ok(()), |relay| relay.catch_up())?;
        Ok(EnqueueTarget::on(&self.handle, &self.context.platform))
    }

    /// Counts a launch that needs no event, and returns whether the relay thread should make it. That pays only in a
    /// run of launches that the host does not wait for: a launch that is waited for at once would only be delayed.
    #[inline]
    pub fn is_worth_relaying(&self) -> bool {
        static HAS_SECOND_CORE: LazyLock<bool> = LazyLock::new(|| {
            std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
        });
        self.context.platform.quirks.launches_slowly
            && self.continue_run() >= MIN_RELAYED_RUN
            && *HAS_SECOND_CORE
            && self.relay.get().is_none_or(|relay| !relay.is_stuck())
    }

    /// Hands a launch to the relay thread. The caller then records it as a command without an event.
    pub(in crate::cl) fn relay(&self, launch: RelayedLaunch) -> Result<()> {
        if let Some(relay) = self.relay.get() {
            return relay.push(launch);
        }
        let relay = Relay::new(self.handle.share()?, self.context.clone());
        self.relay.get_or_init(|| relay).push(launch)
    }

    /// Takes the event of the last known command. Returns `None` on a simulator, which runs commands only inside a
    /// flush, and so never has work running in the background.
    fn take_running(&self) -> Option<Event> {
        self.end_batch();
        let mut timeline = lock(&self.timeline);
        if timeline.is_unmarked {
            // Without the marker, exit does not wait for these commands.
            drop(self.enqueue_marker(&mut timeline));
        }
        timeline.last.take().filter(|_| !self.context.platform.quirks.is_simulator)
    }

    /// The last known command of every queue, including dropped queues, if that command has not ended.
    pub fn unfinished() -> Vec<Event> {
        let mut events = std::mem::take(&mut *lock(&ORPHANS));
        events.extend(QUEUES.live().iter().filter_map(|queue| queue.take_running()));
        events.retain(|event| !event.has_ended());
        events
    }
}

/// Fails on Oclgrind for an event whose queue has been released, since the event would report the freed queue.
pub fn must_still_have_queue(event: &Event) -> Result<()> {
    let queue: usize = event.info(CL_EVENT_COMMAND_QUEUE).one()?;
    if queue == 0 || Queue::known(queue).is_some() {
        return Ok(());
    }
    if Context::of_event(event).is_some_and(|context| context.platform.quirks.is_simulator) {
        refuse!(CL_INVALID_COMMAND_QUEUE, "this event's queue has been released");
    }
    Ok(())
}

impl Drop for Queue {
    fn drop(&mut self) {
        if library::is_abandoned() {
            return;
        }
        // Leak a simulator's busy queue: releasing it would run its commands on the release thread, concurrently with
        // the user's calls.
        if self.context.platform.quirks.is_simulator
            && lock(&self.timeline).last.as_ref().is_some_and(|last| !last.has_ended())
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
