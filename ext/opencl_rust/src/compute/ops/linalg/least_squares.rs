//! Least squares by Householder QR (LAPACK's `gels`), for one matrix of full rank whose rows and columns may have any
//! scale.
//!
//! Plain QR is tried first. If the rows differ widely in magnitude (a stiff, weighted problem) or R is nearly singular,
//! the problem is solved again with sorted rows and pivoted columns, in the device's widest floats.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::{equilibrated, identity, qr};
use crate::compute::ops::notation::NO_EXPONENT;
use crate::compute::ops::scan::select::select;
use crate::compute::ops::solve::solve_triangular;

/// If the exponents of the rows' largest elements differ by more than this, the rows are sorted. Otherwise the small
/// rows would lose their digits.
pub const MAX_ROW_SPREAD: i32 = 8;
/// The most times that the columns are reordered.
const MAX_PIVOTING_ROUNDS: usize = 4;

/// Returns the least-squares solution, or the minimum-norm solution if there are fewer equations than unknowns.
/// `matrix` and `rhs` have the same float type, and `rhs` is a matrix.
pub fn solution(matrix: &Array, rhs: &Array) -> Result<Array> {
    if matrix.rank() > 2 || rhs.rank() > 2 {
        fault!(
            Argument,
            "lstsq takes one matrix, not the shapes {:?} and {:?}",
            matrix.shape(),
            rhs.shape()
        );
    }
    if matrix.size() == 0 {
        return matrix.transposed().dot(rhs);
    }
    if matrix.length(0) >= matrix.length(1) {
        return overdetermined(matrix, rhs);
    }
    let scales = matrix.equilibration(&[1])?;
    underdetermined(&matrix.ldexp(&scales)?, &rhs.ldexp(&scales)?)
}

/// The least-squares solution, for at least as many equations as unknowns.
fn overdetermined(matrix: &Array, rhs: &Array) -> Result<Array> {
    let (solution, upper) = solve_by_qr(matrix, rhs)?;
    if !needs_pivoting(matrix, &upper)? {
        return Ok(solution);
    }
    let order = Pivoting::of(matrix, "columns")?;
    let (solution, _) = solve_by_qr(&order.apply(matrix)?, &rhs.take_clamped(&order.rows, 0)?)?;
    solution.take_clamped(&order.columns.sort_index(0)?, 0)
}

/// The minimum-norm solution, for fewer equations than unknowns.
fn underdetermined(matrix: &Array, rhs: &Array) -> Result<Array> {
    let (adjoint, count) = (matrix.adjoint()?, matrix.length(0));
    let upper = qr::r_factor(&adjoint, count)?;
    if !needs_pivoting(&adjoint, &upper)? {
        return minimum_norm_solution(matrix, &upper, rhs);
    }
    let order = Pivoting::of(&adjoint, "rows")?;
    let upper = qr::r_factor(&order.apply(&adjoint)?, count)?;
    minimum_norm_solution(
        &matrix.take_clamped(&order.columns, 0)?.widened()?,
        &upper,
        &rhs.take_clamped(&order.columns, 0)?,
    )
}

/// Solves by the seminormal equations, `x = A^H inverse(R^H R) b`, with R from the QR of `A^H`. That is accurate only
/// for nearly orthogonal rows. So the equations are first orthogonalized by `upper`, the R of the original `A^H`.
fn minimum_norm_solution(matrix: &Array, upper: &Array, rhs: &Array) -> Result<Array> {
    let [matrix, rhs] = solve_adjoint(upper, &[matrix, rhs])?.split(1, matrix.length(1));
    let upper = qr::r_factor(&matrix.adjoint()?, matrix.length(0))?;
    matrix.adjoint()?.dot(&solve_triangular(&upper, &[solve_adjoint(&upper, &[&rhs])?])?)
}

/// Solves `upper^H x = rhs`. With the equations and the unknowns in reverse order, a lower triangle is an upper one.
fn solve_adjoint(upper: &Array, rhs: &[&Array]) -> Result<Array> {
    let rhs = Vec::from_iter(rhs.iter().map(|columns| columns.reverse(0)));
    Ok(solve_triangular(&upper.adjoint()?.reverse(0).reverse(1), &rhs)?.reverse(0))
}

/// Returns the least-squares solution by plain QR of `[matrix | rhs]`, and R of the equilibrated columns.
fn solve_by_qr(matrix: &Array, rhs: &Array) -> Result<(Array, Array)> {
    let count = matrix.length(1);
    let (reduced, scales) = equilibrated_r(&matrix.concatenate(rhs, 1)?, count)?;
    let ([upper, rhs], [unknown_scales, rhs_scales]) =
        (reduced.split(1, count), scales.split(1, count));
    Ok((
        solve_triangular(&upper, &[rhs])?.ldexp(&unknown_scales.transposed().minus(rhs_scales)?)?,
        upper,
    ))
}

/// Equilibrates the columns, and returns their [`qr::r_factor`] and the exponents of their scales as a row.
fn equilibrated_r(matrix: &Array, count: usize) -> Result<(Array, Array)> {
    let scales = matrix.equilibration(&[0])?.materialized()?;
    Ok((qr::r_factor(&matrix.ldexp(&scales)?, count)?, scales))
}

/// Whether plain QR, which gave the R in `upper`, cannot be trusted for `matrix`. Waits for the device.
fn needs_pivoting(matrix: &Array, upper: &Array) -> Result<bool> {
    // Some rows may be far larger than others.
    let rows = matrix.exponents()?.max(&[1])?;
    let is_small_row =
        rows.greater(NO_EXPONENT)?.and(rows.plus(MAX_ROW_SPREAD)?.less(rows.max(&[])?)?)?;
    is_small_row.or(is_rank_deficient(upper)?)?.any()
}

/// A mask of one element, set if R is numerically singular: a rounding error in its columns, times the norm of its
/// inverse, would be as large as a solution.
fn is_rank_deficient(upper: &Array) -> Result<Array> {
    let inverse = solve_triangular(upper, &[identity(upper, upper.length(0))?])?;
    let growth =
        upper.abs_squared()?.sum(&[0])?.transposed().times(inverse.abs_squared()?)?.sum(&[])?;
    growth.less((8.0 * dtype::epsilon(upper.dtype())).powi(-2))?.inverted()
}

/// Permutations of the rows and the columns that make QR stable for rows of very different magnitudes (Cox and Higham,
/// 1998): the largest row comes first, and the diagonal of R decreases, as with column pivoting.
struct Pivoting {
    rows: Array,
    columns: Array,
}

impl Pivoting {
    /// Finds the permutations, or fails if the problem cannot be solved. `lines` is the word for error messages:
    /// whether the columns of `matrix` are the user's "rows" or "columns".
    fn of(matrix: &Array, lines: &str) -> Result<Self> {
        require_full_rank(matrix, lines)?;
        require_solvable_weights(matrix)?;
        let largest_first =
            |axis| matrix.exponents()?.max(&[axis])?.negated()?.flat()?.sort_index(0);
        let mut order = Self { rows: largest_first(1)?, columns: largest_first(0)? };
        for _ in 0..MAX_PIVOTING_ROUNDS {
            let (upper, scales) = equilibrated_r(&order.apply(matrix)?, matrix.length(1))?;
            let sizes = upper.diagonal()?.exponents()?.minus(scales.flat()?)?;
            if !sizes.diff()?.greater(MAX_ROW_SPREAD / 2)?.any()? {
                break;
            }
            order.columns = order.columns.take_clamped(&sizes.negated()?.sort_index(0)?, 0)?;
        }
        Ok(order)
    }

    /// Returns the permuted matrix, in the widest floats.
    fn apply(&self, matrix: &Array) -> Result<Array> {
        matrix.take_clamped(&self.rows, 0)?.take_clamped(&self.columns, 1)?.widened()
    }
}

/// Fails if the rows differ so much in magnitude that the squares of the small ones underflow even in the widest
/// floats.
fn require_solvable_weights(matrix: &Array) -> Result<()> {
    let rows = matrix.exponents()?.max(&[1])?;
    let rows = select(&rows, &rows.greater(NO_EXPONENT)?)?;
    let max_spread = if matrix.engine.widest_float() == DType::Double { 450.0 } else { 40.0 };
    if rows.reduce_all(&MAX)?.to_f64() - rows.reduce_all(&MIN)?.to_f64() > max_spread {
        fault!(
            Range,
            "the equations differ in weight by more than 2**{max_spread}, which this device's floats cannot solve"
        );
    }
    Ok(())
}

/// Fails if the columns of a finite matrix are linearly dependent, both as given and with the rows equilibrated.
fn require_full_rank(matrix: &Array, lines: &str) -> Result<()> {
    let seems_dependent =
        |form: &Array| is_rank_deficient(&equilibrated_r(form, form.length(1))?.0)?.any();
    if matrix.is_finite()?.all()?
        && seems_dependent(matrix)?
        && seems_dependent(&equilibrated(matrix)?)?
    {
        fault!(Argument, "the matrix is singular: its {lines} are not independent");
    }
    Ok(())
}
