//! Indexing: works out which elements the arguments of `[]` and `[]=` select. The submodules read and write those
//! elements.
//!
//! Integers and ranges give a view, as in NumPy's basic indexing. A list of indices gives a copy. Unlike NumPy's,
//! several lists do not broadcast together: each indexes its own axis (outer indexing). For `x` of the shape
//! `[4, 5, 6]`:
//!
//! ```text
//! x[1, 0..2]                 a view of the shape [3, 6]
//! x[[3, 0], 1, [5, 4, 2]]    a copy of the shape [2, 3]
//! x[x > 0]                   a copy with one axis
//! ```

pub mod assign;
pub mod gather;
pub mod indices;
pub mod scatter_add;
pub mod scatter_extreme;

use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{Bounds, Layout, Run, Shape, run, shape};
use std::fmt;

/// One argument of `[]` or `[]=`.
pub enum Index {
    /// One position, which removes its axis. A negative position counts from the end.
    Single(i128),
    /// A slice of one axis.
    Run(Bounds),
    /// One whole axis.
    Whole,
    /// As many whole axes as the other indices leave over: NumPy's `...`.
    Rest,
    NewAxis,
    List(IndexList),
}

/// A list of indices along one axis. In the result, the axes of the list replace that axis.
#[derive(Clone)]
pub enum IndexList {
    OnHost {
        shape: Shape,
        indices: Vec<i128>,
    },
    OnDevice(Array),
    /// Stands for the indices where the mask is set.
    Mask(Array),
}

impl IndexList {
    /// Returns an upper bound of the number of indices, which is exact except for a mask.
    pub fn size(&self) -> usize {
        match self {
            Self::OnHost { indices, .. } => indices.len(),
            Self::OnDevice(array) | Self::Mask(array) => array.size(),
        }
    }
}

/// The elements that the arguments of `[]` or `[]=` select.
pub enum Selection {
    /// A strided view. The layout has no axes if it selects a single element.
    View(Layout),
    /// The elements where a mask of the array's shape is set.
    Masked(Array),
    AdvancedIndex(AdvancedIndex),
}

/// A selection with at least one list of indices, which no strides can express: NumPy's advanced indexing.
#[derive(Clone)]
pub struct AdvancedIndex {
    /// The axes of the result, except for the axes that the lists contribute.
    pub layout: Layout,
    pub indexed_axes: Vec<IndexedAxis>,
}

impl AdvancedIndex {
    /// Selects by `list` along one axis of `layout`, and takes the other axes whole.
    pub fn along(layout: &Layout, axis: usize, list: IndexList) -> Self {
        let mut layout = layout.clone();
        let length = layout.shape.remove(axis);
        let stride = layout.strides.remove(axis);
        Self { layout, indexed_axes: vec![IndexedAxis { list, length, stride, position: axis }] }
    }
}

/// A list of indices, with the length and stride of the axis that it indexes.
#[derive(Clone)]
pub struct IndexedAxis {
    pub list: IndexList,
    pub length: usize,
    pub stride: isize,
    /// How many axes of [`AdvancedIndex::layout`] come before the list's axes in the result.
    pub position: usize,
}

impl Index {
    fn takes_an_axis(&self) -> bool {
        !matches!(self, Self::Rest | Self::NewAxis)
    }
}

/// Returns the `IndexError` for an index that is out of range.
pub fn out_of_range<T>(index: impl fmt::Display, length: usize) -> Result<T> {
    fault!(Index, "index {index} is out of range for an axis of size {length}")
}

/// Resolves the `indices` of `[]` or `[]=` against an array's `layout`. Lists of indices are not checked here.
pub fn select(layout: &Layout, indices: Vec<Index>) -> Result<Selection> {
    if let [Index::List(IndexList::Mask(mask))] = &indices[..]
        && mask.shape() == &layout.shape[..]
    {
        return Ok(Selection::Masked(mask.clone()));
    }
    let taken = indices.iter().filter(|index| index.takes_an_axis()).count();
    let Some(unindexed_axes) = layout.shape.len().checked_sub(taken) else {
        fault!(Index, "{taken} indices are too many for the shape {:?}", layout.shape);
    };
    if indices.iter().filter(|index| matches!(index, Index::Rest)).count() > 1 {
        fault!(
            Index,
            ":rest stands for all the axes that are left, so only one index can be :rest"
        );
    }
    let mut axes = layout.axes();
    let mut selected = Layout::point(layout.offset);
    let mut indexed_axes = Vec::new();
    for index in indices {
        let axis = if index.takes_an_axis() { axes.next() } else { None };
        let (length, stride) = axis.unwrap_or((1, 0));
        match index {
            Index::Single(index) => match run::resolve_index(index, length) {
                Some(position) => selected.advance(position, stride),
                None => return out_of_range(index, length),
            },
            Index::Run(bounds) => match Run::within(&bounds, length) {
                Some(run) => selected.push_run(run, stride),
                None => return out_of_range(bounds, length),
            },
            Index::Whole | Index::NewAxis => selected.push_axis(length, stride),
            Index::Rest => axes
                .by_ref()
                .take(unindexed_axes)
                .for_each(|(length, stride)| selected.push_axis(length, stride)),
            Index::List(list) => indexed_axes.push(IndexedAxis {
                list,
                length,
                stride,
                position: selected.shape.len(),
            }),
        }
    }
    axes.for_each(|(length, stride)| selected.push_axis(length, stride));
    if !indexed_axes.is_empty() {
        return Ok(Selection::AdvancedIndex(AdvancedIndex { layout: selected, indexed_axes }));
    }
    if !selected.shape.is_empty() {
        shape::check(&selected.shape)?;
    }
    Ok(Selection::View(selected))
}
