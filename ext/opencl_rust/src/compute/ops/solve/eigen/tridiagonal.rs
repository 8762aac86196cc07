//! Makes a Hermitian matrix tridiagonal and real, with two launches for each column: `tridiagonal.cl`.

use crate::compute::arrays::{Dense, Engine, Term};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::ops::matrix::padded::Padded;
use crate::compute::ops::matrix::{Axis, Matrix};
use crate::compute::ops::solve::blocks::{FACTOR, key, matrix_args, panel_key};
use crate::compute::programs::{Args, uint_arg};

template!(REFLECTOR = "tridiagonal.cl", "reflector.cl"; includes: &[&FACTOR]);
template!(BOTH_SIDES = "tridiagonal.cl", "both_sides.cl"; includes: &[&FACTOR]);

/// The columns of the notes, as `tridiagonal.cl` has them.
const PHASES: usize = 2;
const FIRST_REFLECTOR: usize = 4;
/// The columns that a work-group updates, in the CPU shape and in the GPU shape.
const CPU_COLUMNS: usize = 64;
const GPU_COLUMNS: usize = 4;
/// With its reads and its write, one element takes as long as this many multiplications in a product.
const ELEMENT_WORK: usize = 32;

pub struct Tridiagonal {
    /// A row for each matrix.
    pub diagonal: Dense,
    /// The element below each of those. None is negative, and the last is 0.
    pub below: Dense,
    notes: Padded,
}

impl Tridiagonal {
    /// It uses `hermitian` up.
    pub fn of(engine: &Engine, hermitian: Matrix) -> Result<Self> {
        let [_, batches, size, _] = hermitian.lengths();
        let dtype = hermitian.dtype;
        let notes = Padded::zeros(engine, [1, batches, size, FIRST_REFLECTOR + size], dtype)?;
        let diagonal = Dense::new(engine, &[batches, size], dtype.part())?;
        let below = Dense::new(engine, &[batches, size], dtype.part())?;
        let reflector = panel_key(&REFLECTOR, "array_reflector", hermitian);
        let share = if engine.is_serial() { CPU_COLUMNS } else { GPU_COLUMNS };
        let mut both_sides = key(&BOTH_SIDES, "array_reflect_both_sides", dtype);
        both_sides.define_number("COLUMNS", share);
        for column in 0..size {
            let mut args = Args::from_iter(matrix_args(hermitian));
            args.extend(matrix_args(notes.matrix()));
            args.extend([diagonal.arg(), below.arg(), uint_arg(size), uint_arg(column)]);
            let rest = size - column - 1;
            for (key, groups) in [(&reflector, 1), (&both_sides, rest.div_ceil(share))] {
                let work = (size * share * ELEMENT_WORK, dtype);
                if groups > 0 {
                    engine.retrying(|| {
                        let compiled = engine.compiler.compile(key.clone())?;
                        engine.run_in_slices(&compiled, batches * groups, work, &args)
                    })?;
                }
            }
        }
        Ok(Self { diagonal, below, notes })
    }

    /// Those of the rows after the first.
    pub fn reflectors(&self) -> Matrix<'_> {
        let size = self.notes.matrix().rows.length;
        self.notes.matrix().rows_in(1..size).columns_in(FIRST_REFLECTOR..FIRST_REFLECTOR + size - 1)
    }

    /// For each row, the factor of size 1 that was taken out to make the matrix real.
    pub fn phases(&self) -> Term {
        let column = self.notes.matrix().columns_in(PHASES..PHASES + 1);
        self.notes.term(Matrix { columns: Axis::SINGLE, ..column })
    }
}
