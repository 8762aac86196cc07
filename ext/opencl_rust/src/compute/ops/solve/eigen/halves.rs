//! The eigenvectors of a tridiagonal matrix by divide and conquer, from blocks of one row up: `halves.cl`.

use crate::compute::arrays::{Dense, Engine, Term, map};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::matmul::choice::multiply;
use crate::compute::ops::matmul::launch::Matmul;
use crate::compute::ops::matrix::padded::Padded;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::ops::solve::blocks::{FACTOR, key, launch_each, matrix_args};
use crate::compute::ops::solve::eigen::tridiagonal::Tridiagonal;
use crate::compute::programs::{Args, uint_arg, ulong_arg};

template!(HALVES = "halves.cl"; includes: &[&FACTOR]);

/// The steps of a merge as `halves.cl` numbers them, and the multiplications that each is worth for two rows.
const STEPS: [(usize, usize); 4] = [(0, 1), (1, 256), (2, 32), (3, 64)];
/// The lists that the steps pass on. Each has a number for each row.
const LISTS: usize = 4;
/// The numbers after each list, which a vector's load may take in.
const SLACK: usize = 8;

/// Writes the `values`, and gives the vectors.
pub fn decompose(engine: &Engine, tridiagonal: &Tridiagonal, values: &Dense) -> Result<Padded> {
    let dtype = values.dtype();
    let rows = values.size();
    let size = values.shape().last().copied().unwrap_or(1);
    let lists = map::evaluate(engine, &Term::integer(dtype, 0)?, &[LISTS, rows + SLACK], "fill")?;
    let places = Dense::new(engine, &[2, rows], DType::UInt)?;
    let mut key = key(&HALVES, "array_merge_halves", dtype);
    key.define_number("SLACK", SLACK);
    key.group = Some(64);
    // Each row has the columns of its own block.
    let lengths = |width: usize| [1, rows / size, size, size.min(width)];
    let mut vectors = Padded::by_columns(engine, lengths(1), dtype)?;
    for width in (0..size.next_power_of_two().ilog2()).map(|level| 1 << level) {
        let mixing = Padded::zeros(engine, lengths(2 * width), dtype)?;
        for (step, work) in STEPS {
            let mut args = Args::from_iter(matrix_args(vectors.matrix()));
            args.extend(matrix_args(mixing.matrix()));
            args.extend(
                [&tridiagonal.diagonal, &tridiagonal.below, values, &lists, &places]
                    .map(Dense::arg),
            );
            args.extend([ulong_arg(rows), uint_arg(size), uint_arg(width), uint_arg(step)]);
            launch_each(engine, key.clone(), (rows, work * width), dtype, &args)?;
        }
        if width == 1 {
            vectors = mixing;
        } else {
            let merged = Padded::by_columns(engine, lengths(2 * width), dtype)?;
            mix(engine, vectors.matrix(), mixing.matrix(), merged.matrix())?;
            vectors = merged;
        }
    }
    Ok(vectors)
}

/// Multiplies the vectors of each half by its rows of `mixing`. The last half may be short.
fn mix(engine: &Engine, vectors: Matrix, mixing: Matrix, merged: Matrix) -> Result<()> {
    let [_, _, size, width] = vectors.lengths();
    let whole = size / width;
    for (first, count, side) in [(0, whole, width), (whole * width, 1, size % width)] {
        let [left, right, out] = [vectors, mixing, merged].map(|band| Matrix {
            outer: band.inner,
            inner: Axis { length: count, stride: width as isize },
            ..band.rows_in(first..first + side)
        });
        let left = left.columns_in(0..side);
        multiply(engine, Matmul { left, right, out, subtracts: false, epilogue: None })?;
    }
    Ok(())
}
