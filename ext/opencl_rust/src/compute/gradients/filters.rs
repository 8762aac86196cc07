//! The gradient rules of `convolve`, and of the neural network layers: `conv2d` and pooling.
//!
//! Both gradients of a cross-correlation are cross-correlations too. In one dimension, with a stride of 1:
//!
//! ```text
//! forward            y[i]  = Σₖ x[i + k] · w[k]
//! input's gradient   gx[j] = Σₖ gy[j - k] · w[k]    gy, padded with zeros, correlated with w reversed
//! weights' gradient  gw[k] = Σᵢ x[i + k] · gy[i]    x correlated with gy
//! ```

use crate::cl::base::Number;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Backward, Variable, record};
use crate::compute::model::{Layout, Shape, shape};
use crate::compute::ops::layers::correlation::{self, WindowSteps};
use crate::compute::ops::layers::{Conv2dOptions, PoolOptions, pooling};
use crate::compute::ops::matmul;
use crate::compute::ops::shapes::pad;
use crate::compute::ops::signals::filters::{ConvolveMethod, Filter};
use crate::compute::ops::signals::modes::{ConvolveMode, output_ranges};

/// The height and width axes of a batch of images.
const SPATIAL_AXES: [isize; 2] = [-2, -1];
/// The permutation between the pictures that [`Variable::correlate`] takes, groups first, and those that it returns.
const SWAP_GROUPS_AND_BATCH: [usize; 5] = [1, 0, 2, 3, 4];
/// The permutation that swaps the batch axis (for weights, the outputs axis) with the channels axis of an operand of
/// [`Variable::correlate`].
const SWAP_BATCH_AND_CHANNELS: [usize; 5] = [0, 2, 1, 3, 4];

impl Variable {
    /// Convolves images of the shape `[batch, channels, height, width]` with weights of the shape
    /// `[outputs, channels / groups, height, width]`. As in PyTorch, the weights are not flipped.
    pub fn conv2d(&self, weights: &Self, convolution: Conv2dOptions) -> Result<Self> {
        let [images_shape, weights_shape] =
            convolution.grouped_shapes(&self.array, &weights.array)?;
        let grouped = self
            .reshape(&images_shape)?
            .padded(convolution.padding)?
            .permute(&SWAP_GROUPS_AND_BATCH)?;
        let sums = grouped.correlate(&weights.reshape(&weights_shape)?, convolution.steps)?;
        sums.reshape(&[
            images_shape[0],
            weights.shape()[0],
            sums.array.length(-2),
            sums.array.length(-1),
        ])
    }

    /// Pads with `padding[0]` rows of zeros above and below, and `padding[1]` columns on the left and the right.
    fn padded(&self, padding: [usize; 2]) -> Result<Self> {
        self.padded_by(padding.map(|width| [width; 2]))
    }

    /// Pads the last two axes with zeros. Each axis has a pair of widths: before and after.
    fn padded_by(&self, spatial_widths: [[usize; 2]; 2]) -> Result<Self> {
        if spatial_widths == [[0; 2]; 2] {
            return Ok(self.clone());
        }
        let widths = [&vec![[0; 2]; self.array.rank() - 2][..], &spatial_widths].concat();
        self.pad(widths, pad::CONSTANT, Number::Int(0))
    }

    /// Cross-correlates `[groups, batch, channels, height, width]` with `[groups, outputs, channels, rows, columns]`,
    /// without padding. The result is `[batch, groups, outputs, windows down, windows across]`.
    fn correlate(&self, weights: &Self, steps: WindowSteps) -> Result<Self> {
        let result = correlation::correlate(&self.array, &weights.array, steps)?;
        record(&[self, weights], result, move |back, input| {
            if input == 0 { images_gradient(back, steps) } else { weights_gradient(back, steps) }
                .map(Some)
        })
    }

    /// The maximum of each window, taken as a gather so that the gradient goes to the element that was the largest.
    pub fn max_pool2d(&self, pool: PoolOptions) -> Result<Self> {
        let dense =
            self.straight_through(self.array.view_as_row_major(&Layout::dense(self.shape()))?)?;
        dense.take_flat(pooling::argmax_indices(&dense.array, pool)?)
    }

    /// The mean of each window. Padding counts towards the mean, as zeros.
    pub fn avg_pool2d(&self, pool: PoolOptions) -> Result<Self> {
        let counts = pool.window_counts(&self.array, "avg_pool2d")?;
        let padded = self.padded(pool.padding)?;
        let layout = pooling::windows(padded.shape(), pool, counts);
        // The rule of a view cannot add up the gradients of an element that several windows share. That of a gather
        // can.
        let windows = if pool.overlaps() {
            let addresses = padded.array.addresses_in(layout.clone())?;
            padded.record_gather(padded.array.view_as_row_major(&layout)?, addresses)?
        } else {
            padded.view(layout)?
        };
        let means = windows.mean(&SPATIAL_AXES)?;
        means.reshape(&means.shape()[..self.array.rank()])
    }

    /// Convolves with `weights`. `axes` names the axis of `self` for each axis of the weights. By default these are the
    /// last axes.
    pub fn convolve(&self, weights: &Self, filter: Filter, axes: Option<&[usize]>) -> Result<Self> {
        let result = match axes {
            Some(axes) => filter.along_axes(&self.array, axes)?,
            None => filter.along_default_axes(&self.array)?,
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
            // The weights' gradient is a sum over the batch. A correlation sums over its channels, so each signal of
            // the batch becomes a channel.
            let as_channels = |array: &Self| {
                let (batch, lengths) = array.shape().split_at(rank - weights.array.rank());
                let rows = shape::size(&lengths[..lengths.len() - 1]);
                array.reshape(&[1, 1, shape::size(batch), rows, array.array.length(-1)])
            };
            as_channels(&full)?
                .correlate(&as_channels(&signal)?, WindowSteps::UNIT)?
                .reshape(weights.shape())
                .map(Some)
        })
    }

    /// Pads `self`, the part of a convolution that `mode` has kept, with zeros to the shape of the full convolution.
    fn as_full_convolution(
        &self,
        signal: &Self,
        weights: &Self,
        mode: ConvolveMode,
    ) -> Result<Self> {
        let kept = output_ranges(signal.shape(), weights.shape(), mode)?;
        let mut axes = (-(kept.len() as isize)..0).zip(kept);
        axes.try_fold(self.clone(), |part, (axis, kept)| {
            let full = signal.array.length(axis) + weights.array.length(axis) - 1;
            part.pad_along(axis, [kept.start, full - kept.end], 0)
        })
    }

    /// Cross-correlates the last axes with `weights`, at the positions where the weights fit entirely (mode "valid").
    fn correlate_along_last(&self, weights: &Self) -> Result<Self> {
        let (rank, count) = (self.array.rank(), weights.array.rank());
        let flipped =
            (0..count as isize).try_fold(weights.clone(), |weights, axis| weights.reverse(axis))?;
        let types = matmul::types_for(&self.array, &(&flipped.array).into());
        let filter = Filter {
            weights: &flipped.array,
            types,
            mode: ConvolveMode::Valid,
            method: ConvolveMethod::Auto,
        };
        self.convolve(&flipped, filter, Some(&Vec::from_iter(rank - count..rank)))
    }
}

/// The gradient of a correlation's images (a transposed convolution). The upstream gradient is spread out by the
/// stride, padded with zeros, and correlated with the flipped weights.
fn images_gradient(
    back: &Backward,
    WindowSteps { stride, dilation }: WindowSteps,
) -> Result<Variable> {
    let (images, weights) = (&back.inputs[0].array, &back.inputs[1]);
    let upstream = back.upstream.permute(&SWAP_GROUPS_AND_BATCH)?;
    let reach =
        [0, 1].map(|spatial| dilation[spatial] * (weights.array.length(SPATIAL_AXES[spatial]) - 1));
    let spread = if stride == [1, 1] {
        upstream.padded(reach)?
    } else {
        let mut shape = Shape::from_slice(upstream.shape());
        (0..2).for_each(|spatial| {
            shape[3 + spatial] = images.length(SPATIAL_AXES[spatial]) + reach[spatial]
        });
        let mut layout = Layout { shape: upstream.shape().into(), ..Layout::dense(&shape) };
        for spatial in 0..2 {
            layout.advance(reach[spatial], layout.strides[3 + spatial]);
            layout.strides[3 + spatial] *= stride[spatial] as isize;
        }
        upstream.embed_in_zeros(&shape, layout)?
    };
    let flipped = weights.reverse(-1)?.reverse(-2)?.permute(&SWAP_BATCH_AND_CHANNELS)?;
    spread
        .correlate(&flipped, WindowSteps { stride: [1, 1], dilation })?
        .permute(&SWAP_GROUPS_AND_BATCH)
}

/// The gradient of a correlation's weights: the images correlated with the upstream gradient. The batch and channel
/// axes swap roles, and so do the stride and the dilation.
fn weights_gradient(
    back: &Backward,
    WindowSteps { stride, dilation }: WindowSteps,
) -> Result<Variable> {
    let (upstream, weights) = (back.upstream.permute(&[1, 2, 0, 3, 4])?, &back.inputs[1].array);
    let mut images = back.inputs[0].permute(&SWAP_BATCH_AND_CHANNELS)?;
    for (spatial, axis) in SPATIAL_AXES.into_iter().enumerate() {
        let used = stride[spatial] * (upstream.array.length(axis) - 1)
            + dilation[spatial] * (weights.length(axis) - 1)
            + 1;
        images = images.slice(axis, 0..used)?;
    }
    images
        .correlate(&upstream, WindowSteps { stride: dilation, dilation: stride })?
        .permute(&[1, 2, 0, 3, 4])
}
