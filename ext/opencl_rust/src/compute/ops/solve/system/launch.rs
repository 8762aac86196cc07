//! The launches for a batch of systems: `small.cl` if each fits local memory, and else `large.cl` around the blocked LU.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matrix::STRIDES;
use crate::compute::ops::matrix::padded::Padded;
use crate::compute::ops::solve::blocks::{self, FACTOR, matrix_args};
use crate::compute::ops::solve::lu;
use crate::compute::ops::solve::teams::{self, Load, TEAMS};
use crate::compute::ops::solve::triangular::{self, Triangle};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Args, ulong_arg};

parameters!(
    /// The columns of each system's working copy, and what is to come of it.
    pub COUNTS: struct Counts {
        size: uint,
        probes: uint,
        sides: ulong,
        wanted: uint,
        has_starts: uint,
    }
);

template!(SHARED; includes: &[&FACTOR, &STRIDES, &COUNTS]);
template!(SMALL = "alone.cl", "steps.cl", "small.cl"; includes: &[&SHARED, &TEAMS]);
template!(LARGE = "together.cl", "steps.cl", "large.cl"; includes: &[&SHARED],
    suffixes: &["_scale_rows", "_load", "_add_squares", "_judge", "_store"]);

/// With its loads and its tests, one element of a step takes as long as so many multiplications in a product.
const ELEMENT_WORK: usize = 32;

impl Counts {
    fn columns(self) -> usize {
        self.size + self.probes + self.sides
    }

    /// The numbers that `small.cl` keeps: the working copy, the multipliers, the squares, the pivots and the scales.
    fn room(self) -> usize {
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

/// For so many systems of one type. `args` are those of a `Systems`.
pub fn run(
    engine: &Engine,
    counts: Counts,
    (matrices, dtype): (usize, DType),
    args: Args,
) -> Result<()> {
    let work =
        (counts.size + ELEMENT_WORK).saturating_mul(counts.size).saturating_mul(counts.columns());
    let load = Load { dtype, matrices, room: counts.room(), lanes: counts.columns(), work };
    match load.room_bytes(engine).filter(|_| counts.size <= teams::GROUP) {
        Some(bytes) => {
            load.launch(engine, key(engine, &SMALL, "array_solve_small", dtype), bytes, &args)
        }
        None => run_large(engine, counts, (matrices, dtype), args),
    }
}

fn run_large(
    engine: &Engine,
    counts: Counts,
    (matrices, dtype): (usize, DType),
    mut args: Args,
) -> Result<()> {
    let Counts { size, probes, .. } = counts;
    let copy = Padded::by_columns(engine, [1, matrices, size, counts.columns()], dtype)?;
    let scales = Dense::new(engine, &[matrices, size + counts.columns()], DType::Int)?;
    let pivots = Dense::new(engine, &[matrices, size], DType::Int)?;
    let squares = Dense::new(engine, &[matrices, size + probes], dtype.part())?;
    args.extend(matrix_args(copy.matrix()));
    args.extend([scales.arg(), pivots.arg(), squares.arg(), ulong_arg(matrices)]);
    let mut key = key(engine, &LARGE, "array_solve", dtype);
    key.group = Some(teams::GROUP);
    let run_step = |step: &str, lines: usize| {
        let args = [&args[..], &[ulong_arg(lines)]].concat();
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let groups = if grid.is_serial() {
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
    if probes == 0 {
        return run_step("_store", 1);
    }
    let [factors, solutions] = copy.matrix().split_columns(size);
    triangular::solve(engine, factors, Triangle::Upper, solutions)?;
    run_step("_add_squares", size + probes)?;
    run_step("_judge", 1)?;
    run_step("_store", size)
}
