//! Linear equations. Square matrices are solved whatever the scale of their rows and columns, and singular ones refused.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::{identity, least_squares, must_be_square, refuse};
use crate::compute::ops::matmul;
use crate::compute::ops::notation::MATRIX;
use crate::compute::ops::solve::{self, system::attempt};

/// A matrix that seems singular is scaled anew up to so many times. A solution is refined as often.
const RETRIES: usize = 3;

/// `result` is the type of a product of the two.
pub fn solve(matrix: &Array, sides: &Array, result: DType) -> Result<Array> {
    for_columns(matrix, sides, ("solve", result), |matrix, sides| solution(matrix, Some(sides)))
}

pub fn lstsq(matrix: &Array, sides: &Array, result: DType) -> Result<Array> {
    for_columns(matrix, sides, ("lstsq", result), least_squares::solution)
}

pub fn inverse(matrix: &Array) -> Result<Array> {
    must_be_square(matrix, "inv")?;
    solution(&matrix.as_floats()?, None)?.cast(dtype::floating(matrix.dtype()))
}

/// The lower factor, from the lower triangle.
pub fn cholesky(matrix: &Array) -> Result<Array> {
    must_be_square(matrix, "cholesky")?;
    let factor = solve::cholesky(&matrix.as_floats()?.transposed())?.transposed();
    let lower = factor.tril(0)?.cast(dtype::floating(matrix.dtype()))?.stored()?;
    refuse(
        &factor.diagonal()?.real()?.greater(0)?.inverted()?,
        factor.batch(),
        "is not positive definite",
    )?;
    Ok(lower)
}

/// Gives `solver` both sides as floats of one type, with a vector as one column, and its answer in the caller's form.
fn for_columns(
    matrix: &Array,
    sides: &Array,
    (method, result): (&str, DType),
    solver: fn(&Array, &Array) -> Result<Array>,
) -> Result<Array> {
    if method == "solve" {
        must_be_square(matrix, method)?;
    }
    let columns = if sides.rank() == 1 { sides.expand_dims(1) } else { sides.clone() };
    if matrix.rank() < 2 || columns.length(-2) != matrix.length(-2) {
        let (one, other) = (matrix.shape(), sides.shape());
        fault!(
            Argument,
            "the shapes {one:?} and {other:?} do not match: {method} needs as many rows in each"
        );
    }
    let (matrix, columns) = (matrix.as_floats()?, columns.as_floats()?);
    let work = matmul::types_for(&matrix, &(&columns).into()).work;
    let solution =
        solver(&matrix.cast(work)?, &columns.cast(work)?)?.cast(dtype::floating(result))?;
    // A copy frees the rest of whatever the solution is a view of.
    let solution = solution.duplicate()?;
    Ok(if sides.rank() == 1 { solution.squeeze(-1) } else { solution })
}

/// The solution for these `sides`, or else the inverse.
fn solution(matrix: &Array, sides: Option<&Array>) -> Result<Array> {
    let mut last = attempt(matrix, sides, None)?;
    let mut starts = None;
    if !last.is_in_doubt()? {
        return Ok(last.solution);
    }
    // Unknowns that came out large were scaled badly.
    for _ in 0..RETRIES {
        if last.is_any_singular()? {
            last = attempt(matrix, sides, Some(starts.insert(last.better_starts)))?;
        }
    }
    if last.is_any_singular()? {
        // NaN in a matrix reaches its solution instead.
        let faults = last.is_singular.and(matrix.is_finite()?.all_along(MATRIX)?)?;
        refuse(
            &faults,
            faults.batch(),
            "is singular, or so nearly that no digit of a solution would be right",
        )?;
    }
    let sides =
        sides.map_or_else(|| identity(matrix, matrix.length(-1)), |sides| Ok(sides.clone()))?;
    refined(matrix, last.solution, &sides, starts.as_ref())
}

/// Solves for what is left over, until each equation is met to a few roundings of its own terms. That does not depend on
/// any scale: Skeel, 1980.
fn refined(
    matrix: &Array,
    mut solution: Array,
    sides: &Array,
    starts: Option<&Array>,
) -> Result<Array> {
    for _ in 0..RETRIES {
        let residual = sides.minus(matrix.dot(&solution)?)?;
        let allowed =
            matrix.abs()?.dot(&solution.abs()?)?.times(2.0 * dtype::epsilon(matrix.dtype()))?;
        if !residual.abs()?.greater(allowed)?.any()? {
            break;
        }
        let residual = residual.is_finite()?.choose(&residual, 0)?;
        solution = solution.plus(attempt(matrix, Some(&residual), starts)?.solution)?;
    }
    Ok(solution)
}
