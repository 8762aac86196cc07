//! The array library's kernels. A [`ResidentKernel`] caches the arguments that are set in the driver, so that a launch
//! calls `clSetKernelArg` only for the arguments that have changed.

use crate::cl::base::{Explain, Object, Result, lock};
use crate::cl::memory::Mem;
use crate::cl::program::{Arg, BareKernel, Bytes, Param, Range};
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, EnqueueTarget, Enqueued, Label, Queue};
use crate::tables::constants::CL_COMMAND_NDRANGE_KERNEL;
use smallvec::SmallVec;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// An argument of a [`ResidentKernel`].
#[derive(Clone, Copy)]
pub enum PlainArg<'a> {
    /// The first `size` of these bytes.
    Number {
        bytes: [u8; 16],
        size: u8,
    },
    Buffer(&'a Arc<Mem>),
}

impl PlainArg<'_> {
    /// A value that differs between any two different arguments of one parameter.
    #[inline]
    fn identity(self) -> u128 {
        match self {
            Self::Number { bytes, .. } => u128::from_ne_bytes(bytes),
            Self::Buffer(mem) => mem.serial.into(),
        }
    }

    pub fn to_arg(self) -> Arg {
        match self {
            Self::Number { bytes, size } => Arg::Bytes(Bytes::from_slice(&bytes[..size.into()])),
            Self::Buffer(mem) => Arg::Mem(mem.clone()),
        }
    }
}

pub struct ResidentKernel {
    /// No other code may set this kernel's arguments.
    pub bare: Arc<BareKernel>,
    /// For each parameter, the identity of the argument that is set in the driver, or will be once the launches queued
    /// for the background thread have been made.
    known: Mutex<Vec<Option<u128>>>,
    /// The largest work-group size that the driver has accepted for this kernel, or 0 before its first launch.
    max_accepted_group_size: AtomicUsize,
}

impl ResidentKernel {
    pub fn new(bare: Arc<BareKernel>) -> Self {
        Self {
            known: Mutex::new(vec![None; bare.params.len()]),
            max_accepted_group_size: AtomicUsize::new(0),
            bare,
        }
    }

    /// Checks that `queue` may use the buffers among `args`, and notes that it does.
    #[inline]
    pub fn use_buffers(&self, args: &[PlainArg], queue: &Queue) -> Result<()> {
        for (index, arg) in args.iter().enumerate() {
            if let PlainArg::Buffer(mem) = arg {
                mem.use_on(queue)?;
                if queue.is_watched && self.bare.params.get(index).is_none_or(Param::may_be_written)
                {
                    mem.note_write(queue);
                }
            }
        }
        Ok(())
    }

    /// Whether the driver has no reason to reject a launch: it has accepted the kernel with work-groups at least as
    /// large, and every buffer has been used before, and so is allocated.
    #[inline]
    pub fn is_proven_with(&self, args: &[PlainArg], range: &Range) -> bool {
        group_size(range) <= self.max_accepted_group_size.load(Relaxed)
            && args.iter().all(|arg| !matches!(arg, PlainArg::Buffer(mem) if !mem.was_used()))
    }

    pub fn label(&self) -> Label<'_> {
        Label::named(&self.bare.name).allow_eventless(CL_COMMAND_NDRANGE_KERNEL)
    }

    /// Calls `set` for each argument that differs from the cached one, and updates the cache.
    #[inline]
    fn each_change(
        &self,
        args: &[PlainArg],
        mut set: impl FnMut(ArgChange) -> Result<()>,
    ) -> Result<()> {
        for (index, (arg, known)) in args.iter().zip(lock(&self.known).iter_mut()).enumerate() {
            if *known != Some(arg.identity()) {
                *known = None;
                set(ArgChange::new(index, *arg))?;
                *known = Some(arg.identity());
            }
        }
        Ok(())
    }

    /// The command that sets the arguments and enqueues the kernel.
    #[inline]
    pub fn launch(&self, args: &[PlainArg], range: &Range) -> impl Command {
        command(self.label(), move |target| {
            self.each_change(args, |change| change.apply(&self.bare))?;
            let enqueued = enqueue(&self.bare, range, target)?;
            if group_size(range) > self.max_accepted_group_size.load(Relaxed) {
                self.max_accepted_group_size.store(group_size(range), Relaxed);
            }
            Ok(enqueued)
        })
    }

    /// As [`Self::launch`], but the queue's background thread sets the arguments and enqueues the kernel.
    pub fn relay(&self, args: &[PlainArg], range: Range, queue: &Queue) -> Result<()> {
        let mut changes = SmallVec::<[ArgChange; 12]>::new();
        self.each_change(args, |change| {
            changes.push(change);
            Ok(())
        })?;
        let buffer = |arg: &PlainArg| {
            if let PlainArg::Buffer(mem) = arg { Some(Arc::clone(mem)) } else { None }
        };
        let buffers: SmallVec<[_; 8]> = args.iter().filter_map(buffer).collect();
        let kernel = self.bare.clone();
        queue.relay(Box::new(move |target| {
            // `clSetKernelArg` does not retain buffers, so the closure keeps them alive until the launch.
            let _kept = &buffers;
            changes.iter().try_for_each(|change| change.apply(&kernel))?;
            enqueue(&kernel, &range, target).map(drop)
        }))
    }
}

/// The number of work-items in a work-group, or 1 if the driver is to choose.
#[inline]
fn group_size(range: &Range) -> usize {
    range.local.map_or(1, |local| local.iter().product())
}

fn enqueue(kernel: &BareKernel, range: &Range, target: &EnqueueTarget) -> Result<Enqueued> {
    kernel.enqueue(range, target).explain(|| format!("kernel {}, {range}", kernel.name))
}

/// One call of `clSetKernelArg`.
struct ArgChange {
    index: u32,
    size: u8,
    bytes: [u8; 16],
}

impl ArgChange {
    #[inline]
    fn new(index: usize, arg: PlainArg) -> Self {
        let index = index as u32;
        match arg {
            PlainArg::Number { bytes, size } => Self { index, size, bytes },
            PlainArg::Buffer(mem) => {
                let mut bytes = [0; 16];
                bytes[..size_of::<usize>()].copy_from_slice(&mem.address().to_ne_bytes());
                Self { index, size: size_of::<usize>() as u8, bytes }
            }
        }
    }

    #[inline]
    fn apply(&self, kernel: &BareKernel) -> Result<()> {
        let Self { index, size, bytes } = self;
        kernel
            .set_bytes(*index, &bytes[..usize::from(*size)])
            .explain(|| format!("kernel {}, argument {index}", kernel.name))
    }
}
