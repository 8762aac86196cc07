//! Random numbers from the counter-based generator Philox4x32-10.
//!
//! A stream is a seed and a counter of 128-bit *blocks*. Each call reserves the next blocks, and each element is a
//! function of the seed and its block alone. So the numbers do not depend on how the work is divided, or on when it
//! runs.
//!
//! ```text
//! 6 uniform floats     blocks 0 and 1      four floats to a block
//! 3 integers           blocks 2, 3 and 4   one integer to a block
//! ```
//!
//! Uniform, normal and integer draws can be element-wise maps, which fuse: `draws.cl` and `integers.cl`. The
//! distributions that need rejection sampling have a separate kernel: `rejection.cl`.

pub mod permutation;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, defer};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Generator, Layout, Operation, dtype, shape};
use crate::compute::ops::operand::converted;
use crate::compute::programs::{LaunchArg, bits_arg, ulong_arg};
use std::cell::Cell;
use std::rc::Rc;

template!(RANDOM = "philox.cl", "draws.cl", "random.cl");
template!(REJECTION = "philox.cl", "rejection.cl");

/// The bytes of a Philox block.
const BLOCK_BYTES: usize = 16;
/// In the CPU variant, a fused draw computes a whole block for each element. Up to this many elements, that costs less
/// than a separate launch.
const MAX_FUSED_ON_CPU: usize = 1 << 11;

const FLOAT_DRAWS: &str =
    concat!("#define DRAWS_FLOATS\n", include_str!("philox.cl"), include_str!("draws.cl"));
const DOUBLE_DRAWS: &str =
    concat!("#define DRAWS_DOUBLES\n", include_str!("philox.cl"), include_str!("draws.cl"));

/// A uniform integer from `$4` to `$4 + $3 - 1`, drawn from block `$1 + $0` of the stream with the seed `$2`.
static INTEGER: Operation =
    Operation::new("random_integers", "$4 + opencl_rust_integer($1 + $0, $2, $3)")
        .helper(concat!(include_str!("philox.cl"), include_str!("integers.cl")))
        .costly();

/// A stream of Philox blocks: the state of a random generator.
#[derive(Clone)]
pub struct RandomStream {
    pub engine: Rc<Engine>,
    pub seed: u64,
    /// The first block that no call has used.
    next_block: Cell<u64>,
}

/// A distribution without parameters, which is drawn as floats or as doubles.
pub struct Distribution {
    name: &'static str,
    /// Copies its operand, and exists only to give the kernel a name in profiles.
    operation: Operation,
    floats: Generator,
    doubles: Generator,
}

pub static UNIFORM: Distribution = Distribution {
    name: "uniform",
    operation: Operation::new("random_uniform", "$0").costly(),
    floats: Generator {
        name: "opencl_rust_uniform_float",
        dtype: DType::Float,
        helper: FLOAT_DRAWS,
    },
    doubles: Generator {
        name: "opencl_rust_uniform_double",
        dtype: DType::Double,
        helper: DOUBLE_DRAWS,
    },
};
pub static NORMAL: Distribution = Distribution {
    name: "normal",
    operation: Operation::new("random_normal", "$0").costly(),
    floats: Generator {
        name: "opencl_rust_normal_float",
        dtype: DType::Float,
        helper: FLOAT_DRAWS,
    },
    doubles: Generator {
        name: "opencl_rust_normal_double",
        dtype: DType::Double,
        helper: DOUBLE_DRAWS,
    },
};

/// A distribution with parameters, which `rejection.cl` draws.
#[derive(Clone, Copy)]
pub struct RejectionSampler {
    /// The name of the OpenCL C function that draws one sample.
    function: &'static str,
    /// The kernel's name in profiles.
    kernel: &'static str,
}

pub const GAMMA: RejectionSampler =
    RejectionSampler { function: "draw_gamma", kernel: "random_gamma" };
pub const POISSON: RejectionSampler =
    RejectionSampler { function: "draw_poisson", kernel: "random_poisson" };
pub const BINOMIAL: RejectionSampler =
    RejectionSampler { function: "draw_binomial", kernel: "random_binomial" };

impl RandomStream {
    pub fn new(engine: Rc<Engine>, seed: u64) -> Self {
        Self { engine, seed, next_block: Cell::new(0) }
    }

    /// Reserves `count` blocks for one call, and returns the number of the first.
    fn take_blocks(&self, count: usize) -> u64 {
        self.next_block.replace(self.next_block.get().wrapping_add(count as u64))
    }

    /// Returns the number of elements in `shape`, or raises if such an array cannot be drawn. Call it before
    /// [`Self::take_blocks`], so that a refused call does not advance the stream.
    fn checked_size(&self, shape: &[usize], dtype: DType) -> Result<usize> {
        self.engine.must_not_be_recording()?;
        self.engine.array_bytes(shape, dtype).map(|_| shape::size(shape))
    }

    /// Whether a draw of `size` elements should fuse with its readers. A CPU builds kernels slowly and launches them
    /// quickly, so there a fused kernel repays its build only in a scope, which is likely to be a loop's body.
    fn is_worth_fusing(&self, size: usize) -> bool {
        !self.engine.is_cpu_variant() || (size <= MAX_FUSED_ON_CPU && self.engine.is_in_a_scope())
    }

    /// Draws an array of this `shape` from `distribution`. `dtype` must be `:float` or `:double`.
    pub fn draw(
        &self,
        distribution: &'static Distribution,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let engine = &self.engine;
        let (generator, definition) = match dtype {
            DType::Float => (&distribution.floats, "DRAWS_FLOATS"),
            DType::Double => (&distribution.doubles, "DRAWS_DOUBLES"),
            _ => fault!(
                Argument,
                "{} gives :float or :double, not :{}; see astype and integers",
                distribution.name,
                dtype.name()
            ),
        };
        let size = self.checked_size(shape, dtype)?;
        let first = self.take_blocks(size.div_ceil(BLOCK_BYTES / dtype.size()));
        let stream = zerocopy::transmute!([self.seed, first]);
        if self.is_worth_fusing(size) {
            let draws = Term::Draws(generator, stream, Layout::dense(shape));
            return defer(engine, apply(engine, &distribution.operation, dtype, [draws])?);
        }
        let mut key = KernelKey::new(&RANDOM, distribution.operation.name, None);
        key.define(definition, "");
        key.define("REAL", dtype.name());
        key.define("FOUR_DRAWS", format!("{}4", generator.name));
        let out = Dense::new(engine, shape, dtype)?;
        self.fill(
            key,
            size.div_ceil(4),
            &[LaunchArg::of_bytes(&stream), out.arg(), ulong_arg(size)],
        )?;
        Ok(Array::new(engine, out))
    }

    /// Draws an array of `dtype` by rejection sampling, computing in the float type `work`. The `parameter` is real,
    /// and the `trials` are `:long`. Each has one element, or one element for each sample.
    pub fn draw_by_rejection(
        &self,
        distribution: RejectionSampler,
        (parameter, work): (&Array, DType),
        trials: Option<&Array>,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let mut key = KernelKey::new(&REJECTION, distribution.kernel, None);
        key.define("DRAW", distribution.function);
        key.define("REAL", work.name());
        let given = if parameter.dtype() == DType::Float { DType::Float } else { work };
        key.define("GIVEN", given.name());
        key.define("OUT", dtype.name());
        key.define_flag("HAS_TRIALS", trials.is_some());
        let reals = converted(&self.engine, parameter.dense()?, given)?;
        let lists = [reals.clone(), trials.map_or(Ok(reals), Array::dense)?];
        let args: Vec<_> = lists
            .iter()
            .flat_map(|list| {
                [list.arg(), ulong_arg(list.offset()), ulong_arg((list.size() > 1).into())]
            })
            .collect();
        let out = Dense::new(&self.engine, shape, dtype)?;
        let first = self.take_blocks(out.size());
        let first_args = [bits_arg(first), out.arg(), ulong_arg(out.size()), bits_arg(self.seed)];
        self.fill(key, out.size(), &[&first_args[..], &args].concat())?;
        Ok(Array::new(&self.engine, out))
    }

    /// Draws uniform integers from `min` to `max` inclusive, where `min <= max`.
    pub fn integers(
        &self,
        [min, max]: [i128; 2],
        shape: &[usize],
        wanted: Option<DType>,
    ) -> Result<Array> {
        let natural = |integer| dtype::of_number(Number::Int(integer));
        let dtype = wanted.unwrap_or(natural(min).max(natural(max)));
        if dtype.is_float() {
            fault!(Argument, "integers gives an integer type, not :{}; see astype", dtype.name());
        }
        // Raises unless both ends fit the type.
        Term::integer(dtype, min)?;
        Term::integer(dtype, max)?;
        let engine = &self.engine;
        let size = self.checked_size(shape, dtype)?;
        let bits = |number: u64| Term::integer(DType::ULong, number.into());
        let operands = [
            Term::Iota(Layout::dense(shape)),
            bits(self.take_blocks(size))?,
            bits(self.seed)?,
            bits((max - min + 1) as u64)?,
            bits(min as u64)?,
        ];
        let types = Types { work: DType::ULong, result: dtype };
        let drawn = defer(engine, apply(engine, &INTEGER, types, operands)?)?;
        if !self.is_worth_fusing(size) {
            drawn.compute()?;
        }
        Ok(match usize::try_from(max + 1) {
            Ok(length) if min >= 0 => drawn.holding_indices_below(length),
            _ => drawn,
        })
    }

    /// Builds and launches the kernel of `key`, with enough work-groups for `items` pieces of work.
    fn fill(&self, key: KernelKey, items: usize, args: &[LaunchArg]) -> Result<()> {
        let engine = &self.engine;
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(items), args)
        })
    }
}
