//! The arguments of the array library's kernels.
//!
//! An argument is either concrete or a placeholder. A plan (the cached launches for one graph of operations) has
//! placeholders for buffers, offsets and scalars, and each run of the plan fills them from its own [`Bindings`].

use crate::cl::program::PlainArg;
use crate::compute::graph::body::each_argument;
use crate::compute::graph::lower::KernelOperand;
use crate::compute::graph::node::NumberBytes;
use crate::compute::graph::{self, BodyArgument};
use crate::compute::memory::Block;
use smallvec::SmallVec;
use std::rc::Rc;

pub type LaunchArgs = SmallVec<[LaunchArg; 16]>;
/// The fused operations of a kernel, with a kernel argument as the data of each operand.
pub type Lowered = graph::LoweredOf<LaunchArg>;

/// The buffer for a pointer argument: a real one, or a placeholder.
#[derive(Clone, Copy)]
pub enum BufferRef<B = Rc<Block>> {
    Block(B),
    /// Whichever buffer a run of a plan has in this slot.
    Planned(usize),
}

impl BufferRef {
    pub fn as_ref(&self) -> BufferRef<&Rc<Block>> {
        match self {
            Self::Block(block) => BufferRef::Block(block),
            Self::Planned(slot) => BufferRef::Planned(*slot),
        }
    }

    pub fn arg(&self) -> LaunchArg {
        LaunchArg::Buffer(self.clone())
    }
}

impl BufferRef<&Rc<Block>> {
    pub fn arg(self) -> LaunchArg {
        LaunchArg::Buffer(match self {
            Self::Block(block) => BufferRef::Block(block.clone()),
            Self::Planned(slot) => BufferRef::Planned(slot),
        })
    }

    /// A `long` argument for the index of an element in this buffer. In a plan it is relative to the slot's origin.
    pub fn offset_arg(self, offset: usize) -> LaunchArg {
        match self {
            Self::Block(_) => long_arg(offset as isize),
            Self::Planned(slot) => LaunchArg::Offset { slot, offset },
        }
    }
}

/// One argument of a kernel.
#[derive(Clone)]
pub enum LaunchArg {
    /// A scalar, in the first `size` of `bytes`.
    Bytes {
        bytes: NumberBytes,
        size: u8,
    },
    Buffer(BufferRef),
    /// A placeholder for the scalar that a run of a plan has at index `place`.
    Number {
        place: usize,
        size: u8,
    },
    /// A placeholder for an index into the buffer of `slot`: the slot's origin plus `offset`.
    Offset {
        slot: usize,
        offset: usize,
    },
}

impl LaunchArg {
    /// A scalar of at most 16 bytes.
    #[inline]
    pub fn of_bytes(given: &[u8]) -> Self {
        let mut bytes = [0; 16];
        bytes[..given.len()].copy_from_slice(given);
        Self::Bytes { bytes, size: given.len() as u8 }
    }

    /// An upper bound on the bytes that the argument takes of the device's limit on arguments, including padding.
    pub fn padded_bytes(&self) -> usize {
        match self {
            Self::Bytes { size, .. } | Self::Number { size, .. } if *size > 8 => {
                2 * usize::from(*size)
            }
            _ => 8,
        }
    }
}

/// A `ulong` argument.
#[inline]
pub fn ulong_arg(number: usize) -> LaunchArg {
    bits_arg(number as u64)
}

/// A `ulong` argument with all 64 bits, even on a 32-bit host.
#[inline]
pub fn bits_arg(number: u64) -> LaunchArg {
    LaunchArg::of_bytes(&number.to_ne_bytes())
}

/// A `long` argument.
#[inline]
pub fn long_arg(number: isize) -> LaunchArg {
    bits_arg(number as i64 as u64)
}

/// A `uint` argument.
#[inline]
pub fn uint_arg(number: usize) -> LaunchArg {
    LaunchArg::of_bytes(&(number as u32).to_ne_bytes())
}

/// For each C type that the `parameters!` macro takes: the Rust type of the field, and the function of the same name
/// that makes its argument.
#[allow(non_camel_case_types, reason = "they are the names of OpenCL C")]
pub mod c {
    pub use super::{long_arg as long, uint_arg as uint, ulong_arg as ulong};

    pub type long = isize;
    pub type uint = usize;
    pub type ulong = usize;
}

/// The buffer that one run of a plan has for a value of the graph, or for scratch memory.
#[derive(Default)]
pub struct PlanSlot {
    pub block: Option<Rc<Block>>,
    /// The element that the plan's offsets into this buffer are relative to. So one plan serves every row of a matrix.
    pub origin: usize,
}

/// The buffers and scalars that fill a plan's placeholders. Both are empty for a launch outside a plan.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    pub slots: &'a [PlanSlot],
    pub numbers: &'a [NumberBytes],
}

impl<'a> Bindings<'a> {
    /// The argument for the driver, with any placeholder filled. `None` if nothing is bound to the placeholder.
    #[inline]
    pub fn resolve(self, arg: &'a LaunchArg) -> Option<PlainArg<'a>> {
        Some(match *arg {
            LaunchArg::Bytes { bytes, size } => PlainArg::Number { bytes, size },
            LaunchArg::Number { place, size } => {
                PlainArg::Number { bytes: *self.numbers.get(place)?, size }
            }
            LaunchArg::Buffer(BufferRef::Block(ref block)) => PlainArg::Buffer(&block.mem),
            LaunchArg::Buffer(BufferRef::Planned(slot)) => {
                PlainArg::Buffer(&self.slots.get(slot)?.block.as_ref()?.mem)
            }
            LaunchArg::Offset { slot, offset } => {
                let index = self.slots.get(slot)?.origin.wrapping_add(offset) as isize as i64;
                let mut bytes = [0; 16];
                bytes[..8].copy_from_slice(&index.to_ne_bytes());
                PlainArg::Number { bytes, size: 8 }
            }
        })
    }

    /// A copy of a plan's `lowered` with its placeholders filled, for a kernel that is launched outside the plan.
    pub fn apply_to(self, lowered: &Lowered) -> Option<Lowered> {
        lowered.rebind(|KernelOperand { data, offset, .. }| match *data {
            LaunchArg::Buffer(BufferRef::Planned(slot)) => {
                let PlanSlot { block, origin } = self.slots.get(slot)?;
                Some((
                    LaunchArg::Buffer(BufferRef::Block(block.clone()?)),
                    origin.wrapping_add(*offset),
                ))
            }
            LaunchArg::Number { place, size } => {
                Some((LaunchArg::Bytes { bytes: *self.numbers.get(place)?, size }, *offset))
            }
            _ => Some((data.clone(), *offset)),
        })
    }
}

impl Lowered {
    /// Appends the arguments that make up the kernel's `Inputs` struct.
    pub fn bind(&self, args: &mut LaunchArgs) {
        each_argument(
            self.shape.len(),
            self.operands.iter().map(KernelOperand::role),
            |argument| {
                args.push(match argument {
                    BodyArgument::Columns => ulong_arg(self.columns()),
                    BodyArgument::IsAligned => uint_arg(self.is_aligned().into()),
                    BodyArgument::Length(axis) => ulong_arg(self.shape[axis]),
                    BodyArgument::Data(index) => self.operands[index].data.clone(),
                    BodyArgument::Stride(index, axis) => {
                        long_arg(self.operands[index].strides[axis])
                    }
                    BodyArgument::First(index) => match &self.operands[index] {
                        KernelOperand { data: LaunchArg::Buffer(buffer), offset, .. } => {
                            buffer.as_ref().offset_arg(*offset)
                        }
                        KernelOperand { offset, .. } => long_arg(*offset as isize),
                    },
                });
            },
        );
    }
}
