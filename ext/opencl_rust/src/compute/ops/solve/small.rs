//! Matrices so small that one work-item keeps each in its registers: `small.cl`.

use crate::compute::arrays::{Array, Dense, Engine, checks};
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::memory::Doubts;
use crate::compute::model::DType;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::solve::blocks::{self, launch_each, matrix_args};
use crate::compute::ops::solve::side_of;
use crate::compute::programs::{Args, Buffer, int_arg, long_arg};

template!(SOLVE = "../matrix/number.cl", "factor.cl", "small.cl", "small_solve.cl");
template!(INVERSE = "../matrix/number.cl", "factor.cl", "small.cl", "small_inverse.cl");

/// So many matrices of at most this side would leave the work-groups of `lu.cl` nearly idle.
const MANY: usize = 64;
const SMALL: usize = 4;

fn key(template: &'static Template, name: &'static str, dtype: DType) -> KernelKey {
    let mut key = blocks::key(template, name, dtype);
    key.define_number("SMALL", SMALL);
    key
}

/// Factors a batch of many tiny matrices, and solves for the columns after theirs. It says whether they are such.
pub fn solve(engine: &Engine, whole: Matrix, pivots: &Dense) -> Result<bool> {
    let [_, batches, size, columns] = whole.lengths();
    if size > SMALL || columns > 4 * SMALL || batches < MANY {
        return Ok(false);
    }
    let mut args = Args::from_iter(matrix_args(whole));
    args.extend([pivots.arg(), int_arg(size), int_arg(columns), long_arg(batches)]);
    let key = key(&SOLVE, "array_lu_small", whole.dtype);
    launch_each(engine, key, (batches, size * size * columns), whole.dtype, &args)?;
    Ok(true)
}

/// The inverses in one launch, if all matrices are tiny, evenly scaled and far from singular. It waits.
pub fn plain_inverse(square: &Array) -> Result<Option<Array>> {
    let engine = &square.engine;
    let size = side_of(square)?;
    let dtype = square.dtype();
    if size > SMALL || square.size() == 0 || !dtype.is_float() || dtype == DType::Half {
        return Ok(None);
    }
    let batches = square.size() / (size * size);
    let matrices = square.dense()?;
    let inverses = Dense::new(engine, square.shape(), dtype)?;
    let doubt = checks::new_flag(engine)?;
    let key = key(&INVERSE, "array_inverse_small", dtype);
    launch_each(
        engine,
        key,
        (batches, 2 * size.pow(3)),
        dtype,
        &[
            matrices.arg(),
            long_arg(matrices.offset()),
            inverses.arg(),
            Buffer::Block(checks::page_of(engine, &doubt, Doubts::default())).arg(),
            int_arg(doubt.index),
            int_arg(size),
            long_arg(batches),
        ],
    )?;
    let (is_in_doubt, ()) = checks::is_set_before(engine, &doubt, || Ok(()))?;
    Ok((!is_in_doubt).then(|| Array::new(engine, inverses)))
}
