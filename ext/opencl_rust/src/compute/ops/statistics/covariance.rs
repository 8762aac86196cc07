//! Covariance and correlation matrices: NumPy's `cov` and `corrcoef`.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::fault::fault;
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::statistics::moments::degrees_of_freedom;
use crate::compute::ops::statistics::shifted;

/// Returns the covariance matrix. The observations of each variable lie along `axis`, and the divisor is their number
/// minus `ddof`.
pub fn covariance(array: &Array, axis: usize, ddof: Number) -> Result<Array> {
    let (products, scales) = comoments(array, axis, "cov")?;
    let scales = scales.plus(scales.transposed())?.negated()?;
    products
        .over(degrees_of_freedom(array.shape()[axis], ddof))?
        .ldexp(&scales)?
        .cast_half_like(array)
}

/// Returns the matrix of Pearson's correlation coefficients. The diagonal, and any coefficient that rounding has taken
/// past a magnitude of 1, get a magnitude of exactly 1.
pub fn correlation(array: &Array, axis: usize) -> Result<Array> {
    let (products, _) = comoments(array, axis, "corrcoef")?;
    let norms = products.diagonal()?.real()?.sqrt()?;
    let found = products.over(norms.expand_dims(-1).times(norms.expand_dims(-2))?)?;
    let is_diagonal = creation::eye(&array.engine, [found.length(-1); 2], DType::Bool)?;
    is_diagonal.or(found.abs()?.greater(1)?)?.choose(found.sign()?, &found)?.cast_half_like(array)
}

/// Returns the matrix of co-moments (sums of products of centred variables), and the exponents of the powers of two by
/// which each variable was scaled to prevent overflow.
fn comoments(array: &Array, axis: usize, method: &str) -> Result<(Array, Array)> {
    if array.rank() < 2 || axis < array.rank() - 2 {
        fault!(
            Argument,
            "{method} takes matrices and one of their two axes, not axis {axis} of {:?}",
            array.shape()
        );
    }
    let axes = [axis as isize];
    let values = shifted(array, &axes)?;
    let scales = values.equilibration(&axes)?.materialized()?;
    // Each pass scales the values again, which is quicker than storing the scaled values.
    let scaled = || values.ldexp(&scales);
    let rough_mean = scaled()?.mean(&axes)?;
    // The corrected two-pass algorithm: the second mean is the rounding error of the first.
    let mean_error = scaled()?.minus(&rough_mean)?.mean(&axes)?;
    let centred = scaled()?.minus(&rough_mean)?.minus(mean_error)?.materialized()?;
    let rows = if axis + 1 == array.rank() { centred } else { centred.transposed() };
    Ok((rows.dot(&rows.adjoint()?)?, scales))
}
