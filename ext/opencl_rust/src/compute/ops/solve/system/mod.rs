//! Solves square systems by LU with equilibration and a condition estimate, like LAPACK's `gesvx`. Inverses and
//! determinants take the same path. The steps are in `steps.cl`, and small systems take a single launch.
//!
//! The condition estimate comes from *probes*: extra right-hand sides whose solutions have about the norm of the
//! inverse.
//!
//! ```text
//! [A | probes | B]  ->  scale rows, then columns  ->  LU and substitution  ->  check the condition  ->  unscale X
//! ```

mod launch;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, TableKey, checks};
use crate::compute::error::Result;
use crate::compute::memory::{DeferredChecks, Flag};
use crate::compute::model::{DType, Shape, shape};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::solve::batched::FlatBatch;
use crate::compute::programs::{BufferRef, LaunchArgs, uint_arg};
use launch::Counts;

/// The maximum number of probes for a solution. Larger systems get random probes, and smaller ones the identity.
const PROBES: usize = 8;

/// What the kernels compute. The order must match the `OUTPUT_` macros of `steps.cl`.
#[derive(Clone, Copy, PartialEq)]
enum SystemOutput {
    Solution,
    Inverse,
    Determinant,
}

/// The result of solving with one choice of scales. Each array has the batch axes first.
pub struct Attempt {
    pub solution: Array,
    /// For each matrix, whether it is numerically singular. Two axes of length 1 follow the batch axes.
    pub is_singular: Array,
    /// The exponents by which to scale the columns in the next attempt. They differ from this attempt's initial scales
    /// only for the singular matrices.
    pub next_scales: Array,
    any_suspect: Flag,
    any_singular: Flag,
}

impl Attempt {
    /// Whether any matrix is singular, or so badly scaled that its solution should be refined. Waits for the device.
    pub fn is_any_suspect(&self) -> Result<bool> {
        self.is_set(&self.any_suspect)
    }

    /// Whether any matrix is numerically singular. Waits for the device.
    pub fn is_any_singular(&self) -> Result<bool> {
        self.is_set(&self.any_singular)
    }

    fn is_set(&self, flag: &Flag) -> Result<bool> {
        Ok(checks::is_set_before(&self.solution.engine, flag, || Ok(()))?.0)
    }
}

/// Solves square float matrices for `rhs` of the same type, or inverts them if there is no `rhs`. `initial_scales`,
/// from an earlier attempt, holds exponents by which the columns are scaled before the rows are equilibrated.
pub fn attempt(
    matrix: &Array,
    rhs: Option<&Array>,
    initial_scales: Option<&Array>,
) -> Result<Attempt> {
    run(
        matrix,
        rhs,
        initial_scales,
        if rhs.is_some() { SystemOutput::Solution } else { SystemOutput::Inverse },
    )
}

/// Returns each determinant as a mantissa, in the device's widest floats, and a binary exponent. Both arrays have a
/// last axis of length 1.
pub fn determinants(matrix: &Array) -> Result<(Array, Array)> {
    let engine = &matrix.engine;
    if matrix.size() == 0 {
        let shape = [&matrix.shape()[..matrix.shape().len() - 2], &[1]].concat();
        let filled = |whole, dtype| creation::full(engine, &shape, Number::Int(whole), dtype);
        return Ok((filled(1, engine.widest(matrix.dtype()))?, filled(0, DType::Int)?));
    }
    let Attempt { solution, next_scales, .. } = run(matrix, None, None, SystemOutput::Determinant)?;
    Ok((solution, next_scales))
}

/// Allocates the results and launches the solver. For determinants, `solution` receives the mantissas and `next_scales`
/// the exponents.
fn run(
    matrix: &Array,
    rhs: Option<&Array>,
    initial_scales: Option<&Array>,
    output: SystemOutput,
) -> Result<Attempt> {
    let (engine, dtype) = (&matrix.engine, matrix.dtype());
    let split = |array: &Array| {
        let (batch, matrix) = array.shape().split_at(array.shape().len() - 2);
        (Shape::from_slice(batch), matrix[1])
    };
    let (matrix_batch, size) = split(matrix);
    let (rhs_batch, width) = rhs.map_or((Shape::new(), 0), split);
    let batch = shape::broadcast(&matrix_batch, &rhs_batch)?;
    let new = |shape: &[usize], dtype| Dense::new(engine, &[&batch[..], shape].concat(), dtype);
    let (probes, solution, next_scales) = match output {
        SystemOutput::Solution => {
            (size.min(PROBES), new(&[size, width], dtype)?, new(&[size], DType::Int)?)
        }
        SystemOutput::Inverse => (size, new(&[size, size], dtype)?, new(&[size], DType::Int)?),
        SystemOutput::Determinant => (0, new(&[1], engine.widest(dtype))?, new(&[1], DType::Int)?),
    };
    let is_singular = new(&[1, 1], DType::Bool)?;
    let (any_suspect, any_singular) = (checks::new_flag(engine)?, checks::new_flag(engine)?);

    if size > 0 && is_singular.size() > 0 {
        let matrices = FlatBatch::of(matrix, &batch)?;
        let rhs = rhs.filter(|_| width > 0).map(|rhs| FlatBatch::of(rhs, &batch)).transpose()?;
        let initial_scales = initial_scales.map(Array::dense).transpose()?;
        let random_probes =
            (1..size).contains(&probes).then(|| random_probes(engine, size)).transpose()?;
        let counts = Counts {
            size,
            probes,
            rhs_count: width,
            output: output as usize,
            has_initial_scales: initial_scales.is_some().into(),
        };
        let mut args = LaunchArgs::new();
        counts.bind(&mut args);
        matrices.matrix().bind(&mut args);
        rhs.as_ref().unwrap_or(&matrices).matrix().bind(&mut args);
        // An argument that the kernel does not read still needs some buffer.
        let or_placeholder = |dense: &Option<Dense>| dense.as_ref().unwrap_or(&is_singular).arg();
        args.extend([
            or_placeholder(&random_probes),
            or_placeholder(&initial_scales),
            solution.arg(),
            next_scales.arg(),
            is_singular.arg(),
        ]);
        for flag in [&any_suspect, &any_singular] {
            args.extend([
                BufferRef::Block(checks::page_of(engine, flag, DeferredChecks::default())).arg(),
                uint_arg(flag.index),
            ]);
        }
        launch::run(engine, counts, (is_singular.size(), dtype), args)?;
    }
    let [solution, is_singular, next_scales] =
        [solution, is_singular, next_scales].map(|dense| Array::new(engine, dense));
    Ok(Attempt { solution, is_singular, next_scales, any_suspect, any_singular })
}

/// A cached table of [`PROBES`] columns of normally distributed numbers, whose squares sum to about 1 in each row. The
/// seed is fixed, so every call gets the same numbers.
fn random_probes(engine: &Engine, rows: usize) -> Result<Dense> {
    Dense::cached(engine, TableKey { name: "probes", length: rows, dtype: DType::Float }, || {
        // Knuth's linear congruential generator, and the Box-Muller transform.
        let mut state = 0u64;
        let mut uniform = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            ((state >> 11) + 1) as f64 / (1u64 << 53) as f64
        };
        let mut normal = || {
            (-2.0 * uniform().ln() / PROBES as f64).sqrt()
                * (std::f64::consts::TAU * uniform()).cos()
        };
        let bytes =
            Vec::from_iter((0..rows * PROBES).flat_map(|_| (normal() as f32).to_ne_bytes()));
        Dense::table(engine, &bytes, DType::Float)
    })
}
