//! The rules of sorts, the best few and percentiles. Each picks elements by indices, which have no gradient.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::Variable;
use crate::compute::model::DType;
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::indexing::gather::Trust;

impl Variable {
    /// The elements at `indices` along an axis, or else among all, as `sort_index` and `argmax` give them.
    pub fn in_order_of(&self, indices: Array, axis: Option<usize>) -> Result<Self> {
        match axis {
            Some(axis) => self.take_along(indices, axis, Trust::Full),
            None => self.at(indices),
        }
    }

    /// `exact` has the results of each of the `percents` in turn.
    pub fn percentiles(
        &self,
        exact: Array,
        percents: &[f64],
        axes: &[isize],
        skips_nan: bool,
    ) -> Result<Self> {
        if self.array.size() == 0 || percents.is_empty() {
            return Ok(exact.into());
        }
        let (lanes, _) = self.with_one_last_axis(axes)?;
        let (last, order) = (lanes.array.rank() - 1, lanes.array.sort_index(-1)?);
        let engine = &lanes.array.engine;
        let counts = if skips_nan {
            lanes.array.equals(&lanes.array)?.count(&[-1])?.cast(engine.widest_float())?
        } else {
            let length = Number::Int(lanes.array.length(-1) as i128);
            makers::full(engine, &vec![1; last + 1], length, engine.widest_float())?
        };
        let between = |percent: &f64| {
            let position = counts.minus(1)?.maximum(0)?.times(*percent)?.over(100)?;
            let share = position.minus(position.floor()?)?;
            let lower = position.cast(DType::Long)?;
            let at_rank =
                |rank: &Array| lanes.take_along(order.pick_along(rank, -1)?, last, Trust::Full);
            at_rank(&lower)?
                .times(share.taken_from(1)?)?
                .plus(at_rank(&lower.plus(share.greater(0)?)?)?.times(share)?)
        };
        let each = percents.iter().map(between).collect::<Result<Vec<_>>>()?;
        Self::stack(&each, 0)?.reshape(exact.shape())?.valued(exact)
    }
}
