//! Enqueues a command, after checking its wait list for errors that drivers miss.

use crate::cl::base::blocking::blocking;
use crate::cl::base::library::call;
use crate::cl::base::{Blocking, Event, HasRaw, HostBytes, Object, Result};
use crate::cl::objects::event;
use crate::cl::queue::{Command, EnqueueTarget, Enqueued, Queue, ordering};

/// How the enqueue call is made. `count_before` is the queue's command count before the call.
#[derive(Clone, Copy, PartialEq)]
pub enum EnqueueMode {
    /// The call is quick, so it keeps the GVL, and no other thread enqueues meanwhile.
    Quick,
    /// As `Quick`, though the driver blocks until the command has ended: the queue is idle.
    BlockBriefly { count_before: u64 },
    /// The call may be slow, so it releases the GVL.
    Slow { count_before: u64 },
    /// As `Slow`, and if nothing else is pending, the driver blocks until the command has ended.
    BlockIfIdle { count_before: u64 },
}

impl EnqueueMode {
    pub fn count_before(self) -> Option<u64> {
        match self {
            Self::Quick => None,
            Self::BlockBriefly { count_before }
            | Self::Slow { count_before }
            | Self::BlockIfIdle { count_before } => Some(count_before),
        }
    }

    #[inline]
    pub fn keeps_gvl(self) -> bool {
        matches!(self, Self::Quick | Self::BlockBriefly { .. })
    }
}

/// The result of [`submit`].
pub struct Submitted {
    pub enqueued: Enqueued,
    /// Whether the driver blocked, so that this command and all before it have ended.
    pub has_ended: bool,
}

/// Enqueues a command that waits for nothing, uses no host memory, and gives no event.
#[inline(always)]
pub fn submit_without_event(queue: &Queue, command: &impl Command) -> Result<()> {
    command.enqueue(&EnqueueTarget { wants_event: false, ..queue.target()? }).map(drop)
}

/// Enqueues `command` on `queue`, after `waits`. No event is created if the call blocks and `may_omit_event` is set.
///
/// # Safety
/// `host_memory` stays in place, past its borrow, until the command has ended.
#[inline]
pub unsafe fn submit(
    queue: &Queue,
    command: &impl Command,
    waits: &[Event],
    host_memory: &[HostBytes],
    mode: EnqueueMode,
    may_omit_event: bool,
) -> impl Blocking<Result<Submitted>> {
    blocking(move || {
        for event in waits {
            // PoCL never ends a command that is enqueued behind a failure.
            event::must_not_have_failed(event.status()?)?;
            queue.context.must_own_event(event)?;
        }
        let blocks = match mode {
            EnqueueMode::BlockIfIdle { count_before } => queue.becomes_idle(count_before)?,
            EnqueueMode::BlockBriefly { .. } => true,
            _ => false,
        };
        let _read_lock = (!mode.keeps_gvl()).then(|| queue.enqueueing.read());
        let wants_event = !(blocks && may_omit_event);
        let enqueued = command.enqueue(&EnqueueTarget {
            waits,
            host_memory,
            wants_event,
            blocks,
            ..queue.target()?
        })?;
        Ok(Submitted { enqueued, has_ended: blocks })
    })
}

/// Enqueues a barrier on a platform before OpenCL 1.2, where that has no event.
pub fn barrier_without_event(queue: &Queue, waits: &[Event]) -> Result<()> {
    // The queue's timeline will lack this command, so `finish` must not rely on it.
    queue.expose();
    queue.user_events().note_awaited(waits);
    if !waits.is_empty() {
        return ordering::wait_without_event(queue.handle(), waits);
    }
    // SAFETY: the queue is live.
    unsafe { call!(clEnqueueBarrier(queue.raw())) }
}
