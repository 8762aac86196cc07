//! LU with row pivoting, halved as Toledo does, 1997: `lu.cl`, `lu_rows.cl` and `swap_rows.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    ELEMENT_WORK, FACTOR, PANEL, cut, key, launch, matrix_args, panel_key, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{Args, Compiled, uint_arg, ulong_arg};
use std::ops::Range;
use std::rc::Rc;

template!(LU = "pivot.cl", "lu.cl"; includes: &[&FACTOR]);
template!(LU_BY_ROWS = "pivot.cl", "lu_rows.cl"; includes: &[&FACTOR]);
template!(SWAP_ROWS = "swap_rows.cl"; includes: &[&FACTOR]);

/// For so few matrices of at most this side, a GPU takes two launches for each panel. Products would take more.
const MAX_STEPPED: usize = 1024;
const FEW_MATRICES: usize = 32;
/// The work-groups that `lu_rows.cl` is built for.
const ROW_GROUPS: [usize; 3] = [256, 512, MAX_STEPPED];
/// The columns whose rows a work-group swaps, in the CPU shape and in the GPU shape.
const CPU_COLUMNS: usize = 48;
const GPU_COLUMNS: usize = 8;

/// Factors the matrix, and turns the columns after its own into the x for which `L * x` is their swapped rows.
pub fn factor_and_forward(engine: &Engine, whole: Matrix, pivots: &Dense) -> Result<()> {
    let size = whole.rows.length;
    if size <= MAX_STEPPED && is_bound_by_launches(engine, whole) {
        let mut panels = (0..size).step_by(PANEL).map(|first| first..size.min(first + PANEL));
        return panels.try_for_each(|panel| factor_panel(engine, whole, pivots, panel, true));
    }
    factor(engine, whole, pivots, 0..size)?;
    let [factors, sides] = whole.split_columns(size);
    triangular::solve(engine, factors, Triangle::UnitLower, sides)
}

/// Whether a GPU has too few matrices to keep it busy, so that the fewest steps are quickest.
fn is_bound_by_launches(engine: &Engine, whole: Matrix) -> bool {
    !engine.is_serial() && whole.batches() <= FEW_MATRICES
}

/// Factors these `columns` from their diagonal down, and swaps the rows of the whole matrix.
fn factor(engine: &Engine, whole: Matrix, pivots: &Dense, columns: Range<usize>) -> Result<()> {
    if columns.len() <= PANEL {
        return factor_panel(engine, whole, pivots, columns, false);
    }
    let middle = columns.start + cut(columns.len());
    let below = whole.rows_in(columns.start..whole.rows.length).columns_in(columns.clone());
    let [[top_left, top_right], [bottom_left, bottom_right]] = below.quarters(cut(columns.len()));
    factor(engine, whole, pivots, columns.start..middle)?;
    triangular::solve(engine, top_left, Triangle::UnitLower, top_right)?;
    subtract_product(engine, bottom_right, bottom_left, top_right)?;
    factor(engine, whole, pivots, middle..columns.end)
}

/// With `updates`, the panel is also taken out of all later columns.
fn factor_panel(
    engine: &Engine,
    whole: Matrix,
    pivots: &Dense,
    columns: Range<usize>,
    updates: bool,
) -> Result<()> {
    let mut args = Args::from_iter(matrix_args(whole));
    args.push(pivots.arg());
    args.extend([whole.rows.length, columns.start, columns.len()].map(uint_arg));
    let rows = whole.rows.length - columns.start;
    engine.retrying(|| {
        let compiled = panel_kernel(engine, whole, rows)?;
        let work = rows * columns.len() * ELEMENT_WORK;
        engine.run_in_slices(&compiled, whole.batches(), (work, whole.dtype), &args)
    })?;

    let others = whole.columns.length - columns.len();
    if others == 0 {
        return Ok(());
    }
    let share = if engine.is_serial() { CPU_COLUMNS } else { GPU_COLUMNS };
    let mut key = key(&SWAP_ROWS, "array_swap_rows", whole.dtype);
    key.define_number("COLUMNS", share);
    key.define_flag("UPDATES", updates);
    args.push(ulong_arg(others));
    let elements = share * if updates { rows.div_ceil(PANEL) } else { 1 };
    launch(engine, key, whole.batches() * others.div_ceil(share), (elements, whole.dtype), &args)
}

/// One that keeps the `rows` of a panel in registers, if its work-groups have a work-item for each.
fn panel_kernel(engine: &Engine, whole: Matrix, rows: usize) -> Result<Rc<Compiled>> {
    if rows <= MAX_STEPPED && is_bound_by_launches(engine, whole) {
        let mut by_rows = key(&LU_BY_ROWS, "array_lu_rows", whole.dtype);
        let tallest = whole.rows.length.min(MAX_STEPPED);
        by_rows.group = ROW_GROUPS.into_iter().find(|group| *group >= tallest);
        let compiled = engine.compiler.compile(by_rows)?;
        if compiled.grid.group >= rows {
            return Ok(compiled);
        }
    }
    engine.compiler.compile(panel_key(&LU, "array_lu", whole))
}
