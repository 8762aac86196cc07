//! Least squares by QR, for one matrix whose rows and columns may have any scale.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::{equilibrated, identity, qr};
use crate::compute::ops::notation::NO_EXPONENT;
use crate::compute::ops::scan::select::select;
use crate::compute::ops::solve::solve_triangular;

/// Rows whose exponents differ by more than this are put in order, or the light ones would lose their digits.
pub const WEIGHTS: i32 = 8;
/// The columns are put in order up to so many times.
const PIVOTINGS: usize = 4;

/// Both have one type of floats, and `sides` has columns.
pub fn solution(matrix: &Array, sides: &Array) -> Result<Array> {
    if matrix.rank() > 2 || sides.rank() > 2 {
        fault!(
            Argument,
            "lstsq takes one matrix, not the shapes {:?} and {:?}",
            matrix.shape(),
            sides.shape()
        );
    }
    if matrix.size() == 0 {
        return matrix.transposed().dot(sides);
    }
    if matrix.length(0) >= matrix.length(1) {
        return nearest(matrix, sides);
    }
    let scales = matrix.equilibration(&[1])?;
    shortest(&matrix.scaled(&scales)?, &sides.scaled(&scales)?)
}

/// For at least as many equations as unknowns.
fn nearest(matrix: &Array, sides: &Array) -> Result<Array> {
    let (solution, upper) = fitted(matrix, sides)?;
    if !is_doubtful(matrix, &upper)? {
        return Ok(solution);
    }
    let order = Pivoting::of(matrix, "columns")?;
    let (solution, _) = fitted(&order.apply(matrix)?, &sides.pick(&order.rows, 0)?)?;
    solution.pick(&order.columns.sort_index(0)?, 0)
}

/// For fewer equations than unknowns.
fn shortest(matrix: &Array, sides: &Array) -> Result<Array> {
    let (adjoint, count) = (matrix.adjoint()?, matrix.length(0));
    let upper = qr::triangle(&adjoint, count)?;
    if !is_doubtful(&adjoint, &upper)? {
        return shortest_with(matrix, &upper, sides);
    }
    let order = Pivoting::of(&adjoint, "rows")?;
    let upper = qr::triangle(&order.apply(&adjoint)?, count)?;
    shortest_with(
        &matrix.pick(&order.columns, 0)?.widened()?,
        &upper,
        &sides.pick(&order.columns, 0)?,
    )
}

/// With A' for the adjoint, and R from the QR of that, the solution is A' (R'R)⁻¹ b. That is exact only for rows that are
/// nearly orthogonal, so the equations are first made so by the `upper` R of the given ones.
fn shortest_with(matrix: &Array, upper: &Array, sides: &Array) -> Result<Array> {
    let [matrix, sides] = solve_adjoint(upper, &[matrix, sides])?.split(1, matrix.length(1));
    let upper = qr::triangle(&matrix.adjoint()?, matrix.length(0))?;
    matrix.adjoint()?.dot(&solve_triangular(&upper, &[solve_adjoint(&upper, &[&sides])?])?)
}

/// With the equations and the unknowns in reverse order, a lower triangle is an upper one.
fn solve_adjoint(upper: &Array, sides: &[&Array]) -> Result<Array> {
    let sides = Vec::from_iter(sides.iter().map(|side| side.reverse(0)));
    Ok(solve_triangular(&upper.adjoint()?.reverse(0).reverse(1), &sides)?.reverse(0))
}

/// The solution, and R.
fn fitted(matrix: &Array, sides: &Array) -> Result<(Array, Array)> {
    let count = matrix.length(1);
    let (reduced, scales) = scaled_triangle(&matrix.followed_by(sides, 1)?, count)?;
    let ([upper, sides], [of_unknowns, of_sides]) =
        (reduced.split(1, count), scales.split(1, count));
    Ok((
        solve_triangular(&upper, &[sides])?.scaled(&of_unknowns.transposed().minus(of_sides)?)?,
        upper,
    ))
}

/// [`qr::triangle`] once all columns are scaled. Then the exponents of those scales, as a row.
fn scaled_triangle(matrix: &Array, count: usize) -> Result<(Array, Array)> {
    let scales = matrix.equilibration(&[0])?.stored()?;
    Ok((qr::triangle(&matrix.scaled(&scales)?, count)?, scales))
}

fn is_doubtful(matrix: &Array, upper: &Array) -> Result<bool> {
    // Some rows may be far heavier than others.
    let rows = matrix.exponents()?.max(&[1])?;
    let is_light = rows.greater(NO_EXPONENT)?.and(rows.plus(WEIGHTS)?.less(rows.max(&[])?)?)?;
    is_light.or(is_dependent(upper)?)?.any()
}

/// For R: set if the rounding of its columns, times the size of its inverse, is as large as a solution.
fn is_dependent(upper: &Array) -> Result<Array> {
    let inverse = solve_triangular(upper, &[identity(upper, upper.length(0))?])?;
    let growth =
        upper.abs_squared()?.sum(&[0])?.transposed().times(inverse.abs_squared()?)?.sum(&[])?;
    growth.less((8.0 * dtype::epsilon(upper.dtype())).powi(-2))?.inverted()
}

/// Orders of the rows and of the columns in which heavy rows do not drown light ones, after Cox and Higham, 1998. That
/// has the heaviest row first, and R's diagonal falling.
struct Pivoting {
    rows: Array,
    columns: Array,
}

impl Pivoting {
    /// The columns are the `lines` of the caller's matrix.
    fn of(matrix: &Array, lines: &str) -> Result<Self> {
        refuse_dependent(matrix, lines)?;
        refuse_lost_rows(matrix)?;
        let heaviest_first =
            |axis| matrix.exponents()?.max(&[axis])?.negated()?.flat()?.sort_index(0);
        let mut order = Self { rows: heaviest_first(1)?, columns: heaviest_first(0)? };
        for _ in 0..PIVOTINGS {
            let (upper, scales) = scaled_triangle(&order.apply(matrix)?, matrix.length(1))?;
            let sizes = upper.diagonal()?.exponents()?.minus(scales.flat()?)?;
            if !sizes.differences()?.greater(WEIGHTS / 2)?.any()? {
                break;
            }
            order.columns = order.columns.pick(&sizes.negated()?.sort_index(0)?, 0)?;
        }
        Ok(order)
    }

    /// The matrix in these orders, in the widest floats.
    fn apply(&self, matrix: &Array) -> Result<Array> {
        matrix.pick(&self.rows, 0)?.pick(&self.columns, 1)?.widened()
    }
}

/// Where the exponents of rows differ too much, the squares of the light ones are lost even in the widest floats.
fn refuse_lost_rows(matrix: &Array) -> Result<()> {
    let rows = matrix.exponents()?.max(&[1])?;
    let rows = select(&rows, &rows.greater(NO_EXPONENT)?)?;
    let most = if matrix.engine.widest_float() == DType::Double { 450.0 } else { 40.0 };
    if rows.total(&MAX)?.to_f64() - rows.total(&MIN)?.to_f64() > most {
        fault!(
            Range,
            "the equations differ in weight by more than 2**{most}, which this device's floats cannot solve"
        );
    }
    Ok(())
}

/// The columns count as dependent only if they are so with the rows scaled too.
fn refuse_dependent(matrix: &Array, lines: &str) -> Result<()> {
    let seems_dependent =
        |form: &Array| is_dependent(&scaled_triangle(form, form.length(1))?.0)?.any();
    if matrix.is_finite()?.all()?
        && seems_dependent(matrix)?
        && seems_dependent(&equilibrated(matrix)?)?
    {
        fault!(Argument, "the matrix is singular: its {lines} are not independent");
    }
    Ok(())
}
