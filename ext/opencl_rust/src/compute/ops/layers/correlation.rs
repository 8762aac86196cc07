//! The cross-correlation that `conv2d` computes, as an implicit GEMM: the product of the weights with the im2col
//! matrix, which has a column for each window of the pictures. That matrix is only a strided view, from which the
//! product's kernel loads. A *tap* is one element of a window.
//!
//! ```text
//! pictures [3, 32, 32], weights [16, 3, 5, 5]  ->  [16, 75] x [75, 28 * 28]  ->  [16, 28, 28]
//! ```

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, defer, deferral};
use crate::compute::error::Result;
use crate::compute::model::{Layout, Shape, dtype, shape};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::matmul::windowed::WindowedProduct;
use crate::compute::ops::matmul::{self, small_k};
use crate::compute::ops::operand::convert;
use crate::compute::programs::launcher::broken_plan;

/// With fewer output channels in a group, most of a tile would be empty. An elementwise map then computes the sums, if
/// a window has at most `MAX_TAPS_IN_A_MAP` taps.
const MIN_OUTPUTS_FOR_TILES: usize = 4;
const MAX_TAPS_IN_A_MAP: usize = 49;
/// Results with fewer pixels than this share tiles across the batch, since each picture alone would leave much of its
/// last tile empty.
const MIN_PIXELS_ALONE: usize = 700;

/// The distance between neighbouring windows (`stride`) and between the taps of a window (`dilation`), each as
/// `[rows, columns]`.
#[derive(Clone, Copy)]
pub struct WindowSteps {
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
}

impl WindowSteps {
    /// A stride and a dilation of 1.
    pub const UNIT: Self = Self { stride: [1, 1], dilation: [1, 1] };
}

/// Correlates pictures `[groups, batch, channels, height, width]` with weights
/// `[groups, outputs, channels, rows, columns]`. Returns `[batch, groups, outputs, windows down, windows across]`.
/// There is no padding, and at least one window must fit.
pub fn correlate(
    pictures: &Array,
    weights: &Array,
    WindowSteps { stride, dilation }: WindowSteps,
) -> Result<Array> {
    let engine = &pictures.engine;
    let (&[groups, batch, channels, height, width], &[_, outputs, _, rows, columns]) =
        (pictures.shape(), weights.shape())
    else {
        return broken_plan();
    };
    let count = |dimension: usize, length, taps: usize| {
        (length - dilation[dimension] * (taps - 1) - 1) / stride[dimension] + 1
    };
    let [down, across] = [count(0, height, rows), count(1, width, columns)];
    let shape = [batch, groups, outputs, down, across];
    let types = matmul::types_for(pictures, &weights.into());
    let (work, result) = (dtype::floating(types.work), dtype::floating(types.result));
    engine.array_bytes(&shape, result)?;
    if shape::size(&shape) == 0 || channels == 0 {
        return creation::full(engine, &shape, Number::Int(0), result);
    }
    let (pictures, weights) = (pictures.cast(work)?, weights.cast(work)?);
    let [group, picture, channel, row, column] = pictures.layout.strides[..] else {
        return broken_plan();
    };
    // The step of an axis of length 1 is never taken, and may be any size.
    let axis = |length: usize, stride: isize, step: usize| {
        (length, if length > 1 { stride * step as isize } else { 0 })
    };
    let taps = [
        axis(channels, channel, 1),
        axis(rows, row, dilation[0]),
        axis(columns, column, dilation[1]),
    ];
    let pixels = [axis(down, row, stride[0]), axis(across, column, stride[1])];
    let windows = |axes: &[&[(usize, isize)]]| {
        let mut layout = Layout::point(pictures.layout.offset);
        axes.concat().into_iter().for_each(|(length, stride)| layout.push_axis(length, stride));
        pictures.view(layout)
    };
    let (depth, groups_axis, batch_axis) =
        (channels * rows * columns, (groups, group), (batch, picture));
    if outputs < MIN_OUTPUTS_FOR_TILES && depth <= MAX_TAPS_IN_A_MAP {
        let windows = windows(&[&taps, &[batch_axis, groups_axis, (1, 0)], &pixels]);
        return defer(engine, convert(engine, tap_by_tap(&windows, &weights)?, result)?);
    }
    let shares_tiles = batch > 1 && down * across < MIN_PIXELS_ALONE;
    let [outer, within] = if shares_tiles { [(1, 0), batch_axis] } else { [batch_axis, (1, 0)] };
    let windows = windows(&[&[outer, groups_axis], &taps, &[within], &pixels]);
    let operands = [weights.reshape(&[groups, outputs, depth])?.elements()?, windows.elements()?];
    let product_shape = Shape::from_slice(&if shares_tiles {
        [groups, outputs, batch, down, across]
    } else {
        shape
    });
    let sums = deferral::add_product(
        engine,
        &WindowedProduct,
        (dtype::sum_type(work), product_shape),
        operands,
    )?;
    let sums = defer(engine, convert(engine, Term::Elements(sums), result)?)?;
    if shares_tiles { sums.permute(&[2, 0, 1, 3, 4]).duplicate() } else { Ok(sums) }
}

/// Computes the correlation as an elementwise sum with one term for each tap. `windows` has the three axes of the taps
/// first, and then the axes of the result.
fn tap_by_tap(windows: &Array, weights: &Array) -> Result<Term> {
    let [_, _, channels, rows, columns] = weights.shape()[..] else { return broken_plan() };
    let pair = |tap: usize| {
        let indices = [tap / columns / rows, tap / columns % rows, tap % columns];
        let (mut window, mut weight) = (windows.clone(), weights.clone());
        for (axis, index) in (2..).zip(indices) {
            window = window.slice(0, index..index + 1).squeeze(0);
            weight = weight.slice(axis, index..index + 1);
        }
        Ok([window.term()?, weight.squeeze(2).term()?])
    };
    let pairs = (0..channels * rows * columns).map(pair).collect::<Result<Vec<_>>>()?;
    small_k::sum_of_products(&windows.engine, pairs, weights.dtype())
}
