//! The methods of `numpy.linalg`, in the role of LAPACK's driver routines: they check shapes, scale matrices and check
//! results, around the factorizations in `solve/`.
//!
//! All scaling is by powers of two, which is exact. A "scale" is the exponent of such a power, and to *equilibrate* is
//! to scale rows or columns so that their largest elements are near 1.

pub mod decompositions;
pub mod determinants;
pub mod least_squares;
pub mod pseudo_inverse;
mod qr;
pub mod systems;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::notation::MATRIX_AXES;
use crate::compute::ops::reduce::whole::first_true;

/// Fails unless `array` holds square matrices. `method` is the name for the error message.
fn must_be_square(array: &Array, method: &str) -> Result<()> {
    if !matches!(array.shape(), [.., rows, columns] if rows == columns) {
        let advice = if method == "solve" { "; use lstsq for others" } else { "" };
        fault!(
            Argument,
            "{method} takes square matrices, not the shape {:?}{advice}",
            array.shape()
        );
    }
    Ok(())
}

/// Casts `array` to the float type that it is decomposed in. Fails if it has fewer than two axes.
fn float_matrices(array: &Array, method: &str) -> Result<Array> {
    if array.rank() < 2 {
        fault!(Argument, "{method} takes matrices, not the shape {:?}", array.shape());
    }
    array.cast(dtype::compute_type(dtype::floating(array.dtype())))
}

/// Casts `result`, which stays real or complex, to the float precision that goes with the input `original`.
fn in_precision_of(result: &Array, original: &Array) -> Result<Array> {
    let dtype = dtype::floating(original.dtype());
    result.cast(if result.dtype().is_complex() { dtype } else { dtype.part() })
}

/// An identity matrix of booleans, on the same device as `like`.
fn identity(like: &Array, size: usize) -> Result<Array> {
    creation::eye(&like.engine, [size; 2], DType::Bool)
}

/// Fails if any element of the mask `faults` is set, with a message that names the first such matrix. `faults` has the
/// same number of elements for each matrix of `batch`.
fn require_no_faults(faults: &Array, batch: &[usize], complaint: &str) -> Result<()> {
    let Some(first) = first_true(&faults.engine, faults.term()?)? else { return Ok(()) };
    let mut rest = first / (faults.size() / batch.iter().product::<usize>());
    let mut index = Vec::from_iter(batch.iter().rev().map(|length| {
        let place = rest % length;
        rest /= length;
        place
    }));
    index.reverse();
    let place = if index.is_empty() { String::new() } else { format!("at {index:?} ") };
    fault!(Argument, "the matrix {place}{complaint}")
}

/// Overflow-safe matrices: elements that are not finite are replaced by 0, and the largest element is scaled to near 1.
struct Normalized {
    matrix: Array,
    /// For each matrix, the exponent that it has been scaled by.
    scale: Array,
    /// For each matrix, whether all its elements were finite.
    is_finite: Array,
}

impl Normalized {
    fn of(matrix: &Array) -> Result<Self> {
        let is_finite = matrix.is_finite()?.all_along(MATRIX_AXES)?;
        let scale = matrix.equilibration(MATRIX_AXES)?;
        Ok(Self { matrix: matrix.is_finite()?.choose(matrix, 0)?.ldexp(&scale)?, scale, is_finite })
    }

    /// Returns `result` for the matrices that were finite, and NaN for the others.
    fn or_nan(&self, result: &Array) -> Result<Array> {
        self.is_finite.choose(result, f64::NAN)
    }

    /// Like [`Self::or_nan`], and undoes the scaling of `values` that are proportional to the matrix, such as
    /// eigenvalues.
    fn unscaled(&self, values: &Array) -> Result<Array> {
        self.or_nan(&values.ldexp(&self.scale.negated()?)?)
    }
}

/// Scales the matrix so that the largest element of each row is near 1, and then that of each column (LAPACK's
/// `geequb`).
fn equilibrated(matrix: &Array) -> Result<Array> {
    let rows = matrix.equilibration(&[-1])?.materialized()?;
    matrix.ldexp(&rows.plus(matrix.equilibration_after(&rows, &[-2])?)?)
}
