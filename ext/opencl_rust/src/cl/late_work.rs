//! Commands on a buffer that were enqueued later than the program asked for them.
//!
//! The program may have waited for its queue in between, and may now take that work for done. So another
//! queue, or other code, has to wait for it before it uses the buffer.

use crate::cl::blocking::Blocking;
use crate::cl::command::{Command, Placement};
use crate::cl::commands::ordering;
use crate::cl::error::Result;
use crate::cl::gates;
use crate::cl::handle::{Event, Object};
use crate::cl::queue::Queue;
use crate::cl::sync::lock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct LateWork {
    /// Whether `place` is anything but `Nowhere`.
    is_noted: AtomicBool,
    place: Mutex<Place>,
}

#[derive(Default)]
enum Place {
    #[default]
    Nowhere,
    On(Arc<Queue>),
    Before(Event),
}

impl LateWork {
    /// Notes that such commands may still be pending on `queue`.
    pub fn note(&self, queue: &Arc<Queue>) {
        *lock(&self.place) = Place::On(queue.clone());
        self.is_noted.store(true, Relaxed);
    }

    /// An event that ends no sooner than the work, unless the work is known to have ended.
    #[inline]
    pub fn end(&self) -> Result<Option<Event>> {
        if self.is_noted.load(Relaxed) { self.find_end() } else { Ok(None) }
    }

    #[cold]
    fn find_end(&self) -> Result<Option<Event>> {
        let mut place = lock(&self.place);
        let end = match &*place {
            Place::Nowhere => None,
            // All late work is waited for before a user event is made, and the tail may lie behind that.
            Place::On(queue) if queue.is_drained() || gates::has_user_event() => None,
            Place::On(queue) => {
                let tail = queue.tail()?;
                queue.handle().flush().run()?;
                Some(tail)
            }
            Place::Before(event) => Some(event.share()?),
        };
        let end = end.filter(|event| !event.is_over());
        *place = match &end {
            Some(event) => Place::Before(event.share()?),
            None => Place::Nowhere,
        };
        self.is_noted.store(end.is_some(), Relaxed);
        Ok(end)
    }

    /// Makes the commands that `queue` gets from now on wait for the work.
    #[inline]
    pub(super) fn put_before(&self, queue: &Queue) -> Result<()> {
        let Some(end) = self.end()? else { return Ok(()) };
        queue.end_stretch();
        let waits = [end];
        if queue.context.platform.version < (1, 2) {
            return ordering::wait_without_event(queue.handle(), &waits);
        }
        ordering::barrier().enqueue(&Placement { waits: &waits, ..queue.placement() }).map(drop)
    }
}
