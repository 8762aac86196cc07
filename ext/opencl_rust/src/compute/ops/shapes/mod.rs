//! Operations that rearrange elements: reshaping, transposing, broadcasting, diagonals and triangles. The submodules
//! concatenate and pad.

mod copy_pieces;
pub mod join;
pub mod pad;

use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout, Operation, shape};

/// Copies its operand, and exists only to give the kernel a name in profiles.
static TRANSPOSE: Operation = Operation::new("transpose", "$0");
/// These two keep the element `$c` where `$0`, its column minus its row, is at most `$1` or at least `$1`. Elsewhere
/// they give 0.
static LOWER: Operation = Operation::new("tril", "$0 <= $1 ? $c : ($W)0");
static UPPER: Operation = Operation::new("triu", "$0 >= $1 ? $c : ($W)0");

/// Returns the array with another `shape` of the same size: a view, or a copy where no strides can express it.
pub fn reshape(array: &Array, shape: &[usize]) -> Result<Array> {
    match array.layout.reshaped(shape) {
        Some(layout) => Ok(array.view(layout)),
        None => Ok(copy_as(array, array.layout.clone(), &COPY)?.view(Layout::dense(shape))),
    }
}

/// Checks that `order` lists each axis of `array` once, and returns it. An empty `order` stands for the axes in
/// reverse.
pub fn order_of_axes(array: &Array, mut order: Vec<usize>) -> Result<Vec<usize>> {
    let rank = array.shape().len();
    if order.is_empty() {
        order.extend((0..rank).rev());
    }
    if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
        fault!(Argument, "{order:?} is not an order of the axes of the shape {:?}", array.shape());
    }
    Ok(order)
}

/// Returns a row-major copy with the axes in `order`, which lists each axis once.
pub fn transposed_copy(array: &Array, order: Vec<usize>) -> Result<Array> {
    copy_as(array, array.layout.permuted(&order), &TRANSPOSE)
}

/// Returns a deferred copy of the elements that `layout` selects in the array's storage. `copy` names the kernel.
fn copy_as(array: &Array, layout: Layout, copy: &'static Operation) -> Result<Array> {
    let elements = Term::Elements(array.elements()?.with_layout(layout));
    let term = apply(&array.engine, copy, array.dtype(), [elements])?;
    defer(&array.engine, term)
}

/// Views an array of bytes as elements of `dtype`, like NumPy's `view`. The last axis must be contiguous and aligned.
pub fn reinterpret(bytes: &Array, dtype: DType) -> Result<Array> {
    bytes.engine.must_support(dtype)?;
    let size = dtype.size();
    let mut axes: Vec<_> = bytes.layout.axes().collect();
    let (length, step) = axes.pop().unwrap_or_default();
    let is_aligned = bytes.layout.offset.is_multiple_of(size)
        && length.is_multiple_of(size)
        && axes.iter().all(|(length, stride)| *length == 1 || stride % size as isize == 0);
    if bytes.dtype() != DType::UChar || (bytes.size() > 0 && (step != 1 || !is_aligned)) {
        fault!(Argument, "these are not aligned bytes of :{}", dtype.name());
    }
    let mut layout = Layout::point(bytes.layout.offset / size);
    axes.iter().for_each(|(length, stride)| layout.push_axis(*length, stride / size as isize));
    layout.push_axis(length / size, 1);
    Ok(bytes.view_as(layout, dtype))
}

/// Returns a copy with one axis, in row-major order.
pub fn flatten(array: &Array) -> Result<Array> {
    Ok(copy_as(array, array.layout.clone(), &COPY)?.view(Layout::dense(&[array.size()])))
}

/// Returns a copy that is broadcast to `shape`.
pub fn broadcast(array: &Array, shape: &[usize]) -> Result<Array> {
    shape::must_broadcast_to(array.shape(), shape)?;
    let strides = array.layout.broadcast_strides(shape.len());
    array.engine.array_bytes(shape, array.dtype())?;
    copy_as(array, Layout { offset: array.layout.offset, shape: shape.into(), strides }, &COPY)
}

/// Returns the axis of the rows, which is the second to last. `method` is the name for the error message.
fn row_axis(array: &Array, method: &str) -> Result<usize> {
    match array.shape().len().checked_sub(2) {
        Some(axis) => Ok(axis),
        None => {
            fault!(Argument, "{method} needs two axes or more, not the shape {:?}", array.shape())
        }
    }
}

/// Returns a view of the diagonal that lies `offset` columns to the right of the main diagonal.
pub fn diagonal(array: &Array, offset: i64) -> Result<Array> {
    let rows = row_axis(array, "diagonal")?;
    let axis = if offset < 0 { rows } else { rows + 1 };
    let skipped = array.shape()[axis].min(offset.unsigned_abs() as usize);
    let mut layout = array.layout.narrowed(axis, skipped, array.shape()[axis] - skipped);
    let length = layout.shape.drain(rows..).min().unwrap_or(0);
    let stride = layout.strides.drain(rows..).fold(0, isize::wrapping_add);
    layout.push_axis(length, stride);
    Ok(array.view(layout))
}

/// Returns, for each element of a matrix of this shape, its column minus its row.
pub fn diagonal_offsets(matrix: &[usize]) -> Term {
    Term::Iota(Layout { offset: 0, shape: matrix.into(), strides: [-1, 1].into_iter().collect() })
}

/// NumPy's `tril` and `triu`: returns a copy with zeros above the diagonal at `offset`, or without `is_lower`, below
/// it.
pub fn triangle(array: &Array, offset: i64, is_lower: bool) -> Result<Array> {
    let operation = if is_lower { &LOWER } else { &UPPER };
    let matrix = &array.shape()[row_axis(array, operation.name)?..];
    let operands =
        [diagonal_offsets(matrix), Term::integer(DType::Long, offset.into())?, array.term()?];
    let term = apply(&array.engine, operation, array.dtype(), operands)?;
    defer(&array.engine, term)
}
