//! The launches that reduce one axis.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::graph::{Node, Op};
use crate::compute::model::{DType, Extent, Layout, Reduction, dtype, shape};
use crate::compute::ops::reduce::geometry::Geometry;
use crate::compute::programs::launcher::lost;
use crate::compute::programs::{
    Arg, Args, Compiled, Job, Launcher, Lowered, Primitive, Stage, int_arg, long_arg, map,
    stage::VALUE_WORK,
};
use std::rc::Rc;

template!(REDUCE = "partial.cl", "fold.cl", "reduce.cl"; suffixes: &["", "_finish"]);
template!(STAGE = "partial.cl", "fold.cl", "stage.cl";
    parameters: &[("global void *", "target"), ("ulong", "length"), ("uint", "lanes")]);

/// The bytes of a `Partial` in `partial.cl`, unless its value takes more than half of them.
pub const PARTIAL: usize = 16;

/// For fewer values, a stage keeps the form that is built sooner.
const WORTH_UNROLLING: usize = 1 << 22;

pub struct Pass<'a> {
    launcher: &'a Launcher,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    extent: Extent,
    geometry: Geometry,
    /// The type that it reduces in.
    work: DType,
}

/// It converts the values of `lowered`, whose axes have been merged, from `own` to the type that they are reduced in.
fn key(
    template: &'static Template,
    launcher: &Launcher,
    reduction: &'static Reduction,
    (lowered, own): (&mut Lowered, DType),
    extent: Extent,
    out: DType,
) -> KernelKey {
    let work = reduction.kind.working_type(launcher, own);
    lowered.cast(work);
    let mut key = KernelKey::new(template, reduction.name, Some(lowered.body()));
    key.define_flag("ACROSS", extent.is_across());
    let is_by_lanes = !extent.is_across() && !launcher.is_serial();
    key.define_flag(
        "IS_WITHIN_ROWS",
        is_by_lanes && lowered.columns().is_multiple_of(extent.length),
    );
    let is_brief = template == &STAGE && extent.lanes() * extent.length < WORTH_UNROLLING;
    key.define_flag("IS_STAGE", template == &STAGE);
    key.define_flag("IS_UNROLLED", !is_brief && launcher.compiler.has_ptx_for(&REDUCE));
    key.define("OUT", dtype::in_c(out));
    key.define("PART", dtype::in_c(work.part()));
    reduction.kind.define(launcher, own, &mut key);
    key
}

/// Launches the reductions along axes.
pub struct Reducer;

/// The reduction of a job, what it goes along, and the type of its values.
fn parts_of(root: &Node) -> Option<(&'static Reduction, Extent, DType)> {
    let Op::Reduce { reduction, extent, .. } = root.op else { return None };
    Some((reduction, extent, root.operands.first()?.dtype()))
}

impl Primitive for Reducer {
    fn launch(
        &self,
        launcher: &Launcher,
        Job { root, lowered, out }: Job,
        _: Option<&Stage>,
    ) -> Result<()> {
        let Some((reduction, extent, own)) = parts_of(root) else { return lost() };
        if extent.lanes() == 0 {
            return Ok(());
        }
        launcher.retrying(|| {
            Pass::new(launcher, reduction, (lowered.clone(), own), extent, root.dtype)?
                .complete(out.arg())
        })
    }

    /// For a reduction that [goes by rows](Geometry::is_by_rows).
    fn stage(&self, launcher: &Launcher, Job { root, mut lowered, out }: Job) -> Result<Stage> {
        let Some((reduction, extent, own)) = parts_of(root) else { return lost() };
        lowered.merge_axes();
        let key = key(&STAGE, launcher, reduction, (&mut lowered, own), extent, root.dtype);
        let Geometry { lanes, .. } = Geometry::new(launcher.compiler.grid, extent);
        let mut args = Args::from_iter([out.arg(), long_arg(extent.length), int_arg(lanes)]);
        lowered.bind(&mut args);
        let results = extent.lanes();
        Ok(Stage { key, args, values: results * extent.length, results, lanes: Some(lanes) })
    }
}

impl<'a> Pass<'a> {
    /// Builds the kernels. The lowered gives values of type `own`, as many as `extent`, which has at least one lane. The results
    /// are of type `out`.
    pub fn new(
        launcher: &'a Launcher,
        reduction: &'static Reduction,
        (mut lowered, own): (Lowered, DType),
        extent: Extent,
        out: DType,
    ) -> Result<Self> {
        let work = reduction.kind.working_type(launcher, own);
        lowered.merge_axes();
        if shape::size(&lowered.shape) >= map::WORTH_TRANSPOSING
            && lowered.has_whole_transposed_operand()
        {
            let ordered = launcher.scratch(&lowered.shape, own)?;
            let layout = Layout::dense(&lowered.shape);
            lowered.write_to(ordered.arg(), &layout, own);
            map::run(launcher, lowered, "")?;
            lowered = Lowered::reading(ordered.arg(), &layout, own);
            lowered.merge_axes();
        }
        let compiled = launcher.compiler.compile(key(
            &REDUCE,
            launcher,
            reduction,
            (&mut lowered, own),
            extent,
            out,
        ))?;
        let geometry = Geometry::new(compiled.grid, extent);
        Ok(Self { launcher, lowered, compiled, extent, geometry, work })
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

    fn run_first(&self, target: Arg, is_last: bool) -> Result<()> {
        let mut args = Args::new();
        args.push(target);
        args.extend(self.sizes(&self.geometry, is_last));
        self.lowered.bind(&mut args);
        // Operands that broadcast can give far more values than memory holds.
        let groups = self.geometry.groups;
        let work = (self.extent.lanes().saturating_mul(self.extent.length) / groups)
            .saturating_mul(VALUE_WORK);
        self.launcher.run_in_slices(&self.compiled, groups, (work, self.work), &args)
    }

    /// The bytes that the partials of all results take.
    pub fn partial_bytes(&self) -> usize {
        self.extent.lanes() * self.geometry.parts * PARTIAL.max(2 * self.work.size())
    }

    /// Writes the partials of each result into `target`.
    pub fn write_partials(&self, target: Arg) -> Result<()> {
        self.run_first(target, false)
    }

    /// Writes the results into `out`.
    pub fn complete(&self, out: Arg) -> Result<()> {
        if self.geometry.parts == 1 {
            return self.run_first(out, true);
        }
        let partials = self.launcher.scratch(&[self.partial_bytes()], DType::UChar)?;
        self.write_partials(partials.arg())?;
        let finishing = self.geometry.finishing(self.compiled.grid, self.extent);
        let mut args = Args::from_iter([out, partials.arg()]);
        args.extend(self.sizes(&finishing, true));
        self.launcher.run(&self.compiled, "_finish", finishing.groups, &args)
    }
}
