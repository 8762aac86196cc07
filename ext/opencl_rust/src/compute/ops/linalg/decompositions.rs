//! QR, eigenvectors and singular vectors.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::ops::linalg::{Normalized, in_precision_of, matrices, must_be_square, qr};
use crate::compute::ops::notation::MATRIX;
use crate::compute::ops::solve::eigen;

/// From doubles, the left vectors of floats are orthogonal as they come if the singular values spread no more.
const SPREAD: f64 = 2e4;

/// The singular vectors, each a column, and their values as a row, the largest first.
pub struct Svd {
    pub left: Array,
    pub values: Array,
    pub right: Array,
}

pub fn qr(array: &Array) -> Result<(Array, Array)> {
    let matrix = matrices(array, "qr")?;
    let scales = matrix.equilibration(&[-2])?.stored()?;
    let (basis, upper) = qr::factors(&matrix.scaled(&scales)?)?;
    Ok((
        in_precision_of(&basis, array)?,
        in_precision_of(&upper.scaled(&scales.negated()?)?, array)?,
    ))
}

/// The values and the vectors of Hermitian matrices, from their lower triangles.
pub fn eigh(array: &Array) -> Result<(Array, Array)> {
    must_be_square(array, "eigh")?;
    let lower = matrices(array, "eigh")?;
    let (values, vectors) = if eigen::takes_any_matrix(&lower) {
        eigen::eigh(&lower)?
    } else {
        let above = lower.transposed().triu(1)?.conj()?;
        let normalized =
            Normalized::of(&lower.tril(-1)?.plus(above)?.plus(lower.real()?.tril(0)?.triu(0)?)?)?;
        let (values, vectors) = eigen::eigh(&normalized.matrix)?;
        (normalized.unscaled(&values.expand_dims(-2))?.squeeze(-2), normalized.or_nan(&vectors)?)
    };
    Ok((in_precision_of(&values, array)?, in_precision_of(&vectors, array)?))
}

/// U, the values, and the adjoint of V.
pub fn svd(array: &Array) -> Result<(Array, Array, Array)> {
    let normalized = Normalized::of(&matrices(array, "svd")?)?;
    let Svd { left, values, right } = Svd::of(&normalized.matrix)?;
    Ok((
        in_precision_of(&normalized.or_nan(&left)?, array)?,
        in_precision_of(&normalized.unscaled(&values)?.squeeze(-2), array)?,
        in_precision_of(&normalized.or_nan(&right.adjoint()?)?, array)?,
    ))
}

impl Svd {
    /// Of normalized matrices. For small values, QR completes the basis.
    pub fn of(matrix: &Array) -> Result<Self> {
        let (rows, columns, dtype) = (matrix.length(-2), matrix.length(-1), matrix.dtype());
        if rows < columns {
            let Self { left, values, right } = Self::of(&matrix.adjoint()?)?;
            return Ok(Self { left: right, values, right: left });
        }
        if matrix.engine.widest(dtype) == dtype {
            let square = if rows > columns { qr::factors(matrix)?.1 } else { matrix.clone() };
            let (values, right) = from_both_sides(&square)?;
            return Ok(Self { left: qr::factors(&matrix.dot(&right)?)?.0, values, right });
        }
        let wide = matrix.widened()?.stored()?;
        let (values, right) = from_squares(&wide)?;
        let images = wide.dot(&right)?;
        let left = if are_even(&values)? {
            images.over(&values)?.cast(dtype)?
        } else {
            qr::factors(&images.cast(dtype)?)?.0
        };
        Ok(Self { left, values: values.cast(dtype.part())?, right: right.cast(dtype)? })
    }
}

/// The singular values and the right vectors. With A' for the adjoint, A'A has those. It loses half the digits, which
/// doubles have to spare for floats.
pub fn from_squares(wide: &Array) -> Result<(Array, Array)> {
    let (squares, right) = largest_first(&wide.adjoint()?.dot(wide)?, wide.length(-1))?;
    Ok((squares.sqrt()?, right))
}

/// Whether singular values from [`from_squares`] lie close enough together to give the left vectors. It waits.
pub fn are_even(values: &Array) -> Result<bool> {
    Ok(values.size() > 0 && values.times(SPREAD)?.greater(values.slice(-1, 0..1))?.all()?)
}

/// The same from the eigenvectors of [[0, A'], [A, 0]], which have a right vector above a left one.
fn from_both_sides(square: &Array) -> Result<(Array, Array)> {
    let side = square.length(-1);
    let corner = square.pad(-2, [side, 0])?.pad(-1, [0, side])?;
    let (values, vectors) = largest_first(&corner.plus(corner.adjoint()?)?, side)?;
    Ok((values, qr::factors(&vectors.slice(-2, 0..side))?.0))
}

/// So many of the eigenvalues as a row, none of them negative, and their vectors.
fn largest_first(hermitian: &Array, count: usize) -> Result<(Array, Array)> {
    let (values, vectors) = if eigen::takes_any_matrix(hermitian) {
        let (values, vectors) = eigen::eigh(hermitian)?;
        (values.expand_dims(-2), vectors)
    } else {
        let scale = hermitian.equilibration(MATRIX)?;
        let (values, vectors) = eigen::eigh(&hermitian.scaled(&scale)?)?;
        (values.expand_dims(-2).scaled(&scale.negated()?)?, vectors)
    };
    let first = |array: Array| array.reverse(-1).slice(-1, 0..count);
    Ok((first(values.maximum(0)?), first(vectors)))
}
