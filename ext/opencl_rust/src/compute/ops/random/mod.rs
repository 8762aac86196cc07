//! Streams of random numbers. Most draws are maps, which fuse: `draws.cl` and `integers.cl`. Those by rejection have
//! kernels of their own.

pub mod permutation;

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, defer};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Generator, Layout, Operation, dtype, shape};
use crate::compute::ops::operand::converted;
use crate::compute::programs::{Arg, bits_arg, ulong_arg};
use std::cell::Cell;
use std::rc::Rc;

template!(RANDOM = "philox.cl", "draws.cl", "random.cl");
template!(REJECTION = "philox.cl", "rejection.cl");

/// The bytes of a Philox block.
const BLOCK: usize = 16;
/// A map of the CPU shape draws a whole block for each element. For so few, that costs less than a launch.
const MOST_FUSED_ON_A_CPU: usize = 1 << 11;

const FLOAT_DRAWS: &str =
    concat!("#define DRAWS_FLOATS\n", include_str!("philox.cl"), include_str!("draws.cl"));
const DOUBLE_DRAWS: &str =
    concat!("#define DRAWS_DOUBLES\n", include_str!("philox.cl"), include_str!("draws.cl"));

/// One of `$3` integers from `$4` on, from block `$1 + $0` of the stream with the seed `$2`.
static INTEGER: Operation =
    Operation::new("random_integers", "$4 + opencl_rust_integer($1 + $0, $2, $3)")
        .helper(concat!(include_str!("philox.cl"), include_str!("integers.cl")))
        .costly();

/// One stream of Philox blocks.
#[derive(Clone)]
pub struct Stream {
    pub engine: Rc<Engine>,
    pub seed: u64,
    /// The first block that no call has used.
    next: Cell<u64>,
}

/// One that has no parameters.
pub struct Distribution {
    name: &'static str,
    /// It only names a kernel.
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

/// A distribution that has parameters.
#[derive(Clone, Copy)]
pub struct Rejection {
    /// In OpenCL C.
    function: &'static str,
    kernel: &'static str,
}

pub const GAMMA: Rejection = Rejection { function: "draw_gamma", kernel: "random_gamma" };
pub const POISSON: Rejection = Rejection { function: "draw_poisson", kernel: "random_poisson" };
pub const BINOMIAL: Rejection = Rejection { function: "draw_binomial", kernel: "random_binomial" };

impl Stream {
    pub fn new(engine: Rc<Engine>, seed: u64) -> Self {
        Self { engine, seed, next: Cell::new(0) }
    }

    /// The first of so many blocks, which no other call gets.
    fn take_blocks(&self, count: usize) -> u64 {
        self.next.replace(self.next.get().wrapping_add(count as u64))
    }

    /// The size of an array that can be drawn. One that is refused leaves the stream as it is.
    fn size_of(&self, shape: &[usize], dtype: DType) -> Result<usize> {
        self.engine.must_not_be_recording()?;
        self.engine.room(shape, dtype).map(|_| shape::size(shape))
    }

    /// A CPU builds kernels slowly and launches them quickly, so there only the loop of a scope wins the build back.
    fn is_worth_fusing(&self, size: usize) -> bool {
        !self.engine.is_serial() || (size <= MOST_FUSED_ON_A_CPU && self.engine.is_in_a_scope())
    }

    /// Floats or doubles.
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
        let size = self.size_of(shape, dtype)?;
        let first = self.take_blocks(size.div_ceil(BLOCK / dtype.size()));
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
        self.fill(key, size.div_ceil(4), &[Arg::of_bytes(&stream), out.arg(), ulong_arg(size)])?;
        Ok(Array::new(engine, out))
    }

    /// Draws in floats or doubles, the type `work`. The `parameter` is real, and the `trials` are `:long`. Each has
    /// one element, or one for each draw.
    pub fn reject(
        &self,
        distribution: Rejection,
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
        let own = [bits_arg(first), out.arg(), ulong_arg(out.size()), bits_arg(self.seed)];
        self.fill(key, out.size(), &[&own[..], &args].concat())?;
        Ok(Array::new(&self.engine, out))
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
        let engine = &self.engine;
        let size = self.size_of(shape, dtype)?;
        let bits = |number: u64| Term::integer(DType::ULong, number.into());
        let operands = [
            Term::Iota(Layout::dense(shape)),
            bits(self.take_blocks(size))?,
            bits(self.seed)?,
            bits((most - least + 1) as u64)?,
            bits(least as u64)?,
        ];
        let types = Types { work: DType::ULong, result: dtype };
        let drawn = defer(engine, apply(engine, &INTEGER, types, operands)?)?;
        if !self.is_worth_fusing(size) {
            drawn.compute()?;
        }
        Ok(match usize::try_from(most + 1) {
            Ok(length) if least >= 0 => drawn.holding_indices_below(length),
            _ => drawn,
        })
    }

    /// Runs a kernel with a work-item for each of so many `items`.
    fn fill(&self, key: KernelKey, items: usize, args: &[Arg]) -> Result<()> {
        let engine = &self.engine;
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            engine.run(&compiled, "", compiled.grid.groups_to_cover(items), args)
        })
    }
}
