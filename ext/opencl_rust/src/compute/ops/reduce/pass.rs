//! The launches that reduce one axis.

use crate::cl::program::{Arg, Args};
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::exec::stage::VALUE_WORK;
use crate::compute::exec::{Compiled, Dense, Engine, Plan, Stage, int_arg, long_arg, map, runner};
use crate::compute::model::{Extent, Reduction, dtype, shape};
use crate::compute::ops::reduce::dtype::DType;
use crate::compute::ops::reduce::geometry::Geometry;
use crate::vm::Result;
use std::sync::Arc;

template!(REDUCE = "partial.cl", "fold.cl", "reduce.cl"; suffixes: &["", "_finish"]);
template!(STAGE = "partial.cl", "fold.cl", "stage.cl";
    parameters: &[("global void *", "target"), ("ulong", "length"), ("uint", "lanes")]);

/// The bytes of a `Partial` in `partial.cl`, unless its value takes more than half of them.
pub const PARTIAL: usize = 16;

/// For fewer values, a stage keeps the form that is built sooner.
const WORTH_UNROLLING: usize = 1 << 22;

pub struct Pass<'a> {
    engine: &'a Engine,
    plan: Plan,
    compiled: Arc<Compiled>,
    extent: Extent,
    geometry: Geometry,
    /// The type that it reduces in.
    work: DType,
}

/// It converts the values of `plan`, whose axes have been merged, from `own` to the type that they are reduced in.
fn key(
    template: &'static Template,
    engine: &Engine,
    reduction: &'static Reduction,
    (plan, own): (&mut Plan, DType),
    extent: Extent,
    out: DType,
) -> KernelKey {
    let work = reduction.kind.working_type(engine, own);
    plan.cast(work);
    let mut key = KernelKey::new(template, reduction.name, Some(plan.body()));
    key.define_flag("ACROSS", extent.is_across());
    let is_by_lanes = !extent.is_across() && !engine.is_serial();
    key.define_flag("IS_WITHIN_ROWS", is_by_lanes && plan.columns().is_multiple_of(extent.length));
    let is_brief = template == &STAGE && extent.lanes() * extent.length < WORTH_UNROLLING;
    key.define_flag("IS_STAGE", template == &STAGE);
    key.define_flag("IS_UNROLLED", !is_brief && engine.compiler.has_ptx_for(&REDUCE));
    key.define("OUT", dtype::in_c(out));
    key.define("PART", dtype::in_c(work.part()));
    reduction.kind.define(engine, own, &mut key);
    key
}

/// [`Pass::new`] for a reduction that [goes by rows](Geometry::is_by_rows), and shares its launch.
pub fn stage(
    engine: &Engine,
    reduction: &'static Reduction,
    (mut plan, own): (Plan, DType),
    extent: Extent,
    out: &Dense,
) -> Stage {
    plan.merge_axes();
    let key = key(&STAGE, engine, reduction, (&mut plan, own), extent, out.dtype());
    let grid = engine.compiler.grid;
    let Geometry { lanes, .. } = Geometry::new(grid, extent);
    let mut args = Args::from_iter([out.arg(), long_arg(extent.length), int_arg(lanes)]);
    plan.bind(&mut args);
    let results = extent.lanes();
    Stage { key, args, values: results * extent.length, results, lanes: Some(lanes) }
}

impl<'a> Pass<'a> {
    /// Builds the kernels. The plan gives values of type `own`, as many as `extent`, which has at least one lane. The results
    /// are of type `out`.
    pub fn new(
        engine: &'a Engine,
        reduction: &'static Reduction,
        (mut plan, own): (Plan, DType),
        extent: Extent,
        out: DType,
    ) -> Result<Self> {
        let work = reduction.kind.working_type(engine, own);
        plan.merge_axes();
        if shape::size(&plan.shape) >= map::WORTH_TRANSPOSING && plan.has_whole_transposed_operand()
        {
            let ordered = Dense::new(engine, &plan.shape, own)?;
            plan.write_to(ordered.block.clone(), &ordered.elements.layout, own);
            map::run(engine, plan, "")?;
            plan = runner::reading(engine, &ordered.term())?;
        }
        let compiled = engine.compiler.compile(key(
            &REDUCE,
            engine,
            reduction,
            (&mut plan, own),
            extent,
            out,
        ))?;
        let geometry = Geometry::new(compiled.grid, extent);
        Ok(Self { engine, plan, compiled, extent, geometry, work })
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
        self.plan.bind(&mut args);
        // Operands that broadcast can give far more values than memory holds.
        let groups = self.geometry.groups;
        let work = (self.extent.lanes().saturating_mul(self.extent.length) / groups)
            .saturating_mul(VALUE_WORK);
        self.engine.run_in_slices(&self.compiled, groups, (work, self.work), &args)
    }

    /// The bytes of each result's partials.
    pub fn partials(&self) -> Result<Dense> {
        let bytes = self.extent.lanes() * self.geometry.parts * PARTIAL.max(2 * self.work.size());
        let partials = Dense::new(self.engine, &[bytes], DType::UChar)?;
        self.run_first(&partials, false)?;
        Ok(partials)
    }

    /// Writes the results into `out`.
    pub fn complete(&self, out: &Dense) -> Result<()> {
        if self.geometry.parts == 1 {
            return self.run_first(out, true);
        }
        let partials = self.partials()?;
        let finishing = self.geometry.finishing(self.compiled.grid, self.extent);
        let mut args = Args::from_iter([out.arg(), partials.arg()]);
        args.extend(self.sizes(&finishing, true));
        self.engine.run(&self.compiled, "_finish", finishing.groups, &args)
    }
}
