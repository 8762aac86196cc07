//! Builds and launches the kernels that reduce one axis: `reduce_cpu.cl` or `reduce_gpu.cl`, or `stage.cl` as a stage
//! of a fused row kernel. A *lane* is the elements that make one result.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::graph::{Node, Op};
use crate::compute::model::{DType, Extent, Layout, Reduction, ReductionKind, shape};
use crate::compute::ops::reduce::geometry::Geometry;
use crate::compute::ops::reduce::reducer::WARP;
use crate::compute::programs::launcher::broken_plan;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::stage::VALUE_WORK;
use crate::compute::programs::{
    Compiled, Grid, KernelJob, LaunchArg, LaunchArgs, Launcher, Lowered, Primitive, Stage, map,
    uint_arg, ulong_arg,
};
use std::rc::Rc;

parameters!(
    /// The kernel's parameters: the reduction's [`Extent`] and its [`Geometry`].
    SIZES: struct ReductionSizes {
        results: ulong,
        length: ulong,
        inner: ulong,
        parts: ulong,
        band: ulong,
        parallelism: uint,
        writes_partials: uint,
    }
);

template!(AXIS = "axis.cl"; includes: &[&WARP], cpu: include_str!("axis_cpu.cl"), gpu: include_str!("axis_gpu.cl"), names: &[
    "Target", "write_result", "reduce_steps", "reduce_rows", "combine_halves", "combine_subgroup", "Lane",
    "find_lane", "load_one", "load_aligned", "load_padded", "reduce_share", "reduce_tiny_rows",
]);
template!(REDUCE; includes: &[&SIZES, &AXIS], suffixes: &["", "_finish"],
    cpu: include_str!("reduce_cpu.cl"), gpu: include_str!("reduce_gpu.cl"));
template!(STAGE = "stage.cl"; includes: &[&AXIS], names: &["stage"],
    parameters: &[("global void *", "out"), ("ulong", "length"), ("uint", "parallelism")]);

/// With fewer values than this, a stage is not unrolled, so that its program builds faster.
const MIN_SIZE_TO_UNROLL: usize = 1 << 20;

/// Describes one reduction along one axis.
#[derive(Clone, Copy)]
pub struct ReductionTask {
    pub reduction: &'static Reduction,
    /// The shape of the values. It has at least one lane.
    pub extent: Extent,
    /// The type of the values.
    pub input_type: DType,
    /// The type of the results.
    pub out: DType,
}

impl ReductionTask {
    /// Returns the task of a graph node, or `None` if the node is no reduction.
    fn of(root: &Node) -> Option<Self> {
        let Op::Reduce { reduction, extent, .. } = root.op else { return None };
        Some(Self {
            reduction,
            extent,
            input_type: root.operands.first()?.dtype(),
            out: root.dtype,
        })
    }

    /// Returns the key of the kernel from `template`. It also casts the values of `lowered`, whose axes must have been
    /// merged, to the type that they are reduced in.
    fn key(
        self,
        template: &'static Template,
        launcher: &Launcher,
        lowered: &mut Lowered,
    ) -> KernelKey {
        let Self { reduction, extent, input_type, out } = self;
        let work = reduction.kind.working_type(launcher, input_type);
        lowered.cast(work);
        let mut key = KernelKey::new(template, reduction.name, Some(lowered.body()));
        reduction.kind.reducer(launcher, input_type).plug_into(&mut key, launcher, work, out);
        key.define_flag("IS_MEAN", reduction.kind == ReductionKind::Mean);
        key.define_flag("IS_ACROSS", extent.is_across());
        // The CPU variant reads none of the following but `TINY_LENGTH`. There they are held constant, so that they
        // cause no extra builds.
        let is_gpu = !launcher.is_cpu_variant();
        let columns = lowered.columns();
        let has_rows = is_gpu && lowered.shape.len() > 1;
        let is_wide = Geometry::grid_for(launcher.compiler.grid, extent).is_wide();
        let is_large = is_wide || extent.lanes() * extent.length >= MIN_SIZE_TO_UNROLL;
        let is_compact = template == &STAGE && !is_large;
        let is_tiny = is_large && (1..=4).contains(&extent.length) && !extent.is_across();
        key.define_number("TINY_LENGTH", if is_tiny { extent.length } else { 0 });
        key.define_flag(
            "IS_WITHIN_ROWS",
            has_rows && columns.is_multiple_of(extent.length) && !extent.is_across(),
        );
        key.define_flag(
            "STEPS_BY_ROWS",
            has_rows && extent.inner.is_multiple_of(columns) && extent.is_across(),
        );
        key.define_flag("IS_COMPACT", is_gpu && is_compact);
        key.define_number(
            "LOADS",
            if is_gpu && !is_compact { 16 / input_type.size().clamp(2, 4) } else { 1 },
        );
        key
    }
}

/// A [`ReductionTask`] with its kernels built, ready to launch.
pub struct ReductionPass<'a> {
    launcher: &'a Launcher,
    task: ReductionTask,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    geometry: Geometry,
}

/// The [`Primitive`] that launches the deferred reductions along axes.
pub struct AxisReduction;

impl Primitive for AxisReduction {
    fn launch(
        &self,
        launcher: &Launcher,
        KernelJob { root, lowered, out }: KernelJob,
        _: Option<&Stage>,
    ) -> Result<()> {
        let Some(task) = ReductionTask::of(root) else { return broken_plan() };
        if task.extent.lanes() == 0 {
            return Ok(());
        }
        let grid = Geometry::grid_for(launcher.compiler.grid, task.extent);
        launcher.retrying(|| {
            ReductionPass::new(launcher, task, lowered.clone(), grid)?.complete(out.arg())
        })
    }

    /// Returns the reduction as a stage of a fused row kernel. It must [go by rows](Geometry::is_by_rows).
    fn stage(
        &self,
        launcher: &Launcher,
        KernelJob { root, mut lowered, out }: KernelJob,
    ) -> Result<Stage> {
        let Some(task @ ReductionTask { extent, input_type, .. }) = ReductionTask::of(root) else {
            return broken_plan();
        };
        lowered.merge_axes();
        let key = task.key(&STAGE, launcher, &mut lowered);
        let grid = Geometry::grid_for(launcher.compiler.grid, extent);
        let Geometry { parallelism, .. } = Geometry::new(grid, extent, input_type);
        let mut args =
            LaunchArgs::from_iter([out.arg(), ulong_arg(extent.length), uint_arg(parallelism)]);
        lowered.bind(&mut args);
        let results = extent.lanes();
        Ok(Stage {
            key,
            args,
            values: results * extent.length,
            results,
            items_per_result: Some(parallelism),
        })
    }
}

impl<'a> ReductionPass<'a> {
    /// Builds the kernels, with the work-group size of `grid` if they allow it. `lowered` gives the task's values. A
    /// large input with a transposed operand is first copied into row-major order.
    pub fn new(
        launcher: &'a Launcher,
        task: ReductionTask,
        mut lowered: Lowered,
        grid: Grid,
    ) -> Result<Self> {
        lowered.merge_axes();
        if shape::size(&lowered.shape) >= map::WORTH_TRANSPOSING
            && lowered.has_whole_transposed_operand()
        {
            let ordered = launcher.scratch(&lowered.shape, task.input_type)?;
            let layout = Layout::dense(&lowered.shape);
            lowered.write_to(ordered.arg(), &layout, task.input_type);
            map::run(launcher, lowered, "")?;
            lowered = Lowered::reading(ordered.arg(), &layout, task.input_type);
            lowered.merge_axes();
        }
        let mut key = task.key(&REDUCE, launcher, &mut lowered);
        key.group = grid.is_wide().then_some(grid.group);
        let compiled = launcher.compiler.compile(key)?;
        let geometry = Geometry::new(compiled.grid, task.extent, task.input_type);
        Ok(Self { launcher, task, lowered, compiled, geometry })
    }

    fn working_type(&self) -> DType {
        self.task.reduction.kind.working_type(self.launcher, self.task.input_type)
    }

    fn sizes(
        &self,
        &Geometry { parallelism, parts, band, .. }: &Geometry,
        writes_partials: bool,
    ) -> ReductionSizes {
        let extent @ Extent { length, inner, .. } = self.task.extent;
        let writes_partials = writes_partials.into();
        ReductionSizes {
            results: extent.lanes(),
            length,
            inner,
            parts,
            band,
            parallelism,
            writes_partials,
        }
    }

    /// Launches the first kernel, which writes either results or partials into `target`.
    fn run_first(&self, target: LaunchArg, writes_partials: bool) -> Result<()> {
        let mut args = LaunchArgs::from_iter([target]);
        self.sizes(&self.geometry, writes_partials).bind(&mut args);
        self.lowered.bind(&mut args);
        // Operands that broadcast can give far more values than memory holds, so the launch may have to be sliced.
        let groups = self.geometry.groups;
        let values = self.task.extent.lanes().saturating_mul(self.task.extent.length) / groups;
        let work = (values.saturating_mul(VALUE_WORK), self.working_type());
        self.launcher.run_in_slices(&self.compiled, groups, work, &args)
    }

    /// Returns the size in bytes of the partials of all results.
    pub fn partial_bytes(&self) -> usize {
        let reducer = self.task.reduction.kind.reducer(self.launcher, self.task.input_type);
        self.task.extent.lanes() * self.geometry.parts * reducer.partial_bytes(self.working_type())
    }

    /// Launches only the first kernel, which writes the partials of each result into `target`.
    pub fn write_partials(&self, target: LaunchArg) -> Result<()> {
        self.run_first(target, true)
    }

    /// Launches the whole reduction, in one kernel or two, and writes the results into `out`.
    pub fn complete(&self, out: LaunchArg) -> Result<()> {
        if self.geometry.parts == 1 {
            return self.run_first(out, false);
        }
        let partials = self.launcher.scratch(&[self.partial_bytes()], DType::UChar)?;
        self.write_partials(partials.arg())?;
        let finishing = self.geometry.finishing(self.compiled.grid, self.task.extent);
        let mut args = LaunchArgs::from_iter([out, partials.arg()]);
        self.sizes(&finishing, false).bind(&mut args);
        self.launcher.run(&self.compiled, "_finish", finishing.groups, &args)
    }
}
