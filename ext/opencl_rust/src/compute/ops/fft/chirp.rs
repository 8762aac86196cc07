//! Transforms a length with a large prime factor as a convolution with a chirp, after Bluestein, 1968.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Engine, Key, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::model::{DType, Operation, dtype, fourier};
use crate::compute::ops::fft::pass::table;
use crate::compute::ops::fft::smooth::{self, Transform, with_length};

/// `$a` times `$b`, or the conjugate of `$b` where `$2` is -1, and times `$3`.
static MODULATE: Operation = Operation::new("chirp", "$W_multiply($a, ($W)($b.x, $b.y * $2)) * $3");

/// The chirp at `index`, for a transform of `length`.
fn chirp(index: usize, length: usize) -> [f64; 2] {
    let period = 2 * length as u128;
    fourier::root((index as u128).pow(2) % period, period)
}

pub fn run(engine: &Engine, values: Dense, transform: Transform) -> Result<Dense> {
    let Transform { axis, length, kept, is_inverse } = transform;
    let dtype = dtype::upcast(values.dtype(), DType::Complex);
    let padded = fourier::quick_length(2 * length - 1);
    engine.room(&with_length(values.shape(), axis, padded), dtype)?;
    let forward = |axis| Transform { axis, length: padded, kept: padded, is_inverse: false };
    let chirps = Dense::kept(engine, Key { name: "chirp", length, dtype }, || {
        table(engine, dtype, (0..length).map(|index| chirp(index, length)))
    })?;
    // The weights are the chirp's conjugates on either side of index 0. They are symmetrical, so conjugating them
    // conjugates their spectrum.
    let spectrum = Dense::kept(engine, Key { name: "chirp spectrum", length, dtype }, || {
        let weights = (0..padded).map(|index| index.min(padded - index)).map(|distance| {
            let [real, imaginary] =
                if distance < length { chirp(distance, length) } else { [0.0; 2] };
            [real, -imaginary]
        });
        smooth::run(engine, table(engine, dtype, weights)?, forward(0))
    })?;

    // The inverse takes the conjugates of both.
    let modulated = |values: Dense, factors: &Dense, scale: f64| {
        let mut along_axis = vec![1; values.shape().len() - axis];
        along_axis[0] = values.shape()[axis];
        let part = |number| Term::number(dtype.part(), Number::Float(number));
        let sign = if is_inverse { -1.0 } else { 1.0 };
        let operands =
            [values.term(), factors.part(0, &along_axis).term(), part(sign)?, part(scale)?];
        map::evaluate(engine, &apply(engine, &MODULATE, dtype, operands)?, values.shape(), "")
    };
    let values = smooth::run(engine, modulated(values, &chirps, 1.0)?, forward(axis))?;
    let backward = Transform { kept, is_inverse: true, ..forward(axis) };
    let values = smooth::run(engine, modulated(values, &spectrum, 1.0)?, backward)?;
    modulated(values, &chirps, if is_inverse { 1.0 / length as f64 } else { 1.0 })
}
