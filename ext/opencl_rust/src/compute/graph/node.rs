//! Operations and their operands. `V` is how an operand names a value: by its number in a [`Graph`], or in the arena.

use crate::cl::base::Number;
use crate::compute::graph::Formula;
use crate::compute::model::{
    Checked, DType, Extent, Generator, Layout, Operation, Reduction, Shape, dtype,
};

/// The bytes of a number in the type that it is computed in. The widest, a complex number of doubles, takes them all.
pub type NumberBytes = [u8; 16];

/// A view of a value. A pending value counts as row-major in the shape of its operation.
#[derive(Clone)]
pub struct Elements<V> {
    pub value: V,
    pub layout: Layout,
    pub dtype: DType,
}

impl<V> Elements<V> {
    pub fn with_layout(&self, layout: Layout) -> Self
    where
        V: Clone,
    {
        Self { value: self.value.clone(), layout, dtype: self.dtype }
    }

    /// The same view of a value that is named in another way.
    #[inline]
    pub fn renamed<W>(&self, rename: impl FnOnce(&V) -> W) -> Elements<W> {
        Elements { value: rename(&self.value), layout: self.layout.clone(), dtype: self.dtype }
    }
}

/// What gives each element of a shape a value.
#[derive(Clone)]
pub enum Term<V> {
    Elements(Elements<V>),
    Number(DType, NumberBytes),
    /// The index that a layout gives each element, as a `long`.
    Iota(Layout),
    /// A pointer to the start of the buffer that these elements lie in, once they have been computed.
    Table(Elements<V>),
    /// The random numbers at the places that a layout gives, in the stream that these bytes stand for.
    Draws(&'static Generator, NumberBytes, Layout),
}

impl<V> Term<V> {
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

    /// `None` if it is the same for every element.
    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Elements(Elements { layout, .. })
            | Self::Iota(layout)
            | Self::Draws(_, _, layout) => Some(layout),
            Self::Number(..) | Self::Table(_) => None,
        }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().map_or(&[], |layout| &layout.shape)
    }

    #[inline]
    pub fn elements(&self) -> Option<&Elements<V>> {
        match self {
            Self::Elements(elements) | Self::Table(elements) => Some(elements),
            _ => None,
        }
    }

    /// What a kernel gets for it by value.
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
            Self::Elements(Elements { dtype, .. })
            | Self::Table(Elements { dtype, .. })
            | Self::Number(dtype, _) => *dtype,
            Self::Iota(_) => DType::Long,
            Self::Draws(generator, ..) => generator.dtype,
        }
    }

    /// The same operand, with its value named in another way.
    #[inline]
    pub fn renamed<W>(&self, rename: impl FnOnce(&V) -> W) -> Term<W> {
        match self {
            Self::Elements(elements) => Term::Elements(elements.renamed(rename)),
            Self::Table(elements) => Term::Table(elements.renamed(rename)),
            Self::Number(dtype, bytes) => Term::Number(*dtype, *bytes),
            Self::Iota(layout) => Term::Iota(layout.clone()),
            Self::Draws(generator, bytes, layout) => Term::Draws(generator, *bytes, layout.clone()),
        }
    }
}

#[derive(Clone)]
pub enum Op {
    /// A formula on operands that broadcast. Makers, copies of views, gathers, joins and draws are such too.
    Elementwise { formula: Formula, work: DType },
    /// Reduces neighbouring axes of its operand, which stay with length 1. One that `is_by_rows` can share a launch.
    Reduce { reduction: &'static Reduction, extent: Extent, is_by_rows: bool },
    /// The product of two tables of matrices.
    Matmul,
    /// The value of its second operand, a table, with the first written to the elements that the table's layout gives.
    /// One that `is_fresh` goes to a new buffer, with copies of the other elements, and so may read the old ones as it likes.
    Write { is_fresh: bool },
    /// Its operand, for a kernel that is no part of the graph, such as a scan's.
    Read,
}

impl Op {
    /// Its operation, if it is an elementwise one of ours.
    pub fn operation(&self) -> Option<&'static Operation> {
        match self {
            Self::Elementwise { formula: Formula::Builtin(operation), .. } => Some(operation),
            _ => None,
        }
    }
}

/// The pending work of one flush. Its values are numbered: first the inputs, which have buffers, and then the nodes.
pub struct Graph {
    pub inputs: usize,
    /// In the order of the program, so each comes after its operands.
    pub nodes: Vec<Node>,
}

impl Graph {
    /// How many values it has.
    pub fn size(&self) -> usize {
        self.inputs + self.nodes.len()
    }

    /// `None` for an input.
    pub fn node(&self, value: usize) -> Option<&Node> {
        self.nodes.get(value.checked_sub(self.inputs)?)
    }
}

pub struct Node {
    pub op: Op,
    pub dtype: DType,
    pub shape: Shape,
    pub operands: Vec<Term<usize>>,
    /// The numbers of a graph are arguments, counted in the order of its operands. So many come before this node's.
    pub first_number: usize,
    /// Whether it must have a buffer at the end.
    pub survives: bool,
    /// How many operations outside the graph have read it, if it may be wanted again. More than 2 count as 2.
    pub other_readers: u32,
}

impl Node {
    /// The values that it reads, each once.
    pub fn inputs(&self) -> Vec<usize> {
        let mut inputs = Vec::new();
        for elements in self.operands.iter().filter_map(Term::elements) {
            if !inputs.contains(&elements.value) {
                inputs.push(elements.value);
            }
        }
        inputs
    }

    /// The elements that it writes, if it is a write.
    pub fn target(&self) -> Option<&Elements<usize>> {
        match (&self.op, &self.operands[..]) {
            (Op::Write { .. }, [_, Term::Table(target)]) => Some(target),
            _ => None,
        }
    }

    /// The shape over which its operands are read.
    pub fn domain(&self) -> &[usize] {
        match (&self.op, self.target()) {
            (Op::Reduce { .. }, _) => self.operands[0].shape(),
            (_, Some(target)) => &target.layout.shape,
            _ => &self.shape,
        }
    }

    /// Whether computing it again takes longer than reading its result. A user's expression may.
    pub fn is_costly(&self) -> bool {
        self.op.operation().is_none_or(|operation| operation.is_costly)
    }
}
