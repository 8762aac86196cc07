//! Recursive LU factorization with partial pivoting (LAPACK's `getrf`), after Toledo, 1997.
//!
//! The columns are halved until a panel remains:
//!
//! ```text
//! [A11 A12]    1. factor the left half, [A11; A21]
//! [A21 A22]    2. A12 = inverse(L11) A12      (trsm)
//!              3. A22 = A22 - L21 A12         (gemm)
//!              4. factor A22
//! ```
//!
//! `lu.cl` or `lu_rows.cl` factors a panel, and `swap_rows.cl` applies its row swaps to the other columns.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    BLOCKS, ELEMENT_WORK, PANEL, key, launch, matrix_args, panel_key, split_point, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::{Compiled, LaunchArgs, uint_arg, ulong_arg};
use std::ops::Range;
use std::rc::Rc;

template!(LU = "pivot.cl", "lu.cl"; includes: &[&BLOCKS]);
template!(LU_BY_ROWS = "pivot.cl", "lu_rows.cl"; includes: &[&BLOCKS]);
template!(SWAP_ROWS = "swap_rows.cl"; includes: &[&BLOCKS]);

/// Up to this order, a GPU factors a small batch panel by panel (right-looking), with two launches for each panel. The
/// recursion would take more launches.
const MAX_RIGHT_LOOKING: usize = 1024;
const MAX_SMALL_BATCH: usize = 32;
/// The work-group sizes that `lu_rows.cl` is built for.
const ROW_GROUP_SIZES: [usize; 3] = [256, 512, MAX_RIGHT_LOOKING];
/// The number of columns whose rows a work-group swaps, in the CPU variant and in the GPU variant.
const CPU_COLUMNS: usize = 48;
const GPU_COLUMNS: usize = 8;

/// Factors the square part of `augmented = [A | B]` in place as `P A = L U`, and overwrites B with the solution X of
/// `L X = P B` (forward substitution). `pivots` receives the row swaps.
pub fn factor_and_forward(engine: &Engine, augmented: Matrix, pivots: &Dense) -> Result<()> {
    let size = augmented.rows.length;
    if size <= MAX_RIGHT_LOOKING && is_launch_bound(engine, augmented) {
        let mut panels = (0..size).step_by(PANEL).map(|first| first..size.min(first + PANEL));
        return panels.try_for_each(|panel| factor_panel(engine, augmented, pivots, panel, true));
    }
    factor(engine, augmented, pivots, 0..size)?;
    let [factors, rhs] = augmented.split_columns(size);
    triangular::solve(engine, factors, Triangle::UnitLower, rhs)
}

/// Whether a GPU has too few matrices to keep it busy, so that the method with the fewest launches is quickest.
fn is_launch_bound(engine: &Engine, augmented: Matrix) -> bool {
    !engine.is_cpu_variant() && augmented.batches() <= MAX_SMALL_BATCH
}

/// Recursively factors `columns` from their diagonal down, and applies the row swaps to all columns of `augmented`.
fn factor(engine: &Engine, augmented: Matrix, pivots: &Dense, columns: Range<usize>) -> Result<()> {
    if columns.len() <= PANEL {
        return factor_panel(engine, augmented, pivots, columns, false);
    }
    let middle = columns.start + split_point(columns.len());
    let below = augmented.rows_in(columns.start..augmented.rows.length).columns_in(columns.clone());
    let [[top_left, top_right], [bottom_left, bottom_right]] =
        below.quadrants(split_point(columns.len()));
    factor(engine, augmented, pivots, columns.start..middle)?;
    triangular::solve(engine, top_left, Triangle::UnitLower, top_right)?;
    subtract_product(engine, bottom_right, bottom_left, top_right)?;
    factor(engine, augmented, pivots, middle..columns.end)
}

/// Factors one panel and applies its row swaps to the other columns. With `updates_trailing`, the second launch also
/// eliminates the panel from all later columns.
fn factor_panel(
    engine: &Engine,
    augmented: Matrix,
    pivots: &Dense,
    columns: Range<usize>,
    updates_trailing: bool,
) -> Result<()> {
    let mut args = LaunchArgs::from_iter(matrix_args(augmented));
    args.push(pivots.arg());
    args.extend([augmented.rows.length, columns.start, columns.len()].map(uint_arg));
    let rows = augmented.rows.length - columns.start;
    engine.retrying(|| {
        let compiled = panel_kernel(engine, augmented, rows)?;
        let work = rows * columns.len() * ELEMENT_WORK;
        engine.run_in_slices(&compiled, augmented.batches(), (work, augmented.dtype), &args)
    })?;

    let other_columns = augmented.columns.length - columns.len();
    if other_columns == 0 {
        return Ok(());
    }
    let group_columns = if engine.is_cpu_variant() { CPU_COLUMNS } else { GPU_COLUMNS };
    let mut key = key(&SWAP_ROWS, "array_swap_rows", augmented.dtype);
    key.define_number("COLUMNS", group_columns);
    key.define_flag("UPDATES", updates_trailing);
    args.push(ulong_arg(other_columns));
    let elements = group_columns * if updates_trailing { rows.div_ceil(PANEL) } else { 1 };
    launch(
        engine,
        key,
        augmented.batches() * other_columns.div_ceil(group_columns),
        (elements, augmented.dtype),
        &args,
    )
}

/// Compiles the kernel for a panel of `rows` rows: `lu_rows.cl` if the batch is launch-bound and a work-group can have
/// a work-item for each row, and otherwise `lu.cl`.
fn panel_kernel(engine: &Engine, augmented: Matrix, rows: usize) -> Result<Rc<Compiled>> {
    if rows <= MAX_RIGHT_LOOKING && is_launch_bound(engine, augmented) {
        let mut rows_key = key(&LU_BY_ROWS, "array_lu_rows", augmented.dtype);
        let tallest = augmented.rows.length.min(MAX_RIGHT_LOOKING);
        rows_key.group = ROW_GROUP_SIZES.into_iter().find(|group| *group >= tallest);
        let compiled = engine.compiler.compile(rows_key)?;
        if compiled.grid.group >= rows {
            return Ok(compiled);
        }
    }
    engine.compiler.compile(panel_key(&LU, "array_lu", augmented))
}
