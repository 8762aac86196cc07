//! Rounding to a number of decimal places. Ties go away from zero, as in Ruby.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::{round_floats, round_integers};

/// Ten to this power exceeds every 64-bit integer.
const INTEGER_DIGITS: u128 = 20;
/// The exponents of the largest powers of ten that floats and doubles hold.
const FLOAT_DIGITS: u128 = 38;
const DOUBLE_DIGITS: u128 = 308;

/// Rounds each element to `digits` decimal places. Negative `digits` round to tens, hundreds and so on.
pub fn round(array: &Array, digits: i128) -> Result<Array> {
    let (dtype, count) = (array.dtype(), digits.unsigned_abs());
    if digits == 0 || (digits > 0 && !dtype.is_float()) {
        array.round()
    } else if !dtype.is_float() {
        round_integers(array, count.min(INTEGER_DIGITS) as u32)
    } else if array.engine.widest(dtype) == DType::Float && count <= FLOAT_DIGITS {
        round_floats(array, digits as i32)
    } else {
        round_by_scaling(array, digits)
    }
}

/// Rounds floats by scaling them by a power of ten, rounding to an integer, and scaling back, in the widest float type.
fn round_by_scaling(array: &Array, digits: i128) -> Result<Array> {
    let wide = array.widened()?;
    let max_exponent =
        if wide.dtype().part() == DType::Double { DOUBLE_DIGITS } else { FLOAT_DIGITS };
    // `10 ** digits` may overflow, so it is applied as up to two factors. Two of the largest take any element out of
    // range.
    let count = digits.unsigned_abs();
    let exponents = [count.min(max_exponent), count.saturating_sub(max_exponent).min(max_exponent)];
    let shifted = |array: Array, goes_up: bool| {
        let factors = exponents
            .iter()
            .filter(|exponent| **exponent > 0)
            .map(|exponent| 10f64.powf(*exponent as f64));
        factors.into_iter().try_fold(array, |array, factor| {
            if goes_up { array.times(factor) } else { array.over(factor) }
        })
    };
    let scaled = shifted(wide.clone(), digits > 0)?;
    let magnitude = match array.dtype().is_complex() {
        true => scaled.real()?.abs()?.minimum(scaled.imag()?.abs()?)?,
        false => scaled.abs()?,
    };
    // From `1 / epsilon` on every float is an integer, so such an element is already rounded.
    let has_fraction = magnitude.less(1.0 / dtype::epsilon(wide.dtype()))?;
    has_fraction.choose(shifted(scaled.round()?, digits < 0)?.cast(array.dtype())?, array)
}
