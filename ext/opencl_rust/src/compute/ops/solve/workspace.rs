//! The column-major copy of the input that a solver overwrites.

use crate::compute::arrays::{Array, Engine, Term, apply};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{DType, Layout, Shape, dtype, shape};
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::matrix::padded::PaddedMatrix;
use crate::compute::ops::operand::convert;
use std::rc::Rc;

/// A batch of float matrices whose columns are contiguous and aligned.
pub struct Workspace {
    padded: PaddedMatrix,
    /// The batch axes of the input. `padded` has them flattened into one.
    batch: Shape,
}

impl Workspace {
    /// Copies `first` and the `others` side by side, as `[first | others...]`, in a common float type. Their batch axes
    /// broadcast.
    pub fn of(first: &Array, others: &[Array]) -> Result<Self> {
        let engine = &first.engine;
        let parts = || std::iter::once(first).chain(others);
        let mut batch = Shape::new();
        let mut dtype = dtype::compute_type(dtype::floating(first.dtype()));
        let mut size = [first.shape().iter().rev().nth(1).copied().unwrap_or(0), 0];
        for part in parts() {
            let [part_batch @ .., rows, columns] = part.shape() else {
                fault!(Argument, "the shape {:?} is not that of a matrix", part.shape());
            };
            if *rows != size[0] {
                fault!(
                    Argument,
                    "the shapes {:?} and {:?} do not match",
                    first.shape(),
                    part.shape()
                );
            }
            batch = shape::broadcast(&batch, part_batch)?;
            dtype = dtype::upcast(dtype, part.dtype());
            size[1] += columns;
        }
        let padded =
            PaddedMatrix::column_major(engine, [1, shape::size(&batch), size[0], size[1]], dtype)?;
        let workspace = Self { padded, batch };
        let mut filled = 0;
        for part in parts() {
            let columns = part.shape().last().copied().unwrap_or(0);
            let values: Term = convert(engine, part.term()?, dtype)?;
            workspace.padded.fill(engine, &workspace.layout(filled, columns), values)?;
            filled += columns;
        }
        Ok(workspace)
    }

    /// Allocates an uninitialized workspace with the same batch, type and rows, and the given number of `columns`.
    pub fn sibling(&self, engine: &Engine, columns: usize) -> Result<Self> {
        let matrix = self.matrix();
        let lengths = [1, matrix.batches(), matrix.rows.length, columns];
        Ok(Self {
            padded: PaddedMatrix::column_major(engine, lengths, matrix.dtype)?,
            batch: self.batch.clone(),
        })
    }

    /// A [`Self::sibling`] that holds the first `columns` columns of the identity matrix.
    pub fn identity(&self, engine: &Engine, columns: usize) -> Result<Self> {
        let sibling = self.sibling(engine, columns)?;
        let matrix = sibling.matrix();
        // The row index minus the column index, which is zero on the diagonal.
        let mut distances = Layout::point(0);
        distances.push_axis(matrix.rows.length, 1);
        distances.push_axis(columns, -1);
        let ones = apply(engine, &IS_ZERO, DType::Int, [Term::Iota(distances)])?;
        sibling.fill(engine, ones)?;
        Ok(sibling)
    }

    /// Overwrites the workspace with `values`, which broadcast to the four axes of [`Self::matrix`].
    pub fn fill(&self, engine: &Engine, values: Term) -> Result<()> {
        let matrix = self.matrix();
        self.padded.fill(engine, &matrix.layout(), convert(engine, values, matrix.dtype)?)
    }

    pub fn into_array(self, engine: &Rc<Engine>) -> Array {
        let [_, all] = self.split_columns(engine, 0);
        all
    }

    pub fn batch(&self) -> &[usize] {
        &self.batch
    }

    pub fn matrix(&self) -> Matrix<'_> {
        self.padded.matrix()
    }

    /// Returns two arrays that view the workspace: the first `count` columns, and the remaining columns.
    pub fn split_columns(self, engine: &Rc<Engine>, count: usize) -> [Array; 2] {
        let layouts =
            [self.layout(0, count), self.layout(count, self.matrix().columns.length - count)];
        let whole = Array::new(engine, self.padded.dense);
        layouts.map(|layout| whole.view(layout))
    }

    /// The layout of `count` columns from `first` on, with the input's batch axes restored.
    fn layout(&self, first: usize, count: usize) -> Layout {
        let part = self.matrix().columns_in(first..first + count);
        let mut layout = Layout { offset: part.offset, ..Layout::dense(&self.batch) };
        layout
            .strides
            .iter_mut()
            .for_each(|stride| *stride = stride.wrapping_mul(part.inner.stride));
        layout.push_axis(part.rows.length, part.rows.stride);
        layout.push_axis(count, part.columns.stride);
        layout
    }
}
