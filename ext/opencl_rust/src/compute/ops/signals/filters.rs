//! `convolve`: 1-D and 2-D convolution, by the direct sum or, for many weights, by the FFT.
//!
//! The FFT's error is relative to the largest result, so small results can lose all their digits. The automatic method
//! therefore checks the FFT's results. If they are too coarse it tries doubles, and then falls back on the direct sum.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype, fourier, shape};
use crate::compute::ops::convolve;
use crate::compute::ops::elementwise::split_integers;
use crate::compute::ops::fft::fft;
use crate::compute::ops::fft::mixed_radix::FftSpec;
use crate::compute::ops::signals::modes::{ConvolveMode, output_ranges};
use crate::compute::ops::signals::spectra;
use crate::compute::programs::launcher::broken_plan;
use std::ops::Range;

/// With more weights than this, the FFT is quicker than the direct sum.
const MAX_DIRECT_WEIGHTS: usize = 512;
/// The FFT's error is about one rounding of its largest sum. Its results are accepted if no wanted sum is more than
/// this many times smaller.
const MAX_SPREAD: f64 = 4.0;

/// The option `method:` of `convolve`.
#[derive(Clone, Copy, PartialEq)]
pub enum ConvolveMethod {
    Auto,
    Direct,
    Fft,
}

/// The weights and the options of one call of `convolve`.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub weights: &'a Array,
    pub types: Types,
    pub mode: ConvolveMode,
    pub method: ConvolveMethod,
}

impl Filter<'_> {
    /// Convolves `array` along `axes`, which names a different axis for each axis of the weights.
    pub fn along_axes(self, array: &Array, axes: &[usize]) -> Result<Array> {
        if axes.len() != self.weights.rank()
            || (1..axes.len()).any(|index| axes[..index].contains(&axes[index]))
        {
            fault!(
                Argument,
                "axis: takes a different axis for each of the weights' {:?}, not {axes:?}",
                self.weights.shape()
            );
        }
        let order = shape::order_ending_in(axes, array.rank());
        let mut inverse_order = Vec::from_iter(0..order.len());
        inverse_order.sort_by_key(|place| order[*place]);
        self.along_last(&array.permute(&order))?.permute(&inverse_order).duplicate()
    }

    /// Convolves `array` along its last axes, for a call without `axis:`. Rejects a shape that may be a colour picture.
    pub fn along_default_axes(self, array: &Array) -> Result<Array> {
        if self.weights.rank() == 2 && matches!(array.shape(), [_, _, 3 | 4]) {
            fault!(
                Argument,
                "the shape {:?} may be a colour picture. Use convolve(weights, axis: [0, 1]) for its rows and columns, \
                 or axis: [1, 2] for a batch",
                array.shape()
            );
        }
        self.along_last(array)
    }

    /// Convolves `array` along as many of its last axes as the weights have.
    fn along_last(self, array: &Array) -> Result<Array> {
        let Self { weights, types, .. } = self;
        let ranges = output_ranges(array.shape(), weights.shape(), self.mode)?;
        // Convolution is commutative, and the direct sum is quickest with the smaller operand as the weights.
        let are_swapped = array.rank() == weights.rank() && array.size() < weights.size();
        let (signal, weights) = if are_swapped { (weights, array) } else { (array, weights) };
        // On a device without doubles, wide integers are split into several float pieces, so that their high digits can
        // cancel.
        let pieces = |array: &Array| {
            if types.work.is_float() {
                split_integers::split(array)
            } else {
                Ok(vec![array.clone()])
            }
        };
        let mut total: Option<Array> = None;
        for signal in pieces(signal)? {
            for weights in pieces(weights)? {
                let sums =
                    ConvolutionOperands { signal: signal.clone(), weights, output_ranges: &ranges }
                        .sums(self.method, types)?;
                total = Some(if let Some(earlier) = total { earlier.plus(sums)? } else { sums });
            }
        }
        total.map_or_else(broken_plan, |total| total.cast(types.result))
    }
}

/// The operands of one convolution along the signal's last axes.
struct ConvolutionOperands<'a> {
    signal: Array,
    weights: Array,
    /// For each of those axes, the range of the full convolution to keep.
    output_ranges: &'a [Range<usize>],
}

impl ConvolutionOperands<'_> {
    /// Computes the convolution by `method`, in the type `types.work` or a wider one.
    fn sums(&self, method: ConvolveMethod, types: Types) -> Result<Array> {
        let work = dtype::compute_type(types.work);
        // Integers must stay exact.
        let prefers_fft =
            self.weights.size() > MAX_DIRECT_WEIGHTS && self.signal.size() > 0 && work.is_float();
        match method {
            ConvolveMethod::Fft if !work.is_float() => {
                fault!(Type, "method: :fft rounds, so it takes floats; see astype")
            }
            ConvolveMethod::Fft => self.cropped(&self.cast(work)?.full_fft_sums()?).duplicate(),
            ConvolveMethod::Auto if prefers_fft => {
                let tolerance = MAX_SPREAD * dtype::epsilon(types.result);
                let mut sums = self.cast(work)?.checked_fft_sums(tolerance)?;
                // Where an FFT in the operands' own type is too coarse, one in doubles may be accurate enough.
                let widest = self.signal.engine.widest(work);
                if sums.is_none() && widest != work {
                    sums = self.cast(widest)?.checked_fft_sums(tolerance)?;
                }
                sums.map_or_else(|| self.direct_sums(types.work), Ok)
            }
            _ => self.direct_sums(types.work),
        }
    }

    fn cast(&self, dtype: DType) -> Result<Self> {
        Ok(Self { signal: self.signal.cast(dtype)?, weights: self.weights.cast(dtype)?, ..*self })
    }

    /// The axes of the signal that are convolved.
    fn axes(&self) -> Range<usize> {
        self.signal.rank() - self.weights.rank()..self.signal.rank()
    }

    /// A view of the part of the `full` convolution that the mode keeps.
    fn cropped(&self, full: &Array) -> Array {
        let ranges = self.axes().zip(self.output_ranges.iter().cloned());
        ranges.fold(full.clone(), |sums, (axis, range)| sums.slice(axis as isize, range))
    }

    fn direct_sums(&self, work: DType) -> Result<Array> {
        let (batch, lengths) = self.signal.shape().split_at(self.axes().start);
        let as_matrix = |lengths: &[usize]| {
            [shape::size(&lengths[..lengths.len() - 1]), lengths[lengths.len() - 1]]
        };
        let [height, width] = as_matrix(lengths);
        let images = self.signal.reshape(&[shape::size(batch), height, width])?;
        let weights = self.weights.reshape(&as_matrix(self.weights.shape()))?;
        let (rows, columns) = match self.output_ranges {
            [rows, columns] => (rows.clone(), columns),
            [columns] => (0..1, columns),
            _ => return broken_plan(),
        };
        let sums = convolve::convolve(
            &images,
            &weights,
            [rows.start, columns.start],
            [rows.len(), columns.len()],
            work,
        )?;
        sums.reshape(&Vec::from_iter(
            batch.iter().copied().chain(self.output_ranges.iter().map(Range::len)),
        ))
    }

    /// The full convolution by the FFT, followed by zeros up to the FFT's length. Both operands have the same type.
    fn full_fft_sums(&self) -> Result<Array> {
        let pairs = self.signal.shape()[self.axes()].iter().zip(self.weights.shape());
        let lengths = Vec::from_iter(
            pairs.map(|(length, taps)| fourier::next_fast_length(length + taps - 1)),
        );
        let product = padded_spectrum(&self.signal, &lengths)?
            .times(padded_spectrum(&self.weights, &lengths)?)?;
        let axes = Vec::from_iter(self.axes());
        let (last, others) = (axes.len() - 1, &axes[..axes.len() - 1]);
        match self.signal.dtype().is_complex() {
            true => spectra::fftn(&product, &axes, true),
            false => spectra::irfftn(&product, others, axes[last], lengths[last])?.materialized(),
        }
    }

    /// The convolution by the FFT, or `None` unless the error of each sum is within `tolerance` times the sum of its
    /// terms' magnitudes.
    fn checked_fft_sums(&self, tolerance: f64) -> Result<Option<Array>> {
        let full = self.full_fft_sums()?;
        let sums = self.cropped(&full).duplicate()?;
        let is_trusted =
            |magnitudes: &Array| self.above_noise(magnitudes, tolerance)?.and(sums.is_finite()?);
        if !self.signal.dtype().is_complex() {
            // If no operand is negative, each sum is also the sum of its terms' magnitudes. One wait checks both
            // conditions.
            let is_nonnegative =
                self.signal.min(&[])?.minimum(self.weights.min(&[])?)?.flat()?.at_least(0)?;
            if is_trusted(&full)?.and(&is_nonnegative)?.all()? {
                return Ok(Some(sums));
            } else if is_nonnegative.all()? {
                return Ok(None);
            }
        }
        let magnitudes = Self { signal: self.signal.abs()?, weights: self.weights.abs()?, ..*self }
            .full_fft_sums()?;
        Ok(is_trusted(&magnitudes)?.all()?.then_some(sums))
    }

    /// The mask of the kept sums for which the FFT's error, one rounding of the largest of `magnitudes`, is at most
    /// `tolerance` times their own magnitude.
    fn above_noise(&self, magnitudes: &Array, tolerance: f64) -> Result<Array> {
        let largest = magnitudes.max(&Vec::from_iter(self.axes().map(|axis| axis as isize)))?;
        self.cropped(magnitudes)
            .at_least(largest.times(dtype::epsilon(magnitudes.dtype()) / tolerance)?)
    }
}

/// The FFT over the last axes, zero-padded to `lengths`. For real input, only half of the last axis is kept, as in
/// `rfft`.
fn padded_spectrum(array: &Array, lengths: &[usize]) -> Result<Array> {
    (0..array.rank()).rev().zip(lengths.iter().rev()).try_fold(
        array.clone(),
        |array, (axis, &length)| {
            let out_length = if array.dtype().is_complex() { length } else { length / 2 + 1 };
            fft(&array, FftSpec { axis, length, out_length, is_inverse: false })
        },
    )
}
