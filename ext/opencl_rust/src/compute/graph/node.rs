//! The graph of pending operations: nodes, and their operands, which are called terms.
//!
//! The type parameter `V` is how an operand refers to a value: by its index in a [`Graph`], by its id in the arena that
//! owns all arrays, or by a counted reference.

use crate::cl::base::Number;
use crate::compute::graph::Formula;
use crate::compute::model::{
    Checked, DType, Extent, Generator, Layout, Operation, Reduction, Shape, dtype,
};

/// The bytes of a scalar, in the type that it is computed in. The widest, a complex double, takes all 16.
pub type NumberBytes = [u8; 16];

/// A view of a value: which value, and which of its elements. A value that is still pending is addressed as if it were
/// stored row-major in the shape of its operation.
#[derive(Clone)]
pub struct ElementsOf<V> {
    pub value: V,
    pub layout: Layout,
    pub dtype: DType,
}

impl<V> ElementsOf<V> {
    pub fn with_layout(&self, layout: Layout) -> Self
    where
        V: Clone,
    {
        Self { value: self.value.clone(), layout, dtype: self.dtype }
    }

    /// The same view, with the reference to its value mapped by `rename`.
    #[inline]
    pub fn renamed<W>(&self, rename: impl FnOnce(&V) -> W) -> ElementsOf<W> {
        ElementsOf { value: rename(&self.value), layout: self.layout.clone(), dtype: self.dtype }
    }
}

/// An operand of an operation.
#[derive(Clone)]
pub enum TermOf<V> {
    /// A view of an array.
    Elements(ElementsOf<V>),
    /// A scalar.
    Number(DType, NumberBytes),
    /// The index that the layout gives each element, as a `long`. No memory is read.
    Iota(Layout),
    /// A pointer to the start of the buffer of these elements, for the operation to index. The value must be stored
    /// before the operation runs, and so is never fused into it.
    Table(ElementsOf<V>),
    /// Random numbers: the bytes identify a stream, and the layout gives each element's index in that stream.
    Draws(&'static Generator, NumberBytes, Layout),
}

impl<V> TermOf<V> {
    /// A scalar of `dtype`. A half is rounded to half precision and then passed as a float.
    pub fn number(dtype: DType, number: Number) -> Checked<Self> {
        let mut bytes = [0; 16];
        dtype::encode(dtype, number, &mut bytes)?;
        if dtype == DType::Half {
            dtype::encode(DType::Float, dtype.decode(&bytes).unwrap_or(number), &mut bytes)?;
        }
        Ok(Self::Number(dtype, bytes))
    }

    pub fn integer(dtype: DType, whole: i128) -> Checked<Self> {
        Self::number(dtype, Number::Int(whole))
    }

    /// A count or a length, as a `ulong`.
    pub fn count(count: usize) -> Checked<Self> {
        Self::integer(DType::ULong, count as i128)
    }

    /// The operand's layout. `None` for a scalar or a table, which is the same for every element.
    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Elements(ElementsOf { layout, .. })
            | Self::Iota(layout)
            | Self::Draws(_, _, layout) => Some(layout),
            Self::Number(..) | Self::Table(_) => None,
        }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().map_or(&[], |layout| &layout.shape)
    }

    /// The view of the value that the operand reads, if it reads one.
    #[inline]
    pub fn elements(&self) -> Option<&ElementsOf<V>> {
        match self {
            Self::Elements(elements) | Self::Table(elements) => Some(elements),
            _ => None,
        }
    }

    /// The bytes that a kernel takes by value for this operand: a scalar, or the identity of a random stream.
    #[inline]
    pub fn number_bytes(&self) -> Option<&NumberBytes> {
        match self {
            Self::Number(_, bytes) | Self::Draws(_, bytes, _) => Some(bytes),
            _ => None,
        }
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        match self {
            Self::Elements(ElementsOf { dtype, .. })
            | Self::Table(ElementsOf { dtype, .. })
            | Self::Number(dtype, _) => *dtype,
            Self::Iota(_) => DType::Long,
            Self::Draws(generator, ..) => generator.dtype,
        }
    }

    /// The same operand, with the reference to its value mapped by `rename`.
    #[inline]
    pub fn renamed<W>(&self, rename: impl FnOnce(&V) -> W) -> TermOf<W> {
        match self {
            Self::Elements(elements) => TermOf::Elements(elements.renamed(rename)),
            Self::Table(elements) => TermOf::Table(elements.renamed(rename)),
            Self::Number(dtype, bytes) => TermOf::Number(*dtype, *bytes),
            Self::Iota(layout) => TermOf::Iota(layout.clone()),
            Self::Draws(generator, bytes, layout) => {
                TermOf::Draws(generator, *bytes, layout.clone())
            }
        }
    }
}

/// The kinds of operation that can be pending.
#[derive(Clone)]
pub enum Op {
    /// A map: a formula applied to broadcast operands. Constructors, copies of views, gathers, concatenations and
    /// random draws are maps too.
    Elementwise { formula: Formula, work: DType },
    /// Reduces consecutive axes of its operand, which are kept with length 1. With `is_by_rows`, the reduction can
    /// share a launch with other kernels over the same rows.
    Reduce { reduction: &'static Reduction, extent: Extent, is_by_rows: bool },
    /// A matrix product, possibly batched. Both operands are tables.
    Matmul,
    /// An assignment to a view. The result is the whole value of the second operand, a table, in which the elements of
    /// that table's layout are replaced by the first operand.
    ///
    /// With `is_out_of_place` the result goes to a new buffer, and the other elements are copied, so the first operand
    /// may read any of the old elements.
    Write { is_out_of_place: bool },
    /// A placeholder root that asks for its operand to be lowered and not stored, so that a kernel outside the graph,
    /// such as a scan, can fuse it.
    Read,
}

impl Op {
    /// The built-in operation, if this is a map that is not a user's expression.
    pub fn operation(&self) -> Option<&'static Operation> {
        match self {
            Self::Elementwise { formula: Formula::Builtin(operation), .. } => Some(operation),
            _ => None,
        }
    }
}

/// The pending work of one flush. Values are numbered: first the inputs, which have buffers, and then the nodes.
pub struct Graph {
    /// The number of inputs.
    pub inputs: usize,
    /// In program order, so each node comes after its operands.
    pub nodes: Vec<Node>,
}

impl Graph {
    /// The number of values: inputs and nodes.
    pub fn size(&self) -> usize {
        self.inputs + self.nodes.len()
    }

    /// The node that computes `value`. `None` for an input.
    pub fn node(&self, value: usize) -> Option<&Node> {
        self.nodes.get(value.checked_sub(self.inputs)?)
    }
}

/// One pending operation of a [`Graph`].
pub struct Node {
    pub op: Op,
    pub dtype: DType,
    pub shape: Shape,
    pub operands: Vec<TermOf<usize>>,
    /// The index of this node's first scalar. Scalars are passed as arguments, numbered through the graph in the order
    /// of nodes and operands.
    pub first_number: usize,
    /// Whether the value is a result of the flush, and so must end up in a buffer.
    pub escapes: bool,
    /// How many operations outside the graph have read the value, capped at 2. It is 0 if the value cannot be wanted
    /// again. The scheduler stores a value that keeps being read.
    pub other_readers: u32,
}

impl Node {
    /// The distinct values that the node reads.
    pub fn inputs(&self) -> Vec<usize> {
        let mut inputs = Vec::new();
        for elements in self.operands.iter().filter_map(TermOf::elements) {
            if !inputs.contains(&elements.value) {
                inputs.push(elements.value);
            }
        }
        inputs
    }

    /// The view that the node assigns to, if it is a write.
    pub fn target(&self) -> Option<&ElementsOf<usize>> {
        match (&self.op, &self.operands[..]) {
            (Op::Write { .. }, [_, TermOf::Table(target)]) => Some(target),
            _ => None,
        }
    }

    /// The shape that the node iterates over: the operand's for a reduction, the target's for a write, and otherwise
    /// the result's.
    pub fn domain(&self) -> &[usize] {
        match (&self.op, self.target()) {
            (Op::Reduce { .. }, _) => self.operands[0].shape(),
            (_, Some(target)) => &target.layout.shape,
            _ => &self.shape,
        }
    }

    /// Whether recomputing the node takes longer than loading its result. A user's expression is assumed to.
    pub fn is_costly(&self) -> bool {
        self.op.operation().is_none_or(|operation| operation.is_costly)
    }
}
