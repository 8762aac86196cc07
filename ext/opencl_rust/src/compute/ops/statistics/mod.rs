//! Statistics that take more than one reduction, and the handling of axes that they share.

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

/// The axes that a statistic reduces, and the shape of its result.
pub struct ReducedAxes {
    /// The reduced axes, each once and in rising order.
    pub axes: Vec<isize>,
    /// The number of elements that go into each result.
    length: usize,
    /// The result's shape, with or without the reduced axes as `keepdims:` asks. It is empty for a Ruby number.
    shape: Shape,
}

impl ReducedAxes {
    pub fn new(array: &Array, axes: &Axes) -> Self {
        let listed = axes.resolve(array.rank());
        Self {
            axes: listed.iter().map(|axis| *axis as isize).collect(),
            length: shape::size(&Shape::from_iter(listed.iter().map(|axis| array.shape()[*axis]))),
            shape: axes.result_shape(array.shape()),
        }
    }

    /// Returns the result's shape, with `[1]` standing for a Ruby number.
    pub fn shape_as_an_array(&self) -> &[usize] {
        if self.gives_a_number() { &[1] } else { &self.shape }
    }

    /// Whether the result is a Ruby number.
    fn gives_a_number(&self) -> bool {
        self.shape.is_empty()
    }

    /// Turns a statistic that has `kept` its reduced axes into what the caller asked for: a number, which waits, or an
    /// array of `dtype`.
    fn finish(&self, kept: &Array, dtype: DType) -> Result<Reduced> {
        Ok(match self.gives_a_number() {
            true => Reduced::Number(Some(kept.item()?)),
            false => Reduced::Array(kept.cast(dtype)?.reshape(&self.shape)?),
        })
    }
}

/// Returns the type of a real-valued statistic of `array`, such as its variance.
fn real_type(array: &Array) -> DType {
    array.engine.summary_type(array.dtype()).part()
}

/// Returns a view of the first element along `axes` of an array that is not empty.
fn first_along(array: &Array, axes: &[isize]) -> Array {
    axes.iter().fold(array.clone(), |first, axis| first.slice(*axis, 0..1))
}

/// Returns the elements as floats, for a statistic that a shift does not change. Wide integers (32 or 64 bits) are
/// first shifted by the first element along `axes`, so that their low digits survive the conversion.
fn shifted(array: &Array, axes: &[isize]) -> Result<Array> {
    if array.size() == 0 || !dtype::is_wide_integer(array.dtype()) {
        return array.as_floats();
    }
    difference(array.clone(), first_along(array, axes))
}
