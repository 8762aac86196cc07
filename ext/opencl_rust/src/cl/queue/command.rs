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

/// Something to enqueue. Like a `Blocking`, only this layer can make one, so it may run without the GVL.
pub trait Command: Sealed + Sync {
    fn label(&self) -> Label<'_>;
    fn enqueue(&self, at: &Placement) -> Result<Enqueued>;
}

/// What a command is called, and what it costs.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    /// Its name in a profile.
    pub name: &'a str,
    /// The bytes that it moves, if it is a transfer, a copy or a fill.
    pub bytes: Option<usize>,
    /// How many of the driver's commands it stands for.
    pub parts: u64,
    pub call: CallCost,
    /// Its `CL_COMMAND_*` type, if it waits for nothing but its turn, and so can do without an event.
    pub plain_type: Option<u32>,
    /// Whether it has an event of its own on a profiling queue, even if that is unlikely to be used.
    pub is_timed: bool,
}

/// What the driver may do before the enqueue call returns.
#[derive(Clone, Copy, PartialEq)]
pub enum CallCost {
    Nothing,
    /// It may copy the command's bytes.
    Copies,
    /// The same, and it can be told to block until the command has ended.
    CopiesOrBlocks,
    /// The same, and on an idle queue blocking is the quicker way even if nobody asked for it.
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
            plain_type: None,
            is_timed: true,
        }
    }

    #[inline]
    pub(in crate::cl) fn plain(self, command_type: u32) -> Self {
        Self { plain_type: Some(command_type), ..self }
    }

    /// For a command that moves bytes on the device.
    pub(in crate::cl) fn moving(name: &'a str, bytes: usize) -> Self {
        Self { bytes: Some(bytes), ..Self::named(name) }
    }

    /// For a command that hands the driver that much host memory.
    pub(in crate::cl) fn carrying(name: &'a str, bytes: usize) -> Self {
        Self { call: CallCost::Copies, ..Self::moving(name, bytes) }
    }
}

/// Where and how a command is enqueued. Whoever makes one keeps its host memory in place until the
/// command has ended.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub(in crate::cl) queue: &'a Handle<QueueKind>,
    pub(in crate::cl) platform: &'a Platform,
    pub(in crate::cl) waits: &'a [Event],
    pub(in crate::cl) host_memory: &'a [HostBytes<'a>],
    pub(in crate::cl) wants_event: bool,
    /// Whether the driver is to block until the command has ended.
    pub(in crate::cl) blocks: bool,
}

impl<'a> Placement<'a> {
    /// For a command that waits for nothing, uses no host memory, and gives an event.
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

    /// Makes an enqueue call, which is given the queue, the wait list's length and address, and the place
    /// for the event.
    ///
    /// # Safety
    /// If `call` succeeds, it has stored a new event in a place that is not null.
    #[inline(always)]
    pub(in crate::cl) unsafe fn call(
        &self,
        call: impl FnOnce(Raw, u32, *const Raw, *mut Raw) -> Result<()>,
    ) -> Result<Enqueued> {
        let mut event = null_mut();
        let place = if self.wants_event { &raw mut event } else { null_mut() };
        call(self.queue.raw(), self.waits.len() as u32, c_list(self.waits).cast(), place)?;
        // SAFETY: by the caller's contract.
        let event = if self.wants_event { Some(unsafe { Event::adopt(event) }?) } else { None };
        Ok(Enqueued { event, ..Enqueued::default() })
    }
}

/// Calls a `clEnqueue*` function, with its own arguments between those of the [`Placement`]. An
/// extension's arguments carry their types. It must stand in an `unsafe` block.
macro_rules! enqueue {
    ($at:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $at.call(|queue, count, waits, event| {
            $crate::cl::base::library::call!($name(queue, $($arg,)* count, waits, event))
        })
    };
    ($at:expr, extension $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        $at.call(|queue, count, waits, event| {
            $crate::cl::base::library::extension!($at.platform, $name(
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
    /// For a command of several parts, the events of the others that have one. The first begins its
    /// profiling span.
    pub earlier_parts: Vec<Event>,
    /// What stands in for an event that was not asked for.
    pub place: Option<Arc<LazyEvent>>,
}

impl Enqueued {
    /// The event of a command that was asked for one.
    pub fn into_event(self) -> Result<Event> {
        self.event.ok_or_else(|| Error::new(CL_INVALID_EVENT, "the command has no event"))
    }
}

struct Labelled<'a, F> {
    label: Label<'a>,
    enqueue: F,
}

impl<F> Sealed for Labelled<'_, F> {}

impl<F: Fn(&Placement) -> Result<Enqueued> + Sync> Command for Labelled<'_, F> {
    #[inline]
    fn label(&self) -> Label<'_> {
        self.label
    }

    #[inline]
    fn enqueue(&self, at: &Placement) -> Result<Enqueued> {
        (self.enqueue)(at)
    }
}

#[inline]
pub(in crate::cl) fn command(
    label: Label<'_>,
    enqueue: impl Fn(&Placement) -> Result<Enqueued> + Sync,
) -> impl Command {
    Labelled { label, enqueue }
}
