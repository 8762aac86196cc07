//! Distributions with parameters, which may be arrays. These check the parameters, and `random/` draws.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::{guard, makers};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::random::{BINOMIAL, GAMMA, POISSON, Stream};
use crate::compute::ops::scan::{self, Running};
use crate::compute::ops::shapes;
use crate::compute::ops::sort::search::search;

/// The most trials and the largest mean. A float holds such a mean to a hundredth of its deviation.
const MAX_COUNT: f64 = (1u64 << 32) as f64;
/// Weights become integers that add up to about this. The remainders of 63 random bits by that are even enough.
const TOTAL_WEIGHT: f64 = (1u64 << 42) as f64;
const BAD_WEIGHTS: &str =
    "weights: must be finite and not negative, and one at least must be above 0";

/// A parameter, which lies from 0 to its `largest` value.
struct Parameter {
    name: &'static str,
    largest: f64,
    complaint: &'static str,
}

/// A float holds the draws of the largest k.
const K: Parameter = Parameter {
    name: "gamma",
    largest: (1u128 << 127) as f64,
    complaint: "the k of gamma must be from 0 to 2**127",
};
const MEAN: Parameter = Parameter {
    name: "mean",
    largest: MAX_COUNT,
    complaint: "the mean of poisson must be from 0 to 2**32",
};
const TRIALS: Parameter = Parameter {
    name: "trials",
    largest: MAX_COUNT,
    complaint: "the n of binomial must be from 0 to 2**32",
};
const CHANCE: Parameter = Parameter {
    name: "probability",
    largest: 1.0,
    complaint: "the p of binomial must be from 0 to 1",
};

impl Parameter {
    /// One element, or one for each draw of this `shape`. A number gets the type `dtype`.
    fn check(
        &self,
        stream: &Stream,
        given: &Operand,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let values = match given {
            Operand::Array(values) | Operand::Floats(values) => values,
            Operand::Number(number) => {
                if matches!(number, Number::Complex(..))
                    || !(0.0..=self.largest).contains(&number.to_f64())
                {
                    fault!(Argument, "{}", self.complaint);
                }
                return makers::full(&stream.engine, &[1], *number, dtype);
            }
        };
        dtype::must_be_real(self.name, values.dtype())?;
        let values = guard::require(
            values,
            &values.at_least(0)?.and(values.at_most(self.largest)?)?,
            self.complaint,
        )?;
        match values.size() {
            1 => values.flat(),
            _ if values.shape() == shape => Ok(values),
            _ => shapes::broadcast(&values, shape),
        }
    }
}

/// Integers below `count`, each as likely as its weight says.
pub fn choice(stream: &Stream, count: usize, shape: &[usize], weights: &Array) -> Result<Array> {
    if weights.shape() != [count] {
        fault!(Argument, "{count} choices take as many weights, not {:?}", weights.shape());
    }
    dtype::must_be_real("choice", weights.dtype())?;
    let weights = weights.as_floats()?;
    let shares = weights.over(weights.abs()?.max(&[])?)?;
    let whole = shares.over(shares.sum(&[])?)?.times(TOTAL_WEIGHT)?.round()?.cast(DType::Long)?;
    let whole = guard::require(&whole.stored()?, &shares.at_least(0)?, BAD_WEIGHTS)?;
    let ends = scan::accumulate(&whole, Running::Sum, None)?;
    let draws = stream.integers([0, i64::MAX.into()], shape, None)?;
    search(&ends, &draws.remainder_of_nonzero(&ends.slice(0, count - 1..count).maximum(1)?)?, true)
}

pub fn gamma(stream: &Stream, k: &Operand, shape: &[usize], dtype: DType) -> Result<Array> {
    stream.reject(GAMMA, (&K.check(stream, k, shape, dtype)?, dtype), None, shape, dtype)
}

pub fn poisson(stream: &Stream, mean: &Operand, shape: &[usize]) -> Result<Array> {
    let work = stream.engine.widest_float();
    stream.reject(
        POISSON,
        (&MEAN.check(stream, mean, shape, work)?, work),
        None,
        shape,
        DType::Long,
    )
}

/// Of successes and failures, the rarer are drawn.
pub fn binomial(
    stream: &Stream,
    trials: &Operand,
    chance: &Operand,
    shape: &[usize],
) -> Result<Array> {
    let work = stream.engine.widest_float();
    let trials = TRIALS.check(stream, trials, shape, DType::Long)?.cast(DType::Long)?;
    let own = CHANCE.check(stream, chance, shape, work)?.cast(work)?;
    // Without doubles, a number's complement has digits that its float has lost.
    let other = match chance.number() {
        Some(number) => CHANCE.check(stream, &(1.0 - number.to_f64()).into(), shape, work)?,
        None => own.taken_from(1)?,
    };
    let rarer = stream.reject(
        BINOMIAL,
        (&own.minimum(&other)?, work),
        Some(&trials),
        shape,
        DType::Long,
    )?;
    own.greater(other)?.choose(trials.minus(&rarer)?, rarer)
}
