//! LAPACK's drivers: they check shapes, scale matrices and judge results, around the factorizations of `solve/`.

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
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::notation::MATRIX;
use crate::compute::ops::reduce::whole::first_true;

/// Refuses anything but square matrices, for `method`.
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

/// Matrices in the floats that they are decomposed in.
fn matrices(array: &Array, method: &str) -> Result<Array> {
    if array.rank() < 2 {
        fault!(Argument, "{method} takes matrices, not the shape {:?}", array.shape());
    }
    array.cast(dtype::computed(dtype::floating(array.dtype())))
}

/// What has been `found`, real or complex, in the precision that solutions of the `original` have.
fn in_precision_of(found: &Array, original: &Array) -> Result<Array> {
    let dtype = dtype::floating(original.dtype());
    found.cast(if found.dtype().is_complex() { dtype } else { dtype.part() })
}

fn identity(beside: &Array, side: usize) -> Result<Array> {
    makers::eye(&beside.engine, [side; 2], DType::Bool)
}

/// Raises if any of `faults` is set. It has as many elements for each matrix of the `batch`.
fn refuse(faults: &Array, batch: &[usize], complaint: &str) -> Result<()> {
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

/// Matrices that are safe from overflow: finite, with their largest elements near 1.
struct Normalized {
    matrix: Array,
    /// For each matrix, the exponent that it has been scaled by, and whether it was finite.
    scale: Array,
    is_finite: Array,
}

impl Normalized {
    fn of(matrix: &Array) -> Result<Self> {
        let is_finite = matrix.is_finite()?.all_along(MATRIX)?;
        let scale = matrix.equilibration(MATRIX)?;
        Ok(Self {
            matrix: matrix.is_finite()?.choose(matrix, 0)?.scaled(&scale)?,
            scale,
            is_finite,
        })
    }

    /// `found` for the matrices that were finite, and NaN for the others.
    fn or_nan(&self, found: &Array) -> Result<Array> {
        self.is_finite.choose(found, f64::NAN)
    }

    /// The same for values that grow with the matrix, in its own scale.
    fn unscaled(&self, values: &Array) -> Result<Array> {
        self.or_nan(&values.scaled(&self.scale.negated()?)?)
    }
}

/// The matrix with the largest element of each row near 1, and then that of each column.
fn equilibrated(matrix: &Array) -> Result<Array> {
    let rows = matrix.equilibration(&[-1])?.stored()?;
    matrix.scaled(&rows.plus(matrix.equilibration_after(&rows, &[-2])?)?)
}
