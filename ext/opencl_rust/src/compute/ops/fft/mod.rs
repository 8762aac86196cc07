//! Fourier transforms along one axis.

mod chirp;
mod pass;
pub mod smooth;

use crate::compute::arrays::{Array, Dense, map};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype, fourier};
use crate::compute::ops::fft::smooth::{Transform, with_length};
use crate::compute::ops::operand::convert;

pub fn transform(array: &Array, transform: Transform) -> Result<Array> {
    let engine = &array.engine;
    let Transform { axis, length, kept, .. } = transform;
    let given = array.shape()[axis];
    if given == 0 || given > length || kept > length {
        fault!(
            Argument,
            "axis {axis} of the shape {:?} has no transform of length {length}",
            array.shape()
        );
    }
    let dtype = dtype::computed(dtype::floating(array.dtype()));
    let complex = dtype::upcast(dtype, DType::Complex);
    engine.room(&with_length(array.shape(), axis, length), complex)?;
    if array.size() == 0 || kept == 0 {
        let empty = Dense::new(engine, &with_length(array.shape(), axis, kept), complex)?;
        return Ok(Array::new(engine, empty));
    }
    let values = if dtype == array.dtype() {
        array.dense()?
    } else {
        map::evaluate(engine, &convert(engine, array.term()?, dtype)?, array.shape(), "")?
    };
    let run = if fourier::is_smooth(length) { smooth::run } else { chirp::run };
    Ok(Array::new(engine, run(engine, values, transform)?))
}
