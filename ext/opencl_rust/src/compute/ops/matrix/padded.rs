//! Newly allocated matrices with a padded leading dimension (the pitch), so that every line is aligned. A line is a row
//! of a row-major matrix, or a column of a column-major one.

use crate::compute::arrays::{Dense, Engine, Term, map};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{DType, Layout};
use crate::compute::ops::matrix::Matrix;
use crate::compute::programs::BufferRef;
use std::rc::Rc;

/// Each line begins at a multiple of this number of elements.
pub const ALIGNMENT: usize = 8;
/// A pitch that is a multiple of this would map all lines to a few cache sets, so it gets extra padding.
const CRITICAL_PITCH: usize = 256;

/// The lengths and the pitch of a batch of padded matrices.
#[derive(Clone, Copy)]
pub struct PitchedLayout {
    /// The lengths of the outer and the inner batch axis, the number of lines, and the length of a line.
    lengths: [usize; 4],
    /// The distance between the starts of two lines, in elements: BLAS's leading dimension.
    pitch: usize,
}

impl PitchedLayout {
    pub fn new(lengths: [usize; 4]) -> Self {
        let [.., length] = lengths;
        let mut pitch = length.checked_next_multiple_of(ALIGNMENT).unwrap_or(length);
        if pitch.is_multiple_of(CRITICAL_PITCH) {
            pitch += 4 * ALIGNMENT;
        }
        Self { lengths, pitch }
    }

    /// The shape to allocate, which includes the padding after each line.
    pub fn shape(self) -> [usize; 4] {
        let [outer, inner, lines, _] = self.lengths;
        [outer, inner, lines, self.pitch]
    }

    /// A row-major view of `buffer` in this layout, without the padding.
    pub fn matrix(self, buffer: BufferRef<&Rc<Block>>, dtype: DType) -> Matrix<'_> {
        Matrix::row_major(buffer, dtype, self.shape()).columns_in(0..self.lengths[3])
    }
}

/// A batch of padded matrices that owns its memory.
pub struct PaddedMatrix {
    pub dense: Dense,
    lines: PitchedLayout,
    is_column_major: bool,
}

impl PaddedMatrix {
    /// Allocates uninitialized row-major matrices. `lengths` is `[outer, inner, rows, columns]`.
    pub fn row_major(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let lines = PitchedLayout::new(lengths);
        Ok(Self {
            dense: Dense::new(engine, &lines.shape(), dtype)?,
            lines,
            is_column_major: false,
        })
    }

    /// Allocates uninitialized column-major matrices. `lengths` is `[outer, inner, rows, columns]`.
    pub fn column_major(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let [outer, inner, rows, columns] = lengths;
        let transposed = Self::row_major(engine, [outer, inner, columns, rows], dtype)?;
        Ok(Self { is_column_major: true, ..transposed })
    }

    /// Allocates column-major matrices filled with zeros.
    pub fn zeros(engine: &Engine, lengths: [usize; 4], dtype: DType) -> Result<Self> {
        let zeros = Self::column_major(engine, lengths, dtype)?;
        zeros.fill(engine, &zeros.dense.elements.layout, Term::integer(dtype, 0)?)?;
        Ok(zeros)
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let matrix = self.lines.matrix(BufferRef::Block(&self.dense.block), self.dense.dtype());
        if self.is_column_major { matrix.transposed() } else { matrix }
    }

    /// An elementwise operand that reads `part`, which must be [`Self::matrix`] or a submatrix of it.
    pub fn term(&self, part: Matrix) -> Term {
        Term::Elements(self.dense.elements.with_layout(part.layout()))
    }

    /// Writes `values` to the elements that `layout` addresses. The values must have the matrix's type.
    pub fn fill(&self, engine: &Engine, layout: &Layout, values: Term) -> Result<()> {
        map::write(engine, &values, &self.dense.block, layout, "")
    }
}
