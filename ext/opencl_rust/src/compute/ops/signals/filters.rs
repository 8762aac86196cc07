//! Convolution, by the direct sum or through the FFT where that pays.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype, fourier, shape};
use crate::compute::ops::convolve;
use crate::compute::ops::elementwise::pieces;
use crate::compute::ops::fft::smooth::Transform;
use crate::compute::ops::fft::transform;
use crate::compute::ops::signals::spectra;
use crate::compute::ops::signals::windows::{Mode, windows};
use crate::compute::programs::launcher::lost;
use std::ops::Range;

/// With more weights than this, the FFT is quicker than the direct sum.
const MAX_DIRECT_WEIGHTS: usize = 512;
/// The FFT's error is a rounding of its largest sum. It serves if no sum that is wanted is so many times smaller.
const SPREAD: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Auto,
    Direct,
    Fft,
}

#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub weights: &'a Array,
    pub types: Types,
    pub mode: Mode,
    pub method: Method,
}

impl Filter<'_> {
    /// Along one of `axes` for each axis of the weights.
    pub fn along(self, array: &Array, axes: &[usize]) -> Result<Array> {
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
        let mut back = Vec::from_iter(0..order.len());
        back.sort_by_key(|place| order[*place]);
        self.along_last(&array.permute(&order))?.permute(&back).duplicate()
    }

    /// Along the last axes, where no `axis:` was given.
    pub fn by_default(self, array: &Array) -> Result<Array> {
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

    fn along_last(self, array: &Array) -> Result<Array> {
        let Self { weights, types, .. } = self;
        let windows = windows(array.shape(), weights.shape(), self.mode)?;
        // The order makes no difference, and the direct sum is quickest with the fewer weights.
        let are_swapped = array.rank() == weights.rank() && array.size() < weights.size();
        let (signal, weights) = if are_swapped { (weights, array) } else { (array, weights) };
        // With no doubles, wide integers meet floats a piece at a time, so that their high digits can cancel.
        let pieces = |array: &Array| {
            if types.work.is_float() { pieces::of_array(array) } else { Ok(vec![array.clone()]) }
        };
        let mut total: Option<Array> = None;
        for signal in pieces(signal)? {
            for weights in pieces(weights)? {
                let sums = Convolution { signal: signal.clone(), weights, windows: &windows }
                    .sums(self.method, types)?;
                total = Some(if let Some(earlier) = total { earlier.plus(sums)? } else { sums });
            }
        }
        total.map_or_else(lost, |total| total.cast(types.result))
    }
}

struct Convolution<'a> {
    signal: Array,
    weights: Array,
    windows: &'a [Range<usize>],
}

impl Convolution<'_> {
    /// In the type `types.work`, or a wider one.
    fn sums(&self, method: Method, types: Types) -> Result<Array> {
        let work = dtype::computed(types.work);
        // Integers must stay exact.
        let is_worth_spectra =
            self.weights.size() > MAX_DIRECT_WEIGHTS && self.signal.size() > 0 && work.is_float();
        match method {
            Method::Fft if !work.is_float() => {
                fault!(Type, "method: :fft rounds, so it takes floats; see astype")
            }
            Method::Fft => self.wanted(&self.cast(work)?.full_sums()?).duplicate(),
            Method::Auto if is_worth_spectra => {
                let roundings = SPREAD * dtype::epsilon(types.result);
                let mut sums = self.cast(work)?.checked_sums(roundings)?;
                // Where the type's own transform is too coarse, one in doubles may not be.
                let widest = self.signal.engine.widest(work);
                if sums.is_none() && widest != work {
                    sums = self.cast(widest)?.checked_sums(roundings)?;
                }
                sums.map_or_else(|| self.directly(types.work), Ok)
            }
            _ => self.directly(types.work),
        }
    }

    fn cast(&self, dtype: DType) -> Result<Self> {
        Ok(Self { signal: self.signal.cast(dtype)?, weights: self.weights.cast(dtype)?, ..*self })
    }

    /// The axes of the signal that the weights go along.
    fn axes(&self) -> Range<usize> {
        self.signal.rank() - self.weights.rank()..self.signal.rank()
    }

    /// A view of the part of the `full` sums that is wanted.
    fn wanted(&self, full: &Array) -> Array {
        let windows = self.axes().zip(self.windows.iter().cloned());
        windows.fold(full.clone(), |sums, (axis, window)| sums.slice(axis as isize, window))
    }

    fn directly(&self, work: DType) -> Result<Array> {
        let (batch, lengths) = self.signal.shape().split_at(self.axes().start);
        let as_matrix = |lengths: &[usize]| {
            [shape::size(&lengths[..lengths.len() - 1]), lengths[lengths.len() - 1]]
        };
        let [height, width] = as_matrix(lengths);
        let images = self.signal.reshape(&[shape::size(batch), height, width])?;
        let weights = self.weights.reshape(&as_matrix(self.weights.shape()))?;
        let (rows, columns) = match self.windows {
            [rows, columns] => (rows.clone(), columns),
            [columns] => (0..1, columns),
            _ => return lost(),
        };
        let sums = convolve::convolve(
            &images,
            &weights,
            [rows.start, columns.start],
            [rows.len(), columns.len()],
            work,
        )?;
        sums.reshape(&Vec::from_iter(
            batch.iter().copied().chain(self.windows.iter().map(Range::len)),
        ))
    }

    /// The full result by the FFT, followed by some zeros. Both sides have one type.
    fn full_sums(&self) -> Result<Array> {
        let pairs = self.signal.shape()[self.axes()].iter().zip(self.weights.shape());
        let lengths =
            Vec::from_iter(pairs.map(|(length, taps)| fourier::quick_length(length + taps - 1)));
        let product = padded_spectrum(&self.signal, &lengths)?
            .times(padded_spectrum(&self.weights, &lengths)?)?;
        let axes = Vec::from_iter(self.axes());
        let (last, others) = (axes.len() - 1, &axes[..axes.len() - 1]);
        match self.signal.dtype().is_complex() {
            true => spectra::complex(&product, &axes, true),
            false => spectra::to_real(&product, others, axes[last], lengths[last])?.stored(),
        }
    }

    /// The sums by the FFT, if each is right to a few `roundings` of the size of its own terms.
    fn checked_sums(&self, roundings: f64) -> Result<Option<Array>> {
        let full = self.full_sums()?;
        let sums = self.wanted(&full).duplicate()?;
        let is_trusted = |sizes: &Array| self.above_noise(sizes, roundings)?.and(sums.is_finite()?);
        if !self.signal.dtype().is_complex() {
            // Where no value is negative, the sums are their own sizes. One wait tells of both.
            let is_plain =
                self.signal.min(&[])?.minimum(self.weights.min(&[])?)?.flat()?.at_least(0)?;
            if is_trusted(&full)?.and(&is_plain)?.all()? {
                return Ok(Some(sums));
            } else if is_plain.all()? {
                return Ok(None);
            }
        }
        let sizes = Self { signal: self.signal.abs()?, weights: self.weights.abs()?, ..*self }
            .full_sums()?;
        Ok(is_trusted(&sizes)?.all()?.then_some(sums))
    }

    /// The mask of the wanted `sizes` beside which a rounding of the largest is only a few `roundings`.
    fn above_noise(&self, sizes: &Array, roundings: f64) -> Result<Array> {
        let largest = sizes.max(&Vec::from_iter(self.axes().map(|axis| axis as isize)))?;
        self.wanted(sizes).at_least(largest.times(dtype::epsilon(sizes.dtype()) / roundings)?)
    }
}

/// The spectrum over the last axes, with zeros up to these `lengths`. Of real values, half of the last axis's.
fn padded_spectrum(array: &Array, lengths: &[usize]) -> Result<Array> {
    (0..array.rank()).rev().zip(lengths.iter().rev()).try_fold(
        array.clone(),
        |array, (axis, &length)| {
            let kept = if array.dtype().is_complex() { length } else { length / 2 + 1 };
            transform(&array, Transform { axis, length, kept, is_inverse: false })
        },
    )
}
