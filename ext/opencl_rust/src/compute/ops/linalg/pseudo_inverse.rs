//! The pseudo-inverse. A singular value counts as 0 only if the rounding of the elements could have made it.
//!
//! A column of years beside one of ones makes a tiny singular value that no rounding has made. So the columns are first
//! scaled to one size, by powers of two. With D for the scales, D pinv(A D) is pinv(A) if no value is dropped.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::reduction::{MAX, MIN};
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::decompositions::{Svd, are_even, from_squares};
use crate::compute::ops::linalg::least_squares::WEIGHTS;
use crate::compute::ops::linalg::{Normalized, equilibrated, in_precision_of, matrices, qr};

/// The decomposition's own error is at most so many roundings of the largest value, times the root of the side.
const NOISE: f64 = 4.0;

/// With a `cutoff` it follows NumPy's rule: what is at most so many times the largest value counts as 0.
pub fn pseudo_inverse(array: &Array, cutoff: Option<f64>) -> Result<Array> {
    matrices(array, "pinv")?;
    if array.size() == 0 {
        return in_precision_of(&array.transposed().duplicate()?, array);
    }
    // No matrix from here on is wide.
    let is_wide = array.length(-2) < array.length(-1);
    let upright = |matrix: Array| if is_wide { matrix.adjoint() } else { Ok(matrix) };
    let normalized = Normalized::of(&upright(array.clone())?.widened()?)?;
    let inverse = match cutoff {
        Some(cutoff) => {
            let svd = decomposed(&normalized.matrix, array.dtype())?;
            inverted(&svd, &svd.values.greater(svd.values.slice(-1, 0..1).times(cutoff)?)?)?
        }
        None => within_rounding(&normalized.matrix, array.dtype())?,
    };
    in_precision_of(&normalized.or_nan(&upright(inverse.scaled(&normalized.scale)?)?)?, array)
}

/// The elements of `matrix` have been rounded to the type `given`.
fn within_rounding(matrix: &Array, given: DType) -> Result<Array> {
    let columns = matrix.equilibration(&[-2])?.stored()?;
    let even = matrix.scaled(&columns)?.stored()?;
    let svd = decomposed(&even, given)?;
    let is_kept = above_rounding(&even, &svd, given)?.stored()?;
    let inverse = inverted(&svd, &is_kept)?.scaled(&columns.transposed())?;
    if is_kept.all()? {
        return Ok(inverse);
    }
    refuse_lost_rows(&even, &is_kept, given)?;
    // The shortest solution has no part in the null space.
    let null_space = null_basis(&svd.right, &is_kept, &columns.transposed(), noise(matrix))?;
    inverse.minus(null_space.dot(&null_space.adjoint()?.dot(&inverse)?)?)
}

/// As [`Svd::of`], by the quicker way where that keeps the digits of a result of the type `given`.
fn decomposed(matrix: &Array, given: DType) -> Result<Svd> {
    if dtype::floating(given).part() != matrix.dtype().part() {
        matrix.compute()?;
        let (values, right) = from_squares(matrix)?;
        if are_even(&values)? {
            return Ok(Svd { left: matrix.dot(&right)?.over(&values)?, values, right });
        }
    }
    Svd::of(matrix)
}

fn inverted(Svd { left, values, right }: &Svd, is_kept: &Array) -> Result<Array> {
    right.times(is_kept.choose(values.reciprocal()?, 0)?)?.dot(&left.adjoint()?)
}

fn noise(matrix: &Array) -> f64 {
    NOISE * dtype::epsilon(matrix.dtype()) * (matrix.length(-2) as f64).sqrt()
}

/// The mask of the values that are real. Roundings of the elements of A move a value by at most |u|' |A| |v| of them.
/// Integers have none, and halves count as the floats that they are computed in.
fn above_rounding(
    matrix: &Array,
    Svd { left, values, right }: &Svd,
    given: DType,
) -> Result<Array> {
    let least = values.slice(-1, 0..1).times(noise(matrix))?;
    if !given.is_float() {
        return values.greater(least);
    }
    let reach = left.abs()?.times(matrix.abs()?.dot(&right.abs()?)?)?.sum(&[-2])?;
    values.greater(least.plus(reach.times(dtype::epsilon(dtype::computed(given)))?)?)
}

/// Orthonormal columns that span the null space of the unscaled matrix, and then columns of zeros. The `scales` would
/// magnify a component that is only `noise`.
fn null_basis(right: &Array, is_kept: &Array, scales: &Array, noise: f64) -> Result<Array> {
    let vectors = right.abs()?.greater(noise)?.choose(right, 0)?.reverse(-1);
    let vectors = vectors.scaled(&scales.plus(vectors.equilibration_after(scales, &[-2])?)?)?;
    is_kept.reverse(-1).choose(0, qr::factors(&vectors)?.0)
}

/// Far lighter rows than others drown in the decomposition's own error. With the rows scaled too, they count.
fn refuse_lost_rows(matrix: &Array, is_kept: &Array, given: DType) -> Result<()> {
    let rows = matrix.equilibration(&[-1])?;
    if rows.total(&MAX)?.to_f64() - rows.total(&MIN)?.to_f64() <= WEIGHTS.into() {
        return Ok(());
    }
    let even = equilibrated(matrix)?.stored()?;
    if above_rounding(&even, &Svd::of(&even)?, given)?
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
