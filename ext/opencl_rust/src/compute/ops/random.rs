//! Streams of random numbers: `kernels/random.cl`.

use crate::cl::base::scalar::{Number, Scalar};
use crate::cl::commands::recording::Replays;
use crate::cl::commands::step::Step;
use crate::cl::program::arg::Arg;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, long_arg, wide_arg};
use crate::compute::exec::graph::Term;
use crate::compute::model::fault::fault;
use crate::compute::model::types;
use crate::runtime::drafts;
use crate::vm::base::Result;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The bytes of a Philox block.
const BLOCK: usize = 16;

/// One stream of Philox blocks.
pub struct Stream {
    engine: Arc<Engine>,
    pub seed: u64,
    /// The first block that no call has used.
    next: Arc<AtomicU64>,
    /// Those of a recording whose block made the stream, and so would make the same again.
    made_anew_by: Option<Arc<Replays>>,
}

pub struct Distribution {
    name: &'static str,
    kernel: &'static str,
}

pub const UNIFORM: Distribution = Distribution { name: "uniform", kernel: "random_uniform" };
pub const NORMAL: Distribution = Distribution { name: "normal", kernel: "random_normal" };

impl Stream {
    /// The seed `is_given`, unless it was drawn at random.
    pub fn new(engine: Arc<Engine>, seed: u64, is_given: bool) -> Self {
        let made_anew_by = drafts::replays(&engine.queue).filter(|_| is_given);
        Self { engine, seed, next: Arc::default(), made_anew_by }
    }

    pub fn duplicate(&self) -> Self {
        let next = Arc::new(AtomicU64::new(self.next.load(Relaxed)));
        Self { next, ..Self::new(self.engine.clone(), self.seed, true) }
    }

    /// Floats or doubles.
    pub fn draw(
        &self,
        distribution: Distribution,
        shape: &[usize],
        scalar: Scalar,
    ) -> Result<Array> {
        let mut recipe = Recipe::new(Template::Random, distribution.kernel, None);
        recipe.define("DISTRIBUTION", distribution.name);
        match scalar {
            Scalar::Float => recipe.define("FLOATS", ""),
            Scalar::Double => recipe.define("DOUBLES", ""),
            _ => fault!(
                Argument,
                "{} gives :float or :double, not :{}; see astype and integers",
                distribution.name,
                scalar.name()
            ),
        }
        self.fill(recipe, Dense::new(&self.engine, shape, scalar)?, BLOCK / scalar.size(), &[])
    }

    /// Integers from `least` to `most`, which is not below it.
    pub fn integers(
        &self,
        [least, most]: [i128; 2],
        shape: &[usize],
        wanted: Option<Scalar>,
    ) -> Result<Array> {
        let natural = |whole| types::natural(Number::Int(whole));
        let scalar = wanted.unwrap_or(natural(least).max(natural(most)));
        if scalar.is_float() {
            fault!(Argument, "integers gives an integer type, not :{}; see astype", scalar.name());
        }
        // Both ends must fit.
        Term::integer(scalar, least)?;
        Term::integer(scalar, most)?;
        let mut recipe = Recipe::new(Template::Random, "random_integers", None);
        recipe.define("INTEGERS", types::bits_in_c(scalar));
        let range = [wide_arg(least as u64), wide_arg((most - least + 1) as u64)];
        self.fill(recipe, Dense::new(&self.engine, shape, scalar)?, 1, &range)
    }

    /// Runs a kernel that makes `in_a_block` elements of `out` from each block.
    fn fill(&self, recipe: Recipe, out: Dense, in_a_block: usize, more: &[Arg]) -> Result<Array> {
        let engine = &self.engine;
        let blocks = out.size().div_ceil(in_a_block);
        let mut args = vec![out.arg(), long_arg(out.size()), wide_arg(self.seed)];
        args.extend(self.reserve(blocks as u64)?);
        args.extend_from_slice(more);
        engine.retrying(|| {
            let built = engine.compiler.built(recipe.clone())?;
            engine.run(&built, "", built.grid.groups_to_cover(blocks), &args)
        })?;
        Ok(Array::new(engine, out))
    }

    /// Takes the next `blocks`, and gives the kernel's `first` and `moved`. In a recording, each replay takes its own.
    fn reserve(&self, blocks: u64) -> Result<[Arg; 2]> {
        let engine = &self.engine;
        let own_recording = self.made_anew_by.as_ref().map(Arc::as_ptr);
        if drafts::replays(&engine.queue).is_none_or(|now| Some(Arc::as_ptr(&now)) == own_recording)
        {
            return Ok([wide_arg(self.next.fetch_add(blocks, Relaxed)), Arg::Null]);
        }
        let moved = Dense::new(engine, &[1], Scalar::ULong)?;
        moved.block.mem.use_on(&engine.queue)?;
        engine.submission()?.perform(Step::counting(moved.span(), self.next.clone(), blocks))?;
        Ok([wide_arg(0), moved.arg()])
    }
}
