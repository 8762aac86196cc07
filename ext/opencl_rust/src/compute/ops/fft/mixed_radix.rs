//! The mixed-radix Stockham FFT, for lengths whose prime factors all have butterflies (2, 3, 5, 7, 11 and 13).
//!
//! The length is factored into as few passes as possible, each short enough for local memory and each one launch. With
//! passes of at most 1,024 values, a length of 2^20 takes two passes of 1,024, and a length of 1,000 takes one.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Extent, Shape, dtype, fourier};
use crate::compute::ops::fft::pass::{self, FftPass};

/// Describes the 1-D FFTs of an array along one axis.
#[derive(Clone, Copy)]
pub struct FftSpec {
    pub axis: usize,
    /// The length of the FFT. A shorter axis is padded with zeros, and a longer one is not allowed.
    pub length: usize,
    /// The number of results to keep, from the first.
    pub out_length: usize,
    /// Whether this is the inverse FFT, which includes the division by `length`.
    pub is_inverse: bool,
}

/// Computes the FFT of `values`, which are real or complex floats and not empty.
pub fn run(engine: &Engine, mut values: Dense, spec: FftSpec) -> Result<Dense> {
    let FftSpec { axis, length, out_length, is_inverse } = spec;
    let complex = dtype::upcast(values.dtype(), DType::Complex);
    let extent = Extent { length, ..Extent::along(values.shape(), axis..axis + 1) };
    let Some(lengths) = fourier::passes(length, pass::max_length(engine, complex, extent)) else {
        fault!(Argument, "the length {length} has a large prime factor");
    };
    let mut prior_length = 1;
    for pass_length in lengths {
        let is_last = prior_length * pass_length == length;
        let shape = with_length(values.shape(), axis, if is_last { out_length } else { length });
        let out = Dense::new(engine, &shape, complex)?;
        let pass = FftPass { extent, length: pass_length, prior_length, is_inverse };
        engine.retrying(|| pass.run(engine, &values, &out))?;
        values = out;
        prior_length *= pass_length;
    }
    Ok(values)
}

/// Returns `shape` with the given `length` along `axis`.
pub fn with_length(shape: &[usize], axis: usize, length: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = length;
    shape
}
