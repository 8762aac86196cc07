//! The few largest or smallest along an axis, best first. NaN is the worst of both.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{End, Shape, dtype};
use crate::compute::ops::notation::arange;
use crate::compute::ops::sort::{self, Wanted, tournament};

/// The best few of a long axis are looked for in blocks of so many elements.
const BLOCK: usize = 128;

#[derive(Clone, Copy)]
pub struct Best {
    pub count: usize,
    pub end: End,
    pub wanted: Wanted,
}

impl Best {
    /// Among all elements.
    pub fn of_all(self, array: &Array) -> Result<Array> {
        if self.wanted == Wanted::Indices || tournament::suits(array, array.size(), self.count) {
            return self.along(&array.flat()?, 0);
        }
        self.along(&sort::contenders(array, self.count, self.end == End::Most)?, 0)
    }

    pub fn along(self, array: &Array, axis: isize) -> Result<Array> {
        let length = array.length(axis);
        if array.axis(axis) + 1 == array.rank() && tournament::suits(array, length, self.count) {
            let indices = tournament::best_indices(array, self.count, self.end)?;
            return if self.wanted == Wanted::Indices {
                Ok(indices)
            } else {
                array.pick_along(&indices, axis)
            };
        }
        if (1..=length / BLOCK / 4).contains(&self.count) && array.size() > 0 {
            return self.among_blocks(array, axis);
        }
        let keys = if self.end == End::Most { opposite(array)? } else { array.clone() };
        let best = sort::sort(&keys, Some(keys.axis(axis)), self.wanted)?
            .slice(axis, 0..self.count.min(length));
        match (self.wanted, self.end) {
            (Wanted::Elements, End::Most) => opposite(&best)?.stored(),
            _ => best.duplicate(),
        }
    }

    /// The best lie in the `count` blocks whose own best are best, or after the last whole block.
    fn among_blocks(self, array: &Array, axis: isize) -> Result<Array> {
        let best_blocks = Self { wanted: Wanted::Indices, ..self }
            .along(&self.block_extremes(array, axis)?, axis)?;
        let indices = indices_in(&best_blocks.sort(axis)?, axis, array.length(axis))?;
        let found = self.along(&array.pick_along(&indices, axis)?, axis)?;
        if self.wanted == Wanted::Indices { indices.pick_along(&found, axis) } else { Ok(found) }
    }

    fn block_extremes(self, array: &Array, axis: isize) -> Result<Array> {
        let (blocks, within) = (array.length(axis) / BLOCK, array.axis(axis) + 1);
        let mut shape = Shape::from_slice(array.shape());
        shape[within - 1] = blocks;
        shape.insert(within, BLOCK);
        let blocks = array.slice(axis, 0..blocks * BLOCK).reshape(&shape)?;
        let extremes =
            blocks.reduce(if self.end == End::Most { &MAX } else { &MIN }, &[within as isize])?;
        Ok(extremes.squeeze(within as isize))
    }
}

/// Those of the elements of the `blocks` along an axis of this `length`, and of the elements after the last block.
fn indices_in(blocks: &Array, axis: isize, length: usize) -> Result<Array> {
    let listed = blocks.length(axis) * BLOCK;
    let mut shape = Shape::from_elem(1, blocks.rank());
    shape[blocks.axis(axis)] = listed + length % BLOCK;
    let steps = arange(&blocks.engine, listed + length % BLOCK)?.reshape(&shape)?;
    let starts =
        blocks.pick_along(&steps.over(BLOCK)?, axis)?.cast(dtype::index(length))?.times(BLOCK)?;
    steps.less(listed)?.choose(starts, length / BLOCK * BLOCK)?.plus(steps.modulo(BLOCK)?)
}

/// Elements that sort the other way round, and whose opposite is the array again.
fn opposite(array: &Array) -> Result<Array> {
    if array.dtype().is_float() { array.negated() } else { array.inverted() }
}
