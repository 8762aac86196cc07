//! A kernel of our own, which remembers its arguments so that a launch sets only those that have changed.

use crate::cl::base::{Explain, Object, Result, lock};
use crate::cl::memory::Mem;
use crate::cl::program::{Arg, BareKernel, Bytes, Param, Range};
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, Label, Queue};
use crate::tables::constants::CL_COMMAND_NDRANGE_KERNEL;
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
    /// For each parameter, the identity of what the driver has.
    known: Mutex<Vec<Option<u128>>>,
}

impl ResidentKernel {
    pub fn new(bare: Arc<BareKernel>) -> Self {
        Self { known: Mutex::new(vec![None; bare.params.len()]), bare }
    }

    /// Checks that `queue` may use the buffers among `args`, and notes that it does.
    #[inline]
    pub fn use_buffers(&self, args: &[PlainArg], queue: &Queue) -> Result<()> {
        for (param, arg) in self.bare.params.iter().zip(args) {
            if let PlainArg::Buffer(mem) = arg {
                mem.use_on(queue)?;
                if queue.is_watched && param.may_be_written() {
                    mem.note_write(queue);
                }
            }
        }
        Ok(())
    }

    /// The command that sets the arguments and enqueues the kernel.
    #[inline]
    pub fn launch(&self, args: &[PlainArg], range: &Range) -> impl Command {
        let name = &self.bare.name;
        command(Label::named(name).plain(CL_COMMAND_NDRANGE_KERNEL), move |at| {
            let mut known = lock(&self.known);
            for ((param, arg), known) in self.bare.params.iter().zip(args).zip(known.iter_mut()) {
                if *known != Some(arg.identity()) {
                    *known = None;
                    self.set(param, arg)?;
                    *known = Some(arg.identity());
                }
            }
            self.bare.enqueue(range, at).explain(|| format!("kernel {name}, {range}"))
        })
    }

    #[inline]
    fn set(&self, param: &Param, arg: &PlainArg) -> Result<()> {
        let outcome = match arg {
            PlainArg::Number { bytes, size } => {
                self.bare.set_bytes(param.index, &bytes[..usize::from(*size)])
            }
            PlainArg::Buffer(mem) => self.bare.set_handle(param.index, mem.address()),
        };
        outcome.explain(|| self.bare.place(param))
    }
}
