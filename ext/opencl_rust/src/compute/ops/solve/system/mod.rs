//! Square systems by LU, scaled before and judged afterwards: `steps.cl`. Small ones take one launch.

mod launch;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Key, checks};
use crate::compute::error::Result;
use crate::compute::memory::{Doubts, Flag};
use crate::compute::model::{DType, Shape, shape};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::solve::batched::Batched;
use crate::compute::programs::{Args, Buffer, uint_arg};
use launch::Counts;

/// The right sides of noise whose solutions tell the size of the inverse.
const PROBES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Solution,
    Inverse,
    Determinant,
}

/// What came of one scaling. Its arrays have the axes of the batch first.
pub struct Attempt {
    pub solution: Array,
    /// A mask with two more axes of length 1.
    pub is_singular: Array,
    /// The starts of the next attempt: the same, but for the singular matrices.
    pub better_starts: Array,
    in_doubt: Flag,
    any_singular: Flag,
}

impl Attempt {
    /// Whether any matrix is singular, or so unevenly scaled that its solution should be refined. It waits.
    pub fn is_in_doubt(&self) -> Result<bool> {
        self.is_set(&self.in_doubt)
    }

    pub fn is_any_singular(&self) -> Result<bool> {
        self.is_set(&self.any_singular)
    }

    fn is_set(&self, flag: &Flag) -> Result<bool> {
        Ok(checks::is_set_before(&self.solution.engine, flag, || Ok(()))?.0)
    }
}

/// Solves square matrices of floats for `sides` of the same type, or else inverts them. The columns are first scaled by
/// the exponents in `starts`, which an earlier attempt gave.
pub fn attempt(matrix: &Array, sides: Option<&Array>, starts: Option<&Array>) -> Result<Attempt> {
    run(matrix, sides, starts, if sides.is_some() { Wanted::Solution } else { Wanted::Inverse })
}

/// The mantissa of each determinant in the widest floats, and its exponent. Both have a last axis of length 1.
pub fn determinants(matrix: &Array) -> Result<(Array, Array)> {
    let engine = &matrix.engine;
    if matrix.size() == 0 {
        let shape = [&matrix.shape()[..matrix.shape().len() - 2], &[1]].concat();
        let filled = |whole, dtype| makers::full(engine, &shape, Number::Int(whole), dtype);
        return Ok((filled(1, engine.widest(matrix.dtype()))?, filled(0, DType::Int)?));
    }
    let Attempt { solution, better_starts, .. } = run(matrix, None, None, Wanted::Determinant)?;
    Ok((solution, better_starts))
}

fn run(
    matrix: &Array,
    sides: Option<&Array>,
    starts: Option<&Array>,
    wanted: Wanted,
) -> Result<Attempt> {
    let (engine, dtype) = (&matrix.engine, matrix.dtype());
    let split = |array: &Array| {
        let (batch, matrix) = array.shape().split_at(array.shape().len() - 2);
        (Shape::from_slice(batch), matrix[1])
    };
    let (own_batch, size) = split(matrix);
    let (other_batch, width) = sides.map_or((Shape::new(), 0), split);
    let batch = shape::broadcast(&own_batch, &other_batch)?;
    let new = |shape: &[usize], dtype| Dense::new(engine, &[&batch[..], shape].concat(), dtype);
    let (probes, solution, better_starts) = match wanted {
        Wanted::Solution => {
            (size.min(PROBES), new(&[size, width], dtype)?, new(&[size], DType::Int)?)
        }
        Wanted::Inverse => (size, new(&[size, size], dtype)?, new(&[size], DType::Int)?),
        Wanted::Determinant => (0, new(&[1], engine.widest(dtype))?, new(&[1], DType::Int)?),
    };
    let is_singular = new(&[1, 1], DType::Bool)?;
    let (in_doubt, any_singular) = (checks::new_flag(engine)?, checks::new_flag(engine)?);

    if size > 0 && is_singular.size() > 0 {
        let matrices = Batched::of(matrix, &batch)?;
        let sides =
            sides.filter(|_| width > 0).map(|sides| Batched::of(sides, &batch)).transpose()?;
        let starts = starts.map(Array::dense).transpose()?;
        let noise = (1..size).contains(&probes).then(|| noise(engine, size)).transpose()?;
        let counts = Counts {
            size,
            probes,
            sides: width,
            wanted: wanted as usize,
            has_starts: starts.is_some().into(),
        };
        let mut args = Args::new();
        counts.bind(&mut args);
        matrices.matrix().bind(&mut args);
        sides.as_ref().unwrap_or(&matrices).matrix().bind(&mut args);
        // What is not read gets any buffer.
        let or_any = |dense: &Option<Dense>| dense.as_ref().unwrap_or(&is_singular).arg();
        args.extend([
            or_any(&noise),
            or_any(&starts),
            solution.arg(),
            better_starts.arg(),
            is_singular.arg(),
        ]);
        for flag in [&in_doubt, &any_singular] {
            args.extend([
                Buffer::Block(checks::page_of(engine, flag, Doubts::default())).arg(),
                uint_arg(flag.index),
            ]);
        }
        launch::run(engine, counts, (is_singular.size(), dtype), args)?;
    }
    let [solution, is_singular, better_starts] =
        [solution, is_singular, better_starts].map(|dense| Array::new(engine, dense));
    Ok(Attempt { solution, is_singular, better_starts, in_doubt, any_singular })
}

/// [`PROBES`] columns of normal numbers, whose squares add up to about 1 in each row. They are the same at each call.
fn noise(engine: &Engine, rows: usize) -> Result<Dense> {
    Dense::kept(engine, Key { name: "probes", length: rows, dtype: DType::Float }, || {
        // Knuth's linear congruential generator, and Box and Muller's transform.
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
