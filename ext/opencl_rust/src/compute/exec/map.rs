//! Computes one value for each element: `kernels/map.cl`.

use crate::cl::program::arg::Args;
use crate::cl::program::launch::Callee;
use crate::cl::program::mirror::ReadyLaunch;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::compiler::Built;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::exec::graph::{Contents, Elements, State, Term};
use crate::compute::exec::grid::{CPU_SHARE, Grid};
use crate::compute::exec::launches;
use crate::compute::exec::plan::Plan;
use crate::compute::exec::pool::Block;
use crate::compute::model::shape;
use crate::runtime::{drafts, memory};
use crate::vm::base::Result;
use std::sync::Arc;

/// The side of a tile where an operand lies transposed. Both its rows and its columns then fill cache lines.
const TRANSPOSED_SIDE: usize = 32;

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
    launch: impl FnOnce(&Built, usize, &Args) -> Result<T>,
) -> Result<T> {
    let is_transposed = plan.pair_transposed_axes();
    let built = engine.compiler.built(Recipe::new(Template::Map, purpose, Some(plan.body())))?;
    let grid = built.grid;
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
    plan.bind(engine, &mut args);
    launch(&built, groups, &args)
}

/// `purpose` goes into the kernel's name.
pub fn run(engine: &Engine, mut plan: Plan, purpose: &'static str) -> Result<()> {
    if plan.shape.contains(&0) {
        return Ok(());
    }
    engine.retrying(|| {
        prepare(engine, &mut plan, purpose, |built, groups, args| {
            engine.run(built, "", groups, args)
        })
    })
}

/// A launch that another queue can make, or a recording. The plan is not empty.
pub fn ready_launch(engine: &Engine, mut plan: Plan, purpose: &'static str) -> Result<ReadyLaunch> {
    prepare(engine, &mut plan, purpose, |built, groups, args| {
        let callee = Callee::Shared { program: &built.program, kernel: built.kernel("")?, args };
        Ok(ReadyLaunch {
            kernel: memory::retrying(|| callee.snapshot())?,
            range: launches::range(built, groups),
        })
    })
}

/// The values of `term` in new memory, now.
pub fn evaluate(
    engine: &Engine,
    term: &Term,
    shape: &[usize],
    purpose: &'static str,
) -> Result<Dense> {
    let out = Dense::new(engine, shape, term.scalar())?;
    run(engine, Plan::writing(term, &out.block, &out.elements.layout), purpose)?;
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
    let plan = Plan::reading(term, term.shape());
    let mut args = Args::from_iter([long_arg(size)]);
    plan.bind(engine, &mut args);
    engine.retrying(|| {
        let built =
            engine.compiler.built(Recipe::new(Template::Visit, purpose, Some(plan.body())))?;
        engine.run(&built, "", groups.unwrap_or(built.grid.groups_to_cover(size / 4)), &args)
    })
}

/// The buffer of `contents`, which are computed if they are pending.
pub fn force(engine: &Engine, contents: &Contents) -> Result<Arc<Block>> {
    let node = match contents.state() {
        State::Ready(block) => return Ok(block),
        State::Pending(node) => node,
    };
    // It was asked for outside any recording.
    drafts::set_aside(&engine.queue, || {
        let out = Dense::new(engine, &node.shape, node.types.result)?;
        let mut plan = Plan::writing(&Term::Node(node), &out.block, &out.elements.layout);
        plan.make_late();
        run(engine, plan, "")?;
        Ok(contents.settle(out.block))
    })
}

/// The same elements side by side, which takes a copy if they are strided.
pub fn densify(engine: &Engine, elements: Elements) -> Result<Dense> {
    let block = force(engine, &elements.contents)?;
    if elements.layout.is_dense() {
        return Ok(Dense { elements, block });
    }
    let shape = elements.layout.shape.clone();
    evaluate(engine, &Term::Elements(elements), &shape, "")
}
