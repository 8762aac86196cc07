//! Fourier transforms over several axes, and of real signals.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::fault::fault;
use crate::compute::ops::fft::smooth::Transform;
use crate::compute::ops::fft::transform;
use crate::compute::ops::notation::arange;

/// `fft` or `ifft` over `axes`, none of which is empty.
pub fn complex(array: &Array, axes: &[usize], is_inverse: bool) -> Result<Array> {
    axes.iter().rev().try_fold(array.clone(), |array, &axis| {
        let length = array.shape()[axis];
        transform(&array, Transform { axis, length, kept: length, is_inverse })
    })
}

/// `rfft`, which gives half the frequencies of the `last` axis.
pub fn of_real(array: &Array, others: &[usize], last: usize) -> Result<Array> {
    if array.dtype().is_complex() {
        fault!(Type, "rfft takes real numbers, not :{}; use fft", array.dtype().name());
    }
    let length = array.shape()[last];
    let half = transform(
        array,
        Transform { axis: last, length, kept: length / 2 + 1, is_inverse: false },
    )?;
    complex(&half, others, false)
}

/// `irfft`, whose `last` axis gets this `length`.
///
/// Each frequency that has a mirror image counts twice, and the real part of the result then has both. The others have
/// no imaginary part in a real signal.
pub fn to_real(spectrum: &Array, others: &[usize], last: usize, length: usize) -> Result<Array> {
    if length == 0 {
        fault!(Argument, "irfft cannot give a length of 0");
    }
    let spectrum = complex(spectrum, others, true)?;
    let count = (length / 2 + 1).min(spectrum.shape()[last]);
    let frequencies =
        arange(&spectrum.engine, count)?.with_trailing_axes(spectrum.rank() - last - 1);
    let highest = if length.is_multiple_of(2) { length / 2 } else { 0 };
    let is_single = frequencies.equals(0)?.or(frequencies.equals(highest)?)?;
    let mut kept = spectrum.slice(last as isize, 0..count);
    if !kept.dtype().is_complex() && kept.dtype() != DType::Double {
        kept = kept.cast(DType::Float)?;
    }
    let both = is_single.choose(kept.real()?, kept.plus(&kept)?)?;
    transform(&both, Transform { axis: last, length, kept: length, is_inverse: true })?.real()
}
