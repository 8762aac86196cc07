//! The values of arrays, and the operations that are yet to compute them.

use crate::cl::base::{Number, lock};
use crate::compute::graph::Formula;
use crate::compute::model::{Checked, DType, Extent, Layout, Operation, Reduction, Shape, dtype};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

/// What the graph carries for the layer that runs it, and does not look into.
pub trait Backend: Clone {
    type Buffer: Clone;
    /// Keeps a storage lent.
    type Loan: Clone;
    /// These launch a reduction and a product.
    type Reducer: Copy;
    type Multiplier: Copy;
    /// Counts a node among what is held.
    type Holding: Default;

    fn bytes(buffer: &Self::Buffer) -> usize;
}

/// One version of all that a storage holds. Whoever keeps it keeps those values, since a writer that finds
/// it shared moves to a copy. Only while the storage is lent can it change.
pub struct Contents<B: Backend> {
    state: Mutex<State<B>>,
    /// It is higher than those of its operands.
    pub serial: u64,
    /// How many operations have read it.
    pub readers: AtomicU32,
    /// Whether it is that of an array, and so is computed later than the program asked for it.
    pub is_late: AtomicBool,
}

#[derive(Clone)]
pub enum State<B: Backend> {
    Pending(Arc<Node<B>>),
    Ready(B::Buffer),
}

impl<B: Backend> Contents<B> {
    pub fn new(state: State<B>) -> Arc<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let serial = SERIALS.fetch_add(1, Relaxed);
        Arc::new(Self {
            state: Mutex::new(state),
            serial,
            readers: 0.into(),
            is_late: false.into(),
        })
    }

    pub fn state(&self) -> State<B> {
        lock(&self.state).clone()
    }

    pub fn pending(&self) -> Option<Arc<Node<B>>> {
        match &*lock(&self.state) {
            State::Pending(node) => Some(node.clone()),
            State::Ready(_) => None,
        }
    }

    /// Takes the computed values, unless another thread has been quicker, and gives those that it now has.
    pub fn settle(&self, buffer: B::Buffer) -> B::Buffer {
        let mut state = lock(&self.state);
        if let State::Ready(earlier) = &*state {
            return earlier.clone();
        }
        *state = State::Ready(buffer.clone());
        buffer
    }
}

/// A view of some contents. Pending ones count as row-major in the shape of their node.
#[derive(Clone)]
pub struct Elements<B: Backend> {
    /// There is one if commands that we do not see may write the buffer.
    pub loan: Option<B::Loan>,
    pub contents: Arc<Contents<B>>,
    pub layout: Layout,
    pub dtype: DType,
}

impl<B: Backend> Elements<B> {
    /// All of some new contents.
    pub fn new(state: State<B>, shape: &[usize], dtype: DType) -> Self {
        Self { loan: None, contents: Contents::new(state), layout: Layout::dense(shape), dtype }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { loan: self.loan.clone(), contents: self.contents.clone(), layout, dtype: self.dtype }
    }
}

/// What gives each element of a shape a value.
#[derive(Clone)]
pub enum Term<B: Backend> {
    Elements(Elements<B>),
    /// A number, as the bytes of the type that it is computed in.
    Number(DType, [u8; 16]),
    /// The index that a layout gives each element, as a `long`.
    Iota(Layout),
    /// A pointer to the start of the buffer that these elements lie in, once they have been computed.
    Table(Elements<B>),
}

impl<B: Backend> Term<B> {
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
    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Elements(Elements { layout, .. }) | Self::Iota(layout) => Some(layout),
            Self::Number(..) | Self::Table(_) => None,
        }
    }

    pub fn shape(&self) -> &[usize] {
        self.layout().map_or(&[], |layout| &layout.shape)
    }

    pub fn elements(&self) -> Option<&Elements<B>> {
        match self {
            Self::Elements(elements) | Self::Table(elements) => Some(elements),
            Self::Number(..) | Self::Iota(_) => None,
        }
    }

    pub fn dtype(&self) -> DType {
        match self {
            Self::Elements(Elements { dtype, .. })
            | Self::Table(Elements { dtype, .. })
            | Self::Number(dtype, _) => *dtype,
            Self::Iota(_) => DType::Long,
        }
    }
}

pub type Terms<B> = SmallVec<[Term<B>; 2]>;

pub enum Op<B: Backend> {
    /// A formula on operands that broadcast. Makers, copies of views, and gathers are such too.
    Elementwise { formula: Formula, work: DType },
    /// Reduces neighbouring axes of its operand, which stay with length 1. One that `is_by_rows` can share a launch.
    Reduce { reduction: &'static Reduction, extent: Extent, is_by_rows: bool, launch: B::Reducer },
    /// The product of two tables of matrices.
    Matmul { launch: B::Multiplier },
    /// Its second operand, a table, with the first written to the elements of this layout.
    Write(Layout),
    /// Its operand, for a kernel that is no part of the graph, such as a scan's.
    Read,
}

pub struct Node<B: Backend> {
    pub op: Op<B>,
    pub dtype: DType,
    pub shape: Shape,
    pub operands: Terms<B>,
    /// At least the nodes that are pending for it, with itself.
    pub nodes: AtomicUsize,
    /// At least the bytes that those keep alive.
    pub bytes: AtomicUsize,
    /// Whether it must not be put off.
    pub is_urgent: bool,
    _holding: B::Holding,
}

impl<B: Backend> Node<B> {
    /// The elements that `op` is to compute.
    pub fn pending(
        op: Op<B>,
        dtype: DType,
        shape: Shape,
        operands: Terms<B>,
        is_urgent: bool,
    ) -> Elements<B> {
        let layout = Layout::dense(&shape);
        let mut node = Self {
            op,
            dtype,
            shape,
            operands,
            nodes: 1.into(),
            bytes: 0.into(),
            is_urgent,
            _holding: Default::default(),
        };
        for (contents, _) in node.inputs().filter(|(_, is_first)| *is_first) {
            contents.readers.fetch_add(1, Relaxed);
            let (nodes, bytes) = match &*lock(&contents.state) {
                State::Pending(input) => (input.nodes.load(Relaxed), input.bytes.load(Relaxed)),
                State::Ready(buffer) => (0, B::bytes(buffer)),
            };
            node.nodes.fetch_add(nodes, Relaxed);
            node.bytes.store(node.bytes.load(Relaxed).saturating_add(bytes), Relaxed);
        }
        node.is_urgent |= node.operands.iter().filter_map(Term::elements).any(|elements| {
            elements.loan.is_some()
                || elements.contents.pending().is_some_and(|input| input.is_urgent)
        });
        Elements {
            loan: None,
            contents: Contents::new(State::Pending(Arc::new(node))),
            layout,
            dtype,
        }
    }

    /// The contents of each operand that has any, and whether no earlier one has the same.
    pub fn inputs(&self) -> impl Iterator<Item = (&Arc<Contents<B>>, bool)> {
        let all =
            || self.operands.iter().filter_map(Term::elements).map(|elements| &elements.contents);
        all().enumerate().map(move |(index, own)| {
            (own, !all().take(index).any(|earlier| Arc::ptr_eq(earlier, own)))
        })
    }

    /// The shape over which its operands are read.
    pub fn domain(&self) -> &[usize] {
        match &self.op {
            Op::Reduce { .. } => self.operands[0].shape(),
            Op::Write(layout) => &layout.shape,
            _ => &self.shape,
        }
    }

    /// Its operation, if it is an elementwise one of ours.
    pub fn operation(&self) -> Option<&'static Operation> {
        match self.op {
            Op::Elementwise { formula: Formula::Builtin(operation), .. } => Some(operation),
            _ => None,
        }
    }
}
