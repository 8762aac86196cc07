//! The indices of the best few of each row: `tournament.cl`.
//!
//! Each round keeps the best of each tile of the candidates, until one tile holds them all.

use crate::compute::arrays::{Array, Dense};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{End, Shape, dtype};
use crate::compute::ops::sort::bitonic::{NETWORK, longest_row};
use crate::compute::ops::sort::keys::Rows;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Args, bits_arg, ulong_arg};

parameters!(
    ROUND: struct Round {
        /// The elements of a row, and how many of them are still candidates before the round and after it.
        length: ulong,
        candidates: ulong,
        survivors: ulong,
        /// The tiles of a row, and the candidates that survive of each.
        tiles: uint,
        kept: uint,
    }
);

template!(TOURNAMENT = "tournament.cl"; includes: &[&NETWORK, &ROUND]);

/// Each round keeps at most this share of a tile.
const MIN_THINNING: usize = 8;
/// For more elements, sorting all tiles takes longer than the launches of other ways.
const MAX_SIZE: usize = 1 << 20;
/// Shorter rows would leave most of a work-group idle.
const MIN_LENGTH: usize = 256;
/// A CPU goes through a tile once, and inserts into a list. That takes as many steps as it is long, for sorted elements.
const CPU_TILE: usize = 1 << 16;
const MAX_COUNT_ON_A_CPU: usize = 64;

/// Whether it serves the best `count` of each row of this `length`.
pub fn suits(array: &Array, length: usize, count: usize) -> bool {
    let pays = if array.engine.is_serial() {
        count <= MAX_COUNT_ON_A_CPU.min(length / MIN_THINNING)
    } else {
        count <= longest_row(&array.engine) / MIN_THINNING
            && length >= MIN_LENGTH
            && array.size() <= MAX_SIZE
    };
    pays && count > 0 && array.size() > 0 && !array.dtype().is_complex()
}

/// Along the last axis, the best first. It [`suits`] the array.
pub fn best_indices(array: &Array, count: usize, end: End) -> Result<Array> {
    let engine = &array.engine;
    let mut shape = Shape::from_slice(array.shape());
    let length = shape.pop().unwrap_or(1);
    let index = dtype::index(length);
    let rows = Rows { keys: array.dense()?, length, index: Some(index) };
    let room = longest_row(engine);
    let tile = if engine.is_serial() { CPU_TILE } else { room };
    let mut key = rows.key(&TOURNAMENT, "sort_best");
    key.define_number("TILE", tile);
    key.define_number("ROOM", room);
    key.group = Some((room / 2).min(engine.compiler.grid.widest_group));

    let mut earlier: Option<Dense> = None;
    loop {
        let candidates = earlier.as_ref().map_or(length, |earlier| earlier.size() / rows.count());
        let tiles = candidates.div_ceil(tile);
        let survivors = (tiles - 1) * count + count.min(candidates - (tiles - 1) * tile);
        let out = Dense::new(engine, &[&shape[..], &[survivors]].concat(), index)?;
        let flip = bits_arg(if end == End::Most { u64::MAX } else { 0 });
        let listed = earlier.as_ref().unwrap_or(&rows.keys).arg();
        let mut args = Args::from_iter([
            rows.keys.arg(),
            ulong_arg(rows.keys.offset()),
            flip,
            listed,
            out.arg(),
        ]);
        Round { length, candidates, survivors, tiles, kept: count }.bind(&mut args);
        engine.retrying(|| {
            engine.run(&engine.compiler.compile(key.clone())?, "", rows.count() * tiles, &args)
        })?;
        if tiles == 1 {
            return Ok(Array::new(engine, out).holding_indices_below(length));
        }
        earlier = Some(out);
    }
}
