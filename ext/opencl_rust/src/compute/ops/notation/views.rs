//! Other shapes and orders of the same elements, and those that indices of our own pick.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Term, apply, defer};
use crate::compute::error::Result;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout, Shape};
use crate::compute::ops::indexing::gather::{self, Trust};
use crate::compute::ops::shapes::pad;
use crate::compute::ops::shapes::{self, join};
use crate::compute::ops::sort::{self, Wanted};
use std::ops::Range;

impl Array {
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// An axis, counted from the first.
    pub fn axis(&self, axis: isize) -> usize {
        axis.rem_euclid(self.rank() as isize) as usize
    }

    pub fn length(&self, axis: isize) -> usize {
        self.shape()[self.axis(axis)]
    }

    /// The axes before the last two, of which it has at least two.
    pub fn batch(&self) -> &[usize] {
        &self.shape()[..self.rank() - 2]
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        shapes::reshape(self, shape)
    }

    pub fn flat(&self) -> Result<Self> {
        self.reshape(&[self.size()])
    }

    /// The elements that `layout` gives of a row-major array of its shape: a view of itself, or of a dense copy.
    pub fn view_as_row_major(&self, layout: &Layout) -> Result<Self> {
        let dense = if self.layout.is_dense() { self.clone() } else { shapes::flatten(self)? };
        Ok(dense.view(Layout {
            offset: layout.offset.wrapping_add(dense.layout.offset),
            ..layout.clone()
        }))
    }

    /// The index that `layout` gives each element, as an array on the same device.
    pub fn addresses_in(&self, layout: Layout) -> Result<Self> {
        defer(&self.engine, apply(&self.engine, &COPY, DType::Long, [Term::Iota(layout)])?)
    }

    /// A view of these indices along one axis, which has them.
    pub fn slice(&self, axis: isize, indices: Range<usize>) -> Self {
        self.view(self.layout.narrowed(self.axis(axis), indices.start, indices.len()))
    }

    /// Views of the first `count` indices along one axis, and of the others.
    pub fn split(&self, axis: isize, count: usize) -> [Self; 2] {
        [self.slice(axis, 0..count), self.slice(axis, count..self.length(axis))]
    }

    /// A view with an axis of length 1, which is that `axis` of the view.
    pub fn expand_dims(&self, axis: isize) -> Self {
        let axis = axis.rem_euclid(self.rank() as isize + 1) as usize;
        let mut layout = self.layout.clone();
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        self.view(layout)
    }

    /// A view without an axis of length 1, which is not its only one.
    pub fn squeeze(&self, axis: isize) -> Self {
        let mut layout = self.layout.clone();
        layout.shape.remove(self.axis(axis));
        layout.strides.remove(self.axis(axis));
        self.view(layout)
    }

    /// A view with so many more axes of length 1 at its end.
    pub fn with_trailing_axes(&self, count: usize) -> Self {
        (0..count).fold(self.clone(), |array, _| array.expand_dims(-1))
    }

    pub fn reverse(&self, axis: isize) -> Self {
        let axis = self.axis(axis);
        let Layout { shape, strides, .. } = &self.layout;
        let mut layout = self.layout.clone();
        layout.advance(shape[axis].saturating_sub(1), strides[axis]);
        layout.strides[axis] = strides[axis].wrapping_neg();
        self.view(layout)
    }

    /// A view with its axes in `order`, which names each once.
    pub fn permute(&self, order: &[usize]) -> Self {
        self.view(self.layout.permuted(order))
    }

    /// A view with its last two axes exchanged.
    pub fn transposed(&self) -> Self {
        let mut order = Shape::from_iter(0..self.rank());
        order.swap(self.rank() - 2, self.rank() - 1);
        self.permute(&order)
    }

    /// The conjugate transpose.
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

    /// With so many zeros before and after one axis.
    pub fn pad(&self, axis: isize, widths: [usize; 2]) -> Result<Self> {
        let mut all = vec![[0; 2]; self.rank()];
        all[self.axis(axis)] = widths;
        pad::pad(self, &all, pad::CONSTANT, Number::Int(0))
    }

    pub fn followed_by(&self, other: &Self, axis: isize) -> Result<Self> {
        join::concatenate(self, std::slice::from_ref(other), self.axis(axis))
    }

    /// The slices at these `indices` along an axis. One that lies outside is held inside.
    pub fn pick(&self, indices: &Self, axis: isize) -> Result<Self> {
        gather::take(self, indices.clone(), Some(self.axis(axis)), Trust::Full)
    }

    /// [`Self::pick`] with indices of its own for each lane.
    pub fn pick_along(&self, indices: &Self, axis: isize) -> Result<Self> {
        gather::take_along(self, indices.clone(), self.axis(axis), Trust::Full)
    }

    pub fn sort(&self, axis: isize) -> Result<Self> {
        sort::sort(self, Some(self.axis(axis)), Wanted::Elements)
    }

    pub fn sort_index(&self, axis: isize) -> Result<Self> {
        sort::sort(self, Some(self.axis(axis)), Wanted::Indices)
    }

    /// Each element less the one before it, along the last axis, which is not empty.
    pub fn differences(&self) -> Result<Self> {
        let length = self.length(-1);
        self.slice(-1, 1..length).minus(self.slice(-1, 0..length - 1))
    }
}
