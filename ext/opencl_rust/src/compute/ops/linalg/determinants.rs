//! Determinants. One matrix gives a Ruby number, with the range of a double.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::must_be_square;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::solve::system;

pub fn determinant(matrix: &Array) -> Result<Reduced> {
    must_be_square(matrix, "det")?;
    let (mantissas, exponents) = system::determinants(&matrix.as_floats()?)?;
    for_each_matrix(&mantissas.scaled(&exponents)?, dtype::floating(matrix.dtype()))
}

/// The sign of each determinant, and the logarithm of its size.
pub fn log_determinant(matrix: &Array) -> Result<(Reduced, Reduced)> {
    must_be_square(matrix, "slogdet")?;
    let (mantissas, exponents) = system::determinants(&matrix.as_floats()?)?;
    let logarithms =
        mantissas.abs()?.log()?.plus(exponents.widened()?.times(std::f64::consts::LN_2)?)?;
    let dtype = dtype::floating(matrix.dtype());
    Ok((for_each_matrix(&mantissas.sign()?, dtype)?, for_each_matrix(&logarithms, dtype.part())?))
}

/// What was `found` with a last axis of length 1: a number, or for a batch an array of this `dtype`.
fn for_each_matrix(found: &Array, dtype: DType) -> Result<Reduced> {
    Ok(match found.rank() {
        1 => Reduced::Number(Some(found.item()?)),
        _ => Reduced::Array(found.cast(dtype)?.squeeze(-1)),
    })
}
