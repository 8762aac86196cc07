//! Markers and barriers, which only order other commands.

use crate::cl::base::handle::QueueKind;
use crate::cl::base::library::call;
use crate::cl::base::{Event, Handle, Raw, Result};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, EnqueueTarget, Label};

/// A marker command.
pub fn marker() -> impl Command {
    marker_named("marker")
}

/// A marker that a profile shows under `name`.
pub fn marker_named(name: &str) -> impl Command {
    command(Label::named(name), |target| {
        if target.platform.version >= (1, 2) {
            // SAFETY: the platform has the function, which takes only the common arguments.
            return unsafe { enqueue!(target, clEnqueueMarkerWithWaitList()) };
        }
        if !target.waits.is_empty() {
            wait_without_event(target.queue, target.waits)?;
        }
        // SAFETY: the queue is live. This older function requires a pointer for its event.
        unsafe {
            EnqueueTarget { wants_event: true, ..*target }
                .call(|queue, _, _, event| call!(clEnqueueMarker(queue, event)))
        }
    })
}

/// A barrier command, for OpenCL 1.2 and later.
pub fn barrier() -> impl Command {
    command(Label::named("barrier"), |target| {
        target.platform.require((1, 2), "clEnqueueBarrierWithWaitList")?;
        // SAFETY: the platform has the function, which takes only the common arguments.
        unsafe { enqueue!(target, clEnqueueBarrierWithWaitList()) }
    })
}

/// Makes later commands wait for `events`, with OpenCL 1.1's `clEnqueueWaitForEvents`.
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
