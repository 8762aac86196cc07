//! Sorts short rows in one launch: `kernels/bitonic.cl`.

use crate::compute::codegen::recipe::Template;
use crate::compute::exec::compiler::SORT_LOCAL_MEMORY;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::ops::sort::keys::Rows;
use crate::vm::base::Result;

/// The places of a tile. On a CPU, the radix sort is quicker for longer rows.
pub fn longest_row(engine: &Engine) -> usize {
    if engine.is_serial() {
        128
    } else if engine.queue.device.local_memory >= SORT_LOCAL_MEMORY {
        2048
    } else {
        256
    }
}

pub fn sort(engine: &Engine, rows: &Rows) -> Result<Dense> {
    let Rows { keys, length, index } = rows;
    let tile = longest_row(engine);
    let mut recipe = rows.recipe(Template::Bitonic, "sort_short");
    recipe.define("TILE", tile.to_string());
    recipe.define("OUT", if index.is_some() { "INDEX" } else { "KEY" });
    let built = engine.compiler.built(recipe)?;
    let out = Dense::new(engine, keys.shape(), index.unwrap_or(keys.scalar()))?;
    let bits = length.next_power_of_two().ilog2() as usize;
    let args = [
        keys.arg(),
        long_arg(keys.offset()),
        long_arg(rows.count()),
        int_arg(*length),
        int_arg(bits),
        out.arg(),
    ];
    engine.run(&built, "", rows.count().div_ceil(tile >> bits), &args)?;
    Ok(out)
}
