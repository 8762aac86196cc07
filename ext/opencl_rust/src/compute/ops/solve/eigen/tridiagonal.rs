//! Householder reduction of a Hermitian matrix to real tridiagonal form (LAPACK's unblocked `hetd2`, or `sytd2`).
//!
//! Each column takes two launches: `tridiagonal_reflector.cl` generates the reflector, and `tridiagonal_update.cl`
//! updates the trailing matrix.

use crate::compute::arrays::{Dense, Engine, Term};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::padded::PaddedMatrix;
use crate::compute::ops::matrix::{Matrix, MatrixAxis};
use crate::compute::ops::solve::blocks::{BLOCKS, REFLECTOR, key, matrix_args, panel_key};
use crate::compute::programs::{LaunchArgs, uint_arg};

template!(NEXT_REFLECTOR = "tridiagonal.cl", "tridiagonal_reflector.cl"; includes: &[&REFLECTOR]);
template!(UPDATE = "tridiagonal.cl", "tridiagonal_update.cl"; includes: &[&BLOCKS]);

/// The columns of the work matrix that hold the phases and the first reflector. They must match `tridiagonal.cl`.
const PHASES: usize = 2;
const FIRST_REFLECTOR: usize = 4;
/// The number of columns that a work-group updates, in the CPU variant and in the GPU variant.
const CPU_COLUMNS: usize = 64;
const GPU_COLUMNS: usize = 4;
/// The cost of updating one element, with its loads and its store, in multiplications of a matrix product.
const ELEMENT_WORK: usize = 32;

/// A batch of real symmetric tridiagonal matrices, with the transformation that produced them.
pub struct Tridiagonal {
    /// The diagonals, with the shape `[batch, size]`.
    pub diagonal: Dense,
    /// The subdiagonals, with the same shape. No element is negative, and the last of each matrix is 0.
    pub subdiagonal: Dense,
    /// The kernels' work vectors, the phases and the reflectors, as columns.
    work: PaddedMatrix,
}

impl Tridiagonal {
    /// Reduces `hermitian`, whose contents are destroyed.
    pub fn of(engine: &Engine, hermitian: Matrix) -> Result<Self> {
        let [_, batches, size, _] = hermitian.lengths();
        let dtype = hermitian.dtype;
        let work = PaddedMatrix::zeros(engine, [1, batches, size, FIRST_REFLECTOR + size], dtype)?;
        let diagonal = Dense::new(engine, &[batches, size], dtype.part())?;
        let subdiagonal = Dense::new(engine, &[batches, size], dtype.part())?;
        let reflector = panel_key(&NEXT_REFLECTOR, "array_reflector", hermitian);
        let group_columns = if engine.is_cpu_variant() { CPU_COLUMNS } else { GPU_COLUMNS };
        let mut update = key(&UPDATE, "array_reflect_both_sides", dtype);
        update.define_number("COLUMNS", group_columns);
        for column in 0..size {
            let mut args = LaunchArgs::from_iter(matrix_args(hermitian));
            args.extend(matrix_args(work.matrix()));
            args.extend([diagonal.arg(), subdiagonal.arg(), uint_arg(size), uint_arg(column)]);
            let rest = size - column - 1;
            for (key, groups) in [(&reflector, 1), (&update, rest.div_ceil(group_columns))] {
                let cost = (size * group_columns * ELEMENT_WORK, dtype);
                if groups > 0 {
                    engine.retrying(|| {
                        let compiled = engine.compiler.compile(key.clone())?;
                        engine.run_in_slices(&compiled, batches * groups, cost, &args)
                    })?;
                }
            }
        }
        Ok(Self { diagonal, subdiagonal, work })
    }

    /// The Householder vectors as columns. The first row is left out, since no reflector touches it.
    pub fn reflectors(&self) -> Matrix<'_> {
        let size = self.work.matrix().rows.length;
        self.work.matrix().rows_in(1..size).columns_in(FIRST_REFLECTOR..FIRST_REFLECTOR + size - 1)
    }

    /// For each row, the factor of magnitude 1 that was taken out to make the tridiagonal matrix real.
    pub fn phases(&self) -> Term {
        let column = self.work.matrix().columns_in(PHASES..PHASES + 1);
        self.work.term(Matrix { columns: MatrixAxis::SINGLE, ..column })
    }
}
