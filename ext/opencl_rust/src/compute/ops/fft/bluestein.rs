//! Bluestein's algorithm (1968), for lengths with a prime factor that has no butterfly.
//!
//! Since `n k = (n^2 + k^2 - (k - n)^2) / 2`, a DFT of length N is a convolution, which FFTs of any convenient length
//! of at least `2 N - 1` can compute:
//!
//! ```text
//! chirp[n] = exp(-pi i n^2 / N)
//! X = chirp * ifft(fft(x * chirp) * fft(conjugate(chirp)))
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Engine, TableKey, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::model::{DType, Operation, dtype, fourier};
use crate::compute::ops::fft::mixed_radix::{self, FftSpec, with_length};
use crate::compute::ops::fft::pass::table;

/// Multiplies `$a` by `$b` and by the scale `$3`. `$b` is conjugated if the sign `$2` is -1.
static MODULATE: Operation = Operation::new("chirp", "$W_multiply($a, ($W)($b.x, $b.y * $2)) * $3");

/// Bluestein's chirp `exp(-pi i index^2 / length)`, as its real and imaginary part.
fn chirp(index: usize, length: usize) -> [f64; 2] {
    let period = 2 * length as u128;
    fourier::twiddle_factor((index as u128).pow(2) % period, period)
}

/// Computes the FFT of `values`, which are real or complex floats and not empty.
pub fn run(engine: &Engine, values: Dense, spec: FftSpec) -> Result<Dense> {
    let FftSpec { axis, length, out_length, is_inverse } = spec;
    let dtype = dtype::upcast(values.dtype(), DType::Complex);
    let padded = fourier::next_fast_length(2 * length - 1);
    engine.array_bytes(&with_length(values.shape(), axis, padded), dtype)?;
    let forward = |axis| FftSpec { axis, length: padded, out_length: padded, is_inverse: false };
    let chirps = Dense::cached(engine, TableKey { name: "chirp", length, dtype }, || {
        table(engine, dtype, (0..length).map(|index| chirp(index, length)))
    })?;
    // The convolution's weights are the conjugate chirp on either side of index 0. They are symmetric, so conjugating
    // them conjugates their spectrum.
    let spectrum =
        Dense::cached(engine, TableKey { name: "chirp spectrum", length, dtype }, || {
            let weights = (0..padded).map(|index| index.min(padded - index)).map(|distance| {
                let [real, imaginary] =
                    if distance < length { chirp(distance, length) } else { [0.0; 2] };
                [real, -imaginary]
            });
            mixed_radix::run(engine, table(engine, dtype, weights)?, forward(0))
        })?;

    // The inverse FFT uses the conjugates of both the chirp and the spectrum.
    let modulated = |values: Dense, factors: &Dense, scale: f64| {
        let mut along_axis = vec![1; values.shape().len() - axis];
        along_axis[0] = values.shape()[axis];
        let part = |number| Term::number(dtype.part(), Number::Float(number));
        let sign = if is_inverse { -1.0 } else { 1.0 };
        let operands =
            [values.term(), factors.part(0, &along_axis).term(), part(sign)?, part(scale)?];
        map::evaluate(engine, &apply(engine, &MODULATE, dtype, operands)?, values.shape(), "")
    };
    let values = mixed_radix::run(engine, modulated(values, &chirps, 1.0)?, forward(axis))?;
    let backward = FftSpec { out_length, is_inverse: true, ..forward(axis) };
    let values = mixed_radix::run(engine, modulated(values, &spectrum, 1.0)?, backward)?;
    modulated(values, &chirps, if is_inverse { 1.0 / length as f64 } else { 1.0 })
}
