//! Rounding to decimal digits. Halves go away from zero.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::{round_floats, round_integers};

/// No integer has so many digits.
const INTEGER_DIGITS: u128 = 20;
/// The largest powers of ten that floats and doubles hold.
const FLOAT_DIGITS: u128 = 38;
const DOUBLE_DIGITS: u128 = 308;

pub fn round(array: &Array, digits: i128) -> Result<Array> {
    let (dtype, count) = (array.dtype(), digits.unsigned_abs());
    if digits == 0 || (digits > 0 && !dtype.is_float()) {
        array.round()
    } else if !dtype.is_float() {
        round_integers(array, count.min(INTEGER_DIGITS) as u32)
    } else if array.engine.widest(dtype) == DType::Float && count <= FLOAT_DIGITS {
        round_floats(array, digits as i32)
    } else {
        by_scaling(array, digits)
    }
}

fn by_scaling(array: &Array, digits: i128) -> Result<Array> {
    let wide = array.widened()?;
    let most = if wide.dtype().part() == DType::Double { DOUBLE_DIGITS } else { FLOAT_DIGITS };
    // One or two factors, whose product has the digits, or enough to pass every element.
    let count = digits.unsigned_abs();
    let exponents = [count.min(most), count.saturating_sub(most).min(most)];
    let shifted = |array: Array, goes_up: bool| {
        let factors = exponents
            .iter()
            .filter(|exponent| **exponent > 0)
            .map(|exponent| 10f64.powf(*exponent as f64));
        factors.into_iter().try_fold(array, |array, factor| {
            if goes_up { array.times(factor) } else { array.over(factor) }
        })
    };
    let moved = shifted(wide.clone(), digits > 0)?;
    let size = match array.dtype().is_complex() {
        true => moved.real()?.abs()?.minimum(moved.imag()?.abs()?)?,
        false => moved.abs()?,
    };
    // From there on every float is whole, so there is no digit to lose.
    let has_fraction = size.less(1.0 / dtype::epsilon(wide.dtype()))?;
    has_fraction.choose(shifted(moved.round()?, digits < 0)?.cast(array.dtype())?, array)
}
