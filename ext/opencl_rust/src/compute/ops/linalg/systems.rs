//! The drivers for linear systems: `solve`, `lstsq`, `inv` and `cholesky`. Square systems are solved whatever the scale
//! of their rows and columns, and singular matrices raise an error.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::{identity, least_squares, must_be_square, require_no_faults};
use crate::compute::ops::matmul;
use crate::compute::ops::notation::MATRIX_AXES;
use crate::compute::ops::solve::{self, system::attempt};

/// The most times that a matrix that seems singular is rescaled, and the most steps of iterative refinement.
const MAX_RETRIES: usize = 3;

/// Solves `matrix * x = rhs` for square matrices. `result` is the type that a product of the two operands would have.
pub fn solve(matrix: &Array, rhs: &Array, result: DType) -> Result<Array> {
    with_rhs_columns(matrix, rhs, ("solve", result), |matrix, rhs| solution(matrix, Some(rhs)))
}

/// Like [`solve()`], in the least-squares sense, for one matrix of any shape and full rank.
pub fn lstsq(matrix: &Array, rhs: &Array, result: DType) -> Result<Array> {
    with_rhs_columns(matrix, rhs, ("lstsq", result), least_squares::solution)
}

pub fn inverse(matrix: &Array) -> Result<Array> {
    must_be_square(matrix, "inv")?;
    solution(&matrix.as_floats()?, None)?.cast(dtype::floating(matrix.dtype()))
}

/// Returns the lower Cholesky factor, reading only the lower triangle. Fails if a matrix is not positive definite.
pub fn cholesky(matrix: &Array) -> Result<Array> {
    must_be_square(matrix, "cholesky")?;
    let factor = solve::cholesky(&matrix.as_floats()?.transposed())?.transposed();
    let lower = factor.tril(0)?.cast(dtype::floating(matrix.dtype()))?.materialized()?;
    require_no_faults(
        &factor.diagonal()?.real()?.greater(0)?.inverted()?,
        factor.batch(),
        "is not positive definite",
    )?;
    Ok(lower)
}

/// Checks the shapes and calls `solver` with both operands in one float type, and with a vector `rhs` as one column.
/// Returns the solution in the float type for `result`, as a vector if `rhs` was one.
fn with_rhs_columns(
    matrix: &Array,
    rhs: &Array,
    (method, result): (&str, DType),
    solver: fn(&Array, &Array) -> Result<Array>,
) -> Result<Array> {
    if method == "solve" {
        must_be_square(matrix, method)?;
    }
    let columns = if rhs.rank() == 1 { rhs.expand_dims(1) } else { rhs.clone() };
    if matrix.rank() < 2 || columns.length(-2) != matrix.length(-2) {
        let (one, other) = (matrix.shape(), rhs.shape());
        fault!(
            Argument,
            "the shapes {one:?} and {other:?} do not match: {method} needs as many rows in each"
        );
    }
    let (matrix, columns) = (matrix.as_floats()?, columns.as_floats()?);
    let work = matmul::types_for(&matrix, &(&columns).into()).work;
    let solution =
        solver(&matrix.cast(work)?, &columns.cast(work)?)?.cast(dtype::floating(result))?;
    // The solution may be a view of a larger workspace, which a copy lets go of.
    let solution = solution.duplicate()?;
    Ok(if rhs.rank() == 1 { solution.squeeze(-1) } else { solution })
}

/// Returns the solution for `rhs`, or without `rhs` the inverse. Matrices that seem singular are rescaled and tried
/// again, and suspect solutions are refined.
fn solution(matrix: &Array, rhs: Option<&Array>) -> Result<Array> {
    let mut last = attempt(matrix, rhs, None)?;
    let mut initial_scales = None;
    if !last.is_any_suspect()? {
        return Ok(last.solution);
    }
    // A matrix may seem singular only because its columns were scaled badly. Each attempt proposes better scales.
    for _ in 0..MAX_RETRIES {
        if last.is_any_singular()? {
            last = attempt(matrix, rhs, Some(initial_scales.insert(last.next_scales)))?;
        }
    }
    if last.is_any_singular()? {
        // A matrix that is not finite raises no error: its NaN reaches the solution instead.
        let faults = last.is_singular.and(matrix.is_finite()?.all_along(MATRIX_AXES)?)?;
        require_no_faults(
            &faults,
            faults.batch(),
            "is singular, or so nearly that no digit of a solution would be right",
        )?;
    }
    let rhs = rhs.map_or_else(|| identity(matrix, matrix.length(-1)), |rhs| Ok(rhs.clone()))?;
    refined(matrix, last.solution, &rhs, initial_scales.as_ref())
}

/// Iterative refinement (LAPACK's `gerfs`): solves for the residual until each equation holds to a few rounding errors
/// of its own terms. This componentwise test does not depend on any scaling (Skeel, 1980).
fn refined(
    matrix: &Array,
    mut solution: Array,
    rhs: &Array,
    initial_scales: Option<&Array>,
) -> Result<Array> {
    for _ in 0..MAX_RETRIES {
        let residual = rhs.minus(matrix.dot(&solution)?)?;
        let allowed =
            matrix.abs()?.dot(&solution.abs()?)?.times(2.0 * dtype::epsilon(matrix.dtype()))?;
        if !residual.abs()?.greater(allowed)?.any()? {
            break;
        }
        let residual = residual.is_finite()?.choose(&residual, 0)?;
        solution = solution.plus(attempt(matrix, Some(&residual), initial_scales)?.solution)?;
    }
    Ok(solution)
}
