//! A backend without a driver, and helpers that build pending work on it.

use crate::cl::base::Number;
use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::gather::{Gathered, Liveness};
use crate::compute::arrays::values::{Backend, ValueId, ValueState};
use crate::compute::graph::{Graph, Op, node};
use crate::compute::memory::DeferredChecks;
use crate::compute::model::DType::Float;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::SUM;
use crate::compute::model::{Extent, Layout, Operation, shape};
use std::cell::RefCell;

pub struct FakeBackend;

#[derive(Clone)]
pub struct FakeBuffer {
    pub bytes: usize,
    pub is_exposed: bool,
}

impl Backend for FakeBackend {
    type Buffer = FakeBuffer;
    type Primitive = ();

    fn bytes(buffer: &FakeBuffer) -> usize {
        buffer.bytes
    }

    fn is_exposed(buffer: &FakeBuffer) -> bool {
        buffer.is_exposed
    }

    fn deferred_checks(_: &FakeBuffer) -> DeferredChecks {
        DeferredChecks::default()
    }
}

pub type FakeElements = node::ElementsOf<ValueId>;
pub type FakeTerm = node::TermOf<ValueId>;

thread_local! {
    /// Each test runs on its own thread, and so has its own arena.
    static ARENA: RefCell<Arena<FakeBackend>> = RefCell::new(Arena::new());
}

/// Calls `action` with the test's arena.
pub fn with<T>(action: impl FnOnce(&mut Arena<FakeBackend>) -> T) -> T {
    ARENA.with_borrow_mut(action)
}

/// A computed array of floats. The test holds it, like every new value, until it calls [`drop_hold`].
pub fn ready(shape: &[usize]) -> FakeElements {
    let size = shape::size(shape);
    let state = ValueState::Ready(FakeBuffer { bytes: 4 * size, is_exposed: false });
    let value = with(|arena| arena.values.insert(state, Float, size));
    FakeElements { value, layout: Layout::dense(shape), dtype: Float }
}

pub fn pending(
    op: Op,
    shape: &[usize],
    operands: impl IntoIterator<Item = FakeTerm>,
) -> FakeElements {
    let value = with(|arena| arena.values.add((op, ()), (Float, shape.into()), operands));
    FakeElements { value, layout: Layout::dense(shape), dtype: Float }
}

pub fn drop_hold(elements: &FakeElements) {
    with(|arena| arena.values.drop_hold(elements.value));
}

pub fn read(elements: &FakeElements) -> FakeTerm {
    FakeTerm::Elements(elements.clone())
}

pub fn number(whole: i128) -> FakeTerm {
    FakeTerm::number(Float, Number::Int(whole)).unwrap()
}

pub fn apply(operation: &'static Operation, one: FakeTerm, other: FakeTerm) -> FakeElements {
    let shape = shape::broadcast(one.shape(), other.shape()).unwrap();
    pending(Op::Elementwise { formula: operation.into(), work: Float }, &shape, [one, other])
}

pub fn add(one: &FakeElements, other: &FakeElements) -> FakeElements {
    apply(&ADD.operation, read(one), read(other))
}

/// A chain of `length` pending additions of `start`.
pub fn chain(start: &FakeElements, length: usize) -> FakeElements {
    (0..length).fold(start.clone(), |sum, _| add(&sum, start))
}

pub fn sums(array: &FakeElements, axis: usize) -> FakeElements {
    let mut shape = array.layout.shape.clone();
    let extent = Extent::along(&shape, axis..axis + 1);
    shape[axis] = 1;
    pending(
        Op::Reduce { reduction: &SUM, extent, is_by_rows: extent.inner == 1 },
        &shape,
        [read(array)],
    )
}

pub fn product(one: &FakeElements, other: &FakeElements) -> FakeElements {
    let shape = [one.layout.shape[0], other.layout.shape[1]];
    pending(Op::Matmul, &shape, [one, other].map(|side| FakeTerm::Table(side.clone())))
}

/// A view of `count` rows of `array`, from `first` on.
pub fn rows(array: &FakeElements, first: usize, count: usize) -> FakeElements {
    array.with_layout(array.layout.narrowed(0, first, count))
}

/// The pending value of `base` after writing `values` to its view `target`.
pub fn write(base: &FakeElements, target: FakeElements, values: FakeTerm) -> FakeElements {
    pending(
        Op::Write { is_out_of_place: false },
        &[base.layout.size()],
        [values, FakeTerm::Table(target)],
    )
}

pub fn gather(results: &[&FakeElements], liveness: Liveness) -> (Gathered, Graph) {
    let roots: Vec<_> = results.iter().map(|each| each.value).collect();
    let mut gathered = Gathered::default();
    with(|arena| gathered.collect(&mut arena.values, &roots, liveness));
    let (graph, _) = with(|arena| gathered.graph(&arena.values));
    (gathered, graph)
}
