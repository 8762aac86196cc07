//! Builds pending work with no driver.

use crate::cl::base::Number;
use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::gather::{Gathered, Liveness};
use crate::compute::arrays::values::{Backend, State, ValueId};
use crate::compute::graph::{Graph, Op, node};
use crate::compute::memory::Doubts;
use crate::compute::model::DType::Float;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::SUM;
use crate::compute::model::{Extent, Layout, Operation, shape};
use std::cell::RefCell;

pub struct OnPaper;

#[derive(Clone)]
pub struct Buffer {
    pub bytes: usize,
    pub is_exposed: bool,
}

impl Backend for OnPaper {
    type Buffer = Buffer;
    type Primitive = ();

    fn bytes(buffer: &Buffer) -> usize {
        buffer.bytes
    }

    fn is_exposed(buffer: &Buffer) -> bool {
        buffer.is_exposed
    }

    fn doubts(_: &Buffer) -> Doubts {
        Doubts::default()
    }
}

pub type Elements = node::Elements<ValueId>;
pub type Term = node::Term<ValueId>;

thread_local! {
    /// Each test has a thread of its own.
    static ARENA: RefCell<Arena<OnPaper>> = RefCell::new(Arena::new());
}

pub fn with<T>(look: impl FnOnce(&mut Arena<OnPaper>) -> T) -> T {
    ARENA.with_borrow_mut(look)
}

/// The test holds it, as it does every new value, until it calls [`let_go`].
pub fn ready(shape: &[usize]) -> Elements {
    let size = shape::size(shape);
    let state = State::Ready(Buffer { bytes: 4 * size, is_exposed: false });
    let value = with(|arena| arena.values.insert(state, Float, size));
    Elements { value, layout: Layout::dense(shape), dtype: Float }
}

pub fn pending(op: Op, shape: &[usize], operands: impl IntoIterator<Item = Term>) -> Elements {
    let value = with(|arena| arena.values.add((op, ()), (Float, shape.into()), operands));
    Elements { value, layout: Layout::dense(shape), dtype: Float }
}

pub fn let_go(elements: &Elements) {
    with(|arena| arena.values.let_go(elements.value));
}

pub fn read(elements: &Elements) -> Term {
    Term::Elements(elements.clone())
}

pub fn number(whole: i128) -> Term {
    Term::number(Float, Number::Int(whole)).unwrap()
}

pub fn apply(operation: &'static Operation, one: Term, other: Term) -> Elements {
    let shape = shape::broadcast(one.shape(), other.shape()).unwrap();
    pending(Op::Elementwise { formula: operation.into(), work: Float }, &shape, [one, other])
}

pub fn add(one: &Elements, other: &Elements) -> Elements {
    apply(&ADD.operation, read(one), read(other))
}

/// `length` additions to `start`.
pub fn chain(start: &Elements, length: usize) -> Elements {
    (0..length).fold(start.clone(), |sum, _| add(&sum, start))
}

pub fn sums(array: &Elements, axis: usize) -> Elements {
    let mut shape = array.layout.shape.clone();
    let extent = Extent::along(&shape, axis..axis + 1);
    shape[axis] = 1;
    pending(
        Op::Reduce { reduction: &SUM, extent, is_by_rows: extent.inner == 1 },
        &shape,
        [read(array)],
    )
}

pub fn product(one: &Elements, other: &Elements) -> Elements {
    let shape = [one.layout.shape[0], other.layout.shape[1]];
    pending(Op::Matmul, &shape, [one, other].map(|side| Term::Table(side.clone())))
}

/// So many rows of an array, from `first` on.
pub fn rows(array: &Elements, first: usize, count: usize) -> Elements {
    array.with_layout(array.layout.narrowed(0, first, count))
}

/// `base` with `values` written to its view `target`.
pub fn write(base: &Elements, target: Elements, values: Term) -> Elements {
    pending(Op::Write { is_fresh: false }, &[base.layout.size()], [values, Term::Table(target)])
}

pub fn gather(results: &[&Elements], liveness: Liveness) -> (Gathered, Graph) {
    let roots: Vec<_> = results.iter().map(|each| each.value).collect();
    let mut gathered = Gathered::default();
    with(|arena| gathered.collect(&mut arena.values, &roots, liveness));
    let (graph, _) = with(|arena| gathered.graph(&arena.values));
    (gathered, graph)
}
