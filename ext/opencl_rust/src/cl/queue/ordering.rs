//! Markers and barriers, which only order other commands.

use crate::cl::base::handle::QueueKind;
use crate::cl::base::library::call;
use crate::cl::base::{Event, Handle, Raw, Result};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label, Placement};

pub fn marker() -> impl Command {
    marker_named("marker")
}

/// A marker that a profile shows under `name`.
pub fn marker_named(name: &str) -> impl Command {
    command(Label::named(name), |at| {
        if at.platform.version >= (1, 2) {
            // SAFETY: the platform has the function, which takes nothing of its own.
            return unsafe { enqueue!(at, clEnqueueMarkerWithWaitList()) };
        }
        if !at.waits.is_empty() {
            wait_without_event(at.queue, at.waits)?;
        }
        // SAFETY: the queue is live. This older function insists on giving an event.
        unsafe {
            Placement { wants_event: true, ..*at }
                .call(|queue, _, _, event| call!(clEnqueueMarker(queue, event)))
        }
    })
}

pub fn barrier() -> impl Command {
    command(Label::named("barrier"), |at| {
        at.platform.require((1, 2), "clEnqueueBarrierWithWaitList")?;
        // SAFETY: the platform has the function, which takes nothing of its own.
        unsafe { enqueue!(at, clEnqueueBarrierWithWaitList()) }
    })
}

/// Makes later commands wait for `events`, in the manner of OpenCL 1.1.
pub(in crate::cl) fn wait_without_event(queue: &Handle<QueueKind>, events: &[Event]) -> Result<()> {
    // SAFETY: the queue and the events are live, and the driver only reads the list.
    unsafe {
        call!(clEnqueueWaitForEvents(
            queue.raw(),
            events.len() as u32,
            events.as_ptr().cast::<Raw>().cast_mut()
        ))
    }
}
