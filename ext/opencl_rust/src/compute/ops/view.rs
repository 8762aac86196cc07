//! Other shapes and orders of the same elements.

use crate::compute::exec::array::Array;
use crate::compute::exec::fusion;
use crate::compute::exec::graph::Term;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::compute::model::operations::Operation;
use crate::vm::base::Result;

static TRANSPOSE: Operation = Operation::new("transpose", "$0");

/// A view with a shape of the same size, or a copy where strides cannot give one.
pub fn reshape(array: &Array, shape: &[usize]) -> Result<Array> {
    match array.layout.reshaped(shape) {
        Some(layout) => Ok(array.view(layout)),
        None => Ok(array.duplicate()?.view(Layout::dense(shape))),
    }
}

/// A copy with its axes in `order`, or reversed if that is empty.
pub fn transpose(array: &Array, mut order: Vec<usize>) -> Result<Array> {
    let rank = array.shape().len();
    if order.is_empty() {
        order.extend((0..rank).rev());
    }
    if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
        fault!(Argument, "{order:?} is not an order of the axes of the shape {:?}", array.shape());
    }
    let permuted = array.computed()?.with_layout(array.layout.permuted(&order));
    let term =
        fusion::apply(&array.engine, &TRANSPOSE, array.scalar(), [Term::Elements(permuted)])?;
    Ok(fusion::defer(&array.engine, term)?.masked(array.is_mask))
}
