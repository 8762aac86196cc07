//! Random distributions with parameters, which may be arrays: `choice`, `gamma`, `poisson` and `binomial`. This file
//! checks the parameters, and `random/` draws the samples.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::elementwise::{creation, guard};
use crate::compute::ops::operand::Operand;
use crate::compute::ops::random::{BINOMIAL, GAMMA, POISSON, RandomStream};
use crate::compute::ops::scan::{self, ScanKind};
use crate::compute::ops::shapes;
use crate::compute::ops::sort::search::search;

/// The limit of a binomial's trials and of a Poisson mean. A `:float` holds such a mean to a hundredth of the standard
/// deviation.
const MAX_COUNT: f64 = (1u64 << 32) as f64;
/// `choice` scales its weights to integers that add up to about this total. 63 random bits modulo the total are close
/// enough to uniform.
const TOTAL_WEIGHT: f64 = (1u64 << 42) as f64;
const BAD_WEIGHTS: &str =
    "weights: must be finite and not negative, and one at least must be above 0";

/// A parameter of a distribution, whose valid range is from 0 to `max`.
struct DistributionParameter {
    name: &'static str,
    max: f64,
    /// The error message for a value outside the range.
    message: &'static str,
}

/// The shape parameter of the gamma distribution. Its limit keeps the samples within the range of a `:float`.
const GAMMA_SHAPE: DistributionParameter = DistributionParameter {
    name: "gamma",
    max: (1u128 << 127) as f64,
    message: "the k of gamma must be from 0 to 2**127",
};
const MEAN: DistributionParameter = DistributionParameter {
    name: "mean",
    max: MAX_COUNT,
    message: "the mean of poisson must be from 0 to 2**32",
};
const TRIALS: DistributionParameter = DistributionParameter {
    name: "trials",
    max: MAX_COUNT,
    message: "the n of binomial must be from 0 to 2**32",
};
const PROBABILITY: DistributionParameter = DistributionParameter {
    name: "probability",
    max: 1.0,
    message: "the p of binomial must be from 0 to 1",
};

impl DistributionParameter {
    /// Checks the range of the `given` parameter, and returns an array with one element, or one element for each sample
    /// of this `shape`. A plain number is converted to `dtype`.
    fn check(
        &self,
        stream: &RandomStream,
        given: &Operand,
        shape: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        let values = match given {
            Operand::Array(values) | Operand::Floats(values) => values,
            Operand::Number(number) => {
                if matches!(number, Number::Complex(..))
                    || !(0.0..=self.max).contains(&number.to_f64())
                {
                    fault!(Argument, "{}", self.message);
                }
                return creation::full(&stream.engine, &[1], *number, dtype);
            }
        };
        dtype::must_be_real(self.name, values.dtype())?;
        let values = guard::require(
            values,
            &values.at_least(0)?.and(values.at_most(self.max)?)?,
            self.message,
        )?;
        match values.size() {
            1 => values.flat(),
            _ if values.shape() == shape => Ok(values),
            _ => shapes::broadcast(&values, shape),
        }
    }
}

/// Draws integers below `count`, each with a probability in proportion to its weight. This is inverse transform
/// sampling: a uniform integer is looked up in the cumulative sums of the weights.
pub fn choice(
    stream: &RandomStream,
    count: usize,
    shape: &[usize],
    weights: &Array,
) -> Result<Array> {
    if weights.shape() != [count] {
        fault!(Argument, "{count} choices take as many weights, not {:?}", weights.shape());
    }
    dtype::must_be_real("choice", weights.dtype())?;
    let weights = weights.as_floats()?;
    let relative = weights.over(weights.abs()?.max(&[])?)?;
    let integers =
        relative.over(relative.sum(&[])?)?.times(TOTAL_WEIGHT)?.round()?.cast(DType::Long)?;
    let integers = guard::require(&integers.materialized()?, &relative.at_least(0)?, BAD_WEIGHTS)?;
    let cumulative = scan::accumulate(&integers, ScanKind::Sum, None)?;
    let draws = stream.integers([0, i64::MAX.into()], shape, None)?;
    search(
        &cumulative,
        &draws.modulo_unchecked(&cumulative.slice(0, count - 1..count).maximum(1)?)?,
        true,
    )
}

/// Draws from the gamma distribution with the shape parameter `k` and a scale of 1.
pub fn gamma(stream: &RandomStream, k: &Operand, shape: &[usize], dtype: DType) -> Result<Array> {
    stream.draw_by_rejection(
        GAMMA,
        (&GAMMA_SHAPE.check(stream, k, shape, dtype)?, dtype),
        None,
        shape,
        dtype,
    )
}

/// Draws `:long` counts from the Poisson distribution.
pub fn poisson(stream: &RandomStream, mean: &Operand, shape: &[usize]) -> Result<Array> {
    let work = stream.engine.widest_float();
    stream.draw_by_rejection(
        POISSON,
        (&MEAN.check(stream, mean, shape, work)?, work),
        None,
        shape,
        DType::Long,
    )
}

/// Draws `:long` counts from the binomial distribution. The kernel needs a probability of at most 1/2, so it counts
/// whichever is rarer, successes or failures.
pub fn binomial(
    stream: &RandomStream,
    trials: &Operand,
    probability: &Operand,
    shape: &[usize],
) -> Result<Array> {
    let work = stream.engine.widest_float();
    let trials = TRIALS.check(stream, trials, shape, DType::Long)?.cast(DType::Long)?;
    let success = PROBABILITY.check(stream, probability, shape, work)?.cast(work)?;
    // For a plain number, `1 - p` is computed on the host: without doubles, the device's `p` has lost digits that the
    // complement needs.
    let failure = match probability.number() {
        Some(number) => PROBABILITY.check(stream, &(1.0 - number.to_f64()).into(), shape, work)?,
        None => success.subtracted_from(1)?,
    };
    let rarer = stream.draw_by_rejection(
        BINOMIAL,
        (&success.minimum(&failure)?, work),
        Some(&trials),
        shape,
        DType::Long,
    )?;
    success.greater(failure)?.choose(trials.minus(&rarer)?, rarer)
}
