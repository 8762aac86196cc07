//! The correlation under `conv2d`. It is the product of the weights with a matrix that has a column for each window of the
//! pictures. That matrix is only a layout, from which the product's kernel loads.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, defer, fusion};
use crate::compute::error::Result;
use crate::compute::model::{Layout, Shape, dtype, shape};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::matmul::windowed::WindowedProduct;
use crate::compute::ops::matmul::{self, short};
use crate::compute::ops::operand::convert;
use crate::compute::programs::launcher::lost;

/// With fewer outputs in a group, most of a tile would be empty. Up to so many taps are then added up by a map.
const MIN_OUTPUTS_FOR_TILES: usize = 4;
const MAX_TAPS_IN_A_MAP: usize = 49;
/// Smaller pictures share their tiles, since each alone would leave much of its last one empty.
const MIN_PIXELS_ALONE: usize = 700;

/// The distances between neighbouring windows, and between the taps of one, for the rows and the columns.
#[derive(Clone, Copy)]
pub struct Steps {
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
}

impl Steps {
    pub const PLAIN: Self = Self { stride: [1, 1], dilation: [1, 1] };
}

/// `[groups, batch, channels, height, width]` with `[groups, outputs, channels, rows, columns]` gives
/// `[batch, groups, outputs, windows down, windows across]`. There is no padding, and at least one window fits.
pub fn correlate(
    pictures: &Array,
    weights: &Array,
    Steps { stride, dilation }: Steps,
) -> Result<Array> {
    let engine = &pictures.engine;
    let (&[groups, batch, channels, height, width], &[_, outputs, _, rows, columns]) =
        (pictures.shape(), weights.shape())
    else {
        return lost();
    };
    let count = |side: usize, length, taps: usize| {
        (length - dilation[side] * (taps - 1) - 1) / stride[side] + 1
    };
    let [down, across] = [count(0, height, rows), count(1, width, columns)];
    let shape = [batch, groups, outputs, down, across];
    let types = matmul::types_for(pictures, &weights.into());
    let (work, result) = (dtype::floating(types.work), dtype::floating(types.result));
    engine.room(&shape, result)?;
    if shape::size(&shape) == 0 || channels == 0 {
        return makers::full(engine, &shape, Number::Int(0), result);
    }
    let (pictures, weights) = (pictures.cast(work)?, weights.cast(work)?);
    let [group, picture, channel, row, column] = pictures.layout.strides[..] else { return lost() };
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
    let sides = [weights.reshape(&[groups, outputs, depth])?.elements()?, windows.elements()?];
    let own_shape = Shape::from_slice(&if shares_tiles {
        [groups, outputs, batch, down, across]
    } else {
        shape
    });
    let sums =
        fusion::add_product(engine, &WindowedProduct, (dtype::total(work), own_shape), sides)?;
    let sums = defer(engine, convert(engine, Term::Elements(sums), result)?)?;
    if shares_tiles { sums.permute(&[2, 0, 1, 3, 4]).duplicate() } else { Ok(sums) }
}

/// `windows` has the three axes of the taps, and then those of the result.
fn tap_by_tap(windows: &Array, weights: &Array) -> Result<Term> {
    let [_, _, channels, rows, columns] = weights.shape()[..] else { return lost() };
    let pair = |tap: usize| {
        let place = [tap / columns / rows, tap / columns % rows, tap % columns];
        let (mut window, mut weight) = (windows.clone(), weights.clone());
        for (axis, index) in (2..).zip(place) {
            window = window.slice(0, index..index + 1).squeeze(0);
            weight = weight.slice(axis, index..index + 1);
        }
        Ok([window.term()?, weight.squeeze(2).term()?])
    };
    let pairs = (0..channels * rows * columns).map(pair).collect::<Result<Vec<_>>>()?;
    short::sum_of_products(&windows.engine, pairs, weights.dtype())
}
