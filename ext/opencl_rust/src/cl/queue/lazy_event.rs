//! Lazy events: an `OpenCL::Event` holds either a real `cl_event`, or a position in a queue that gets an event on first
//! use.
//!
//! Asking for an event makes a launch about 50% slower, and most events are never used. So consecutive commands without
//! events form a [`Batch`], and one marker after the batch serves for them all:
//!
//! ```text
//! a = launch; b = launch       no events: a and b refer to the same open batch
//! a.wait                       a marker ends the batch, and the wait is for that marker
//! a.to_ptr                     a needs a distinct handle, and takes the marker
//! b.to_ptr                     the marker is taken, so b gets a user event that completes with the marker
//! ```

use crate::cl::base::handle::QueueKind;
use crate::cl::base::{Blocking, Error, Event, Handle, Object, Raw, Result, library};
use crate::cl::objects::{Context, user_events};
use crate::cl::queue::Queue;
use crate::tables::constants::CL_COMPLETE;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock, Weak};

/// After the program has used an Event, this many commands get real events.
const EVENTS_AFTER_USE: u32 = 32;

/// How many more commands are to get real events.
static EVENTS_LEFT: AtomicU32 = AtomicU32::new(0);

/// Whether the next command's Event is likely to be used. Each call counts one command against [`EVENTS_AFTER_USE`].
#[inline]
pub fn is_use_likely() -> bool {
    let due = EVENTS_LEFT.load(Relaxed);
    if due > 0 {
        EVENTS_LEFT.store(due - 1, Relaxed);
    }
    due > 0
}

fn note_use() {
    EVENTS_LEFT.store(EVENTS_AFTER_USE, Relaxed);
}

impl LazyEvent {
    /// Returns a private copy if this value is shared among several Events, which an Event needs before it is used.
    #[inline]
    pub fn unshared(&self) -> Option<Self> {
        let Self::Batched { position, is_shared: true, .. } = self else { return None };
        Some(Self::Batched { position: position.clone(), own: OnceLock::new(), is_shared: false })
    }

    /// The command's `CL_COMMAND_*` type. `None` for a real event, which can be queried for it.
    pub fn command_type(&self) -> Option<u32> {
        match self {
            Self::Event(_) => None,
            Self::Batched { position, .. } => Some(position.command_type),
        }
    }

    /// Returns an event that ends no sooner than the command. Other commands may share that event.
    #[inline]
    pub fn event(&self) -> Result<&Event> {
        note_use();
        if let Self::Batched { position, own, .. } = self
            && own.get().is_none()
            && let Some(marker) = marker_after(position)?
        {
            return Ok(marker);
        }
        self.own_event()
    }

    /// As [`Self::event`], but the event's handle is unique to this command.
    #[inline]
    pub fn own_event(&self) -> Result<&Event> {
        note_use();
        match self {
            Self::Event(event) => Ok(event),
            Self::Batched { position, own, .. } => match own.get() {
                Some(event) => Ok(event),
                None => make_own_event(position).map(|event| own.get_or_init(|| event)),
            },
        }
    }

    /// Returns a new value for the same command, with one more reference to its [`Self::own_event`].
    pub fn duplicate(&self) -> Result<Self> {
        let event = self.own_event()?.share()?;
        Ok(match self {
            Self::Event(_) => Self::Event(event),
            Self::Batched { position, .. } => {
                Self::Batched { position: position.clone(), own: event.into(), is_shared: false }
            }
        })
    }

    /// Returns the command's queue, or an event that can be queried for it.
    pub fn queue_source(&self) -> Result<QueueSource<'_>> {
        let Self::Batched { position, .. } = self else {
            return self.event().map(QueueSource::Event);
        };
        library::open()?;
        match end_of(position) {
            BatchEnd::Marker(marker) => Ok(QueueSource::Event(marker)),
            BatchEnd::MarkerFailed(error) => Err(error.clone()),
            BatchEnd::Completed(queue) => match Queue::known(queue.address()) {
                Some(known) => Ok(QueueSource::Queue(known)),
                None => Queue::describe(queue.share()?).map(QueueSource::Queue),
            },
        }
    }
}

/// A way to find a command's queue.
pub enum QueueSource<'a> {
    Event(&'a Event),
    Queue(Arc<Queue>),
}

/// Returns how the batch of `position` ended, ending it first if it is still open.
fn end_of(position: &BatchPosition) -> &BatchEnd {
    let batch = &position.batch;
    if batch.end.get().is_none()
        && let Some(queue) = Queue::known(batch.queue_address)
    {
        queue.end_batch();
    }
    // This waits only while another thread is dropping the queue.
    batch.end.wait()
}

/// Returns the marker after `position`, or `None` if the command is known to have ended.
fn marker_after(position: &BatchPosition) -> Result<Option<&Event>> {
    library::open()?;
    match end_of(position) {
        BatchEnd::Marker(marker) => {
            // The program may have flushed the command before its marker was there.
            if !marker.has_ended() {
                marker.flush().run()?;
            }
            Ok(Some(marker))
        }
        BatchEnd::MarkerFailed(error) => Err(error.clone()),
        BatchEnd::Completed(_) => Ok(None),
    }
}

/// Creates a command's unique event. The first command of a batch to ask gets the batch's marker. Each other command
/// gets a user event that takes on the marker's final status.
#[cold]
fn make_own_event(position: &BatchPosition) -> Result<Event> {
    let marker = marker_after(position)?;
    if let Some(marker) = marker
        && !position.batch.is_marker_taken.swap(true, Relaxed)
    {
        return marker.share();
    }
    let status = marker.map_or(Ok(CL_COMPLETE), Event::confirmed_status)?;
    let follower = user_events::create(&position.batch.context)?;
    match marker {
        Some(marker) if status > CL_COMPLETE => marker.set_callback(
            CL_COMPLETE,
            forward_status,
            follower.share()?.into_address().get(),
        )?,
        _ => user_events::set_status(&follower, status).run()?,
    }
    Ok(follower)
}

/// The callback that passes a marker's final status to the user event that follows it.
extern "C" fn forward_status(_marker: Raw, status: i32, follower: Raw) {
    let Some(address) = NonZeroUsize::new(follower as usize) else { return };
    // SAFETY: `make_own_event` gave this callback a reference, and a driver calls it once.
    let follower = unsafe { Event::from_address(address) };
    drop(user_events::set_status(&follower, status.min(CL_COMPLETE)).run());
}

/// Consecutive commands on an in-order queue that have neither events nor wait lists.
pub struct Batch {
    pub(in crate::cl) context: Arc<Context>,
    /// Only the address is kept, so the batch does not keep its queue alive. A queue ends its batch when dropped.
    pub(super) queue_address: usize,
    /// Empty while commands may still join.
    end: OnceLock<BatchEnd>,
    /// Whether one of the commands has taken the marker as its own event.
    pub(super) is_marker_taken: AtomicBool,
}

/// How a batch ended.
pub(super) enum BatchEnd {
    /// The marker that follows the commands.
    Marker(Event),
    /// The driver rejected the marker with this error.
    MarkerFailed(Error),
    /// The commands were blocking, and so have ended. Like a real event, this keeps their queue alive.
    Completed(Handle<QueueKind>),
}

impl Batch {
    pub(in crate::cl) fn new(context: &Arc<Context>, queue_address: usize) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            queue_address,
            end: OnceLock::new(),
            is_marker_taken: AtomicBool::new(false),
        })
    }

    /// Ends the batch. Later calls have no effect.
    pub(super) fn end_with(&self, end: BatchEnd) {
        drop(self.end.set(end));
    }
}

/// The batch and the `CL_COMMAND_*` type of a command that has no event.
#[derive(Clone)]
pub struct BatchPosition {
    pub(super) batch: Arc<Batch>,
    pub(in crate::cl) command_type: u32,
}

/// What an `OpenCL::Event` holds.
pub enum LazyEvent {
    Event(Event),
    Batched {
        position: BatchPosition,
        /// The command's unique event, created on first need.
        own: OnceLock<Event>,
        /// Unused Events of one batch and command type share one `LazyEvent`, so that a command allocates nothing.
        is_shared: bool,
    },
}

/// Caches the last shared [`LazyEvent`], for the next command of the same batch and type.
#[derive(Default)]
pub(super) struct SharedLazyEvent(Weak<LazyEvent>);

impl SharedLazyEvent {
    #[inline]
    pub(in crate::cl) fn get(&mut self, batch: &Arc<Batch>, command_type: u32) -> Arc<LazyEvent> {
        if let Some(latest) = self.0.upgrade()
            && let LazyEvent::Batched { position, .. } = &*latest
            && Arc::ptr_eq(&position.batch, batch)
            && position.command_type == command_type
        {
            return latest;
        }
        let position = BatchPosition { batch: batch.clone(), command_type };
        let lazy = Arc::new(LazyEvent::Batched { position, own: OnceLock::new(), is_shared: true });
        self.0 = Arc::downgrade(&lazy);
        lazy
    }
}
