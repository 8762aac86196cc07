//! Fourier transforms along one axis.

mod chirp;
mod pass;

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::map;
use crate::compute::model::fault::fault;
use crate::compute::model::shape::{Extent, Shape};
use crate::compute::model::{fourier, types};
use crate::compute::ops::operand::convert;
use crate::vm::base::Result;
use pass::Pass;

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
    let scalar = types::computed(types::floating(array.scalar()));
    let complex = types::upcast(scalar, Scalar::Complex);
    engine.room(&with_length(array.shape(), axis, length), complex)?;
    if array.size() == 0 || kept == 0 {
        let empty = Dense::new(engine, &with_length(array.shape(), axis, kept), complex)?;
        return Ok(Array::new(engine, empty));
    }
    let values = if scalar == array.scalar() {
        array.dense()?
    } else {
        map::evaluate(engine, &convert(engine, array.term()?, scalar)?, array.shape(), "")?
    };
    Ok(Array::new(engine, run(engine, values, transform)?))
}

/// `values` are floats, real or complex, and not empty.
fn run(engine: &Engine, mut values: Dense, transform: Transform) -> Result<Dense> {
    let Transform { axis, length, kept, is_inverse } = transform;
    let complex = types::upcast(values.scalar(), Scalar::Complex);
    let extent = Extent { length, ..Extent::along(values.shape(), axis..axis + 1) };
    let Some(lengths) = fourier::passes(length, pass::longest(engine, complex, extent)) else {
        return chirp::run(engine, values, transform);
    };
    let mut done = 1;
    for pass_length in lengths {
        let is_last = done * pass_length == length;
        let shape = with_length(values.shape(), axis, if is_last { kept } else { length });
        let out = Dense::new(engine, &shape, complex)?;
        Pass { extent, length: pass_length, done, is_inverse }.run(engine, &values, &out)?;
        values = out;
        done *= pass_length;
    }
    Ok(values)
}

fn with_length(shape: &[usize], axis: usize, length: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = length;
    shape
}

/// Complex numbers for kernels to read, of which there is at least one.
fn table(
    engine: &Engine,
    scalar: Scalar,
    numbers: impl Iterator<Item = [f64; 2]>,
) -> Result<Dense> {
    let mut bytes = Vec::new();
    let mut element = [0; 16];
    for [real, imaginary] in numbers {
        types::encode(scalar, Number::Complex(real, imaginary), &mut element)?;
        bytes.extend_from_slice(&element[..scalar.size()]);
    }
    Dense::table(engine, &bytes, scalar)
}
