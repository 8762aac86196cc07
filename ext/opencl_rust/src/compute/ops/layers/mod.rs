//! Neural network layers: `conv2d` and pooling, over pictures of the shape `[batch, channels, height, width]` (NCHW).

pub mod correlation;
pub mod pooling;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{Shape, dtype};
use correlation::WindowSteps;
pub use pooling::PoolOptions;

/// The options of `conv2d`. Each pair is `[rows, columns]`.
#[derive(Clone, Copy)]
pub struct Conv2dOptions {
    pub steps: WindowSteps,
    pub padding: [usize; 2],
    pub groups: usize,
}

impl Conv2dOptions {
    /// Splits the channels into groups. Returns the pictures' shape as `[batch, groups, channels, height, width]` and
    /// the weights' shape as `[groups, outputs, channels, height, width]`, where `channels` and `outputs` are those of
    /// one group. Fails if the shapes do not match or no window fits.
    pub fn grouped_shapes(self, pictures: &Array, weights: &Array) -> Result<[Shape; 2]> {
        dtype::must_be_real("conv2d", dtype::upcast(pictures.dtype(), weights.dtype()))?;
        let Self { steps, padding, groups } = self;
        let mismatch = format_args!(
            "the shapes {:?} and {:?} do not match",
            pictures.shape(),
            weights.shape()
        );
        let (&[batch, channels, height, width], &[outputs, group_channels, rows, columns]) =
            (pictures.shape(), weights.shape())
        else {
            fault!(
                Argument,
                "{mismatch}: conv2d takes [batch, channels, height, width] and [outputs, channels / groups, height, width]"
            );
        };
        if group_channels.checked_mul(groups) != Some(channels) || !outputs.is_multiple_of(groups) {
            fault!(
                Argument,
                "{mismatch}: with groups: {groups}, the weights have the pictures' channels / {groups}, and a multiple \
                 of {groups} outputs"
            );
        }
        let fits = |dimension: usize, length: usize, taps: usize| {
            taps > 0
                && (taps - 1).saturating_mul(steps.dilation[dimension])
                    < length.saturating_add(2 * padding[dimension])
        };
        if !fits(0, height, rows) || !fits(1, width, columns) {
            fault!(
                Argument,
                "{mismatch}: a window with dilation: {:?} does not fit a picture with padding: {padding:?}",
                steps.dilation
            );
        }
        Ok([
            Shape::from_slice(&[batch, groups, group_channels, height, width]),
            Shape::from_slice(&[groups, outputs / groups, group_channels, rows, columns]),
        ])
    }
}
