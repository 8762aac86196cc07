//! Sorts short rows in one launch, with the bitonic network of `bitonic.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::sort::keys::KeyRows;
use crate::compute::ops::sort::radix;
use crate::compute::programs::{uint_arg, ulong_arg};

template!(pub NETWORK = "order.cl", "network.cl");
template!(BITONIC = "bitonic.cl"; includes: &[&NETWORK]);

/// Returns the longest row that this sort takes, which is also the size of its tile. On a CPU, the radix sort is
/// quicker for longer rows.
pub fn max_row_length(engine: &Engine) -> usize {
    if engine.is_cpu_variant() {
        128
    } else if engine.queue.device.local_memory >= radix::LOCAL_MEMORY {
        2048
    } else {
        256
    }
}

/// Returns the sorted rows, or their indices. No row may be longer than [`max_row_length`].
pub fn sort(engine: &Engine, rows: &KeyRows) -> Result<Dense> {
    let KeyRows { keys, length, index } = rows;
    let tile = max_row_length(engine);
    let mut key = rows.key(&BITONIC, "sort_short");
    key.define("TILE", tile.to_string());
    key.define("OUT", if index.is_some() { "INDEX" } else { "KEY" });
    let compiled = engine.compiler.compile(key)?;
    let out = Dense::new(engine, keys.shape(), index.unwrap_or(keys.dtype()))?;
    let bits = length.next_power_of_two().ilog2() as usize;
    let args = [
        keys.arg(),
        ulong_arg(keys.offset()),
        ulong_arg(rows.count()),
        uint_arg(*length),
        uint_arg(bits),
        out.arg(),
    ];
    engine.run(&compiled, "", rows.count().div_ceil(tile >> bits), &args)?;
    Ok(out)
}
