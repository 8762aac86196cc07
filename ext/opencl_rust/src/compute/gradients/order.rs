//! The gradient rules of sorts, top-k and percentiles. Each is a gather, by indices that have no gradient.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::tape::Variable;
use crate::compute::model::DType;
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::indexing::gather::IndexMode;

impl Variable {
    /// Gathers the elements at `indices`, as `sort_index` and `argmax` return them: along `axis`, or flat indices if
    /// there is no axis.
    pub fn take_in_order(&self, indices: Array, axis: Option<usize>) -> Result<Self> {
        match axis {
            Some(axis) => self.take_along(indices, axis, IndexMode::Clamp),
            None => self.take_flat(indices),
        }
    }

    /// Records the gradient of `forward`, which holds the results for each of the `percents` in turn.
    ///
    /// Each percentile is computed again, as a linear interpolation between two elements of a lane (the elements that
    /// one result is made of). Only the gradient of that computation is used.
    pub fn percentiles(
        &self,
        forward: Array,
        percents: &[f64],
        axes: &[isize],
        skips_nan: bool,
    ) -> Result<Self> {
        if self.array.size() == 0 || percents.is_empty() {
            return Ok(forward.into());
        }
        let (lanes, _) = self.merge_axes_last(axes)?;
        let (last, order) = (lanes.array.rank() - 1, lanes.array.sort_index(-1)?);
        let engine = &lanes.array.engine;
        let counts = if skips_nan {
            lanes.array.equals(&lanes.array)?.count(&[-1])?.cast(engine.widest_float())?
        } else {
            let length = Number::Int(lanes.array.length(-1) as i128);
            creation::full(engine, &vec![1; last + 1], length, engine.widest_float())?
        };
        let interpolate = |percent: &f64| {
            let position = counts.minus(1)?.maximum(0)?.times(*percent)?.over(100)?;
            let fraction = position.minus(position.floor()?)?;
            let lower = position.cast(DType::Long)?;
            let at_rank = |rank: &Array| {
                lanes.take_along(order.take_along_clamped(rank, -1)?, last, IndexMode::Clamp)
            };
            at_rank(&lower)?
                .times(fraction.subtracted_from(1)?)?
                .plus(at_rank(&lower.plus(fraction.greater(0)?)?)?.times(fraction)?)
        };
        let results = percents.iter().map(interpolate).collect::<Result<Vec<_>>>()?;
        Self::stack(&results, 0)?.reshape(forward.shape())?.straight_through(forward)
    }
}
