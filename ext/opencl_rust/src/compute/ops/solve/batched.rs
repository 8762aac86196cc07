//! Views an array as a batch of matrices with a single batch axis, without a copy where possible.

use crate::compute::arrays::Elements;
use crate::compute::arrays::{Array, Term, flush, map};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::programs::BufferRef;
use std::rc::Rc;

/// The computed matrices of an array, with all batch axes flattened into one.
pub struct FlatBatch {
    /// The view, with the axes `[batch, rows, columns]`.
    elements: Elements,
    block: Rc<Block>,
}

impl FlatBatch {
    /// The matrices of `array`, broadcast to `batch`. They are copied only if a single stride cannot walk the batch.
    pub fn of(array: &Array, batch: &[usize]) -> Result<Self> {
        let matrix = &array.shape()[array.shape().len() - 2..];
        let shape = Shape::from_iter(batch.iter().chain(matrix).copied());
        let flat = [shape::size(batch), matrix[0], matrix[1]];
        let source = array.elements()?;
        let broadcast = Layout {
            offset: source.layout.offset,
            strides: source.layout.broadcast_strides(shape.len()),
            shape,
        };
        let elements = match broadcast.reshaped(&flat) {
            Some(layout) => source.with_layout(layout),
            None => {
                map::evaluate(&array.engine, &Term::Elements(source), &broadcast.shape, "")?
                    .part(0, &flat)
                    .elements
            }
        };
        Ok(Self { block: flush::force(&array.engine, &elements.value)?, elements })
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let Layout { offset, shape, strides } = &self.elements.layout;
        let [inner, rows, columns] =
            [0, 1, 2].map(|axis| MatrixAxis::new((shape[axis], strides[axis])));
        let (buffer, dtype) = (BufferRef::Block(&self.block), self.elements.dtype);
        Matrix {
            buffer,
            dtype,
            offset: *offset,
            outer: MatrixAxis::SINGLE,
            inner,
            rows,
            columns,
            is_conjugate: false,
        }
    }
}
