//! Commands that have no event of their own, and the one marker that stands for them all.

use crate::cl::context::Context;
use crate::cl::error::Error;
use crate::cl::handle::{Event, Handle, QueueKind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};

/// Neighbouring commands of an in-order queue, none of which has a wait list.
pub struct Stretch {
    pub(super) context: Arc<Context>,
    /// It does not keep its queue, which ends the stretch as it is dropped.
    pub(super) queue_address: usize,
    /// Empty while commands may still join.
    pub(super) end: OnceLock<End>,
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

impl Stretch {
    pub(super) fn new(context: &Arc<Context>, queue_address: usize) -> Arc<Self> {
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
    pub(super) stretch: Arc<Stretch>,
    pub(super) command_type: u32,
}

/// What an `OpenCL::Event` holds. See `progress.rs`.
pub enum Progress {
    Event(Event),
    Place {
        place: Place,
        /// Made once the command needs a handle that no other has.
        own: OnceLock<Event>,
        /// Events that have not been used share one `Progress`, so that a command allocates nothing.
        is_shared: bool,
    },
}

/// Hands out the shared [`Progress`] of commands that have no event.
#[derive(Default)]
pub(super) struct SharedProgress(Weak<Progress>);

impl SharedProgress {
    #[inline]
    pub(super) fn get(&mut self, stretch: &Arc<Stretch>, command_type: u32) -> Arc<Progress> {
        if let Some(latest) = self.0.upgrade()
            && let Progress::Place { place, .. } = &*latest
            && Arc::ptr_eq(&place.stretch, stretch)
            && place.command_type == command_type
        {
            return latest;
        }
        let place = Place { stretch: stretch.clone(), command_type };
        let progress = Arc::new(Progress::Place { place, own: OnceLock::new(), is_shared: true });
        self.0 = Arc::downgrade(&progress);
        progress
    }
}
