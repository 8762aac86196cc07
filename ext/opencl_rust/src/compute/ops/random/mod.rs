//! Streams of random numbers: `random.cl` and `rejection.cl`.

use crate::cl::base::Number;
use crate::cl::commands::Replays;
use crate::cl::program::Arg;
use crate::compute::codegen::{KernelKey, template};
use crate::compute::exec::{Array, Dense, Engine, Term, long_arg, wide_arg};
use crate::compute::model::dtype;
use crate::compute::model::fault::fault;
use crate::compute::ops::random::dtype::DType;
use crate::runtime::recorder;
use crate::vm::Result;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

template!(RANDOM = "philox.cl", "random.cl");
template!(REJECTION = "philox.cl", "rejection.cl");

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

#[derive(Clone, Copy)]
pub struct Distribution {
    pub name: &'static str,
    /// In OpenCL C.
    function: &'static str,
    kernel: &'static str,
}

pub const UNIFORM: Distribution =
    Distribution { name: "uniform", function: "draw_uniform", kernel: "random_uniform" };
pub const NORMAL: Distribution =
    Distribution { name: "normal", function: "draw_normal", kernel: "random_normal" };
/// Those that have parameters.
pub const BY_REJECTION: [Distribution; 3] = [
    Distribution { name: "gamma", function: "draw_gamma", kernel: "random_gamma" },
    Distribution { name: "poisson", function: "draw_poisson", kernel: "random_poisson" },
    Distribution { name: "binomial", function: "draw_binomial", kernel: "random_binomial" },
];

impl Stream {
    /// The seed `is_given`, unless it was drawn at random.
    pub fn new(engine: Arc<Engine>, seed: u64, is_given: bool) -> Self {
        let made_anew_by = recorder::replays(&engine.queue).filter(|_| is_given);
        Self { engine, seed, next: Arc::default(), made_anew_by }
    }

    pub fn duplicate(&self) -> Self {
        let next = Arc::new(AtomicU64::new(self.next.load(Relaxed)));
        Self { next, ..Self::new(self.engine.clone(), self.seed, true) }
    }

    /// Floats or doubles.
    pub fn draw(&self, distribution: Distribution, shape: &[usize], dtype: DType) -> Result<Array> {
        let mut key = KernelKey::new(&RANDOM, distribution.kernel, None);
        key.define("DRAW", distribution.function);
        match dtype {
            DType::Float => key.define("FLOATS", ""),
            DType::Double => key.define("DOUBLES", ""),
            _ => fault!(
                Argument,
                "{} gives :float or :double, not :{}; see astype and integers",
                distribution.name,
                dtype.name()
            ),
        }
        self.fill(key, Dense::new(&self.engine, shape, dtype)?, BLOCK / dtype.size(), &[])
    }

    /// One of [`BY_REJECTION`]. Its `parameter` is of floats or doubles, and its `trials` of `:long`. Each has one
    /// element, or one for each draw.
    pub fn reject(
        &self,
        distribution: Distribution,
        parameter: &Array,
        trials: Option<&Array>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let mut key = KernelKey::new(&REJECTION, distribution.kernel, None);
        key.define("DRAW", distribution.function);
        key.define("REAL", parameter.dtype().name());
        key.define("OUT", dtype.name());
        key.define_flag("HAS_TRIALS", trials.is_some());
        let lists = [parameter.dense()?, trials.unwrap_or(parameter).dense()?];
        let args: Vec<_> = lists
            .iter()
            .flat_map(|list| {
                [list.arg(), long_arg(list.offset()), long_arg((list.size() > 1).into())]
            })
            .collect();
        self.fill(key, Dense::new(&self.engine, shape, dtype)?, 1, &args)
    }

    /// Integers from `least` to `most`, which is not below it.
    pub fn integers(
        &self,
        [least, most]: [i128; 2],
        shape: &[usize],
        wanted: Option<DType>,
    ) -> Result<Array> {
        let natural = |whole| dtype::natural(Number::Int(whole));
        let dtype = wanted.unwrap_or(natural(least).max(natural(most)));
        if dtype.is_float() {
            fault!(Argument, "integers gives an integer type, not :{}; see astype", dtype.name());
        }
        // Both ends must fit.
        Term::integer(dtype, least)?;
        Term::integer(dtype, most)?;
        let mut key = KernelKey::new(&RANDOM, "random_integers", None);
        key.define("INTEGERS", dtype::bits_in_c(dtype));
        let range = [wide_arg(least as u64), wide_arg((most - least + 1) as u64)];
        self.fill(key, Dense::new(&self.engine, shape, dtype)?, 1, &range)
    }

    /// Runs a kernel that makes `in_a_block` elements of `out` from each block.
    fn fill(&self, key: KernelKey, out: Dense, in_a_block: usize, more: &[Arg]) -> Result<Array> {
        let engine = &self.engine;
        let blocks = out.size().div_ceil(in_a_block);
        let own_recording = self.made_anew_by.as_ref().map(Arc::as_ptr);
        let is_replayed = recorder::replays(&engine.queue)
            .is_some_and(|now| Some(Arc::as_ptr(&now)) != own_recording);
        let first = if is_replayed { 0 } else { self.next.fetch_add(blocks as u64, Relaxed) };
        let mut args = vec![wide_arg(first), out.arg(), long_arg(out.size()), wide_arg(self.seed)];
        args.extend_from_slice(more);
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(blocks), &args)
        })?;
        // Each replay takes blocks of its own.
        if is_replayed {
            recorder::edit(&engine.queue, |open| {
                let launch = open.script.steps.pop();
                open.script.steps.extend(
                    launch.map(|launch| launch.counting(0, self.next.clone(), blocks as u64)),
                );
            });
        }
        Ok(Array::new(engine, out))
    }
}
