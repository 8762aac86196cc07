//! The native part of Fourier transforms, convolution, and the resampling of pictures.

use crate::compute::arrays::Array;
use crate::compute::gradients::Variable;
use crate::compute::ops::pictures::{self, MAX_SIDE};
use crate::compute::ops::signals::filters::{ConvolveMethod, Filter};
use crate::compute::ops::signals::modes::ConvolveMode;
use crate::compute::ops::signals::spectra;
use crate::compute::ruby::{read, upload};
use crate::vm::base::raise;
use crate::vm::values::{self, tuple};
use crate::vm::{Result, natives, ruby};
use magnus::prelude::*;
use magnus::{Fixnum, RArray, Value};

const MODES: [(&str, ConvolveMode); 3] =
    [("same", ConvolveMode::Same), ("full", ConvolveMode::Full), ("valid", ConvolveMode::Valid)];
const METHODS: [(&str, ConvolveMethod); 3] = [
    ("auto", ConvolveMethod::Auto),
    ("direct", ConvolveMethod::Direct),
    ("fft", ConvolveMethod::Fft),
];

pub fn init() -> Result<()> {
    natives!(
        "fft" => fft / 3,
        "rfft" => rfft / 2,
        "irfft" => irfft / 3,
        "convolve" => convolve / 5,
        "picture_sides" => picture_sides / 2,
        "resize" => resize / 2,
        "sample" => sample / 3,
    );
    Ok(())
}

fn axes(array: &Array, given: Value) -> Result<Vec<usize>> {
    values::leaves(given, |axis| read::axis(axis, array.shape()))
}

/// Reads the axes of an FFT, which must be distinct and not empty. Returns all but the last, and the last.
fn fft_axes(array: &Array, given: Value, method: &str) -> Result<(Vec<usize>, usize)> {
    let mut axes = axes(array, given)?;
    let are_different = (1..axes.len()).all(|index| !axes[..index].contains(&axes[index]));
    let empty = axes.iter().copied().find(|axis| array.shape()[*axis] == 0);
    match (axes.pop().filter(|_| are_different), empty) {
        (None, _) => raise!(
            exception_arg_error,
            "{method} takes one axis or several different ones, not {given}"
        ),
        (_, Some(empty)) => {
            raise!(
                exception_arg_error,
                "axis {empty} of the shape {:?} is empty, and has no {method}",
                array.shape()
            )
        }
        (Some(last), None) => Ok((axes, last)),
    }
}

/// `fft(axis:)` or `ifft(axis:)`
fn fft(array: Array, axis: Value, is_inverse: bool) -> Result<Array> {
    let (others, last) = fft_axes(&array, axis, if is_inverse { "ifft" } else { "fft" })?;
    Ok(spectra::fftn(&array, &[others, vec![last]].concat(), is_inverse)?)
}

fn rfft(array: Array, axis: Value) -> Result<Array> {
    let (others, last) = fft_axes(&array, axis, "rfft")?;
    Ok(spectra::rfftn(&array, &others, last)?)
}

/// `irfft(length, axis:)`
fn irfft(array: Array, length: Value, axis: Value) -> Result<Array> {
    let (others, last) = fft_axes(&array, axis, "irfft")?;
    let length = values::optional(length, |length| read::count(length, "the length"))?;
    Ok(spectra::irfftn(&array, &others, last, length.unwrap_or(2 * (array.shape()[last] - 1)))?)
}

/// `convolve(weights, axis:, mode:, method:)`
fn convolve(
    receiver: Variable,
    weights: Value,
    axis: Value,
    mode: Value,
    method: Value,
) -> Result<Variable> {
    let (weights, types) =
        upload::variable_and_product_types(&receiver.array, weights, "convolve")?;
    let (mode, method) =
        (read::choice(mode, "mode", &MODES)?, read::choice(method, "method", &METHODS)?);
    let filter = Filter { weights: &weights.array, types, mode, method };
    let axes = values::optional(axis, |axis| axes(&receiver.array, axis))?;
    Ok(receiver.convolve(&weights, filter, axes.as_deref())?)
}

/// The height and width of a picture. `method` names the caller in an error.
fn picture_sides(picture: Array, method: String) -> Result<(usize, usize)> {
    Ok(pictures::sides(&picture, &method)?.into())
}

/// `resize([height, width])`
fn resize(picture: Array, size: Value) -> Result<Array> {
    let is_allowed = |side: &usize| (1..=MAX_SIDE).contains(side);
    let read_side =
        |side| usize::try_from(Fixnum::from_value(side)?.to_i64()).ok().filter(is_allowed);
    let pair = RArray::from_value(size).filter(|list| list.len() == 2);
    let sides = pair.map(|pair| [0, 1].map(|index| read_side(values::element(pair, index))));
    match sides {
        Some([Some(height), Some(width)])
            if pictures::sides(&picture, "resize")?.iter().all(is_allowed) =>
        {
            Ok(pictures::resize(&picture, [height, width])?)
        }
        _ => raise!(
            exception_arg_error,
            "resize takes [height, width], each from 1 to 2**30, not {}",
            size.inspect()
        ),
    }
}

/// `sample(rows, columns)`
fn sample(picture: Array, rows: Value, columns: Value) -> Result<Array> {
    let read = |coordinates: Value| {
        let is_number = coordinates.is_kind_of(ruby().class_numeric());
        upload::array_for(
            &picture,
            if is_number { tuple([coordinates]).as_value() } else { coordinates },
            "sample",
        )
    };
    Ok(pictures::sample(&picture, &read(rows)?, &read(columns)?)?)
}
