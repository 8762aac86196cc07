//! The rules of `convolve`, and of the layers: `conv2d` and pooling.

use crate::cl::base::Number;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Backward, Variable, record};
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::layers::correlation::{self, Steps};
use crate::compute::ops::layers::{Convolution, Pool, pooling};
use crate::compute::ops::matmul;
use crate::compute::ops::shapes::pad;
use crate::compute::ops::signals::filters::{Filter, Method};
use crate::compute::ops::signals::windows::{Mode, windows};

/// The axes of the rows and of the columns of a picture.
const SIDES: [isize; 2] = [-2, -1];
/// Exchanges the second and the third axis of a side of [`Variable::correlate`].
const CHANNELS_FOR_PICTURES: [usize; 5] = [0, 2, 1, 3, 4];

impl Variable {
    /// `[batch, channels, height, width]` with `[outputs, channels / groups, height, width]`.
    pub fn conv2d(&self, weights: &Self, convolution: Convolution) -> Result<Self> {
        let [own_shape, weights_shape] = convolution.grouped_shapes(&self.array, &weights.array)?;
        let grouped =
            self.reshape(&own_shape)?.padded(convolution.padding)?.permute(&[1, 0, 2, 3, 4])?;
        let sums = grouped.correlate(&weights.reshape(&weights_shape)?, convolution.steps)?;
        sums.reshape(&[
            own_shape[0],
            weights.shape()[0],
            sums.array.length(-2),
            sums.array.length(-1),
        ])
    }

    /// With so many zeros above and below, and to the left and to the right.
    fn padded(&self, padding: [usize; 2]) -> Result<Self> {
        self.padded_by(padding.map(|width| [width; 2]))
    }

    fn padded_by(&self, sides: [[usize; 2]; 2]) -> Result<Self> {
        if sides == [[0; 2]; 2] {
            return Ok(self.clone());
        }
        let widths = [&vec![[0; 2]; self.array.rank() - 2][..], &sides].concat();
        self.pad(widths, pad::CONSTANT, Number::Int(0))
    }

    /// See [`correlation::correlate`]. Both of its gradients are such correlations too.
    fn correlate(&self, weights: &Self, steps: Steps) -> Result<Self> {
        let result = correlation::correlate(&self.array, &weights.array, steps)?;
        record(&[self, weights], result, move |back, input| {
            if input == 0 { of_pictures(back, steps) } else { of_weights(back, steps) }.map(Some)
        })
    }

    pub fn max_pool2d(&self, pool: Pool) -> Result<Self> {
        let dense = self.valued(self.array.view_as_row_major(&Layout::dense(self.shape()))?)?;
        dense.at(pooling::addresses_of_largest(&dense.array, pool)?)
    }

    /// The padding counts, as zeros.
    pub fn avg_pool2d(&self, pool: Pool) -> Result<Self> {
        let counts = pool.counts(&self.array, "avg_pool2d")?;
        let padded = self.padded(pool.padding)?;
        let layout = pooling::windows(padded.shape(), pool, counts);
        let windows = if pool.overlaps() {
            let addresses = padded.array.addresses_in(layout.clone())?;
            padded.gathered(padded.array.view_as_row_major(&layout)?, addresses)?
        } else {
            padded.view(layout)?
        };
        let means = windows.mean(&SIDES)?;
        means.reshape(&means.shape()[..self.array.rank()])
    }

    /// Along one of `axes` for each axis of the weights, or else along the last ones.
    pub fn convolve(&self, weights: &Self, filter: Filter, axes: Option<&[usize]>) -> Result<Self> {
        let result = match axes {
            Some(axes) => filter.along(&self.array, axes)?,
            None => filter.by_default(&self.array)?,
        };
        let (rank, mode) = (self.array.rank(), filter.mode);
        let last_axes = Vec::from_iter(rank - weights.array.rank()..rank);
        let order = shape::order_ending_in(axes.unwrap_or(&last_axes), rank).to_vec();
        record(&[self, weights], result, move |back, input| {
            let (signal, weights) = (back.inputs[0].permute(&order)?, &back.inputs[1]);
            let full =
                back.upstream.permute(&order)?.as_full_convolution(&signal, weights, mode)?;
            if input == 0 {
                return full.correlate_along_last(weights)?.unpermute(&order).map(Some);
            }
            // The signals of the batch are channels, which a correlation adds up.
            let as_channels = |array: &Self| {
                let (batch, sides) = array.shape().split_at(rank - weights.array.rank());
                let rows = shape::size(&sides[..sides.len() - 1]);
                array.reshape(&[1, 1, shape::size(batch), rows, array.array.length(-1)])
            };
            as_channels(&full)?
                .correlate(&as_channels(&signal)?, Steps::PLAIN)?
                .reshape(weights.shape())
                .map(Some)
        })
    }

    /// The part of a convolution that `mode` has kept, with zeros for the rest.
    fn as_full_convolution(&self, signal: &Self, weights: &Self, mode: Mode) -> Result<Self> {
        let kept = windows(signal.shape(), weights.shape(), mode)?;
        let mut axes = (-(kept.len() as isize)..0).zip(kept);
        axes.try_fold(self.clone(), |part, (axis, kept)| {
            let full = signal.array.length(axis) + weights.array.length(axis) - 1;
            part.pad_along(axis, [kept.start, full - kept.end], 0)
        })
    }

    /// Where all the weights lie inside it.
    fn correlate_along_last(&self, weights: &Self) -> Result<Self> {
        let (rank, count) = (self.array.rank(), weights.array.rank());
        let flipped =
            (0..count as isize).try_fold(weights.clone(), |weights, axis| weights.reverse(axis))?;
        let types = matmul::types_for(&self.array, &(&flipped.array).into());
        let filter =
            Filter { weights: &flipped.array, types, mode: Mode::Valid, method: Method::Auto };
        self.convolve(&flipped, filter, Some(&Vec::from_iter(rank - count..rank)))
    }
}

/// The gradient of the pictures: the upstream, spread out by the stride and padded, with the weights turned round.
fn of_pictures(back: &Backward, Steps { stride, dilation }: Steps) -> Result<Variable> {
    let (pictures, weights) = (&back.inputs[0].array, &back.inputs[1]);
    let upstream = back.upstream.permute(&[1, 0, 2, 3, 4])?;
    let reach = [0, 1].map(|side| dilation[side] * (weights.array.length(SIDES[side]) - 1));
    let spread = if stride == [1, 1] {
        upstream.padded(reach)?
    } else {
        let mut shape = Shape::from_slice(upstream.shape());
        (0..2).for_each(|side| shape[3 + side] = pictures.length(SIDES[side]) + reach[side]);
        let mut layout = Layout { shape: upstream.shape().into(), ..Layout::dense(&shape) };
        for side in 0..2 {
            layout.advance(reach[side], layout.strides[3 + side]);
            layout.strides[3 + side] *= stride[side] as isize;
        }
        upstream.among_zeros(&shape, layout)?
    };
    let turned = weights.reverse(-1)?.reverse(-2)?.permute(&CHANNELS_FOR_PICTURES)?;
    spread.correlate(&turned, Steps { stride: [1, 1], dilation })?.permute(&[1, 0, 2, 3, 4])
}

/// The gradient of the weights: the pictures with the upstream as weights, where the batch and the channels change places,
/// and so do the stride and the dilation.
fn of_weights(back: &Backward, Steps { stride, dilation }: Steps) -> Result<Variable> {
    let (upstream, weights) = (back.upstream.permute(&[1, 2, 0, 3, 4])?, &back.inputs[1].array);
    let mut pictures = back.inputs[0].permute(&CHANNELS_FOR_PICTURES)?;
    for (side, axis) in SIDES.into_iter().enumerate() {
        let used = stride[side] * (upstream.array.length(axis) - 1)
            + dilation[side] * (weights.length(axis) - 1)
            + 1;
        pictures = pictures.slice(axis, 0..used)?;
    }
    pictures
        .correlate(&upstream, Steps { stride: dilation, dilation: stride })?
        .permute(&[1, 2, 0, 3, 4])
}
