//! Views, reshaping, gathers and sorts, as methods of [`Array`].

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout, Shape};
use crate::compute::ops::indexing::gather::{self, IndexMode};
use crate::compute::ops::shapes::pad;
use crate::compute::ops::shapes::{self, join};
use crate::compute::ops::sort::{self, SortOutput};
use std::ops::Range;

impl Array {
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// Turns an axis that may be negative into one that counts from the first.
    pub fn axis(&self, axis: isize) -> usize {
        axis.rem_euclid(self.rank() as isize) as usize
    }

    pub fn length(&self, axis: isize) -> usize {
        self.shape()[self.axis(axis)]
    }

    /// Returns the batch shape: the lengths of all axes but the last two. The array has at least two axes.
    pub fn batch(&self) -> &[usize] {
        &self.shape()[..self.rank() - 2]
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        shapes::reshape(self, shape)
    }

    pub fn flat(&self) -> Result<Self> {
        self.reshape(&[self.size()])
    }

    /// Applies `layout`, which is written for a row-major array of this shape. Returns a view of the array if that is
    /// dense, and otherwise a view of a dense copy.
    pub fn view_as_row_major(&self, layout: &Layout) -> Result<Self> {
        let dense = if self.layout.is_dense() { self.clone() } else { shapes::flatten(self)? };
        Ok(dense.view(Layout {
            offset: layout.offset.wrapping_add(dense.layout.offset),
            ..layout.clone()
        }))
    }

    /// Returns the buffer index that `layout` gives each element, as a `:long` array on the device of `self`.
    pub fn addresses_in(&self, layout: Layout) -> Result<Self> {
        defer(&self.engine, apply(&self.engine, &COPY, DType::Long, [Term::Iota(layout)])?)
    }

    /// Returns a view of a range of `indices` along one axis. The range must lie inside the axis.
    pub fn slice(&self, axis: isize, indices: Range<usize>) -> Self {
        self.view(self.layout.narrowed(self.axis(axis), indices.start, indices.len()))
    }

    /// Returns two views along one axis: of the first `count` indices, and of the rest.
    pub fn split(&self, axis: isize, count: usize) -> [Self; 2] {
        [self.slice(axis, 0..count), self.slice(axis, count..self.length(axis))]
    }

    /// Returns a view with a new axis of length 1, at the position `axis` of the result.
    pub fn expand_dims(&self, axis: isize) -> Self {
        let axis = axis.rem_euclid(self.rank() as isize + 1) as usize;
        let mut layout = self.layout.clone();
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        self.view(layout)
    }

    /// Returns a view without `axis`, which has length 1 and is not the only axis.
    pub fn squeeze(&self, axis: isize) -> Self {
        let mut layout = self.layout.clone();
        layout.shape.remove(self.axis(axis));
        layout.strides.remove(self.axis(axis));
        self.view(layout)
    }

    /// Returns a view with `count` more axes of length 1 at the end.
    pub fn with_trailing_axes(&self, count: usize) -> Self {
        (0..count).fold(self.clone(), |array, _| array.expand_dims(-1))
    }

    /// Returns a view with `axis` reversed.
    pub fn reverse(&self, axis: isize) -> Self {
        let axis = self.axis(axis);
        let Layout { shape, strides, .. } = &self.layout;
        let mut layout = self.layout.clone();
        layout.advance(shape[axis].saturating_sub(1), strides[axis]);
        layout.strides[axis] = strides[axis].wrapping_neg();
        self.view(layout)
    }

    /// Returns a view with the axes in `order`, which lists each axis once.
    pub fn permute(&self, order: &[usize]) -> Self {
        self.view(self.layout.permuted(order))
    }

    /// Returns a view with the last two axes exchanged.
    pub fn transposed(&self) -> Self {
        let mut order = Shape::from_iter(0..self.rank());
        order.swap(self.rank() - 2, self.rank() - 1);
        self.permute(&order)
    }

    /// Returns the conjugate transpose.
    pub fn adjoint(&self) -> Result<Self> {
        self.transposed().conj()
    }

    pub fn diagonal(&self) -> Result<Self> {
        shapes::diagonal(self, 0)
    }

    pub fn tril(&self, offset: i64) -> Result<Self> {
        shapes::triangle(self, offset, true)
    }

    pub fn triu(&self, offset: i64) -> Result<Self> {
        shapes::triangle(self, offset, false)
    }

    /// Pads one axis with zeros: `widths` gives their numbers before and after it.
    pub fn pad(&self, axis: isize, widths: [usize; 2]) -> Result<Self> {
        let mut all = vec![[0; 2]; self.rank()];
        all[self.axis(axis)] = widths;
        pad::pad(self, &all, pad::CONSTANT, Number::Int(0))
    }

    pub fn concatenate(&self, other: &Self, axis: isize) -> Result<Self> {
        join::concatenate(self, std::slice::from_ref(other), self.axis(axis))
    }

    /// NumPy's `take` along one axis, with no check: an index out of range is clamped into the axis.
    pub fn take_clamped(&self, indices: &Self, axis: isize) -> Result<Self> {
        gather::take(self, indices.clone(), Some(self.axis(axis)), IndexMode::Clamp)
    }

    /// NumPy's `take_along_axis`, with no check: an index out of range is clamped into the axis.
    pub fn take_along_clamped(&self, indices: &Self, axis: isize) -> Result<Self> {
        gather::take_along(self, indices.clone(), self.axis(axis), IndexMode::Clamp)
    }

    pub fn sort(&self, axis: isize) -> Result<Self> {
        sort::sort(self, Some(self.axis(axis)), SortOutput::Elements)
    }

    /// NumPy's `argsort`: returns the indices that sort the array along `axis`.
    pub fn sort_index(&self, axis: isize) -> Result<Self> {
        sort::sort(self, Some(self.axis(axis)), SortOutput::Indices)
    }

    /// NumPy's `diff`: returns each element minus its predecessor along the last axis, which must not be empty.
    pub fn diff(&self) -> Result<Self> {
        let length = self.length(-1);
        self.slice(-1, 1..length).minus(self.slice(-1, 0..length - 1))
    }
}
