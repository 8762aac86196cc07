//! Covariances and correlations of the variables of a matrix.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::model::fault::fault;
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::statistics::moments::degrees_of_freedom;
use crate::compute::ops::statistics::shifted;

/// The observations of each variable lie along `axis`.
pub fn covariance(array: &Array, axis: usize, ddof: Number) -> Result<Array> {
    let (products, scales) = comoments(array, axis, "cov")?;
    let scales = scales.plus(scales.transposed())?.negated()?;
    products
        .over(degrees_of_freedom(array.shape()[axis], ddof))?
        .scaled(&scales)?
        .as_precise_as(array)
}

pub fn correlation(array: &Array, axis: usize) -> Result<Array> {
    let (products, _) = comoments(array, axis, "corrcoef")?;
    let lengths = products.diagonal()?.real()?.sqrt()?;
    let found = products.over(lengths.expand_dims(-1).times(lengths.expand_dims(-2))?)?;
    let is_diagonal = makers::eye(&array.engine, [found.length(-1); 2], DType::Bool)?;
    is_diagonal.or(found.abs()?.greater(1)?)?.choose(found.sign()?, &found)?.as_precise_as(array)
}

/// The sums of the products of each two variables, which are centred and scaled. Then the exponents of the scales.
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
    let scales = values.equilibration(&axes)?.stored()?;
    // Each pass scales the values anew, which is quicker than storing them.
    let scaled = || values.scaled(&scales);
    let rough_mean = scaled()?.mean(&axes)?;
    // The second mean is what rounding left of the first.
    let rest = scaled()?.minus(&rough_mean)?.mean(&axes)?;
    let centred = scaled()?.minus(&rough_mean)?.minus(rest)?.stored()?;
    let rows = if axis + 1 == array.rank() { centred } else { centred.transposed() };
    Ok((rows.dot(&rows.adjoint()?)?, scales))
}
