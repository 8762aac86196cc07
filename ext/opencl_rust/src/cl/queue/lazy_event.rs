//! What an `OpenCL::Event` holds: a driver's event, or a place in a queue that gets one when it is used.
//!
//! An event makes a launch half as slow again, and most are never looked at.

use crate::cl::base::handle::QueueKind;
use crate::cl::base::{Blocking, Error, Event, Handle, Object, Raw, Result, library};
use crate::cl::objects::{Context, user_events};
use crate::cl::queue::Queue;
use crate::tables::constants::CL_COMPLETE;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock, Weak};

/// After a program has used an Event, this many commands get events of their own.
const EVENTS_AFTER_USE: u32 = 32;

static EVENTS_DUE: AtomicU32 = AtomicU32::new(0);

/// Whether the next command's Event is likely to be used. It counts that command.
#[inline]
pub fn is_use_likely() -> bool {
    let due = EVENTS_DUE.load(Relaxed);
    if due > 0 {
        EVENTS_DUE.store(due - 1, Relaxed);
    }
    due > 0
}

fn note_use() {
    EVENTS_DUE.store(EVENTS_AFTER_USE, Relaxed);
}

impl LazyEvent {
    /// What an Event must hold in place of this before it is used, if this is shared with others.
    #[inline]
    pub fn unshared(&self) -> Option<Self> {
        let Self::Place { place, is_shared: true, .. } = self else { return None };
        Some(Self::Place { place: place.clone(), own: OnceLock::new(), is_shared: false })
    }

    /// The command's type, unless its event tells that.
    pub fn command_type(&self) -> Option<u32> {
        match self {
            Self::Event(_) => None,
            Self::Place { place, .. } => Some(place.command_type),
        }
    }

    /// An event that ends no sooner than the command. Other commands may have the same.
    #[inline]
    pub fn event(&self) -> Result<&Event> {
        note_use();
        if let Self::Place { place, own, .. } = self
            && own.get().is_none()
            && let Some(marker) = marker_after(place)?
        {
            return Ok(marker);
        }
        self.own_event()
    }

    /// Such an event that stands for this command alone.
    #[inline]
    pub fn own_event(&self) -> Result<&Event> {
        note_use();
        match self {
            Self::Event(event) => Ok(event),
            Self::Place { place, own, .. } => match own.get() {
                Some(event) => Ok(event),
                None => make_own_event(place).map(|event| own.get_or_init(|| event)),
            },
        }
    }

    /// The same command, with one more reference to its own event.
    pub fn duplicate(&self) -> Result<Self> {
        let event = self.own_event()?.share()?;
        Ok(match self {
            Self::Event(_) => Self::Event(event),
            Self::Place { place, .. } => {
                Self::Place { place: place.clone(), own: event.into(), is_shared: false }
            }
        })
    }

    /// What can tell the command's queue.
    pub fn queue_source(&self) -> Result<QueueSource<'_>> {
        let Self::Place { place, .. } = self else { return self.event().map(QueueSource::Event) };
        library::open()?;
        match end_of(place) {
            End::Marker(marker) => Ok(QueueSource::Event(marker)),
            End::Refused(error) => Err(error.clone()),
            End::Reached(queue) => match Queue::known(queue.address()) {
                Some(known) => Ok(QueueSource::Queue(known)),
                None => Queue::describe(queue.share()?).map(QueueSource::Queue),
            },
        }
    }
}

pub enum QueueSource<'a> {
    Event(&'a Event),
    Queue(Arc<Queue>),
}

/// Ends the batch of `place`, if it is still open.
fn end_of(place: &Place) -> &End {
    let batch = &place.batch;
    if batch.end.get().is_none()
        && let Some(queue) = Queue::known(batch.queue_address)
    {
        queue.end_batch();
    }
    // This waits only while another thread is dropping the queue.
    batch.end.wait()
}

/// The marker after `place`, or `None` if its command is known to have ended.
fn marker_after(place: &Place) -> Result<Option<&Event>> {
    library::open()?;
    match end_of(place) {
        End::Marker(marker) => {
            // The program may have flushed the command before its marker was there.
            if !marker.is_over() {
                marker.flush().run()?;
            }
            Ok(Some(marker))
        }
        End::Refused(error) => Err(error.clone()),
        End::Reached(_) => Ok(None),
    }
}

/// The first command of a batch to ask gets the marker. The others get a user event that follows it.
#[cold]
fn make_own_event(place: &Place) -> Result<Event> {
    let marker = marker_after(place)?;
    if let Some(marker) = marker
        && !place.batch.is_marker_taken.swap(true, Relaxed)
    {
        return marker.share();
    }
    let status = marker.map_or(Ok(CL_COMPLETE), Event::confirmed_status)?;
    let follower = user_events::create(&place.batch.context)?;
    match marker {
        Some(marker) if status > CL_COMPLETE => {
            marker.set_callback(CL_COMPLETE, pass_on, follower.share()?.into_address().get())?
        }
        _ => user_events::set_status(&follower, status).run()?,
    }
    Ok(follower)
}

/// Gives a marker's last status to the user event that follows it.
extern "C" fn pass_on(_marker: Raw, status: i32, follower: Raw) {
    let Some(address) = NonZeroUsize::new(follower as usize) else { return };
    // SAFETY: `make_own_event` gave this callback a reference, and a driver calls it once.
    let follower = unsafe { Event::from_address(address) };
    drop(user_events::set_status(&follower, status.min(CL_COMPLETE)).run());
}

/// Neighbouring commands of an in-order queue, none of which has a wait list.
pub struct Batch {
    pub(in crate::cl) context: Arc<Context>,
    /// It does not keep its queue, which ends the batch as it is dropped.
    pub(super) queue_address: usize,
    /// Empty while commands may still join.
    end: OnceLock<End>,
    /// Whether one of the commands has taken the marker as its own event.
    pub(super) is_marker_taken: AtomicBool,
}

pub(super) enum End {
    /// The marker that follows the commands.
    Marker(Event),
    /// The driver refused that marker.
    Refused(Error),
    /// The commands were blocking, and so have ended. Like a driver's event, this keeps their queue.
    Reached(Handle<QueueKind>),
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

    /// Only the first end counts.
    pub(super) fn end_with(&self, end: End) {
        drop(self.end.set(end));
    }
}

/// Where a command that has no event stands in its queue.
#[derive(Clone)]
pub struct Place {
    pub(super) batch: Arc<Batch>,
    pub(in crate::cl) command_type: u32,
}

/// What an `OpenCL::Event` holds.
pub enum LazyEvent {
    Event(Event),
    Place {
        place: Place,
        /// Made once the command needs a handle that no other has.
        own: OnceLock<Event>,
        /// Events that have not been used share one `LazyEvent`, so that a command allocates nothing.
        is_shared: bool,
    },
}

/// Hands out the shared [`LazyEvent`] of commands that have no event.
#[derive(Default)]
pub(super) struct SharedLazyEvent(Weak<LazyEvent>);

impl SharedLazyEvent {
    #[inline]
    pub(in crate::cl) fn get(&mut self, batch: &Arc<Batch>, command_type: u32) -> Arc<LazyEvent> {
        if let Some(latest) = self.0.upgrade()
            && let LazyEvent::Place { place, .. } = &*latest
            && Arc::ptr_eq(&place.batch, batch)
            && place.command_type == command_type
        {
            return latest;
        }
        let place = Place { batch: batch.clone(), command_type };
        let lazy = Arc::new(LazyEvent::Place { place, own: OnceLock::new(), is_shared: true });
        self.0 = Arc::downgrade(&lazy);
        lazy
    }
}
