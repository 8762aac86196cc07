//! LU with row pivoting, halved as Toledo does, 1997: `lu.cl` and `swap_rows.cl`.

use crate::cl::program::Args;
use crate::compute::codegen::template;
use crate::compute::exec::{Dense, Engine, int_arg, long_arg};
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{
    PANEL, cut, key, launch, launch_each, matrix_args, panel_key, subtract_product,
};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::vm::Result;
use std::ops::Range;

template!(LU = "../matrix/number.cl", "factor.cl", "lu.cl");
template!(SOLVE_SMALL = "../matrix/number.cl", "factor.cl", "small.cl");
template!(SWAP_ROWS = "../matrix/number.cl", "factor.cl", "swap_rows.cl");

/// So many matrices of at most this side would leave the work-groups of `lu.cl` nearly idle.
const MANY: usize = 64;
const SMALL: usize = 4;
/// The columns whose rows a work-group swaps, in the CPU shape and in the GPU shape.
const CPU_COLUMNS: usize = 48;
const GPU_COLUMNS: usize = 8;

/// Factors a batch of many tiny matrices, and solves for the columns after theirs. It says whether they are such.
pub fn solve_small(engine: &Engine, whole: Matrix, pivots: &Dense) -> Result<bool> {
    let [_, batches, size, columns] = whole.lengths();
    if size > SMALL || columns > 4 * SMALL || batches < MANY {
        return Ok(false);
    }
    let mut key = key(&SOLVE_SMALL, "array_lu_small", whole.dtype);
    key.define_number("SMALL", SMALL);
    let mut args = Args::from_iter(matrix_args(whole));
    args.extend([pivots.arg(), int_arg(size), int_arg(columns), long_arg(batches)]);
    launch_each(engine, key, (batches, size * size * columns), whole.dtype, &args)?;
    Ok(true)
}

/// Factors these `columns` from their diagonal down, and swaps the rows of the whole matrix.
pub fn factor(engine: &Engine, whole: Matrix, pivots: &Dense, columns: Range<usize>) -> Result<()> {
    if columns.len() <= PANEL {
        return factor_panel(engine, whole, pivots, columns);
    }
    let middle = columns.start + cut(columns.len());
    let below = whole.rows_in(columns.start..whole.rows.length).columns_in(columns.clone());
    let [[top_left, top_right], [bottom_left, bottom_right]] = below.quarters(cut(columns.len()));
    factor(engine, whole, pivots, columns.start..middle)?;
    triangular::solve(engine, top_left, Triangle::UnitLower, top_right)?;
    subtract_product(engine, bottom_right, bottom_left, top_right)?;
    factor(engine, whole, pivots, middle..columns.end)
}

fn factor_panel(
    engine: &Engine,
    whole: Matrix,
    pivots: &Dense,
    columns: Range<usize>,
) -> Result<()> {
    let mut args = Args::from_iter(matrix_args(whole));
    args.push(pivots.arg());
    args.extend([whole.rows.length, columns.start, columns.len()].map(int_arg));
    let panel = panel_key(&LU, "array_lu", whole);
    launch(
        engine,
        panel,
        whole.batches(),
        (whole.rows.length * columns.len(), whole.dtype),
        &args,
    )?;

    let others = whole.columns.length - columns.len();
    if others == 0 {
        return Ok(());
    }
    let share = if engine.is_serial() { CPU_COLUMNS } else { GPU_COLUMNS };
    let mut key = key(&SWAP_ROWS, "array_swap_rows", whole.dtype);
    key.define_number("COLUMNS", share);
    args.push(long_arg(others));
    launch(engine, key, whole.batches() * others.div_ceil(share), (share, whole.dtype), &args)
}
