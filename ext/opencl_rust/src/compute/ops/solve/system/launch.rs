//! Launches the solver for a batch of systems: `small.cl` if a system fits local memory, and otherwise the kernels of
//! `large.cl` around the blocked LU.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matrix::STRIDES;
use crate::compute::ops::matrix::padded::PaddedMatrix;
use crate::compute::ops::solve::blocks::{self, BLOCKS, matrix_args};
use crate::compute::ops::solve::lu;
use crate::compute::ops::solve::subgroups::{self, SUBGROUPS, SmallBatch};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{LaunchArgs, ulong_arg};

parameters!(
    /// The sizes of each system's working copy `[matrix | probes | right-hand sides]`, and what to compute from it.
    pub COUNTS: struct Counts {
        /// The order of the matrix.
        size: uint,
        /// The number of extra right-hand sides whose solutions estimate the norm of the inverse.
        probes: uint,
        rhs_count: ulong,
        /// A `SystemOutput`.
        output: uint,
        has_initial_scales: uint,
    }
);

template!(SHARED; includes: &[&BLOCKS, &STRIDES, &COUNTS]);
template!(SMALL = "line_per_item.cl", "steps.cl", "small.cl"; includes: &[&SHARED, &SUBGROUPS]);
template!(LARGE = "line_per_group.cl", "steps.cl", "large.cl"; includes: &[&SHARED],
    suffixes: &["_scale_rows", "_load", "_add_squares", "_judge", "_store"]);

/// The cost of one element in a step, with its loads and tests, in multiplications of a matrix product.
const ELEMENT_WORK: usize = 32;

impl Counts {
    /// The number of columns in the working copy.
    fn columns(self) -> usize {
        self.size + self.probes + self.rhs_count
    }

    /// The elements of local memory that `small.cl` needs for one system: the working copy, the multipliers, the sums
    /// of squares, the pivots and the scales.
    fn local_elements(self) -> usize {
        ((self.size | 1) + 1)
            .saturating_mul(self.columns())
            .saturating_add(4 * self.size + self.probes)
    }
}

fn key(
    engine: &Engine,
    template: &'static Template,
    name: &'static str,
    dtype: DType,
) -> KernelKey {
    let mut key = blocks::key(template, name, dtype);
    key.define("WIDE", engine.widest_float().name());
    key
}

/// Solves a batch of `matrices` systems of one type. `args` holds the arguments for the struct `Systems` of `steps.cl`.
pub fn run(
    engine: &Engine,
    counts: Counts,
    (matrices, dtype): (usize, DType),
    args: LaunchArgs,
) -> Result<()> {
    let work =
        (counts.size + ELEMENT_WORK).saturating_mul(counts.size).saturating_mul(counts.columns());
    let batch = SmallBatch {
        dtype,
        matrices,
        local_elements: counts.local_elements(),
        useful_items: counts.columns(),
        work,
    };
    match batch.local_memory_bytes(engine).filter(|_| counts.size <= subgroups::GROUP_SIZE) {
        Some(bytes) => {
            batch.launch(engine, key(engine, &SMALL, "array_solve_small", dtype), bytes, &args)
        }
        None => run_large(engine, counts, (matrices, dtype), args),
    }
}

/// Equilibrates the systems into a working copy in global memory, factors and solves them there, checks their condition
/// and writes the results.
fn run_large(
    engine: &Engine,
    counts: Counts,
    (matrices, dtype): (usize, DType),
    mut args: LaunchArgs,
) -> Result<()> {
    let Counts { size, probes, .. } = counts;
    let copy = PaddedMatrix::column_major(engine, [1, matrices, size, counts.columns()], dtype)?;
    let scales = Dense::new(engine, &[matrices, size + counts.columns()], DType::Int)?;
    let pivots = Dense::new(engine, &[matrices, size], DType::Int)?;
    let squares = Dense::new(engine, &[matrices, size + probes], dtype.part())?;
    args.extend(matrix_args(copy.matrix()));
    args.extend([scales.arg(), pivots.arg(), squares.arg(), ulong_arg(matrices)]);
    let mut key = key(engine, &LARGE, "array_solve", dtype);
    key.group = Some(subgroups::GROUP_SIZE);
    let run_step = |step: &str, lines: usize| {
        let args = [&args[..], &[ulong_arg(lines)]].concat();
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let groups = if grid.is_cpu_variant() {
                grid.groups_to_fill(matrices * lines * size)
            } else {
                matrices * lines
            };
            engine.run_named_in_slices(&compiled, step, groups, (size * ELEMENT_WORK, dtype), &args)
        })
    };
    run_step("_scale_rows", size)?;
    run_step("_load", counts.columns())?;
    lu::factor_and_forward(engine, copy.matrix(), &pivots)?;
    // Only determinants have no probes, and they need no back substitution.
    if probes == 0 {
        return run_step("_store", 1);
    }
    let [factors, solutions] = copy.matrix().split_columns(size);
    triangular::solve(engine, factors, Triangle::Upper, solutions)?;
    run_step("_add_squares", size + probes)?;
    run_step("_judge", 1)?;
    run_step("_store", size)
}
