//! The gradient rules of gathers. An address is the flat index of an element, in row-major order.
//!
//! The gradient of a gather is a scatter-add, and the gradient of a scatter-add is a gather:
//!
//! ```text
//! y = x[[2, 0, 2]]    gives    gx = [gy[1], 0, gy[0] + gy[2]]
//! ```

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::Variable;
use crate::compute::model::{Layout, shape};
use crate::compute::ops::indexing::gather::{self, IndexMode};
use crate::compute::ops::indexing::{AdvancedIndex, scatter_add};
use crate::compute::ops::notation::arange;
use crate::compute::ops::scan::select;

impl Variable {
    /// Records the gradient of `result`, which was gathered from `self` at `addresses`. The rule keeps `addresses`
    /// without copying them, so nothing may write them afterwards.
    pub fn record_gather(&self, result: Array, addresses: Array) -> Result<Self> {
        self.with_gradient(result, move |back| {
            back.upstream.scatter_sum(&addresses, back.inputs[0].shape())
        })
    }

    /// Gathers the elements at `addresses`, which the library has computed and so does not check.
    pub fn take_flat(&self, addresses: Array) -> Result<Self> {
        self.record_gather(self.array.flat()?.take_clamped(&addresses, 0)?, addresses)
    }

    /// Scatter-add into zeros: returns an array of `shape` that has, at each address, the sum of the elements of `self`
    /// that `addresses` sends there.
    pub fn scatter_sum(&self, addresses: &Array, shape: &[usize]) -> Result<Self> {
        let sums =
            scatter_add::sums_at(addresses, &self.array, shape::size(shape))?.reshape(shape)?;
        let addresses = addresses.clone();
        self.with_gradient(sums, move |back| back.upstream.take_flat(addresses.clone()))
    }

    /// Gathers by lists of indices. `listed` must describe the selection from a dense row-major array of this shape.
    pub fn gather(&self, listed: AdvancedIndex, trust: IndexMode) -> Result<Self> {
        let source = self.array.view_as_row_major(&Layout::dense(self.shape()))?;
        let mut moved = listed.clone();
        moved.layout.advance(source.layout.offset, 1);
        let result = gather::gather(&source, moved, trust)?;
        self.record_gather(result, gather::selected_addresses(&self.array.engine, listed)?)
    }

    /// NumPy's `take_along_axis`. `trust` tells whether the indices may go unchecked.
    pub fn take_along(&self, indices: Array, axis: usize, trust: IndexMode) -> Result<Self> {
        let result = gather::take_along(&self.array, indices.clone(), axis, trust)?;
        if !self.is_tracked() {
            return Ok(result.into());
        }
        self.record_gather(
            result,
            gather::addresses_along(&Layout::dense(self.shape()), indices, axis)?,
        )
    }

    /// The elements where `mask` is set. Waits for the device, since the result's length depends on the mask.
    pub fn select(&self, mask: &Array) -> Result<Self> {
        if !self.is_tracked() {
            return select::select(&self.array, mask).map(Self::from);
        }
        let addresses = arange(&self.array.engine, self.array.size())?.reshape(self.shape())?;
        self.take_flat(select::select(&addresses, mask)?)
    }
}
