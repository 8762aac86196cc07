//! The gradient rules of views, concatenation and padding.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Variable, record};
use crate::compute::model::{Layout, Shape};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::indexing::{Selection, assign};
use crate::compute::ops::notation::arange;
use crate::compute::ops::shapes::pad::{self, Padding};
use crate::compute::ops::shapes::{self, join};
use crate::compute::programs::launcher::broken_plan;
use std::ops::Range;

impl Variable {
    /// Brings a gradient to the shape and type of its `input`. It is summed along the axes where the input was
    /// broadcast, and broadcast along the axes where it is shorter than the input.
    pub fn unbroadcast_to(self, input: &Array) -> Result<Self> {
        if self.shape() == input.shape() {
            return self.cast(input.dtype());
        }
        let extra = self.array.rank().saturating_sub(input.rank());
        let missing = input.rank().saturating_sub(self.array.rank());
        let was_broadcast = |axis: &usize| {
            self.shape()[*axis] != 1
                && (*axis < extra || input.shape()[axis - extra + missing] == 1)
        };
        let axes =
            Vec::from_iter((0..self.array.rank()).filter(was_broadcast).map(|axis| axis as isize));
        let sums = if axes.is_empty() { self } else { self.sum(&axes)? };
        let sums = sums.reshape(&sums.shape()[extra..])?.cast(input.dtype())?;
        if sums.shape() == input.shape() { Ok(sums) } else { sums.broadcast(input.shape()) }
    }

    /// Records the gradient of `result`, which has the elements of `self` in the same order and in another shape.
    pub fn record_reshape(&self, result: Array) -> Result<Self> {
        self.with_gradient(result, |back| back.upstream.reshape(back.inputs[0].shape()))
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            Ok(self.clone())
        } else {
            self.record_reshape(self.array.reshape(shape)?)
        }
    }

    pub fn flat(&self) -> Result<Self> {
        self.reshape(&[self.array.size()])
    }

    pub fn expand_dims(&self, axis: isize) -> Result<Self> {
        self.record_reshape(self.array.expand_dims(axis))
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        self.straight_through(shapes::broadcast(&self.array, shape)?)
    }

    /// A view with the axes in `order`, which names each axis once.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        let order = Shape::from_slice(order);
        self.with_gradient(self.array.permute(&order), move |back| back.upstream.unpermute(&order))
    }

    /// Undoes [`Self::permute`].
    pub fn unpermute(&self, order: &[usize]) -> Result<Self> {
        let mut inverse = Shape::from_iter(0..order.len());
        inverse.sort_by_key(|place| order[*place]);
        self.permute(&inverse)
    }

    /// A view with the last two axes swapped.
    pub fn transposed(&self) -> Result<Self> {
        self.with_gradient(self.array.transposed(), |back| back.upstream.transposed())
    }

    pub fn reverse(&self, axis: isize) -> Result<Self> {
        self.with_gradient(self.array.reverse(axis), move |back| back.upstream.reverse(axis))
    }

    pub fn slice(&self, axis: isize, indices: Range<usize>) -> Result<Self> {
        let widths = [indices.start, self.array.length(axis) - indices.end];
        if widths == [0, 0] {
            return Ok(self.clone());
        }
        self.with_gradient(self.array.slice(axis, indices), move |back| {
            back.upstream.pad_along(axis, widths, 0)
        })
    }

    /// The elements that `layout` selects from a dense row-major array of this shape. The layout must not select an
    /// element twice, since the rule assigns gradients and does not add them.
    pub fn view(&self, layout: Layout) -> Result<Self> {
        let result = self.array.view_as_row_major(&layout)?;
        self.with_gradient(result, move |back| {
            back.upstream.embed_in_zeros(back.inputs[0].shape(), layout.clone())
        })
    }

    /// The adjoint of [`Self::view`]: an array of `shape` that has the elements of `self` where `layout` says, and
    /// zeros elsewhere.
    pub fn embed_in_zeros(&self, shape: &[usize], layout: Layout) -> Result<Self> {
        let array = &self.array;
        let zeros = creation::full(&array.engine, shape, Number::Int(0), array.dtype())?;
        assign::assign(&zeros, Selection::View(layout.clone()), &array.into())?;
        self.with_gradient(zeros, move |back| back.upstream.view(layout.clone()))
    }

    pub fn diagonal(&self, offset: i64) -> Result<Self> {
        self.view(shapes::diagonal(&self.array.view(Layout::dense(self.shape())), offset)?.layout)
    }

    /// NumPy's `tril` if `is_lower`, and else `triu`.
    pub fn triangle(&self, offset: i64, is_lower: bool) -> Result<Self> {
        let result = shapes::triangle(&self.array, offset, is_lower)?;
        self.with_gradient(result, move |back| back.upstream.triangle(offset, is_lower))
    }

    /// NumPy's `pad`, with the widths before and after each axis. Where the padding repeats elements, the gradients of
    /// an element's copies are added up.
    pub fn pad(
        &self,
        widths: Vec<[usize; 2]>,
        padding: &'static Padding,
        value: Number,
    ) -> Result<Self> {
        let result = pad::pad(&self.array, &widths, padding, value)?;
        self.with_gradient(result, move |back| {
            let input = &back.inputs[0].array;
            if padding.repeats_elements() {
                let indices = arange(&input.engine, input.size())?.reshape(input.shape())?;
                return back.upstream.scatter_sum(
                    &pad::pad(&indices, &widths, padding, Number::Int(0))?,
                    input.shape(),
                );
            }
            let mut axes = (0..).zip(widths.iter().zip(input.shape()));
            axes.try_fold(back.upstream.clone(), |inside, (axis, ([before, _], length))| {
                inside.slice(axis, *before..before + length)
            })
        })
    }

    /// Pads one axis with `value`: `widths[0]` elements before, and `widths[1]` after.
    pub fn pad_along(&self, axis: isize, widths: [usize; 2], value: i128) -> Result<Self> {
        let mut all = vec![[0; 2]; self.array.rank()];
        all[self.array.axis(axis)] = widths;
        self.pad(all, pad::CONSTANT, Number::Int(value))
    }

    /// Joins at least one array along an existing `axis`.
    pub fn concatenate(pieces: &[Self], axis: usize) -> Result<Self> {
        let arrays = Vec::from_iter(pieces.iter().map(|piece| piece.array.clone()));
        let Some((first, others)) = arrays.split_first() else { return broken_plan() };
        let result = join::concatenate(first, others, axis)?;
        let ends = arrays.iter().scan(0, |end, array| {
            let start = std::mem::replace(end, *end + array.shape()[axis]);
            Some(start..*end)
        });
        let parts = Vec::from_iter(ends);
        record(&Vec::from_iter(pieces), result, move |back, input| {
            back.upstream.slice(axis as isize, parts[input].clone()).map(Some)
        })
    }

    /// Joins arrays along a new `axis`.
    pub fn stack(pieces: &[Self], axis: usize) -> Result<Self> {
        let result =
            join::stack(&Vec::from_iter(pieces.iter().map(|piece| piece.array.clone())), axis)?;
        record(&Vec::from_iter(pieces), result, move |back, input| {
            back.upstream
                .slice(axis as isize, input..input + 1)?
                .reshape(back.inputs[input].shape())
                .map(Some)
        })
    }

    /// Rotates one axis, so that it begins with the index `cut` and ends with the indices before `cut`.
    pub fn roll(&self, cut: usize, axis: isize) -> Result<Self> {
        let [before, after] = self.array.split(axis, cut);
        let rest = after.length(axis);
        self.with_gradient(after.concatenate(&before, axis)?, move |back| {
            back.upstream.roll(rest, axis)
        })
    }
}
