//! Top-k: the `count` largest or smallest elements along an axis, or their indices, best first. NaN ranks last in both
//! directions.
//!
//! Depending on the sizes it uses the tournament kernel, a radix select, a filter by blocks, or a full sort. The
//! filter, for the top 1 with blocks of 3:
//!
//! ```text
//! elements        1 5 2 | 7 0 3 | 4 6 1 | 2
//! block maxima      5       7       6
//! candidates              7 0 3           2      the best block, and the remainder
//! ```

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{Extremum, Shape, dtype};
use crate::compute::ops::notation::arange;
use crate::compute::ops::sort::{self, SortOutput, tournament};

/// The length of the blocks by which a long axis is filtered.
const BLOCK: usize = 128;

/// A request for the `count` largest or smallest elements.
#[derive(Clone, Copy)]
pub struct TopK {
    pub count: usize,
    pub end: Extremum,
    pub output: SortOutput,
}

impl TopK {
    /// Returns the top elements of the flattened array, or their flat indices.
    pub fn of_all(self, array: &Array) -> Result<Array> {
        if self.output == SortOutput::Indices || tournament::suits(array, array.size(), self.count)
        {
            return self.along(&array.flat()?, 0);
        }
        self.along(&sort::top_k_candidates(array, self.count, self.end == Extremum::Max)?, 0)
    }

    /// Returns the top elements along `axis`, or their indices.
    pub fn along(self, array: &Array, axis: isize) -> Result<Array> {
        let length = array.length(axis);
        if array.axis(axis) + 1 == array.rank() && tournament::suits(array, length, self.count) {
            let indices = tournament::best_indices(array, self.count, self.end)?;
            return if self.output == SortOutput::Indices {
                Ok(indices)
            } else {
                array.take_along_clamped(&indices, axis)
            };
        }
        if (1..=length / BLOCK / 4).contains(&self.count) && array.size() > 0 {
            return self.among_blocks(array, axis);
        }
        let keys = if self.end == Extremum::Max { order_reversed(array)? } else { array.clone() };
        let best = sort::sort(&keys, Some(keys.axis(axis)), self.output)?
            .slice(axis, 0..self.count.min(length));
        match (self.output, self.end) {
            (SortOutput::Elements, Extremum::Max) => order_reversed(&best)?.materialized(),
            _ => best.duplicate(),
        }
    }

    /// Filters by blocks: the top elements lie in the `count` blocks with the best extremes, or after the last whole
    /// block. Only those candidates are searched.
    fn among_blocks(self, array: &Array, axis: isize) -> Result<Array> {
        let best_blocks = Self { output: SortOutput::Indices, ..self }
            .along(&self.block_extremes(array, axis)?, axis)?;
        let indices = candidate_indices(&best_blocks.sort(axis)?, axis, array.length(axis))?;
        let found = self.along(&array.take_along_clamped(&indices, axis)?, axis)?;
        if self.output == SortOutput::Indices {
            indices.take_along_clamped(&found, axis)
        } else {
            Ok(found)
        }
    }

    /// Returns the maximum or minimum of each whole block along `axis`.
    fn block_extremes(self, array: &Array, axis: isize) -> Result<Array> {
        let (blocks, within) = (array.length(axis) / BLOCK, array.axis(axis) + 1);
        let mut shape = Shape::from_slice(array.shape());
        shape[within - 1] = blocks;
        shape.insert(within, BLOCK);
        let blocks = array.slice(axis, 0..blocks * BLOCK).reshape(&shape)?;
        let extremes = blocks
            .reduce(if self.end == Extremum::Max { &MAX } else { &MIN }, &[within as isize])?;
        Ok(extremes.squeeze(within as isize))
    }
}

/// Returns the indices of the elements of the chosen `blocks` along an axis of this `length`, followed by the indices
/// after the last whole block.
fn candidate_indices(blocks: &Array, axis: isize, length: usize) -> Result<Array> {
    let in_blocks = blocks.length(axis) * BLOCK;
    let mut shape = Shape::from_elem(1, blocks.rank());
    shape[blocks.axis(axis)] = in_blocks + length % BLOCK;
    let positions = arange(&blocks.engine, in_blocks + length % BLOCK)?.reshape(&shape)?;
    let starts = blocks
        .take_along_clamped(&positions.over(BLOCK)?, axis)?
        .cast(dtype::index_type(length))?
        .times(BLOCK)?;
    positions
        .less(in_blocks)?
        .choose(starts, length / BLOCK * BLOCK)?
        .plus(positions.modulo(BLOCK)?)
}

/// Maps the elements to values that sort in the opposite order: `-x` for floats, and `~x` for integers. Applying it
/// twice restores the array.
fn order_reversed(array: &Array) -> Result<Array> {
    if array.dtype().is_float() { array.negated() } else { array.inverted() }
}
