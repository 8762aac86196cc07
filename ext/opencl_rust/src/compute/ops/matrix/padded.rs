//! Matrices in new memory, with room after each line so that the next is aligned.

use crate::compute::exec::{Dense, Engine, Term, map};
use crate::compute::model::Layout;
use crate::compute::ops::matrix::Matrix;
use crate::compute::ops::matrix::dtype::DType;
use crate::vm::Result;

/// Each line begins at a multiple of so many elements.
pub const ALIGNMENT: usize = 8;
/// Lines that lie a multiple of this apart would compete for a few sets of a cache.
const CRITICAL_PITCH: usize = 256;

pub struct Padded {
    pub dense: Dense,
    /// Of the outer and inner batch, the lines, and each line.
    lengths: [usize; 4],
    pitch: usize,
    lines_are_columns: bool,
}

impl Padded {
    /// With contiguous rows, and these lengths of the outer and inner batch, the rows and the columns.
    pub fn by_rows(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let [outer, inner, lines, length] = lengths;
        let mut pitch = length.checked_next_multiple_of(ALIGNMENT).unwrap_or(length);
        if pitch.is_multiple_of(CRITICAL_PITCH) {
            pitch += 4 * ALIGNMENT;
        }
        let dense = Dense::new(engine, &[outer, inner, lines, pitch], dtype)?;
        Ok(Self { dense, lengths, pitch, lines_are_columns: false })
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
        let [outer, inner, lines, length] = self.lengths;
        let matrix = Matrix::of_dense(&self.dense, [outer, inner, lines, self.pitch]);
        let matrix = matrix.columns_in(0..length);
        if self.lines_are_columns { matrix.transposed() } else { matrix }
    }

    /// Writes `values`, which have its type, to the indices that `layout` gives.
    pub fn fill(&self, engine: &Engine, layout: &Layout, values: Term) -> Result<()> {
        map::write(engine, &values, &self.dense.block, layout, "")
    }
}
