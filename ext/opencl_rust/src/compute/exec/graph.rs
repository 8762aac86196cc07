//! The values of arrays, and the operations that are yet to compute them.

use crate::cl::base::scalar::{Number, Scalar};
use crate::cl::base::sync::lock;
use crate::cl::memory::footprint::{Axis, Footprint};
use crate::cl::memory::mem::{Mem, Span};
use crate::compute::codegen::body::{Formula, Types};
use crate::compute::exec::collector::Holding;
use crate::compute::exec::pool::Block;
use crate::compute::model::fault::Checked;
use crate::compute::model::layout::Layout;
use crate::compute::model::shape::Shape;
use crate::compute::model::types;
use smallvec::SmallVec;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

/// One version of all that a storage holds. Whoever keeps it keeps those values, since a writer that finds
/// it shared moves to a copy. Only while the storage is lent can it change.
pub struct Contents {
    state: Mutex<State>,
    /// How many operations have read it while it was pending.
    pub uses: AtomicU32,
}

#[derive(Clone)]
pub enum State {
    Pending(Arc<Node>),
    Ready(Arc<Block>),
}

impl Contents {
    pub fn new(state: State) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(state), uses: AtomicU32::new(0) })
    }

    pub fn state(&self) -> State {
        lock(&self.state).clone()
    }

    pub fn pending(&self) -> Option<Arc<Node>> {
        match &*lock(&self.state) {
            State::Pending(node) => Some(node.clone()),
            State::Ready(_) => None,
        }
    }

    /// Takes the computed values, unless another thread has been quicker, and gives those that it now has.
    pub fn settle(&self, block: Arc<Block>) -> Arc<Block> {
        let mut state = lock(&self.state);
        if let State::Ready(earlier) = &*state {
            return earlier.clone();
        }
        *state = State::Ready(block.clone());
        block
    }
}

/// Some of a storage's contents. While those are pending, the layout is their own.
#[derive(Clone)]
pub struct Elements {
    /// The buffer, if commands that we do not see may write it. Holding this keeps the storage lent.
    pub loan: Option<Arc<Mem>>,
    pub contents: Arc<Contents>,
    pub layout: Layout,
    pub scalar: Scalar,
}

impl Elements {
    pub fn with_layout(&self, layout: Layout) -> Self {
        Self {
            loan: self.loan.clone(),
            contents: self.contents.clone(),
            layout,
            scalar: self.scalar,
        }
    }

    /// The bytes that they cover, when they lie in `mem`.
    pub fn footprint(&self, mem: &Arc<Mem>) -> Footprint {
        let element_size = self.scalar.size();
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

/// What gives each element of a shape a value.
#[derive(Clone)]
pub enum Term {
    Elements(Elements),
    /// A step that is no array of its own.
    Node(Arc<Node>),
    /// A number, as the bytes of the type that it is computed in.
    Number(Scalar, [u8; 16]),
    /// The place that a layout gives each element, as a `long`.
    Place(Layout),
    /// A pointer to the start of the buffer that these elements lie in. They are not pending.
    Table(Elements),
}

impl Term {
    pub fn number(scalar: Scalar, number: Number) -> Checked<Self> {
        let mut bytes = [0; 16];
        types::encode(scalar, number, &mut bytes)?;
        if scalar == Scalar::Half {
            types::encode(Scalar::Float, scalar.decode(&bytes).unwrap_or(number), &mut bytes)?;
        }
        Ok(Self::Number(scalar, bytes))
    }

    pub fn integer(scalar: Scalar, whole: i128) -> Checked<Self> {
        Self::number(scalar, Number::Int(whole))
    }

    /// A count or a length, as a `ulong`.
    pub fn count(count: usize) -> Checked<Self> {
        Self::integer(Scalar::ULong, count as i128)
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Self::Elements(elements) => &elements.layout.shape,
            Self::Node(node) => &node.shape,
            Self::Place(layout) => &layout.shape,
            Self::Number(..) | Self::Table(_) => &[],
        }
    }

    pub fn scalar(&self) -> Scalar {
        match self {
            Self::Elements(elements) | Self::Table(elements) => elements.scalar,
            Self::Node(node) => node.types.result,
            Self::Number(scalar, _) => *scalar,
            Self::Place(_) => Scalar::Long,
        }
    }
}

pub type Terms = SmallVec<[Term; 2]>;

/// One operation on operands that broadcast to its shape.
pub struct Node {
    pub formula: Formula,
    pub types: Types,
    pub shape: Shape,
    pub operands: Terms,
    /// Of itself and all that it would be fused with.
    pub weight: Weight,
    pub _holding: Holding,
}

/// An upper bound on what a kernel holds.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub operations: usize,
    pub arrays: usize,
    /// What its numbers take among the arguments.
    pub number_bytes: usize,
    /// The memory that it keeps alive.
    pub bytes: usize,
    pub is_costly: bool,
    /// Whether it must not be put off.
    pub is_urgent: bool,
}

impl Weight {
    pub fn add(&mut self, other: Self) {
        self.operations += other.operations;
        self.arrays += other.arrays;
        self.number_bytes += other.number_bytes;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.is_costly |= other.is_costly;
        self.is_urgent |= other.is_urgent;
    }
}
