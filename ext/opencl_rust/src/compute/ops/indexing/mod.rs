//! What the indices of `[]` and `[]=` select.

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

pub enum Index {
    Single(i128),
    Run(Bounds),
    /// One whole axis.
    Whole,
    /// As many whole axes as the other indices leave.
    Rest,
    NewAxis,
    List(List),
}

/// Indices along one axis, whose own axes replace it.
#[derive(Clone)]
pub enum List {
    OnHost {
        shape: Shape,
        indices: Vec<i128>,
    },
    OnDevice(Array),
    /// The indices where it is set.
    Mask(Array),
}

impl List {
    /// The most indices that it can hold.
    pub fn size(&self) -> usize {
        match self {
            Self::OnHost { indices, .. } => indices.len(),
            Self::OnDevice(array) | Self::Mask(array) => array.size(),
        }
    }
}

pub enum Selection {
    /// It has no axis if it is a single element.
    View(Layout),
    /// The elements where a mask of the array's shape is set.
    Masked(Array),
    Listed(Listed),
}

/// Elements that no strides can reach.
#[derive(Clone)]
pub struct Listed {
    /// The result's axes, but for those of the lists.
    pub layout: Layout,
    pub lookups: Vec<Lookup>,
}

impl Listed {
    /// `list` along one axis of `layout`, whose other axes are whole.
    pub fn along(layout: &Layout, axis: usize, list: List) -> Self {
        let mut layout = layout.clone();
        let length = layout.shape.remove(axis);
        let stride = layout.strides.remove(axis);
        Self { layout, lookups: vec![Lookup { list, length, stride, position: axis }] }
    }
}

/// A list, and the axis that it indexes.
#[derive(Clone)]
pub struct Lookup {
    pub list: List,
    pub length: usize,
    pub stride: isize,
    /// How many of the layout's axes come before the list's.
    pub position: usize,
}

impl Index {
    fn takes_an_axis(&self) -> bool {
        !matches!(self, Self::Rest | Self::NewAxis)
    }
}

pub fn out_of_range<T>(index: impl fmt::Display, length: usize) -> Result<T> {
    fault!(Index, "index {index} is out of range for an axis of size {length}")
}

pub fn select(layout: &Layout, indices: Vec<Index>) -> Result<Selection> {
    if let [Index::List(List::Mask(mask))] = &indices[..]
        && mask.shape() == &layout.shape[..]
    {
        return Ok(Selection::Masked(mask.clone()));
    }
    let taken = indices.iter().filter(|index| index.takes_an_axis()).count();
    let Some(spare_axes) = layout.shape.len().checked_sub(taken) else {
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
    let mut lookups = Vec::new();
    for index in indices {
        let axis = if index.takes_an_axis() { axes.next() } else { None };
        let (length, stride) = axis.unwrap_or((1, 0));
        match index {
            Index::Single(index) => match run::place(index, length) {
                Some(place) => selected.advance(place, stride),
                None => return out_of_range(index, length),
            },
            Index::Run(bounds) => match Run::within(&bounds, length) {
                Some(run) => selected.push_run(run, stride),
                None => return out_of_range(bounds, length),
            },
            Index::Whole | Index::NewAxis => selected.push_axis(length, stride),
            Index::Rest => axes
                .by_ref()
                .take(spare_axes)
                .for_each(|(length, stride)| selected.push_axis(length, stride)),
            Index::List(list) => {
                lookups.push(Lookup { list, length, stride, position: selected.shape.len() })
            }
        }
    }
    axes.for_each(|(length, stride)| selected.push_axis(length, stride));
    if !lookups.is_empty() {
        return Ok(Selection::Listed(Listed { layout: selected, lookups }));
    }
    if !selected.shape.is_empty() {
        shape::check(&selected.shape)?;
    }
    Ok(Selection::View(selected))
}
