//! The rules of gathers. An address is the index of an element in row-major order. The gradient of a gather adds up
//! what falls on each address, and the gradient of that is a gather again.

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::Variable;
use crate::compute::model::{Layout, shape};
use crate::compute::ops::indexing::gather::{self, Trust};
use crate::compute::ops::indexing::{Listed, scatter_add};
use crate::compute::ops::notation::arange;
use crate::compute::ops::scan::select;

impl Variable {
    /// For a `result` that has its elements at these `addresses`, which nothing will write.
    pub fn gathered(&self, result: Array, addresses: Array) -> Result<Self> {
        self.then(result, move |back| back.upstream.summed_at(&addresses, back.inputs[0].shape()))
    }

    /// The elements at addresses of our own.
    pub fn at(&self, addresses: Array) -> Result<Self> {
        self.gathered(self.array.flat()?.pick(&addresses, 0)?, addresses)
    }

    /// An array of this `shape`, with the sum of the elements that have each address.
    pub fn summed_at(&self, addresses: &Array, shape: &[usize]) -> Result<Self> {
        let sums =
            scatter_add::sums_at(addresses, &self.array, shape::size(shape))?.reshape(shape)?;
        let addresses = addresses.clone();
        self.then(sums, move |back| back.upstream.at(addresses.clone()))
    }

    /// `listed` selects from a row-major array of its shape.
    pub fn gather(&self, listed: Listed, trust: Trust) -> Result<Self> {
        let source = self.array.view_as_row_major(&Layout::dense(self.shape()))?;
        let mut moved = listed.clone();
        moved.layout.advance(source.layout.offset, 1);
        let result = gather::gather(&source, moved, trust)?;
        self.gathered(result, gather::listed_addresses(&self.array.engine, listed)?)
    }

    pub fn take_along(&self, indices: Array, axis: usize, trust: Trust) -> Result<Self> {
        let result = gather::take_along(&self.array, indices.clone(), axis, trust)?;
        if !self.is_tracked() {
            return Ok(result.into());
        }
        self.gathered(result, gather::addresses_along(&Layout::dense(self.shape()), indices, axis)?)
    }

    /// The elements where a mask is set. It waits.
    pub fn select(&self, mask: &Array) -> Result<Self> {
        if !self.is_tracked() {
            return select::select(&self.array, mask).map(Self::from);
        }
        let addresses = arange(&self.array.engine, self.array.size())?.reshape(self.shape())?;
        self.at(select::select(&addresses, mask)?)
    }
}
