//! The FFT along one axis, for any length. Lengths with only small prime factors take the mixed-radix passes of
//! `mixed_radix.rs`, and all others take Bluestein's algorithm.

mod bluestein;
pub mod mixed_radix;
mod pass;

use crate::compute::arrays::{Array, Dense, map};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype, fourier};
use crate::compute::ops::fft::mixed_radix::{FftSpec, with_length};
use crate::compute::ops::operand::convert;

/// Computes the FFT that `spec` describes. The array may have any type, and the result is complex.
pub fn fft(array: &Array, spec: FftSpec) -> Result<Array> {
    let engine = &array.engine;
    let FftSpec { axis, length, out_length, .. } = spec;
    let in_length = array.shape()[axis];
    if in_length == 0 || in_length > length || out_length > length {
        fault!(
            Argument,
            "axis {axis} of the shape {:?} has no transform of length {length}",
            array.shape()
        );
    }
    let dtype = dtype::compute_type(dtype::floating(array.dtype()));
    let complex = dtype::upcast(dtype, DType::Complex);
    engine.array_bytes(&with_length(array.shape(), axis, length), complex)?;
    if array.size() == 0 || out_length == 0 {
        let empty = Dense::new(engine, &with_length(array.shape(), axis, out_length), complex)?;
        return Ok(Array::new(engine, empty));
    }
    let values = if dtype == array.dtype() {
        array.dense()?
    } else {
        map::evaluate(engine, &convert(engine, array.term()?, dtype)?, array.shape(), "")?
    };
    let run = if fourier::is_smooth(length) { mixed_radix::run } else { bluestein::run };
    Ok(Array::new(engine, run(engine, values, spec)?))
}
