//! The rules of views, joins and padding.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::{Variable, record};
use crate::compute::model::{Layout, Shape};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::indexing::{Selection, assign};
use crate::compute::ops::notation::arange;
use crate::compute::ops::shapes::pad::{self, Padding};
use crate::compute::ops::shapes::{self, join};
use crate::compute::programs::launcher::lost;
use std::ops::Range;

impl Variable {
    /// A gradient in the shape and the type of its `input`. Along the axes that the input was broadcast, it is summed.
    pub fn fitted_to(self, input: &Array) -> Result<Self> {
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

    /// For a `result` that has its elements in their order.
    pub fn reshaped_as(&self, result: Array) -> Result<Self> {
        self.then(result, |back| back.upstream.reshape(back.inputs[0].shape()))
    }

    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            Ok(self.clone())
        } else {
            self.reshaped_as(self.array.reshape(shape)?)
        }
    }

    pub fn flat(&self) -> Result<Self> {
        self.reshape(&[self.array.size()])
    }

    pub fn expand_dims(&self, axis: isize) -> Result<Self> {
        self.reshaped_as(self.array.expand_dims(axis))
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        self.valued(shapes::broadcast(&self.array, shape)?)
    }

    /// A view with its axes in `order`, which names each once.
    pub fn permute(&self, order: &[usize]) -> Result<Self> {
        let order = Shape::from_slice(order);
        self.then(self.array.permute(&order), move |back| back.upstream.unpermute(&order))
    }

    /// Undoes [`Self::permute`].
    pub fn unpermute(&self, order: &[usize]) -> Result<Self> {
        let mut inverse = Shape::from_iter(0..order.len());
        inverse.sort_by_key(|place| order[*place]);
        self.permute(&inverse)
    }

    /// A view with its last two axes exchanged.
    pub fn transposed(&self) -> Result<Self> {
        self.then(self.array.transposed(), |back| back.upstream.transposed())
    }

    pub fn reverse(&self, axis: isize) -> Result<Self> {
        self.then(self.array.reverse(axis), move |back| back.upstream.reverse(axis))
    }

    pub fn slice(&self, axis: isize, indices: Range<usize>) -> Result<Self> {
        let widths = [indices.start, self.array.length(axis) - indices.end];
        if widths == [0, 0] {
            return Ok(self.clone());
        }
        self.then(self.array.slice(axis, indices), move |back| {
            back.upstream.pad_along(axis, widths, 0)
        })
    }

    /// The elements that `layout` gives of a row-major array of its shape. It takes none twice.
    pub fn view(&self, layout: Layout) -> Result<Self> {
        let result = self.array.view_as_row_major(&layout)?;
        self.then(result, move |back| {
            back.upstream.among_zeros(back.inputs[0].shape(), layout.clone())
        })
    }

    /// An array of this `shape` that has its elements where `layout` says, and zeros elsewhere.
    pub fn among_zeros(&self, shape: &[usize], layout: Layout) -> Result<Self> {
        let array = &self.array;
        let zeros = makers::full(&array.engine, shape, Number::Int(0), array.dtype())?;
        assign::assign(&zeros, Selection::View(layout.clone()), &array.into())?;
        self.then(zeros, move |back| back.upstream.view(layout.clone()))
    }

    pub fn diagonal(&self, offset: i64) -> Result<Self> {
        self.view(shapes::diagonal(&self.array.view(Layout::dense(self.shape())), offset)?.layout)
    }

    pub fn triangle(&self, offset: i64, is_lower: bool) -> Result<Self> {
        let result = shapes::triangle(&self.array, offset, is_lower)?;
        self.then(result, move |back| back.upstream.triangle(offset, is_lower))
    }

    pub fn pad(
        &self,
        widths: Vec<[usize; 2]>,
        padding: &'static Padding,
        value: Number,
    ) -> Result<Self> {
        let result = pad::pad(&self.array, &widths, padding, value)?;
        self.then(result, move |back| {
            let input = &back.inputs[0].array;
            if padding.repeats_elements() {
                let indices = arange(&input.engine, input.size())?.reshape(input.shape())?;
                return back.upstream.summed_at(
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

    /// With so many of `value` before and after one axis.
    pub fn pad_along(&self, axis: isize, widths: [usize; 2], value: i128) -> Result<Self> {
        let mut all = vec![[0; 2]; self.array.rank()];
        all[self.array.axis(axis)] = widths;
        self.pad(all, pad::CONSTANT, Number::Int(value))
    }

    /// At least one array, along an `axis` that they have.
    pub fn concatenate(pieces: &[Self], axis: usize) -> Result<Self> {
        let arrays = Vec::from_iter(pieces.iter().map(|piece| piece.array.clone()));
        let Some((first, others)) = arrays.split_first() else { return lost() };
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

    /// Along a new `axis`.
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

    /// The indices of one axis from `cut` on, and then those before.
    pub fn roll(&self, cut: usize, axis: isize) -> Result<Self> {
        let [before, after] = self.array.split(axis, cut);
        let rest = after.length(axis);
        self.then(after.followed_by(&before, axis)?, move |back| back.upstream.roll(rest, axis))
    }
}
