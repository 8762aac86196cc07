//! The Moore-Penrose pseudo-inverse, by the SVD. By default a singular value counts as 0 only if rounding errors in the
//! elements could have produced it.
//!
//! A column of years beside a column of ones gives a tiny singular value that is not due to rounding. So the columns
//! are first equilibrated by powers of two. With D for those scales, `D pinv(A D)` equals `pinv(A)` if no singular
//! value is dropped. If some are dropped, the null space is projected out of the result.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::decompositions::{Svd, is_well_conditioned, svd_by_gram_matrix};
use crate::compute::ops::linalg::least_squares::MAX_ROW_SPREAD;
use crate::compute::ops::linalg::{Normalized, equilibrated, float_matrices, in_precision_of, qr};

/// The SVD's own error is at most `SVD_ERROR * epsilon * sqrt(rows)` times the largest singular value.
const SVD_ERROR: f64 = 4.0;

/// Returns the pseudo-inverse. With a `cutoff` it follows NumPy's rule: a singular value of at most `cutoff` times the
/// largest counts as 0.
pub fn pseudo_inverse(array: &Array, cutoff: Option<f64>) -> Result<Array> {
    float_matrices(array, "pinv")?;
    if array.size() == 0 {
        return in_precision_of(&array.transposed().duplicate()?, array);
    }
    // A wide matrix is replaced by its adjoint, so all matrices below have at least as many rows as columns.
    let is_wide = array.length(-2) < array.length(-1);
    let adjoint_if_wide = |matrix: Array| if is_wide { matrix.adjoint() } else { Ok(matrix) };
    let normalized = Normalized::of(&adjoint_if_wide(array.clone())?.widened()?)?;
    let inverse = match cutoff {
        Some(cutoff) => {
            let svd = quickest_svd(&normalized.matrix, array.dtype())?;
            invert_svd(&svd, &svd.values.greater(svd.values.slice(-1, 0..1).times(cutoff)?)?)?
        }
        None => with_automatic_rank(&normalized.matrix, array.dtype())?,
    };
    in_precision_of(
        &normalized.or_nan(&adjoint_if_wide(inverse.ldexp(&normalized.scale)?)?)?,
        array,
    )
}

/// The pseudo-inverse without the singular values that rounding the elements to `input_type` could have produced.
fn with_automatic_rank(matrix: &Array, input_type: DType) -> Result<Array> {
    let columns = matrix.equilibration(&[-2])?.materialized()?;
    let scaled_matrix = matrix.ldexp(&columns)?.materialized()?;
    let svd = quickest_svd(&scaled_matrix, input_type)?;
    let is_kept = significant_values(&scaled_matrix, &svd, input_type)?.materialized()?;
    let inverse = invert_svd(&svd, &is_kept)?.ldexp(&columns.transposed())?;
    if is_kept.all()? {
        return Ok(inverse);
    }
    require_no_lost_rows(&scaled_matrix, &is_kept, input_type)?;
    // The minimum-norm solution has no component in the null space.
    let null_space =
        null_basis(&svd.right, &is_kept, &columns.transposed(), relative_svd_error(matrix))?;
    let project_out = |x: Array| x.minus(null_space.dot(&null_space.adjoint()?.dot(&x)?)?);
    // That component can be far larger than the solution, so a second pass removes the rounding error of the first.
    project_out(project_out(inverse)?.materialized()?)
}

/// Like [`Svd::of`], but by the quicker Gram matrix where that keeps all digits of a result of `input_type`.
fn quickest_svd(matrix: &Array, input_type: DType) -> Result<Svd> {
    if dtype::floating(input_type).part() != matrix.dtype().part() {
        matrix.compute()?;
        let (values, right) = svd_by_gram_matrix(matrix)?;
        if is_well_conditioned(&values)? {
            return Ok(Svd { left: matrix.dot(&right)?.over(&values)?, values, right });
        }
    }
    Svd::of(matrix)
}

/// Returns `V inverse(S) U^H`, with zeros for the singular values that are not kept.
fn invert_svd(Svd { left, values, right }: &Svd, is_kept: &Array) -> Result<Array> {
    right.times(is_kept.choose(values.reciprocal()?, 0)?)?.dot(&left.adjoint()?)
}

/// The bound on the SVD's own error, relative to the largest singular value.
fn relative_svd_error(matrix: &Array) -> f64 {
    SVD_ERROR * dtype::epsilon(matrix.dtype()) * (matrix.length(-2) as f64).sqrt()
}

/// The mask of the singular values that exceed both the SVD's error and the effect of rounding the elements of A, which
/// is at most `epsilon |u|^T |A| |v|`. Integers have no rounding error, and halves count as the floats that they are
/// computed in.
fn significant_values(
    matrix: &Array,
    Svd { left, values, right }: &Svd,
    input_type: DType,
) -> Result<Array> {
    let threshold = values.slice(-1, 0..1).times(relative_svd_error(matrix))?;
    if !input_type.is_float() {
        return values.greater(threshold);
    }
    let sensitivity = left.abs()?.times(matrix.abs()?.dot(&right.abs()?)?)?.sum(&[-2])?;
    values.greater(
        threshold.plus(sensitivity.times(dtype::epsilon(dtype::compute_type(input_type)))?)?,
    )
}

/// Returns orthonormal columns that span the null space of the unscaled matrix, followed by columns of zeros.
/// Components of at most `svd_error` are zeroed first, since `scales` would magnify them.
fn null_basis(right: &Array, is_kept: &Array, scales: &Array, svd_error: f64) -> Result<Array> {
    let vectors = right.abs()?.greater(svd_error)?.choose(right, 0)?.reverse(-1);
    let vectors = vectors.ldexp(&scales.plus(vectors.equilibration_after(scales, &[-2])?)?)?;
    is_kept.reverse(-1).choose(0, qr::factors(&vectors)?.0)
}

/// Fails if singular values were dropped only because some rows are far smaller than others, and vanished in the SVD's
/// error. That is so if equilibrating the rows too gives a higher rank.
fn require_no_lost_rows(matrix: &Array, is_kept: &Array, input_type: DType) -> Result<()> {
    let rows = matrix.equilibration(&[-1])?;
    if rows.reduce_all(&MAX)?.to_f64() - rows.reduce_all(&MIN)?.to_f64() <= MAX_ROW_SPREAD.into() {
        return Ok(());
    }
    let scaled_matrix = equilibrated(matrix)?.materialized()?;
    if significant_values(&scaled_matrix, &Svd::of(&scaled_matrix)?, input_type)?
        .count(&[-1])?
        .greater(is_kept.count(&[-1])?)?
        .any()?
    {
        fault!(
            Range,
            "the matrix has rows and columns of such different sizes that pinv would lose some. Solve with lstsq, or drop \
             the light ones with rtol:"
        );
    }
    Ok(())
}
