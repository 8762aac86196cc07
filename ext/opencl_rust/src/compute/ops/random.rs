//! Streams of random numbers: `kernels/random.cl`.

use crate::cl::arg::Arg;
use crate::cl::scalar::Scalar;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, long_arg};
use crate::vm::base::Result;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// One stream of Philox blocks.
pub struct Stream {
    engine: Arc<Engine>,
    pub seed: u64,
    /// The first block that no call has used.
    next: AtomicU64,
}

pub struct Distribution {
    name: &'static str,
    kernel: &'static str,
}

pub const UNIFORM: Distribution = Distribution { name: "uniform", kernel: "random_uniform" };
pub const NORMAL: Distribution = Distribution { name: "normal", kernel: "random_normal" };

impl Stream {
    pub fn new(engine: Arc<Engine>, seed: u64) -> Self {
        Self { engine, seed, next: AtomicU64::new(0) }
    }

    pub fn duplicate(&self) -> Self {
        Self {
            engine: self.engine.clone(),
            seed: self.seed,
            next: AtomicU64::new(self.next.load(Relaxed)),
        }
    }

    pub fn draw(&self, distribution: Distribution, shape: &[usize]) -> Result<Array> {
        let engine = &self.engine;
        let out = Dense::new(engine, shape, Scalar::Float)?;
        let mut recipe = Recipe::new(Template::Random, distribution.kernel, None);
        recipe.define("DISTRIBUTION", distribution.name);
        let built = engine.compiler.built(recipe)?;
        let blocks = out.size().div_ceil(4);
        let first = self.next.fetch_add(blocks as u64, Relaxed);
        let wide = |number: u64| Arg::Bytes(number.to_ne_bytes()[..].into());
        let args = [out.arg(), long_arg(out.size()), wide(self.seed), wide(first)];
        engine.run(&built, "", built.grid.groups_to_cover(blocks), &args)?;
        Ok(Array::new(engine, out))
    }
}
