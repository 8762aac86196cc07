//! Launches a map, the kernel of fused elementwise operations, and chooses its tiling. The templates are `map_cpu.cl`
//! and `map_gpu.cl`.
//!
//! The elements are seen as rows and columns, where the columns are the last axis. A table is an operand that the
//! operations index themselves.

use crate::cl::program::ReadyLaunch;
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::shape;
use crate::compute::programs::grid::{CPU_SHARE, FULL_GROUP};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Compiled, Grid, LaunchArgs, Launcher, Lowered, ulong_arg};
use std::rc::Rc;

parameters!(
    /// How the rows and columns are cut into tiles.
    TILING: struct Tiling {
        rows: ulong,
        /// The number of tiles in all.
        count: ulong,
        /// The number of tiles side by side.
        across: ulong,
        height: uint,
        width: uint,
    }
);

template!(MAP; includes: &[&TILING], cpu: include_str!("map_cpu.cl"), gpu: include_str!("map_gpu.cl"));
template!(VISIT = "visit.cl");

/// The side of a tile when an operand is transposed. Both the tile's rows and its columns then fill cache lines.
const TRANSPOSED_SIDE: usize = 32;

/// From this many elements on, a transposed operand is worth a separate, tiled pass, since strided reads are slow.
pub const WORTH_TRANSPOSING: usize = 1 << 18;

/// On a GPU, a work-item should move at least this many bytes. With fewer, starting it takes longer than its work. A
/// work-item reaches the amount by taking several vectors of four, one in each round.
const ITEM_BYTES: usize = 48;
/// A work-item takes twice as long to start if it must find its row.
const ITEM_BYTES_IN_ROWS: usize = 2 * ITEM_BYTES;
/// Several rounds pay only in a large array, and for a body that is short enough to be unrolled several times.
const MIN_SIZE_FOR_ROUNDS: usize = 1 << 22;
const MAX_INSTRUCTIONS_FOR_ROUNDS: usize = 8;
/// This many work-items side by side still move whole cache sectors.
const MIN_ROW_ITEMS_FOR_ROUNDS: usize = 4;
/// The part of a row after its last whole tile is slow, so it must be at most `1 / ROW_PER_REMAINDER` of the row.
const ROW_PER_REMAINDER: usize = 16;

/// On a CPU, a large array of short rows gets a kernel that is specialized for its number of columns.
const MAX_SHORT_ROW: usize = 4;
const MIN_SIZE_FOR_SHORT_ROWS: usize = 1 << 18;

impl Tiling {
    fn new(grid: Grid, lowered: &Lowered, is_transposed: bool) -> Self {
        let columns = lowered.columns();
        let rows = shape::size(&lowered.shape) / columns;
        let min_height =
            if is_transposed { rows.next_power_of_two().min(TRANSPOSED_SIDE) } else { 1 };
        let (height, width) = if grid.is_cpu_variant() {
            let area = if is_transposed { TRANSPOSED_SIDE * TRANSPOSED_SIDE } else { CPU_SHARE };
            let width = columns.min(area / min_height);
            (area / width, width)
        } else {
            let (rounds, max_row_items) = rounds(grid, lowered);
            let row_items = max_row_items.min(grid.group / min_height).max(1);
            (grid.group / row_items, 4 * row_items * rounds)
        };
        let across = columns.div_ceil(width);
        Self { rows, count: rows.div_ceil(height) * across, across, height, width }
    }
}

/// For the GPU variant: how many vectors of four each work-item takes, and the most work-items that share a row.
fn rounds(grid: Grid, lowered: &Lowered) -> (usize, usize) {
    let columns = lowered.columns();
    let once = (1, columns.div_ceil(4).next_power_of_two());
    let is_large = shape::size(&lowered.shape) >= MIN_SIZE_FOR_ROUNDS;
    if grid.is_cpu_variant()
        || !is_large
        || lowered.instruction_count() > MAX_INSTRUCTIONS_FOR_ROUNDS
    {
        return once;
    }
    let rows = lowered.operands.iter().filter(|operand| operand.varies_along_rows());
    let bytes: usize = rows.map(|operand| 4 * operand.dtype.size()).sum();
    let wanted = if lowered.shape.len() > 1 { ITEM_BYTES_IN_ROWS } else { ITEM_BYTES };
    let rounds = wanted.div_ceil(bytes.max(1)).next_power_of_two().min(4);
    let halvings = std::iter::successors(Some(FULL_GROUP), |items| Some(items / 2));
    let mut widths = halvings.take_while(|items| *items >= MIN_ROW_ITEMS_FOR_ROUNDS);
    let items = widths.find(|items| columns % (4 * rounds * items) <= columns / ROW_PER_REMAINDER);
    items.map_or(once, |items| (rounds, items))
}

/// Builds the map's kernel, and returns it with whether an operand is transposed. The axes of `lowered` are merged, and
/// put in the order that the kernel walks.
fn compile(
    launcher: &Launcher,
    lowered: &mut Lowered,
    purpose: &'static str,
) -> Result<(Rc<Compiled>, bool)> {
    lowered.merge_axes();
    let is_transposed = lowered.pair_transposed_axes();
    let mut key = KernelKey::new(&MAP, purpose, Some(lowered.body()));
    key.define_number("ROUNDS", rounds(launcher.compiler.grid, lowered).0);
    let is_short = lowered.columns() <= MAX_SHORT_ROW
        && shape::size(&lowered.shape) >= MIN_SIZE_FOR_SHORT_ROWS;
    key.define_number(
        "SHORT_ROW",
        if is_short && launcher.is_cpu_variant() { lowered.columns() } else { 0 },
    );
    Ok((launcher.compiler.compile(key)?, is_transposed))
}

/// Builds the kernel for a map that is not empty, and calls `launch` with it, the number of work-groups and the
/// arguments.
fn prepare<T>(
    launcher: &Launcher,
    lowered: &mut Lowered,
    purpose: &'static str,
    launch: impl FnOnce(&Rc<Compiled>, usize, &LaunchArgs) -> Result<T>,
) -> Result<T> {
    let (compiled, is_transposed) = compile(launcher, lowered, purpose)?;
    let grid = compiled.grid;
    let tiling = Tiling::new(grid, lowered, is_transposed);
    let items =
        if grid.is_cpu_variant() { shape::size(&lowered.shape) } else { tiling.count * grid.group };
    let groups = grid.groups_to_cover(items);
    let mut args = LaunchArgs::new();
    tiling.bind(&mut args);
    lowered.bind(&mut args);
    launch(&compiled, groups, &args)
}

/// Launches the map `lowered`. `purpose` goes into the kernel's name.
pub fn run(launcher: &Launcher, mut lowered: Lowered, purpose: &'static str) -> Result<()> {
    if lowered.shape.contains(&0) {
        return Ok(());
    }
    launcher.retrying(|| {
        prepare(launcher, &mut lowered, purpose, |compiled, groups, args| {
            launcher.run(compiled, "", groups, args)
        })
    })
}

/// Prepares what [`run`] would launch, for another queue or a recording to enqueue. The map must not be empty.
pub fn ready_launch(
    launcher: &Launcher,
    mut lowered: Lowered,
    purpose: &'static str,
) -> Result<ReadyLaunch> {
    prepare(launcher, &mut lowered, purpose, |compiled, groups, args| {
        launcher.ready_launch(compiled, groups, args)
    })
}

/// Builds the kernel that [`run`] would launch, even if the map is empty.
pub fn build(launcher: &Launcher, mut lowered: Lowered, purpose: &'static str) -> Result<()> {
    compile(launcher, &mut lowered, purpose).map(drop)
}

/// Evaluates each element exactly once and discards it, for operations with side effects, which write through a table.
/// `groups` overrides the number of work-groups.
pub fn visit(
    launcher: &Launcher,
    lowered: &Lowered,
    purpose: &'static str,
    groups: Option<usize>,
) -> Result<()> {
    let size = shape::size(&lowered.shape);
    let mut args = LaunchArgs::from_iter([ulong_arg(size)]);
    lowered.bind(&mut args);
    launcher.retrying(|| {
        let compiled =
            launcher.compiler.compile(KernelKey::new(&VISIT, purpose, Some(lowered.body())))?;
        launcher.run(
            &compiled,
            "",
            groups.unwrap_or(compiled.grid.groups_to_cover(size / 4)),
            &args,
        )
    })
}
