//! Inner products and matrix products.

use crate::compute::codegen::body::Types;
use crate::compute::exec::array::Array;
use crate::compute::exec::fusion;
use crate::compute::exec::graph::Term;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::Operation;
use crate::compute::model::types;
use crate::compute::ops::reduce::kind::DOT;
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::vm::base::Result;

/// Integers are multiplied in 64 bits.
static WIDE_PRODUCT: Operation = Operation::new("", "(ulong)$a * (ulong)$b");
static PRODUCT: Operation = Operation::new("", "$a * $b").complex("$W_multiply($a, $b)");

pub fn dot(left: &Array, right: &Array) -> Result<Reduced> {
    let engine = &left.engine;
    let left_rank = left.shape().len();
    let right_rank = right.shape().len();
    if left.shape().last() != right.shape().first() || left_rank > 2 || right_rank > 2 {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match for dot, which takes vectors and matrices",
            left.shape(),
            right.shape()
        );
    }
    let operands = if right_rank == 1 {
        [left.term()?, right.term()?]
    } else {
        // Each element is read many times, so it is computed first, and read in order.
        let mut rows = left.dense()?.elements;
        rows.layout.push_axis(1, 0);
        [Term::Elements(rows), right.dense()?.term()]
    };
    let work = types::upcast(left.scalar(), right.scalar());
    let operation = if work.is_float() { &PRODUCT } else { &WIDE_PRODUCT };
    let result = types::total(work);
    let types = Types { work, result: types::computed(result) };
    let products = fusion::apply(engine, operation, types, operands)?;
    let axes = Axes { listed: vec![left_rank - 1], are_kept: false };
    reduce::reduce_to(engine, &DOT, products, axes, result)
}
