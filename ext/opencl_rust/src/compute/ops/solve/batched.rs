//! Matrices where they lie, with one axis for their whole batch.

use crate::compute::arrays::Elements;
use crate::compute::arrays::{Array, Term, flush, map};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::programs::Buffer;
use std::rc::Rc;

pub struct Batched {
    /// With three axes.
    elements: Elements,
    block: Rc<Block>,
}

impl Batched {
    /// The matrices of `array`, broadcast to `batch`. They are copied only if no one stride walks that.
    pub fn of(array: &Array, batch: &[usize]) -> Result<Self> {
        let matrix = &array.shape()[array.shape().len() - 2..];
        let shape = Shape::from_iter(batch.iter().chain(matrix).copied());
        let flat = [shape::size(batch), matrix[0], matrix[1]];
        let own = array.elements()?;
        let stretched =
            Layout { offset: own.layout.offset, strides: own.layout.stretched(shape.len()), shape };
        let elements = match stretched.reshaped(&flat) {
            Some(layout) => own.with_layout(layout),
            None => {
                map::evaluate(&array.engine, &Term::Elements(own), &stretched.shape, "")?
                    .part(0, &flat)
                    .elements
            }
        };
        Ok(Self { block: flush::force(&array.engine, &elements.value)?, elements })
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let Layout { offset, shape, strides } = &self.elements.layout;
        let [inner, rows, columns] = [0, 1, 2].map(|axis| Axis::new((shape[axis], strides[axis])));
        let (buffer, dtype) = (Buffer::Block(&self.block), self.elements.dtype);
        Matrix {
            buffer,
            dtype,
            offset: *offset,
            outer: Axis::SINGLE,
            inner,
            rows,
            columns,
            is_conjugate: false,
        }
    }
}
