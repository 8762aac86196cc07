//! Batches of matrices in a buffer, as the kernels of products and solvers see them.

pub mod padded;

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::memory::Block;
use crate::compute::model::{DType, Layout, dtype};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Arg, Args, Buffer, long_arg};
use std::ops::Range;
use std::rc::Rc;

template!(pub NUMBER = "number.cl");

parameters!(
    /// Those of the outer and the inner batch, from row to row, and from column to column.
    pub STRIDES: struct Strides { outer: long, inner: long, down: long, across: long }
);

#[derive(Clone, Copy)]
pub struct Axis {
    pub length: usize,
    /// In elements.
    pub stride: isize,
}

impl Axis {
    pub const SINGLE: Self = Self { length: 1, stride: 0 };

    pub fn new((length, stride): (usize, isize)) -> Self {
        Self { length, stride }
    }

    /// Its stride as a `long`.
    pub fn arg(self) -> Arg {
        long_arg(self.stride)
    }
}

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub buffer: Buffer<&'a Rc<Block>>,
    pub dtype: DType,
    pub offset: usize,
    /// The two axes of the batch.
    pub outer: Axis,
    pub inner: Axis,
    pub rows: Axis,
    pub columns: Axis,
    /// Whether it stands for the conjugates of its elements.
    pub is_conjugate: bool,
}

impl<'a> Matrix<'a> {
    /// Row-major matrices, with these lengths of the outer and inner batch, the rows and the columns.
    pub fn row_major(
        buffer: Buffer<&'a Rc<Block>>,
        dtype: DType,
        [outer, inner, rows, columns]: [usize; 4],
    ) -> Self {
        let axis = |length, stride: usize| Axis { length, stride: stride as isize };
        Self {
            buffer,
            dtype,
            offset: 0,
            outer: axis(outer, inner * rows * columns),
            inner: axis(inner, rows * columns),
            rows: axis(rows, columns),
            columns: axis(columns, 1),
            is_conjugate: false,
        }
    }

    pub fn lengths(&self) -> [usize; 4] {
        [self.outer, self.inner, self.rows, self.columns].map(|axis| axis.length)
    }

    pub fn batches(&self) -> usize {
        self.outer.length * self.inner.length
    }

    pub fn is_empty(&self) -> bool {
        self.lengths().contains(&0)
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self {
        Self { is_conjugate: self.dtype.is_complex() && !self.is_conjugate, ..self.transposed() }
    }

    /// Only these rows.
    pub fn rows_in(self, rows: Range<usize>) -> Self {
        let offset = self.offset.wrapping_add_signed(rows.start as isize * self.rows.stride);
        Self { offset, rows: Axis { length: rows.len(), ..self.rows }, ..self }
    }

    /// Only these columns.
    pub fn columns_in(self, columns: Range<usize>) -> Self {
        self.transposed().rows_in(columns).transposed()
    }

    /// The first `count` rows, and the others.
    pub fn split_rows(self, count: usize) -> [Self; 2] {
        [self.rows_in(0..count), self.rows_in(count..self.rows.length)]
    }

    /// The first `count` columns, and the others.
    pub fn split_columns(self, count: usize) -> [Self; 2] {
        self.transposed().split_rows(count).map(Self::transposed)
    }

    /// The top left `count` by `count`, and the three blocks beside it, row by row.
    pub fn quarters(self, count: usize) -> [[Self; 2]; 2] {
        self.split_rows(count).map(|rows| rows.split_columns(count))
    }

    /// With its rows, of which it has some, in reverse order.
    pub fn upside_down(self) -> Self {
        let last = self.rows_in(self.rows.length - 1..self.rows.length);
        Self { rows: Axis { stride: -self.rows.stride, ..self.rows }, ..last }
    }

    /// Whether the neighbours in a row lie closer together than those in a column.
    pub fn is_row_major(&self) -> bool {
        let distance = |axis: Axis| match axis.length {
            1 => usize::MAX,
            _ => axis.stride.unsigned_abs(),
        };
        distance(self.columns) <= distance(self.rows)
    }

    /// Whether its lines are contiguous, and each begins at a multiple of `run` elements.
    pub fn has_aligned_lines(&self, run: usize) -> bool {
        let lines = if self.is_row_major() { *self } else { self.transposed() };
        let is_aligned = |axis: &Axis| axis.length == 1 || axis.stride % run as isize == 0;
        lines.columns.stride == 1
            && self.offset.is_multiple_of(run)
            && [self.outer, self.inner, lines.rows].iter().all(is_aligned)
    }

    /// Whether it can be moved as vectors of four.
    pub fn is_in_fours(&self) -> bool {
        let line = if self.is_row_major() { self.columns } else { self.rows };
        !self.dtype.is_complex() && self.has_aligned_lines(4) && line.length.is_multiple_of(4)
    }

    /// With all four axes.
    pub fn layout(&self) -> Layout {
        let mut layout = Layout::point(self.offset);
        for axis in [self.outer, self.inner, self.rows, self.columns] {
            layout.push_axis(axis.length, axis.stride);
        }
        layout
    }

    /// Adds its buffer, its offset and its [`Strides`].
    pub fn bind(&self, args: &mut Args) {
        args.extend([self.buffer.arg(), self.buffer.offset_arg(self.offset)]);
        let [outer, inner, down, across] =
            [self.outer, self.inner, self.rows, self.columns].map(|axis| axis.stride);
        Strides { outer, inner, down, across }.bind(args);
    }
}

/// The type in which products of `dtype` are summed.
pub fn sum_type(dtype: DType) -> DType {
    if dtype.is_float() { dtype::computed(dtype) } else { DType::ULong }
}

/// A key with what `number.cl` needs for elements of `dtype`.
pub fn key(template: &'static Template, name: &'static str, dtype: DType) -> KernelKey {
    let in_c = |dtype| match dtype {
        DType::Complex => "float2",
        DType::DoubleComplex => "double2",
        _ => dtype.name(),
    };
    let number = sum_type(dtype);
    let mut key = KernelKey::new(template, name, None);
    key.define("STORED", in_c(dtype));
    key.define("NUMBER", in_c(number));
    key.define("PART", number.part().name());
    key.define_flag("IS_FLOAT", dtype.is_float());
    key.define_flag("IS_HALF", dtype == DType::Half);
    key.define_flag("IS_COMPLEX", dtype.is_complex());
    key.define_flag("IS_DOUBLE", dtype.part() == DType::Double);
    key
}
