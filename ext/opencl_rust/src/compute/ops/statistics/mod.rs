//! Statistics that are more than one reduction.

pub mod covariance;
pub mod exponentials;
pub mod moments;
pub mod nan;
pub mod percentiles;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ops::elementwise::difference;
use crate::compute::ops::reduce::{Axes, Reduced};

/// The axes that a statistic of one array goes along.
pub struct Along {
    /// Each once, in order.
    pub axes: Vec<isize>,
    /// The elements that go into each result, and the shape of the results as the caller wants them.
    length: usize,
    shape: Shape,
}

impl Along {
    pub fn new(array: &Array, axes: &Axes) -> Self {
        let listed = axes.of(array.rank());
        let length_left = |(axis, length): (usize, &usize)| {
            if listed.contains(&axis) { axes.are_kept.then_some(1) } else { Some(*length) }
        };
        Self {
            axes: listed.iter().map(|axis| *axis as isize).collect(),
            length: shape::size(&Shape::from_iter(listed.iter().map(|axis| array.shape()[*axis]))),
            shape: array.shape().iter().enumerate().filter_map(length_left).collect(),
        }
    }

    /// The shape that the caller has asked for, with one element in the place of a Ruby number.
    pub fn shape_as_an_array(&self) -> &[usize] {
        if self.gives_a_number() { &[1] } else { &self.shape }
    }

    /// Whether the result is a Ruby number.
    fn gives_a_number(&self) -> bool {
        self.shape.is_empty()
    }

    /// A statistic that has `kept` its axes, in the form that the caller asked for. An array gets the type `dtype`.
    fn finish(&self, kept: &Array, dtype: DType) -> Result<Reduced> {
        Ok(match self.gives_a_number() {
            true => Reduced::Number(Some(kept.item()?)),
            false => Reduced::Array(kept.cast(dtype)?.reshape(&self.shape)?),
        })
    }
}

/// The type of a statistic of `array` that is real.
fn real_type(array: &Array) -> DType {
    array.engine.summary_type(array.dtype()).part()
}

/// A view of the first element along `axes` of an array that is not empty.
fn first_along(array: &Array, axes: &[isize]) -> Array {
    axes.iter().fold(array.clone(), |first, axis| first.slice(*axis, 0..1))
}

/// The elements as floats, less any one number for each result. Wide integers keep their last digits that way.
fn shifted(array: &Array, axes: &[isize]) -> Result<Array> {
    if array.size() == 0 || !dtype::is_wide_integer(array.dtype()) {
        return array.as_floats();
    }
    difference(array.clone(), first_along(array, axes))
}
