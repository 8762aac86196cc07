//! Hands a command to the driver, after the checks that drivers leave out.

use crate::cl::base::blocking::blocking;
use crate::cl::base::library::call;
use crate::cl::base::{Blocking, Event, HasRaw, HostBytes, Object, Result};
use crate::cl::objects::event;
use crate::cl::queue::{Command, Enqueued, Placement, Queue, ordering};

/// How the enqueue call is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// It is quick, and no other thread enqueues meanwhile.
    Quick,
    /// As `Quick`, though the driver blocks until the command has ended: the queue is idle.
    BlockBriefly { count_before: u64 },
    /// It may be slow, so other threads run. The queue had noted this many commands before.
    Slow { count_before: u64 },
    /// As `Slow`, and if nothing else is pending, the driver blocks until the command has ended.
    BlockIfIdle { count_before: u64 },
}

impl Manner {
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

pub struct Submitted {
    pub enqueued: Enqueued,
    /// Whether the driver blocked, so that this command and all before it have ended.
    pub has_ended: bool,
}

/// Enqueues a command that waits for nothing, uses no host memory, and gives no event.
#[inline(always)]
pub fn submit_without_event(queue: &Queue, command: &impl Command) -> Result<()> {
    command.enqueue(&Placement { wants_event: false, ..queue.placement()? }).map(drop)
}

/// Enqueues `command` on `queue`, after `waits`. If the driver blocks and it `may_omit_event`, there is none.
///
/// # Safety
/// `host_memory` stays in place, past its borrow, until the command has ended.
#[inline]
pub unsafe fn submit(
    queue: &Queue,
    command: &impl Command,
    waits: &[Event],
    host_memory: &[HostBytes],
    manner: Manner,
    may_omit_event: bool,
) -> impl Blocking<Result<Submitted>> {
    blocking(move || {
        for event in waits {
            // PoCL never ends a command that is enqueued behind a failure.
            event::must_not_have_failed(event.status()?)?;
            queue.context.must_own_event(event)?;
        }
        let blocks = match manner {
            Manner::BlockIfIdle { count_before } => queue.becomes_idle(count_before)?,
            Manner::BlockBriefly { .. } => true,
            _ => false,
        };
        let _beside_others = (!manner.keeps_gvl()).then(|| queue.enqueueing.read());
        let wants_event = !(blocks && may_omit_event);
        let enqueued = command.enqueue(&Placement {
            waits,
            host_memory,
            wants_event,
            blocks,
            ..queue.placement()?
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
