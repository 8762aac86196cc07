//! `search_sorted`: a binary search for each value, which compares exactly whatever the two types.
//!
//! Each value is first converted to a neighbouring value of the sorted array's type. If the conversion made it smaller,
//! its position is after the elements equal to the converted value, and if larger, before them. So among integers, 2.5
//! goes after the 2s.

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::{AT_MOST, LESS};
use crate::compute::model::{DType, Operation, dtype};
use crate::compute::ops::elementwise::compare::comparison;
use crate::compute::ops::operand::{self, Operand};

/// The operation that returns the insertion point of `$d` among the `$2` sorted elements from the offset `$1` of the
/// buffer `$0`. With `$4`, that point is after equal elements. It takes `$steps` steps, or for 0, as many as it needs.
macro_rules! search_in {
    ($steps:literal) => {
        Operation::new(
            "search_sorted",
            concat!("opencl_rust_search_$W_$T($0 + $1, $2, $d, $4, ", $steps, ")"),
        )
        .helper(include_str!("search.cl"))
        .costly()
    };
}

static SEARCH: Operation = search_in!(0);
/// [`SEARCH`] unrolled to a fixed number of steps, for many values on a CPU.
static UNROLLED: [(u32, Operation); 4] =
    [(8, search_in!(8)), (12, search_in!(12)), (18, search_in!(18)), (24, search_in!(24))];
const MIN_VALUES_TO_UNROLL: usize = 1 << 16;
/// The index `$a`, or the count `$c` if the value `$1` is NaN, which sorts after every integer.
static LAST_IF_NAN: Operation = Operation::new("", "$1 != $1 ? $c : $a");
/// The side `$0` that a comparison has chosen, or the caller's side `$2` if the value `$1` is NaN, which compares false
/// with everything.
static SIDE_OF_NAN: Operation = Operation::new("", "$1 != $1 ? $2 : $0");

/// NumPy's `searchsorted`: returns the indices at which `values` would be inserted into `sorted`, before any equal
/// elements, or with `is_after_equals`, after them.
pub fn search(sorted: &Array, values: &Array, is_after_equals: bool) -> Result<Array> {
    let engine = &sorted.engine;
    if sorted.shape().len() != 1 {
        fault!(
            Argument,
            "search_sorted needs an array of one axis, not the shape {:?}",
            sorted.shape()
        );
    }
    dtype::must_be_real("search_sorted", dtype::upcast(sorted.dtype(), values.dtype()))?;
    let work = if sorted.is_mask() { DType::UChar } else { dtype::compute_type(sorted.dtype()) };
    let table = operand::converted(engine, sorted.dense()?, work)?;
    let mut needles = values.term()?;
    let mut side = Term::integer(DType::Int, is_after_equals.into())?;
    if !dtype::can_hold(work, values.dtype()) {
        let nearest = defer(engine, operand::saturate(engine, needles, work)?)?;
        let order = if is_after_equals { &AT_MOST } else { &LESS };
        let is_below = comparison(order, &nearest, &Operand::Array(values.clone()))?;
        side = apply(engine, &SIDE_OF_NAN, DType::Int, [is_below, values.term()?, side])?;
        needles = nearest.term()?;
    }
    let count = Term::count(table.size())?;
    let operands = [
        Term::Table(table.elements.clone()),
        Term::count(table.offset())?,
        count.clone(),
        needles,
        side,
    ];
    let index = dtype::index_type(sorted.size());
    let is_unrolled = engine.is_cpu_variant() && values.size() >= MIN_VALUES_TO_UNROLL;
    let mut unrolled = UNROLLED.iter().filter(|_| is_unrolled);
    let unrolled = unrolled.find(|(steps, _)| (1..=1 << steps).contains(&sorted.size()));
    let operation = unrolled.map_or(&SEARCH, |(_, operation)| operation);
    let mut indices = apply(engine, operation, Types { work, result: index }, operands)?;
    if values.dtype().is_float() && !work.is_float() {
        indices = apply(engine, &LAST_IF_NAN, index, [indices, values.term()?, count])?;
    }
    defer(engine, indices)
}
