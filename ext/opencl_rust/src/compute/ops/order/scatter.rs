//! `scatter_min` and `scatter_max` for every type. A type that the device has no atomics for is emulated with 32-bit
//! atomics.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::ops::indexing::gather::{self, IndexMode};
use crate::compute::ops::indexing::{AdvancedIndex, IndexList, Selection, assign, scatter_extreme};

const LOWER_WORD: i128 = 0xffff_ffff;

/// Updates the rows of `array` that `indices` select with their maximum or minimum with `values`, which have the type
/// of `array`.
pub fn scatter(array: &Array, indices: &IndexList, values: &Array, is_largest: bool) -> Result<()> {
    if scatter_extreme::scatter(array, indices.clone(), &values.into(), is_largest)? {
        return Ok(());
    }
    let winners = if array.dtype().size() < 4 {
        let wider =
            array.cast(if array.dtype() == DType::Half { DType::Float } else { DType::Int })?;
        scatter(&wider, indices, &values.cast(wider.dtype())?, is_largest)?;
        wider
    } else {
        scatter_by_words(array, indices, values, is_largest)?
    };
    assign::assign(array, Selection::View(array.layout.clone()), &winners.into())
}

/// Returns the result of the scatter for 64-bit integers, from two scatters of 32-bit words. The first finds the
/// winning upper words. The second finds the lower words among only the values whose upper word has won.
fn scatter_by_words(
    array: &Array,
    indices: &IndexList,
    values: &Array,
    is_largest: bool,
) -> Result<Array> {
    let dtype = array.dtype();
    let upper_type = if dtype == DType::Long { DType::Int } else { DType::UInt };
    let upper_word = |array: &Array| array.shift_right(32)?.cast(upper_type);
    let upper = upper_word(array)?;
    scatter(&upper, indices, &upper_word(values)?, is_largest)?;

    let identity = if is_largest { 0 } else { LOWER_WORD };
    let lower_word = |array: &Array, winners: &Array| {
        winners
            .equals(upper_word(array)?)?
            .choose(array.and(LOWER_WORD)?, identity)?
            .cast(DType::UInt)
    };
    let lower = lower_word(array, &upper)?;
    let winning_upper_words = gather::gather(
        &upper,
        AdvancedIndex::along(&upper.layout, 0, indices.clone()),
        IndexMode::Clamp,
    )?;
    scatter(&lower, indices, &lower_word(values, &winning_upper_words)?, is_largest)?;
    upper.cast(dtype)?.shift_left(32)?.or(lower.cast(dtype)?)
}
