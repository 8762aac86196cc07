//! Top-k of each row by a tournament: `tournament.cl`. Each round cuts the candidates into tiles and keeps the best `k`
//! of each, until one tile holds them all. For the 2 largest, with tiles of 4:
//!
//! ```text
//! round 1   3 9 1 4 | 8 2 7 5   ->   9 4 | 8 7
//! round 2   9 4 8 7             ->   9 8
//! ```

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{Extremum, Shape, dtype};
use crate::compute::ops::sort::bitonic::{NETWORK, max_row_length};
use crate::compute::ops::sort::keys::KeyRows;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{LaunchArgs, bits_arg, ulong_arg};

parameters!(
    ROUND: struct Round {
        /// The elements of a row.
        length: ulong,
        /// How many of them are candidates before this round.
        candidates: ulong,
        /// How many of them are candidates after this round.
        winners: ulong,
        /// The tiles of a row.
        tiles: uint,
        /// How many candidates each tile keeps.
        kept: uint,
    }
);

template!(TOURNAMENT = "tournament.cl"; includes: &[&NETWORK, &ROUND]);

/// Each round must cut the number of candidates by at least this factor.
const MIN_SHRINK_FACTOR: usize = 8;
/// On a GPU, sorting all the tiles of a larger array takes longer than the launches of the other methods.
const MAX_SIZE: usize = 1 << 20;
/// On a GPU, shorter rows would leave most of a work-group idle.
const MIN_LENGTH: usize = 256;
/// The CPU variant goes through a tile once, and inserts into a sorted list. For sorted input each insertion moves the
/// whole list, so the list's length is limited.
const CPU_TILE: usize = 1 << 16;
const MAX_COUNT_ON_CPU: usize = 64;

/// Whether the tournament is the method to use for the best `count` of each row of this `length`.
pub fn suits(array: &Array, length: usize, count: usize) -> bool {
    let pays = if array.engine.is_cpu_variant() {
        count <= MAX_COUNT_ON_CPU.min(length / MIN_SHRINK_FACTOR)
    } else {
        count <= max_row_length(&array.engine) / MIN_SHRINK_FACTOR
            && length >= MIN_LENGTH
            && array.size() <= MAX_SIZE
    };
    pays && count > 0 && array.size() > 0 && !array.dtype().is_complex()
}

/// Returns the indices of the best `count` elements along the last axis, best first. [`suits`] must be true for them.
pub fn best_indices(array: &Array, count: usize, end: Extremum) -> Result<Array> {
    let engine = &array.engine;
    let mut shape = Shape::from_slice(array.shape());
    let length = shape.pop().unwrap_or(1);
    let index = dtype::index_type(length);
    let rows = KeyRows { keys: array.dense()?, length, index: Some(index) };
    let capacity = max_row_length(engine);
    let tile = if engine.is_cpu_variant() { CPU_TILE } else { capacity };
    let mut key = rows.key(&TOURNAMENT, "sort_best");
    key.define_number("TILE", tile);
    key.define_number("CAPACITY", capacity);
    key.group = Some((capacity / 2).min(engine.compiler.grid.max_group));

    let mut earlier: Option<Dense> = None;
    loop {
        let candidates = earlier.as_ref().map_or(length, |earlier| earlier.size() / rows.count());
        let tiles = candidates.div_ceil(tile);
        let winners = (tiles - 1) * count + count.min(candidates - (tiles - 1) * tile);
        let out = Dense::new(engine, &[&shape[..], &[winners]].concat(), index)?;
        let flip = bits_arg(if end == Extremum::Max { u64::MAX } else { 0 });
        let listed = earlier.as_ref().unwrap_or(&rows.keys).arg();
        let mut args = LaunchArgs::from_iter([
            rows.keys.arg(),
            ulong_arg(rows.keys.offset()),
            flip,
            listed,
            out.arg(),
        ]);
        Round { length, candidates, winners, tiles, kept: count }.bind(&mut args);
        engine.retrying(|| {
            engine.run(&engine.compiler.compile(key.clone())?, "", rows.count() * tiles, &args)
        })?;
        if tiles == 1 {
            return Ok(Array::new(engine, out).holding_indices_below(length));
        }
        earlier = Some(out);
    }
}
