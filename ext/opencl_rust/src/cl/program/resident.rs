//! A kernel of our own, which remembers its arguments so that a launch sets only those that have changed.

use crate::cl::base::{Explain, Object, Result, lock};
use crate::cl::memory::Mem;
use crate::cl::program::{Arg, BareKernel, Bytes, Param, Range};
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, Enqueued, Label, Placement, Queue};
use crate::tables::constants::CL_COMMAND_NDRANGE_KERNEL;
use smallvec::SmallVec;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// An argument of such a kernel.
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
    /// What tells it from any other argument of the same parameter.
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
    /// Nothing else may set its arguments.
    pub bare: Arc<BareKernel>,
    /// For each parameter, the identity of what the driver has, or will have once all relayed launches have been made.
    known: Mutex<Vec<Option<u128>>>,
    /// The most work-items in a group that the driver has taken it with, or 0 before its first launch.
    largest_group: AtomicUsize,
}

impl ResidentKernel {
    pub fn new(bare: Arc<BareKernel>) -> Self {
        Self {
            known: Mutex::new(vec![None; bare.params.len()]),
            largest_group: AtomicUsize::new(0),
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

    /// Whether the driver has no reason to refuse a launch: it has taken the kernel with groups as large, and each buffer
    /// has its memory.
    #[inline]
    pub fn is_proven_with(&self, args: &[PlainArg], range: &Range) -> bool {
        group_size(range) <= self.largest_group.load(Relaxed)
            && args.iter().all(|arg| !matches!(arg, PlainArg::Buffer(mem) if !mem.was_used()))
    }

    pub fn label(&self) -> Label<'_> {
        Label::named(&self.bare.name).plain(CL_COMMAND_NDRANGE_KERNEL)
    }

    /// Gives `set` each argument that the driver does not have.
    #[inline]
    fn each_change(
        &self,
        args: &[PlainArg],
        mut set: impl FnMut(Change) -> Result<()>,
    ) -> Result<()> {
        for (index, (arg, known)) in args.iter().zip(lock(&self.known).iter_mut()).enumerate() {
            if *known != Some(arg.identity()) {
                *known = None;
                set(Change::new(index, *arg))?;
                *known = Some(arg.identity());
            }
        }
        Ok(())
    }

    /// The command that sets the arguments and enqueues the kernel.
    #[inline]
    pub fn launch(&self, args: &[PlainArg], range: &Range) -> impl Command {
        command(self.label(), move |at| {
            self.each_change(args, |change| change.apply(&self.bare))?;
            let enqueued = enqueue(&self.bare, range, at)?;
            if group_size(range) > self.largest_group.load(Relaxed) {
                self.largest_group.store(group_size(range), Relaxed);
            }
            Ok(enqueued)
        })
    }

    /// Has another thread do what [`Self::launch`] does.
    pub fn relay(&self, args: &[PlainArg], range: Range, queue: &Queue) -> Result<()> {
        let mut changes = SmallVec::<[Change; 12]>::new();
        self.each_change(args, |change| {
            changes.push(change);
            Ok(())
        })?;
        let buffer = |arg: &PlainArg| {
            if let PlainArg::Buffer(mem) = arg { Some(Arc::clone(mem)) } else { None }
        };
        let buffers: SmallVec<[_; 8]> = args.iter().filter_map(buffer).collect();
        let kernel = self.bare.clone();
        queue.relay(Box::new(move |at| {
            // The driver keeps no buffer alive before the launch.
            let _kept = &buffers;
            changes.iter().try_for_each(|change| change.apply(&kernel))?;
            enqueue(&kernel, &range, at).map(drop)
        }))
    }
}

/// It is 1 if the driver is to choose.
#[inline]
fn group_size(range: &Range) -> usize {
    range.local.map_or(1, |local| local.iter().product())
}

fn enqueue(kernel: &BareKernel, range: &Range, at: &Placement) -> Result<Enqueued> {
    kernel.enqueue(range, at).explain(|| format!("kernel {}, {range}", kernel.name))
}

/// One call of `clSetKernelArg`.
struct Change {
    index: u32,
    size: u8,
    bytes: [u8; 16],
}

impl Change {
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
