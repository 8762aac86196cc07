//! Computes one value for each element: `map.cl`.

use crate::cl::program::ReadyLaunch;
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::shape;
use crate::compute::programs::grid::CPU_SHARE;
use crate::compute::programs::{Args, Compiled, Grid, Launcher, Lowered, int_arg, long_arg};
use std::rc::Rc;

template!(MAP = "map.cl");
template!(VISIT = "visit.cl");

/// The side of a tile where an operand lies transposed. Both its rows and its columns then fill cache lines.
const TRANSPOSED_SIDE: usize = 32;

/// From this many elements, a transposed operand is put in order first, since reading across its rows is slow.
pub const WORTH_TRANSPOSING: usize = 1 << 18;

struct Tile {
    height: usize,
    width: usize,
}

impl Tile {
    fn new(grid: Grid, rows: usize, columns: usize, is_transposed: bool) -> Self {
        let least_height =
            if is_transposed { rows.next_power_of_two().min(TRANSPOSED_SIDE) } else { 1 };
        if grid.is_serial() {
            let area = if is_transposed { TRANSPOSED_SIDE * TRANSPOSED_SIDE } else { CPU_SHARE };
            let width = columns.min(area / least_height);
            return Self { height: area / width, width };
        }
        let lanes = columns.div_ceil(4).next_power_of_two().min((grid.group / least_height).max(1));
        Self { height: grid.group / lanes, width: 4 * lanes }
    }
}

/// Builds the kernel for a map that is not empty, and hands `launch` its work-groups and arguments.
fn prepare<T>(
    launcher: &Launcher,
    lowered: &mut Lowered,
    purpose: &'static str,
    launch: impl FnOnce(&Rc<Compiled>, usize, &Args) -> Result<T>,
) -> Result<T> {
    lowered.merge_axes();
    let is_transposed = lowered.pair_transposed_axes();
    let compiled =
        launcher.compiler.compile(KernelKey::new(&MAP, purpose, Some(lowered.body())))?;
    let grid = compiled.grid;
    let size = shape::size(&lowered.shape);
    let columns = lowered.columns();
    let rows = size / columns;
    let Tile { height, width } = Tile::new(grid, rows, columns, is_transposed);
    let across = columns.div_ceil(width);
    let tiles = rows.div_ceil(height) * across;
    let groups = grid.groups_to_cover(if grid.is_serial() { size } else { tiles * grid.group });
    let mut args = Args::new();
    args.extend([
        long_arg(rows),
        long_arg(tiles),
        long_arg(across),
        int_arg(height),
        int_arg(width),
    ]);
    lowered.bind(&mut args);
    launch(&compiled, groups, &args)
}

/// `purpose` goes into the kernel's name.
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

/// [`run`] as a launch that another queue can make, or a recording. There is at least one element.
pub fn ready_launch(
    launcher: &Launcher,
    mut lowered: Lowered,
    purpose: &'static str,
) -> Result<ReadyLaunch> {
    prepare(launcher, &mut lowered, purpose, |compiled, groups, args| {
        launcher.ready_launch(compiled, groups, args)
    })
}

/// Builds the kernel that [`run`] would launch, even for no elements.
pub fn build(launcher: &Launcher, mut lowered: Lowered, purpose: &'static str) -> Result<()> {
    lowered.merge_axes();
    lowered.pair_transposed_axes();
    launcher.compiler.compile(KernelKey::new(&MAP, purpose, Some(lowered.body()))).map(drop)
}

/// Computes each value exactly once, in so many work-groups, for what that writes through a table.
pub fn visit(
    launcher: &Launcher,
    lowered: &Lowered,
    purpose: &'static str,
    groups: Option<usize>,
) -> Result<()> {
    let size = shape::size(&lowered.shape);
    let mut args = Args::from_iter([long_arg(size)]);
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
