//! Transforms a length whose prime factors all have butterflies, in one pass or several.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Extent, Shape, dtype, fourier};
use crate::compute::ops::fft::pass::{self, Pass};

/// One transform of every lane along an axis.
#[derive(Clone, Copy)]
pub struct Transform {
    pub axis: usize,
    /// At least the axis's. Zeros follow its elements.
    pub length: usize,
    /// How many of the results are wanted, from the first.
    pub kept: usize,
    /// The inverse is divided by the length.
    pub is_inverse: bool,
}

/// `values` are floats, real or complex, and not empty.
pub fn run(engine: &Engine, mut values: Dense, transform: Transform) -> Result<Dense> {
    let Transform { axis, length, kept, is_inverse } = transform;
    let complex = dtype::upcast(values.dtype(), DType::Complex);
    let extent = Extent { length, ..Extent::along(values.shape(), axis..axis + 1) };
    let Some(lengths) = fourier::passes(length, pass::longest(engine, complex, extent)) else {
        fault!(Argument, "the length {length} has a large prime factor");
    };
    let mut done = 1;
    for pass_length in lengths {
        let is_last = done * pass_length == length;
        let shape = with_length(values.shape(), axis, if is_last { kept } else { length });
        let out = Dense::new(engine, &shape, complex)?;
        let pass = Pass { extent, length: pass_length, done, is_inverse };
        engine.retrying(|| pass.run(engine, &values, &out))?;
        values = out;
        done *= pass_length;
    }
    Ok(values)
}

pub fn with_length(shape: &[usize], axis: usize, length: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = length;
    shape
}
