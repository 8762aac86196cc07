//! The modes of `convolve`: which part of the full convolution is kept.

use crate::compute::model::Checked;
use crate::compute::model::fault::fault;
use std::ops::Range;

/// The option `mode:`, as in NumPy and SciPy.
#[derive(Clone, Copy, PartialEq)]
pub enum ConvolveMode {
    Same,
    Full,
    Valid,
}

/// For each axis of `weights`, the range of indices of the full convolution that `mode` keeps. Fails if the shapes do
/// not match.
pub fn output_ranges(
    shape: &[usize],
    weights: &[usize],
    mode: ConvolveMode,
) -> Checked<Vec<Range<usize>>> {
    let lengths = &shape[shape.len().saturating_sub(weights.len())..];
    if weights.len() > shape.len().min(2) || lengths.contains(&0) || weights.contains(&0) {
        fault!(
            Argument,
            "the shapes {shape:?} and {weights:?} do not match: convolve takes weights of one or two axes, for as many \
             last axes of the array, and none of those may be empty"
        );
    }
    let pairs = || lengths.iter().copied().zip(weights.iter().copied());
    let is_one_inside = pairs().all(|(length, taps)| length >= taps)
        || pairs().all(|(length, taps)| length <= taps);
    if mode == ConvolveMode::Valid && !is_one_inside {
        fault!(
            Argument,
            "mode: :valid needs one of {lengths:?} and {weights:?} to fit inside the other"
        );
    }
    // In one dimension, the longer operand counts as the signal, as in NumPy.
    let ordered = |(length, taps): (usize, usize)| match weights.len() {
        1 => (length.max(taps), length.min(taps)),
        _ => (length, taps),
    };
    let range = |(length, taps): (usize, usize)| match mode {
        ConvolveMode::Full => 0..length + taps - 1,
        ConvolveMode::Same => (taps - 1) / 2..(taps - 1) / 2 + length,
        ConvolveMode::Valid => length.min(taps) - 1..length.max(taps),
    };
    Ok(pairs().map(ordered).map(range).collect())
}
