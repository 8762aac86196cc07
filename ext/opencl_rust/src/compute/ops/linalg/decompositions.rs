//! The decompositions `qr`, `eigh` and `svd`. The SVD is built from the Hermitian eigensolver and QR.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::ops::linalg::{
    Normalized, float_matrices, in_precision_of, must_be_square, qr,
};
use crate::compute::ops::notation::MATRIX_AXES;
use crate::compute::ops::solve::eigen;

/// Up to this ratio of the largest to the smallest singular value, `A V / S` computed in doubles is orthogonal to the
/// precision of floats.
const MAX_CONDITION: f64 = 2e4;

/// A reduced SVD, `A = U S V^H`. `left` is U and `right` is V, with the singular vectors as columns. `values` is a row,
/// in descending order.
pub struct Svd {
    pub left: Array,
    pub values: Array,
    pub right: Array,
}

/// Returns the reduced Q and R. The columns are equilibrated first, so that their squares cannot overflow.
pub fn qr(array: &Array) -> Result<(Array, Array)> {
    let matrix = float_matrices(array, "qr")?;
    let scales = matrix.equilibration(&[-2])?.materialized()?;
    let (q, upper) = qr::factors(&matrix.ldexp(&scales)?)?;
    Ok((in_precision_of(&q, array)?, in_precision_of(&upper.ldexp(&scales.negated()?)?, array)?))
}

/// Returns the eigenvalues and eigenvectors of Hermitian matrices, reading only their lower triangles.
pub fn eigh(array: &Array) -> Result<(Array, Array)> {
    must_be_square(array, "eigh")?;
    let lower = float_matrices(array, "eigh")?;
    let (values, vectors) = if eigen::accepts_unscaled_lower(&lower) {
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

/// Returns U, the singular values and `V^H`, of the reduced SVD.
pub fn svd(array: &Array) -> Result<(Array, Array, Array)> {
    let normalized = Normalized::of(&float_matrices(array, "svd")?)?;
    let Svd { left, values, right } = Svd::of(&normalized.matrix)?;
    Ok((
        in_precision_of(&normalized.or_nan(&left)?, array)?,
        in_precision_of(&normalized.unscaled(&values)?.squeeze(-2), array)?,
        in_precision_of(&normalized.or_nan(&right.adjoint()?)?, array)?,
    ))
}

impl Svd {
    /// Decomposes matrices that are finite and have their largest elements near 1.
    ///
    /// V comes from `A^H A` if the device has a wider float type to compute that in, and otherwise from the
    /// Jordan-Wielandt matrix. U is `A V / S` if the wider type makes that accurate, and otherwise the Q of `A V`,
    /// which also completes the basis where singular values are tiny.
    pub fn of(matrix: &Array) -> Result<Self> {
        let (rows, columns, dtype) = (matrix.length(-2), matrix.length(-1), matrix.dtype());
        if rows < columns {
            let Self { left, values, right } = Self::of(&matrix.adjoint()?)?;
            return Ok(Self { left: right, values, right: left });
        }
        if matrix.engine.widest(dtype) == dtype {
            let square = if rows > columns { qr::factors(matrix)?.1 } else { matrix.clone() };
            let (values, right) = svd_by_jordan_wielandt(&square)?;
            return Ok(Self { left: qr::factors(&matrix.dot(&right)?)?.0, values, right });
        }
        let wide = matrix.widened()?.materialized()?;
        let (values, right) = svd_by_gram_matrix(&wide)?;
        let images = wide.dot(&right)?;
        let left = if is_well_conditioned(&values)? {
            images.over(&values)?.cast(dtype)?
        } else {
            qr::factors(&images.cast(dtype)?)?.0
        };
        Ok(Self { left, values: values.cast(dtype.part())?, right: right.cast(dtype)? })
    }
}

/// Returns the singular values and V, from the eigendecomposition of the Gram matrix `A^H A`. Squaring loses half the
/// digits, which doubles have to spare when the input was floats.
pub fn svd_by_gram_matrix(wide: &Array) -> Result<(Array, Array)> {
    let (squares, right) = largest_eigenpairs(&wide.adjoint()?.dot(wide)?, wide.length(-1))?;
    Ok((squares.sqrt()?, right))
}

/// Whether the singular values from [`svd_by_gram_matrix`] are close enough together for `U = A V / S`. Waits for the
/// device.
pub fn is_well_conditioned(values: &Array) -> Result<bool> {
    Ok(values.size() > 0 && values.times(MAX_CONDITION)?.greater(values.slice(-1, 0..1))?.all()?)
}

/// Returns the singular values and V, from the Jordan-Wielandt matrix `[[0, A^H], [A, 0]]`. Each of its eigenvectors is
/// a right singular vector above a left one, and no digits are lost to squaring.
fn svd_by_jordan_wielandt(square: &Array) -> Result<(Array, Array)> {
    let size = square.length(-1);
    let corner = square.pad(-2, [size, 0])?.pad(-1, [0, size])?;
    let (values, vectors) = largest_eigenpairs(&corner.plus(corner.adjoint()?)?, size)?;
    Ok((values, qr::factors(&vectors.slice(-2, 0..size))?.0))
}

/// Returns the `count` largest eigenvalues as a row in descending order, clamped at 0, and their eigenvectors.
fn largest_eigenpairs(hermitian: &Array, count: usize) -> Result<(Array, Array)> {
    let (values, vectors) = if eigen::accepts_unscaled_lower(hermitian) {
        let (values, vectors) = eigen::eigh(hermitian)?;
        (values.expand_dims(-2), vectors)
    } else {
        let scale = hermitian.equilibration(MATRIX_AXES)?;
        let (values, vectors) = eigen::eigh(&hermitian.ldexp(&scale)?)?;
        (values.expand_dims(-2).ldexp(&scale.negated()?)?, vectors)
    };
    let first = |array: Array| array.reverse(-1).slice(-1, 0..count);
    Ok((first(values.maximum(0)?), first(vectors)))
}
