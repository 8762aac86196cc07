//! The graph's types, with buffers on a device.

use crate::cl::memory::{Axis, Footprint, Mem, Span};
use crate::cl::program::{Arg, Args, Bytes};
use crate::compute::exec::{Block, Dense, Engine, Holding, Stage, int_arg, long_arg, signed_arg};
use crate::compute::graph::body::each_argument;
use crate::compute::graph::{Argument, Backend, Source, lower, node};
use crate::compute::model::{DType, Extent, Reduction, dtype};
use crate::vm::Result;
use std::sync::Arc;

#[derive(Clone)]
pub struct OnDevice;

/// Takes a plan with the type of its values, and gives the results in the last argument.
type Reducing<T> = fn(&Engine, &'static Reduction, (Plan, DType), Extent, &Dense) -> T;

#[derive(Clone, Copy)]
pub struct Reducer {
    pub launch: Reducing<Result<()>>,
    pub stage: Reducing<Stage>,
}

impl Backend for OnDevice {
    type Buffer = Arc<Block>;
    type Loan = Arc<Mem>;
    type Reducer = Reducer;
    /// It takes the map that is to follow each product, if there is one.
    type Multiplier = fn(&Engine, &Node, &Dense, Option<&Stage>) -> Result<()>;
    type Holding = Holding;

    fn bytes(block: &Arc<Block>) -> usize {
        block.mem.size
    }
}

pub type Contents = node::Contents<OnDevice>;
pub type Elements = node::Elements<OnDevice>;
pub type Node = node::Node<OnDevice>;
pub type Op = node::Op<OnDevice>;
pub type State = node::State<OnDevice>;
pub type Term = node::Term<OnDevice>;
pub type Plan = lower::Plan<OnDevice>;

impl Elements {
    /// The bytes that they cover, when they lie in `mem`.
    pub fn footprint(&self, mem: &Arc<Mem>) -> Footprint {
        let element_size = self.dtype.size();
        let in_bytes = |(length, stride): (usize, isize)| Axis {
            length,
            stride: stride.wrapping_mul(element_size as isize),
        };
        Footprint {
            start: self.layout.offset.wrapping_mul(element_size),
            element_size,
            axes: self.layout.axes().filter(|(length, _)| *length != 1).map(in_bytes).collect(),
            ..Span::whole(mem.clone()).footprint()
        }
    }
}

impl Plan {
    /// Adds the arguments for `INPUTS`.
    pub fn bind(&self, args: &mut Args) {
        each_argument(
            self.shape.len(),
            self.operands.iter().map(lower::Operand::role),
            |argument| {
                args.push(match argument {
                    Argument::Columns => long_arg(self.columns()),
                    Argument::IsAligned => int_arg(self.is_aligned().into()),
                    Argument::Length(axis) => long_arg(self.shape[axis]),
                    Argument::First(index) => long_arg(self.operands[index].offset),
                    Argument::Stride(index, axis) => signed_arg(self.operands[index].strides[axis]),
                    Argument::Data(index) => match &self.operands[index].source {
                        Source::Input(block, _)
                        | Source::Table(block, _)
                        | Source::Output(block) => Arg::Mem(block.mem.clone()),
                        Source::Number(bytes) => Arg::Bytes(Bytes::from_slice(
                            &bytes[..dtype::computed(self.operands[index].dtype).size()],
                        )),
                        Source::Iota => Arg::Null,
                    },
                });
            },
        );
    }
}
