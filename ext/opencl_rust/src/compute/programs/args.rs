//! The arguments of our kernels. In a plan, buffers, offsets and numbers are only named, and each run binds its own.

use crate::cl::program::PlainArg;
use crate::compute::graph::body::each_argument;
use crate::compute::graph::lower::Operand;
use crate::compute::graph::node::NumberBytes;
use crate::compute::graph::{self, Argument};
use crate::compute::memory::Block;
use smallvec::SmallVec;
use std::rc::Rc;

pub type Args = SmallVec<[Arg; 16]>;
pub type Lowered = graph::Lowered<Arg>;

/// The memory behind a pointer.
#[derive(Clone, Copy)]
pub enum Buffer<B = Rc<Block>> {
    Block(B),
    /// The buffer that a run of a plan has in this slot.
    Planned(usize),
}

impl Buffer {
    pub fn as_ref(&self) -> Buffer<&Rc<Block>> {
        match self {
            Self::Block(block) => Buffer::Block(block),
            Self::Planned(slot) => Buffer::Planned(*slot),
        }
    }

    pub fn arg(&self) -> Arg {
        Arg::Buffer(self.clone())
    }
}

impl Buffer<&Rc<Block>> {
    pub fn arg(self) -> Arg {
        Arg::Buffer(match self {
            Self::Block(block) => Buffer::Block(block.clone()),
            Self::Planned(slot) => Buffer::Planned(slot),
        })
    }

    /// The index of an element in it, as a `long`.
    pub fn offset_arg(self, offset: usize) -> Arg {
        match self {
            Self::Block(_) => long_arg(offset as isize),
            Self::Planned(slot) => Arg::Offset { slot, offset },
        }
    }
}

#[derive(Clone)]
pub enum Arg {
    /// The first `size` of these bytes.
    Bytes {
        bytes: NumberBytes,
        size: u8,
    },
    Buffer(Buffer),
    /// The number that a run of a plan has at this place.
    Number {
        place: usize,
        size: u8,
    },
    /// An index in the buffer of a slot, counted from that slot's origin.
    Offset {
        slot: usize,
        offset: usize,
    },
}

impl Arg {
    /// A number of at most 16 bytes.
    #[inline]
    pub fn of_bytes(given: &[u8]) -> Self {
        let mut bytes = [0; 16];
        bytes[..given.len()].copy_from_slice(given);
        Self::Bytes { bytes, size: given.len() as u8 }
    }

    /// What it takes of the bytes that a device allows for arguments, with any padding.
    pub fn room(&self) -> usize {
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
pub fn ulong_arg(number: usize) -> Arg {
    bits_arg(number as u64)
}

/// A `ulong` argument of any 64 bits, even on a host of 32.
#[inline]
pub fn bits_arg(number: u64) -> Arg {
    Arg::of_bytes(&number.to_ne_bytes())
}

/// A `long` argument.
#[inline]
pub fn long_arg(number: isize) -> Arg {
    bits_arg(number as i64 as u64)
}

/// A `uint` argument.
#[inline]
pub fn uint_arg(number: usize) -> Arg {
    Arg::of_bytes(&(number as u32).to_ne_bytes())
}

/// The types that [`parameters!`](crate::compute::codegen::parameters) takes: Rust's for each, and its argument.
#[allow(non_camel_case_types, reason = "they are the names of OpenCL C")]
pub mod c {
    pub use super::{long_arg as long, uint_arg as uint, ulong_arg as ulong};

    pub type long = isize;
    pub type uint = usize;
    pub type ulong = usize;
}

/// What one run of a plan has for a value of its graph, or for scratch memory.
#[derive(Default)]
pub struct Slot {
    pub block: Option<Rc<Block>>,
    /// The index that the plan's offsets are counted from. So one plan serves each row of a table.
    pub origin: usize,
}

/// What the names in a plan's arguments stand for. Outside a plan there is nothing.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    pub slots: &'a [Slot],
    pub numbers: &'a [NumberBytes],
}

impl<'a> Bindings<'a> {
    /// What the driver gets for `arg`. `None` if nothing is bound to it.
    #[inline]
    pub fn resolve(self, arg: &'a Arg) -> Option<PlainArg<'a>> {
        Some(match *arg {
            Arg::Bytes { bytes, size } => PlainArg::Number { bytes, size },
            Arg::Number { place, size } => {
                PlainArg::Number { bytes: *self.numbers.get(place)?, size }
            }
            Arg::Buffer(Buffer::Block(ref block)) => PlainArg::Buffer(&block.mem),
            Arg::Buffer(Buffer::Planned(slot)) => {
                PlainArg::Buffer(&self.slots.get(slot)?.block.as_ref()?.mem)
            }
            Arg::Offset { slot, offset } => {
                let index = self.slots.get(slot)?.origin.wrapping_add(offset) as isize as i64;
                let mut bytes = [0; 16];
                bytes[..8].copy_from_slice(&index.to_ne_bytes());
                PlainArg::Number { bytes, size: 8 }
            }
        })
    }

    /// A kernel of a plan with its buffers and numbers in place of their names, to be launched at once.
    pub fn apply_to(self, lowered: &Lowered) -> Option<Lowered> {
        lowered.rebound(|Operand { data, offset, .. }| match *data {
            Arg::Buffer(Buffer::Planned(slot)) => {
                let Slot { block, origin } = self.slots.get(slot)?;
                Some((Arg::Buffer(Buffer::Block(block.clone()?)), origin.wrapping_add(*offset)))
            }
            Arg::Number { place, size } => {
                Some((Arg::Bytes { bytes: *self.numbers.get(place)?, size }, *offset))
            }
            _ => Some((data.clone(), *offset)),
        })
    }
}

impl Lowered {
    /// Adds the arguments for `Inputs`.
    pub fn bind(&self, args: &mut Args) {
        each_argument(self.shape.len(), self.operands.iter().map(Operand::role), |argument| {
            args.push(match argument {
                Argument::Columns => ulong_arg(self.columns()),
                Argument::IsAligned => uint_arg(self.is_aligned().into()),
                Argument::Length(axis) => ulong_arg(self.shape[axis]),
                Argument::Data(index) => self.operands[index].data.clone(),
                Argument::Stride(index, axis) => long_arg(self.operands[index].strides[axis]),
                Argument::First(index) => match &self.operands[index] {
                    Operand { data: Arg::Buffer(buffer), offset, .. } => {
                        buffer.as_ref().offset_arg(*offset)
                    }
                    Operand { offset, .. } => long_arg(*offset as isize),
                },
            });
        });
    }
}
