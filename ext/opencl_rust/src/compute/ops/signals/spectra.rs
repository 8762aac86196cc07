//! FFTs over several axes, and of real signals: NumPy's `fftn`, `ifftn`, `rfftn` and `irfftn`.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::fault::fault;
use crate::compute::ops::fft::fft;
use crate::compute::ops::fft::mixed_radix::FftSpec;
use crate::compute::ops::notation::arange;

/// The complex FFT, or its inverse, over `axes`. None of those axes may be empty.
pub fn fftn(array: &Array, axes: &[usize], is_inverse: bool) -> Result<Array> {
    axes.iter().rev().try_fold(array.clone(), |array, &axis| {
        let length = array.shape()[axis];
        fft(&array, FftSpec { axis, length, out_length: length, is_inverse })
    })
}

/// The FFT of real input (`rfft`, FFTW's r2c). Of the `last` axis, only the `length / 2 + 1` frequencies from 0 up are
/// kept.
pub fn rfftn(array: &Array, other_axes: &[usize], last: usize) -> Result<Array> {
    if array.dtype().is_complex() {
        fault!(Type, "rfft takes real numbers, not :{}; use fft", array.dtype().name());
    }
    let length = array.shape()[last];
    let half =
        fft(array, FftSpec { axis: last, length, out_length: length / 2 + 1, is_inverse: false })?;
    fftn(&half, other_axes, false)
}

/// The inverse of a real FFT (`irfft`, FFTW's c2r). The `last` axis of the result has the given `length`.
///
/// The missing half of the spectrum is not built. Instead, each frequency that has a mirror image is doubled, and the
/// real part of a complex inverse FFT is taken. Frequency 0 and the Nyquist frequency are their own mirror images: they
/// count once, and only by their real parts.
pub fn irfftn(spectrum: &Array, other_axes: &[usize], last: usize, length: usize) -> Result<Array> {
    if length == 0 {
        fault!(Argument, "irfft cannot give a length of 0");
    }
    let spectrum = fftn(spectrum, other_axes, true)?;
    let count = (length / 2 + 1).min(spectrum.shape()[last]);
    let frequencies =
        arange(&spectrum.engine, count)?.with_trailing_axes(spectrum.rank() - last - 1);
    let highest = if length.is_multiple_of(2) { length / 2 } else { 0 };
    let is_own_mirror = frequencies.equals(0)?.or(frequencies.equals(highest)?)?;
    let mut half = spectrum.slice(last as isize, 0..count);
    if !half.dtype().is_complex() && half.dtype() != DType::Double {
        half = half.cast(DType::Float)?;
    }
    let doubled = is_own_mirror.choose(half.real()?, half.plus(&half)?)?;
    fft(&doubled, FftSpec { axis: last, length, out_length: length, is_inverse: true })?.real()
}
