//! `scatter_min` and `scatter_max` for every type. Those that a device has no atomics for go by way of others.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::indexing::gather::{self, Trust};
use crate::compute::ops::indexing::{List, Listed, Selection, assign, scatter_extreme};

const LOWER_WORD: i128 = 0xffff_ffff;

/// Offers `values`, which have the type of `array`, to the rows that `indices` name.
pub fn scatter(array: &Array, indices: &List, values: &Array, is_largest: bool) -> Result<()> {
    if scatter_extreme::scatter(array, indices.clone(), &values.into(), is_largest)? {
        return Ok(());
    }
    let winners = if array.dtype().size() < 4 {
        let wider =
            array.cast(if array.dtype() == DType::Half { DType::Float } else { DType::Int })?;
        scatter(&wider, indices, &values.cast(wider.dtype())?, is_largest)?;
        wider
    } else {
        by_words(array, indices, values, is_largest)?
    };
    assign::assign(array, Selection::View(array.layout.clone()), &winners.into())
}

/// Integers of 64 bits as two words: the upper one decides, and among its winners the lower one.
fn by_words(array: &Array, indices: &List, values: &Array, is_largest: bool) -> Result<Array> {
    let dtype = array.dtype();
    let upper_type = if dtype == DType::Long { DType::Int } else { DType::UInt };
    let upper_word = |array: &Array| array.shift_right(32)?.cast(upper_type);
    let upper = upper_word(array)?;
    scatter(&upper, indices, &upper_word(values)?, is_largest)?;

    let loser = if is_largest { 0 } else { LOWER_WORD };
    let lower_word = |array: &Array, winners: &Array| {
        winners.equals(upper_word(array)?)?.choose(array.and(LOWER_WORD)?, loser)?.cast(DType::UInt)
    };
    let lower = lower_word(array, &upper)?;
    let rivals =
        gather::gather(&upper, Listed::along(&upper.layout, 0, indices.clone()), Trust::Full)?;
    scatter(&lower, indices, &lower_word(values, &rivals)?, is_largest)?;
    upper.cast(dtype)?.shift_left(32)?.or(lower.cast(dtype)?)
}
