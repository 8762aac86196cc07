//! Strided views of batches of matrices, as the kernels of matrix products and solvers take them.
//!
//! A [`Matrix`] is a buffer, an offset and four axes: two for the batch, then the rows and the columns. Transposing it
//! or taking a submatrix changes only that description, and moves no data. A *line* is a row of a row-major matrix, or
//! a column of a column-major one.

pub mod padded;

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::memory::Block;
use crate::compute::model::{DType, Layout, dtype};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{BufferRef, LaunchArg, LaunchArgs, long_arg};
use std::ops::Range;
use std::rc::Rc;

template!(pub NUMBER = "number.cl");

parameters!(
    /// The strides of a [`Matrix`] in elements: of the outer and the inner batch axis, from row to row (`down`), and
    /// from column to column (`across`).
    pub STRIDES: struct Strides { outer: long, inner: long, down: long, across: long }
);

/// The length and the stride of one axis of a [`Matrix`].
#[derive(Clone, Copy)]
pub struct MatrixAxis {
    pub length: usize,
    /// The distance between neighbours along the axis, in elements.
    pub stride: isize,
}

impl MatrixAxis {
    /// An axis of length 1.
    pub const SINGLE: Self = Self { length: 1, stride: 0 };

    pub fn new((length, stride): (usize, isize)) -> Self {
        Self { length, stride }
    }

    /// The stride as a kernel argument of type `long`.
    pub fn arg(self) -> LaunchArg {
        long_arg(self.stride)
    }
}

/// A view of a batch of matrices in a device buffer.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub buffer: BufferRef<&'a Rc<Block>>,
    pub dtype: DType,
    /// The index of the first element in the buffer.
    pub offset: usize,
    /// The outer of the two batch axes. `inner` is the other.
    pub outer: MatrixAxis,
    pub inner: MatrixAxis,
    pub rows: MatrixAxis,
    pub columns: MatrixAxis,
    /// Whether kernels are to conjugate each element as they read it.
    pub is_conjugate: bool,
}

impl<'a> Matrix<'a> {
    /// A view of dense row-major matrices that start at the beginning of `buffer`.
    pub fn row_major(
        buffer: BufferRef<&'a Rc<Block>>,
        dtype: DType,
        [outer, inner, rows, columns]: [usize; 4],
    ) -> Self {
        let axis = |length, stride: usize| MatrixAxis { length, stride: stride as isize };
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

    /// The lengths `[outer, inner, rows, columns]`.
    pub fn lengths(&self) -> [usize; 4] {
        [self.outer, self.inner, self.rows, self.columns].map(|axis| axis.length)
    }

    /// The number of matrices in the batch.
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

    /// The submatrix made of the given `rows`.
    pub fn rows_in(self, rows: Range<usize>) -> Self {
        let offset = self.offset.wrapping_add_signed(rows.start as isize * self.rows.stride);
        Self { offset, rows: MatrixAxis { length: rows.len(), ..self.rows }, ..self }
    }

    /// The submatrix made of the given `columns`.
    pub fn columns_in(self, columns: Range<usize>) -> Self {
        self.transposed().rows_in(columns).transposed()
    }

    /// Splits the matrix into the first `count` rows and the remaining rows.
    pub fn split_rows(self, count: usize) -> [Self; 2] {
        [self.rows_in(0..count), self.rows_in(count..self.rows.length)]
    }

    /// Splits the matrix into the first `count` columns and the remaining columns.
    pub fn split_columns(self, count: usize) -> [Self; 2] {
        self.transposed().split_rows(count).map(Self::transposed)
    }

    /// Partitions the matrix as `[[A11, A12], [A21, A22]]`, where A11 is `count` by `count`.
    pub fn quadrants(self, count: usize) -> [[Self; 2]; 2] {
        self.split_rows(count).map(|rows| rows.split_columns(count))
    }

    /// A view with the rows in reverse order. The matrix must have at least one row.
    pub fn rows_reversed(self) -> Self {
        let last = self.rows_in(self.rows.length - 1..self.rows.length);
        Self { rows: MatrixAxis { stride: -self.rows.stride, ..self.rows }, ..last }
    }

    /// Whether the neighbours in a row lie closer together than those in a column.
    pub fn is_row_major(&self) -> bool {
        let distance = |axis: MatrixAxis| match axis.length {
            1 => usize::MAX,
            _ => axis.stride.unsigned_abs(),
        };
        distance(self.columns) <= distance(self.rows)
    }

    /// Whether each line is contiguous and begins at a multiple of `alignment` elements.
    pub fn has_aligned_lines(&self, alignment: usize) -> bool {
        let lines = if self.is_row_major() { *self } else { self.transposed() };
        let is_aligned =
            |axis: &MatrixAxis| axis.length == 1 || axis.stride % alignment as isize == 0;
        lines.columns.stride == 1
            && self.offset.is_multiple_of(alignment)
            && [self.outer, self.inner, lines.rows].iter().all(is_aligned)
    }

    /// Whether kernels can load and store the matrix as aligned vectors of four real elements, with no remainder.
    pub fn is_vec4_aligned(&self) -> bool {
        let line = if self.is_row_major() { self.columns } else { self.rows };
        !self.dtype.is_complex() && self.has_aligned_lines(4) && line.length.is_multiple_of(4)
    }

    /// The view as a [`Layout`] of four axes.
    pub fn layout(&self) -> Layout {
        let mut layout = Layout::point(self.offset);
        for axis in [self.outer, self.inner, self.rows, self.columns] {
            layout.push_axis(axis.length, axis.stride);
        }
        layout
    }

    /// Appends the buffer, the offset and the [`Strides`] to a kernel's arguments.
    pub fn bind(&self, args: &mut LaunchArgs) {
        args.extend([self.buffer.arg(), self.buffer.offset_arg(self.offset)]);
        let [outer, inner, down, across] =
            [self.outer, self.inner, self.rows, self.columns].map(|axis| axis.stride);
        Strides { outer, inner, down, across }.bind(args);
    }
}

/// The type in which products of `dtype` are accumulated: floats for halves, and 64 bits for all integers.
pub fn sum_type(dtype: DType) -> DType {
    if dtype.is_float() { dtype::compute_type(dtype) } else { DType::ULong }
}

/// A kernel key with the macros that `number.cl` needs for elements of `dtype`.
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
