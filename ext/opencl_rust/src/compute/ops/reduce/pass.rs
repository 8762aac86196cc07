//! The launches that reduce one axis.

use crate::cl::base::scalar::Scalar;
use crate::cl::program::arg::{Arg, Args};
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::compiler::Built;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::exec::graph::Term;
use crate::compute::exec::plan::Plan;
use crate::compute::exec::{fusion, map};
use crate::compute::model::shape::{self, Extent};
use crate::compute::model::types;
use crate::compute::ops::reduce::geometry::Geometry;
use crate::compute::ops::reduce::kind::Reduction;
use crate::vm::base::Result;
use std::sync::Arc;

/// The bytes of a `Partial` in `kernels/partial.cl`, unless its value takes more than half of them.
pub const PARTIAL: usize = 16;
/// The multiplications that computing and adding one value is taken to cost.
const VALUE_WORK: usize = 32;
/// From this many elements, a transposed operand is put in order first, since reading across its rows is slow.
const WORTH_TRANSPOSING: usize = 1 << 18;

pub struct Pass<'a> {
    engine: &'a Engine,
    plan: Plan,
    built: Arc<Built>,
    extent: Extent,
    geometry: Geometry,
    /// The type that it reduces in.
    work: Scalar,
}

impl<'a> Pass<'a> {
    /// Builds the kernels. `values` have as many elements as `extent`, which has at least one lane. The results
    /// are of type `out`.
    pub fn new(
        engine: &'a Engine,
        reduction: &Reduction,
        values: &Term,
        extent: Extent,
        out: Scalar,
    ) -> Result<Self> {
        let own = values.scalar();
        let work = reduction.kind.working_type(engine, own);
        let shape = values.shape();
        fusion::admit(engine, std::slice::from_ref(values), shape)?;
        let mut plan = Plan::reading(values, shape);
        if shape::size(shape) >= WORTH_TRANSPOSING && plan.has_whole_transposed_operand() {
            plan = Plan::reading(&map::evaluate(engine, values, shape, "")?.term(), shape);
        }
        plan.cast(work);
        let mut recipe = Recipe::new(Template::Reduce, reduction.name, Some(plan.body()));
        recipe.define("ACROSS", if extent.is_across() { "1" } else { "0" });
        recipe.define("OUT", types::in_c(out));
        recipe.define("PART", types::in_c(work.part()));
        reduction.kind.define(engine, own, &mut recipe);
        let built = engine.compiler.built(recipe)?;
        let geometry = Geometry::new(built.grid, extent);
        Ok(Self { engine, plan, built, extent, geometry, work })
    }

    fn sizes(&self, geometry: &Geometry, is_last: bool) -> [Arg; 6] {
        [
            long_arg(self.extent.lanes()),
            long_arg(self.extent.length),
            long_arg(self.extent.inner),
            long_arg(geometry.parts),
            int_arg(geometry.lanes),
            int_arg(is_last.into()),
        ]
    }

    fn run_first(&self, target: &Dense, is_last: bool) -> Result<()> {
        let mut args = Args::new();
        args.push(target.arg());
        args.extend(self.sizes(&self.geometry, is_last));
        self.plan.bind(self.engine, &mut args);
        // Operands that broadcast can give far more values than memory holds.
        let groups = self.geometry.groups;
        let work = (self.extent.lanes().saturating_mul(self.extent.length) / groups)
            .saturating_mul(VALUE_WORK);
        self.engine.run_in_slices(&self.built, groups, (work, self.work), &args)
    }

    /// The bytes of each result's partials.
    pub fn partials(&self) -> Result<Dense> {
        let bytes = self.extent.lanes() * self.geometry.parts * PARTIAL.max(2 * self.work.size());
        let partials = Dense::new(self.engine, &[bytes], Scalar::UChar)?;
        self.run_first(&partials, false)?;
        Ok(partials)
    }

    /// Writes the results into `out`.
    pub fn complete(&self, out: &Dense) -> Result<()> {
        if self.geometry.parts == 1 {
            return self.run_first(out, true);
        }
        let partials = self.partials()?;
        let finishing = self.geometry.finishing(self.built.grid, self.extent);
        let mut args = Args::from_iter([out.arg(), partials.arg()]);
        args.extend(self.sizes(&finishing, true));
        self.engine.run(&self.built, "_finish", finishing.groups, &args)
    }
}
