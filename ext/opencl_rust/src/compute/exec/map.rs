//! Computes one value for each element: `map.cl`.

use crate::cl::program::{Args, Callee, ReadyLaunch};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::exec::grid::CPU_SHARE;
use crate::compute::exec::{
    Block, Compiled, Dense, Elements, Engine, Grid, Plan, Term, int_arg, launches, long_arg, runner,
};
use crate::compute::model::{Layout, shape};
use crate::runtime::memory;
use crate::vm::Result;
use std::sync::Arc;

template!(pub MAP = "map.cl");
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

/// Builds the kernel for a plan that is not empty, and hands `launch` its work-groups and arguments.
fn prepare<T>(
    engine: &Engine,
    plan: &mut Plan,
    purpose: &'static str,
    launch: impl FnOnce(&Compiled, usize, &Args) -> Result<T>,
) -> Result<T> {
    plan.merge_axes();
    let is_transposed = plan.pair_transposed_axes();
    let compiled = engine.compiler.compile(KernelKey::new(&MAP, purpose, Some(plan.body())))?;
    let grid = compiled.grid;
    let size = shape::size(&plan.shape);
    let columns = plan.columns();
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
    plan.bind(&mut args);
    launch(&compiled, groups, &args)
}

/// `purpose` goes into the kernel's name.
pub fn run(engine: &Engine, mut plan: Plan, purpose: &'static str) -> Result<()> {
    if plan.shape.contains(&0) {
        return Ok(());
    }
    engine.retrying(|| {
        prepare(engine, &mut plan, purpose, |compiled, groups, args| {
            engine.run(compiled, "", groups, args)
        })
    })
}

/// Writes the values of `term` to the elements that `layout` gives in `block`.
pub fn write(
    engine: &Engine,
    term: &Term,
    block: &Arc<Block>,
    layout: &Layout,
    purpose: &'static str,
) -> Result<()> {
    run(engine, writing(engine, term, block, layout)?, purpose)
}

fn writing(engine: &Engine, term: &Term, block: &Arc<Block>, layout: &Layout) -> Result<Plan> {
    let mut plan = runner::lower(engine, term, &layout.shape)?;
    plan.write_to(block.clone(), layout, term.dtype());
    Ok(plan)
}

/// [`write`] as a launch that another queue can make, or a recording. There is at least one element.
pub fn ready_launch(
    engine: &Engine,
    term: &Term,
    block: &Arc<Block>,
    layout: &Layout,
    purpose: &'static str,
) -> Result<ReadyLaunch> {
    prepare(
        engine,
        &mut writing(engine, term, block, layout)?,
        purpose,
        |compiled, groups, args| {
            let callee =
                Callee::Shared { program: &compiled.program, kernel: compiled.kernel("")?, args };
            Ok(ReadyLaunch {
                kernel: memory::retrying(|| callee.snapshot())?,
                range: launches::range(compiled, groups),
            })
        },
    )
}

/// The values of `term` in new memory, now.
pub fn evaluate(
    engine: &Engine,
    term: &Term,
    shape: &[usize],
    purpose: &'static str,
) -> Result<Dense> {
    let out = Dense::new(engine, shape, term.dtype())?;
    write(engine, term, &out.block, &out.elements.layout, purpose)?;
    Ok(out)
}

/// Computes each value of `term` exactly once, in so many work-groups, for what it writes through a table.
pub fn visit(
    engine: &Engine,
    term: &Term,
    purpose: &'static str,
    groups: Option<usize>,
) -> Result<()> {
    let size = shape::size(term.shape());
    if size == 0 {
        return Ok(());
    }
    let plan = runner::reading(engine, term)?;
    let mut args = Args::from_iter([long_arg(size)]);
    plan.bind(&mut args);
    engine.retrying(|| {
        let compiled =
            engine.compiler.compile(KernelKey::new(&VISIT, purpose, Some(plan.body())))?;
        engine.run(&compiled, "", groups.unwrap_or(compiled.grid.groups_to_cover(size / 4)), &args)
    })
}

/// The same elements side by side, which takes a copy if they are strided.
pub fn densify(engine: &Engine, elements: Elements) -> Result<Dense> {
    if elements.layout.is_dense() {
        return Ok(Dense { block: runner::force(engine, &elements.contents)?, elements });
    }
    let term = Term::Elements(elements);
    evaluate(engine, &term, term.shape(), "")
}
