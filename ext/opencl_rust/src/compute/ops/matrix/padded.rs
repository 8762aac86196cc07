//! Matrices in new memory, with room after each line so that the next is aligned.

use crate::compute::arrays::{Dense, Engine, Term, map};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{DType, Layout};
use crate::compute::ops::matrix::Matrix;
use crate::compute::programs::Buffer;
use std::rc::Rc;

/// Each line begins at a multiple of so many elements.
pub const ALIGNMENT: usize = 8;
/// Lines that lie a multiple of this apart would compete for a few sets of a cache.
const CRITICAL_PITCH: usize = 256;

/// Where padded lines lie.
#[derive(Clone, Copy)]
pub struct Pitched {
    /// Of the outer and inner batch, the lines, and each line.
    lengths: [usize; 4],
    pitch: usize,
}

impl Pitched {
    pub fn new(lengths: [usize; 4]) -> Self {
        let [.., length] = lengths;
        let mut pitch = length.checked_next_multiple_of(ALIGNMENT).unwrap_or(length);
        if pitch.is_multiple_of(CRITICAL_PITCH) {
            pitch += 4 * ALIGNMENT;
        }
        Self { lengths, pitch }
    }

    /// With the room after each line.
    pub fn shape(self) -> [usize; 4] {
        let [outer, inner, lines, _] = self.lengths;
        [outer, inner, lines, self.pitch]
    }

    /// The matrices whose rows are the lines.
    pub fn matrix(self, buffer: Buffer<&Rc<Block>>, dtype: DType) -> Matrix<'_> {
        Matrix::row_major(buffer, dtype, self.shape()).columns_in(0..self.lengths[3])
    }
}

pub struct Padded {
    pub dense: Dense,
    lines: Pitched,
    lines_are_columns: bool,
}

impl Padded {
    /// With contiguous rows, and these lengths of the outer and inner batch, the rows and the columns.
    pub fn by_rows(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let lines = Pitched::new(lengths);
        Ok(Self {
            dense: Dense::new(engine, &lines.shape(), dtype)?,
            lines,
            lines_are_columns: false,
        })
    }

    /// [`Self::by_rows`] with contiguous columns.
    pub fn by_columns(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let [outer, inner, rows, columns] = lengths;
        let transposed = Self::by_rows(engine, [outer, inner, columns, rows], dtype)?;
        Ok(Self { lines_are_columns: true, ..transposed })
    }

    /// [`Self::by_columns`], filled with zeros.
    pub fn zeros(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let zeros = Self::by_columns(engine, lengths, dtype)?;
        zeros.fill(engine, &zeros.dense.elements.layout, Term::integer(dtype, 0)?)?;
        Ok(zeros)
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let matrix = self.lines.matrix(Buffer::Block(&self.dense.block), self.dense.dtype());
        if self.lines_are_columns { matrix.transposed() } else { matrix }
    }

    /// The elements of `part`, which is its matrix or a part of that.
    pub fn term(&self, part: Matrix) -> Term {
        Term::Elements(self.dense.elements.with_layout(part.layout()))
    }

    /// Writes `values`, which have its type, to the indices that `layout` gives.
    pub fn fill(&self, engine: &Engine, layout: &Layout, values: Term) -> Result<()> {
        map::write(engine, &values, &self.dense.block, layout, "")
    }
}
