//! Determinants by LU: `det` and `slogdet`. A single matrix gives a Ruby number, which has the range of a double.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::linalg::must_be_square;
use crate::compute::ops::reduce::Reduced;
use crate::compute::ops::solve::system;

pub fn determinant(matrix: &Array) -> Result<Reduced> {
    must_be_square(matrix, "det")?;
    let (mantissas, exponents) = system::determinants(&matrix.as_floats()?)?;
    number_or_array(&mantissas.ldexp(&exponents)?, dtype::floating(matrix.dtype()))
}

/// Returns the sign of each determinant, and the natural logarithm of its magnitude.
pub fn log_determinant(matrix: &Array) -> Result<(Reduced, Reduced)> {
    must_be_square(matrix, "slogdet")?;
    let (mantissas, exponents) = system::determinants(&matrix.as_floats()?)?;
    let logarithms =
        mantissas.abs()?.log()?.plus(exponents.widened()?.times(std::f64::consts::LN_2)?)?;
    let dtype = dtype::floating(matrix.dtype());
    Ok((number_or_array(&mantissas.sign()?, dtype)?, number_or_array(&logarithms, dtype.part())?))
}

/// Turns `results`, which have a last axis of length 1, into a number, or for a batch into an array of `dtype`.
fn number_or_array(results: &Array, dtype: DType) -> Result<Reduced> {
    Ok(match results.rank() {
        1 => Reduced::Number(Some(results.item()?)),
        _ => Reduced::Array(results.cast(dtype)?.squeeze(-1)),
    })
}
