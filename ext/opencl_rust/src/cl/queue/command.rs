//! What every `clEnqueue*` call has in common. The commands themselves are in `commands/`.

use crate::cl::base::blocking::sealed::Sealed;
use crate::cl::base::handle::QueueKind;
use crate::cl::base::library::c_list;
use crate::cl::base::{Error, Event, Handle, HostBytes, Raw, Result, refuse};
use crate::cl::objects::Platform;
use crate::cl::queue::LazyEvent;
use crate::tables::errors::{CL_INVALID_EVENT, CL_INVALID_VALUE};
use std::ptr::null_mut;
use std::sync::Arc;

/// Something to enqueue. Only the `cl` layer can implement this trait, so a command can safely run without the GVL.
pub trait Command: Sealed + Sync {
    fn label(&self) -> Label<'_>;
    fn enqueue(&self, target: &EnqueueTarget) -> Result<Enqueued>;
}

/// A command's name and costs, from which the caller decides how to enqueue it.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    /// The command's name in a profile.
    pub name: &'a str,
    /// The bytes that the command moves, if it is a transfer, a copy or a fill.
    pub bytes: Option<usize>,
    /// How many driver commands the command consists of.
    pub parts: u64,
    pub call: CallCost,
    /// The `CL_COMMAND_*` type, if the command depends only on queue order and so may be enqueued without an event.
    pub eventless_type: Option<u32>,
    /// Whether the command always gets a real event on a profiling queue, even if the event is unlikely to be used.
    pub is_timed: bool,
}

/// What the driver may do before the enqueue call returns.
#[derive(Clone, Copy, PartialEq)]
pub enum CallCost {
    Nothing,
    /// The driver may copy the command's bytes.
    Copies,
    /// As `Copies`, and the call has a `blocking` flag that makes it wait until the command has ended.
    CopiesOrBlocks,
    /// As `CopiesOrBlocks`, and on an idle queue blocking is faster even if the caller did not ask for it.
    BlocksBriefly,
}

impl<'a> Label<'a> {
    #[inline]
    pub(in crate::cl) fn named(name: &'a str) -> Self {
        Self {
            name,
            bytes: None,
            parts: 1,
            call: CallCost::Nothing,
            eventless_type: None,
            is_timed: true,
        }
    }

    /// Allows the command to be enqueued without an event. Its Event then reports `command_type`.
    #[inline]
    pub(in crate::cl) fn allow_eventless(self, command_type: u32) -> Self {
        Self { eventless_type: Some(command_type), ..self }
    }

    /// The label of a command that moves `bytes` on the device.
    pub(in crate::cl) fn with_bytes(name: &'a str, bytes: usize) -> Self {
        Self { bytes: Some(bytes), ..Self::named(name) }
    }

    /// The label of a command that hands the driver `bytes` of host memory.
    pub(in crate::cl) fn with_host_bytes(name: &'a str, bytes: usize) -> Self {
        Self { call: CallCost::Copies, ..Self::with_bytes(name, bytes) }
    }
}

/// Where and how a command is enqueued: the arguments that all `clEnqueue*` calls share, and the command's host memory.
/// Whoever creates a target keeps that host memory in place until the command has ended.
#[derive(Clone, Copy)]
pub struct EnqueueTarget<'a> {
    pub(in crate::cl) queue: &'a Handle<QueueKind>,
    pub(in crate::cl) platform: &'a Platform,
    pub(in crate::cl) waits: &'a [Event],
    pub(in crate::cl) host_memory: &'a [HostBytes<'a>],
    pub(in crate::cl) wants_event: bool,
    /// Whether the driver is to block until the command has ended.
    pub(in crate::cl) blocks: bool,
}

impl<'a> EnqueueTarget<'a> {
    /// A non-blocking target on `queue` with no wait list and no host memory, which asks for an event.
    #[inline]
    pub(in crate::cl) fn on(queue: &'a Handle<QueueKind>, platform: &'a Platform) -> Self {
        Self { queue, platform, waits: &[], host_memory: &[], wants_event: true, blocks: false }
    }

    /// The command's host memory at `index`.
    #[inline]
    pub(in crate::cl) fn host(&self, index: usize) -> Result<HostBytes<'a>> {
        match self.host_memory.get(index) {
            Some(memory) => Ok(*memory),
            None => refuse!(CL_INVALID_VALUE, "the command was given no host memory"),
        }
    }

    /// Makes an enqueue call, passing `call` the arguments
    /// `(command_queue, num_events_in_wait_list, event_wait_list, event)`.
    ///
    /// # Safety
    /// If `call` succeeds and its `event` pointer is not null, it has stored a new event there.
    #[inline(always)]
    pub(in crate::cl) unsafe fn call(
        &self,
        call: impl FnOnce(Raw, u32, *const Raw, *mut Raw) -> Result<()>,
    ) -> Result<Enqueued> {
        let mut event = null_mut();
        let event_out = if self.wants_event { &raw mut event } else { null_mut() };
        call(self.queue.raw(), self.waits.len() as u32, c_list(self.waits).cast(), event_out)?;
        // SAFETY: by the caller's contract.
        let event = if self.wants_event { Some(unsafe { Event::adopt(event) }?) } else { None };
        Ok(Enqueued { event, ..Enqueued::default() })
    }
}

/// Calls a `clEnqueue*` function. The [`EnqueueTarget`] supplies the queue before the given arguments, and the wait
/// list and event after them. An extension's arguments carry their C types. Must be used in an `unsafe` block.
macro_rules! enqueue {
    ($target:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $target.call(|queue, count, waits, event| {
            $crate::cl::base::library::call!($name(queue, $($arg,)* count, waits, event))
        })
    };
    ($target:expr, extension $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        $target.call(|queue, count, waits, event| {
            $crate::cl::base::library::extension!($target.platform, $name(
                queue => $crate::cl::base::library::Raw, $($arg => $type,)* count => u32,
                waits => *const $crate::cl::base::library::Raw, event => *mut $crate::cl::base::library::Raw,
            ))
        })
    };
}
pub(in crate::cl) use enqueue;

/// The events of a command that has been enqueued.
#[derive(Default)]
pub struct Enqueued {
    /// The event that ends with the command, if one was asked for.
    pub event: Option<Event>,
    /// For a command of several driver commands, the events of all but the last, where they have events. The first of
    /// these begins the command's profiling span.
    pub earlier_parts: Vec<Event>,
    /// The substitute for `event`, if the command was enqueued without one.
    pub lazy_event: Option<Arc<LazyEvent>>,
}

impl Enqueued {
    /// The event of a command that was asked for one.
    pub fn into_event(self) -> Result<Event> {
        self.event.ok_or_else(|| Error::new(CL_INVALID_EVENT, "the command has no event"))
    }
}

struct LabelledCommand<'a, F> {
    label: Label<'a>,
    enqueue: F,
}

impl<F> Sealed for LabelledCommand<'_, F> {}

impl<F: Fn(&EnqueueTarget) -> Result<Enqueued> + Sync> Command for LabelledCommand<'_, F> {
    #[inline]
    fn label(&self) -> Label<'_> {
        self.label
    }

    #[inline]
    fn enqueue(&self, target: &EnqueueTarget) -> Result<Enqueued> {
        (self.enqueue)(target)
    }
}

/// Makes a [`Command`] from a label and the closure that enqueues it.
#[inline]
pub(in crate::cl) fn command(
    label: Label<'_>,
    enqueue: impl Fn(&EnqueueTarget) -> Result<Enqueued> + Sync,
) -> impl Command {
    LabelledCommand { label, enqueue }
}
