//! The launches that reduce one axis.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::graph::{Node, Op};
use crate::compute::model::{DType, Extent, Kind, Layout, Reduction, shape};
use crate::compute::ops::reduce::geometry::Geometry;
use crate::compute::ops::reduce::reducer::WARP;
use crate::compute::programs::launcher::lost;
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::stage::VALUE_WORK;
use crate::compute::programs::{
    Arg, Args, Compiled, Grid, Job, Launcher, Lowered, Primitive, Stage, map, uint_arg, ulong_arg,
};
use std::rc::Rc;

parameters!(
    /// A reduction's [`Extent`] and its [`Geometry`].
    SIZES: struct Sizes {
        results: ulong,
        length: ulong,
        inner: ulong,
        parts: ulong,
        band: ulong,
        lanes: uint,
        writes_partials: uint,
    }
);

template!(AXIS = "axis.cl"; includes: &[&WARP], cpu: include_str!("axis_cpu.cl"), gpu: include_str!("axis_gpu.cl"), names: &[
    "Target", "write_result", "reduce_steps", "reduce_rows", "combine_halves", "combine_lanes", "Axis",
    "find_axis", "load_one", "load_aligned", "load_padded", "reduce_share", "reduce_tiny_rows",
]);
template!(REDUCE; includes: &[&SIZES, &AXIS], suffixes: &["", "_finish"],
    cpu: include_str!("reduce_cpu.cl"), gpu: include_str!("reduce_gpu.cl"));
template!(STAGE = "stage.cl"; includes: &[&AXIS], names: &["stage"],
    parameters: &[("global void *", "out"), ("ulong", "length"), ("uint", "lanes")]);

/// For fewer values, a stage keeps the form that is built sooner.
const WORTH_UNROLLING: usize = 1 << 20;

/// One reduction of values of one type, along one axis.
#[derive(Clone, Copy)]
pub struct Task {
    pub reduction: &'static Reduction,
    /// It has at least one result.
    pub extent: Extent,
    /// The types of the values and of the results.
    pub own: DType,
    pub out: DType,
}

impl Task {
    fn of(root: &Node) -> Option<Self> {
        let Op::Reduce { reduction, extent, .. } = root.op else { return None };
        Some(Self { reduction, extent, own: root.operands.first()?.dtype(), out: root.dtype })
    }

    /// It converts the values of `lowered`, whose axes have been merged, to the type that they are reduced in.
    fn key(
        self,
        template: &'static Template,
        launcher: &Launcher,
        lowered: &mut Lowered,
    ) -> KernelKey {
        let Self { reduction, extent, own, out } = self;
        let work = reduction.kind.working_type(launcher, own);
        lowered.cast(work);
        let mut key = KernelKey::new(template, reduction.name, Some(lowered.body()));
        reduction.kind.reducer(launcher, own).plug_into(&mut key, launcher, work, out);
        key.define_flag("IS_MEAN", reduction.kind == Kind::Mean);
        key.define_flag("IS_ACROSS", extent.is_across());
        // The CPU shape reads none of the others, so there they must not tell programs apart.
        let is_gpu = !launcher.is_serial();
        let columns = lowered.columns();
        let has_rows = is_gpu && lowered.shape.len() > 1;
        let is_wide = Geometry::grid_for(launcher.compiler.grid, extent).is_wide();
        let is_large = is_wide || extent.lanes() * extent.length >= WORTH_UNROLLING;
        let is_brief = template == &STAGE && !is_large;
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
        key.define_flag("IS_BRIEF", is_gpu && is_brief);
        key.define_number(
            "LOADS",
            if is_gpu && !is_brief { 16 / own.size().clamp(2, 4) } else { 1 },
        );
        key
    }
}

pub struct Pass<'a> {
    launcher: &'a Launcher,
    task: Task,
    lowered: Lowered,
    compiled: Rc<Compiled>,
    geometry: Geometry,
}

/// Launches the reductions along axes.
pub struct AlongAxes;

impl Primitive for AlongAxes {
    fn launch(
        &self,
        launcher: &Launcher,
        Job { root, lowered, out }: Job,
        _: Option<&Stage>,
    ) -> Result<()> {
        let Some(task) = Task::of(root) else { return lost() };
        if task.extent.lanes() == 0 {
            return Ok(());
        }
        let grid = Geometry::grid_for(launcher.compiler.grid, task.extent);
        launcher.retrying(|| Pass::new(launcher, task, lowered.clone(), grid)?.complete(out.arg()))
    }

    /// For a reduction that [goes by rows](Geometry::is_by_rows).
    fn stage(&self, launcher: &Launcher, Job { root, mut lowered, out }: Job) -> Result<Stage> {
        let Some(task @ Task { extent, own, .. }) = Task::of(root) else { return lost() };
        lowered.merge_axes();
        let key = task.key(&STAGE, launcher, &mut lowered);
        let grid = Geometry::grid_for(launcher.compiler.grid, extent);
        let Geometry { lanes, .. } = Geometry::new(grid, extent, own);
        let mut args = Args::from_iter([out.arg(), ulong_arg(extent.length), uint_arg(lanes)]);
        lowered.bind(&mut args);
        let results = extent.lanes();
        Ok(Stage { key, args, values: results * extent.length, results, lanes: Some(lanes) })
    }
}

impl<'a> Pass<'a> {
    /// Builds the kernels, for the work-groups of `grid` if they allow those. `lowered` gives the task's values.
    pub fn new(
        launcher: &'a Launcher,
        task: Task,
        mut lowered: Lowered,
        grid: Grid,
    ) -> Result<Self> {
        lowered.merge_axes();
        if shape::size(&lowered.shape) >= map::WORTH_TRANSPOSING
            && lowered.has_whole_transposed_operand()
        {
            let ordered = launcher.scratch(&lowered.shape, task.own)?;
            let layout = Layout::dense(&lowered.shape);
            lowered.write_to(ordered.arg(), &layout, task.own);
            map::run(launcher, lowered, "")?;
            lowered = Lowered::reading(ordered.arg(), &layout, task.own);
            lowered.merge_axes();
        }
        let mut key = task.key(&REDUCE, launcher, &mut lowered);
        key.group = grid.is_wide().then_some(grid.group);
        let compiled = launcher.compiler.compile(key)?;
        let geometry = Geometry::new(compiled.grid, task.extent, task.own);
        Ok(Self { launcher, task, lowered, compiled, geometry })
    }

    fn working_type(&self) -> DType {
        self.task.reduction.kind.working_type(self.launcher, self.task.own)
    }

    fn sizes(
        &self,
        &Geometry { lanes, parts, band, .. }: &Geometry,
        writes_partials: bool,
    ) -> Sizes {
        let extent @ Extent { length, inner, .. } = self.task.extent;
        let writes_partials = writes_partials.into();
        Sizes { results: extent.lanes(), length, inner, parts, band, lanes, writes_partials }
    }

    fn run_first(&self, target: Arg, writes_partials: bool) -> Result<()> {
        let mut args = Args::from_iter([target]);
        self.sizes(&self.geometry, writes_partials).bind(&mut args);
        self.lowered.bind(&mut args);
        // Operands that broadcast can give far more values than memory holds.
        let groups = self.geometry.groups;
        let values = self.task.extent.lanes().saturating_mul(self.task.extent.length) / groups;
        let work = (values.saturating_mul(VALUE_WORK), self.working_type());
        self.launcher.run_in_slices(&self.compiled, groups, work, &args)
    }

    /// The bytes that the partials of all results take.
    pub fn partial_bytes(&self) -> usize {
        let reducer = self.task.reduction.kind.reducer(self.launcher, self.task.own);
        self.task.extent.lanes() * self.geometry.parts * reducer.partial_bytes(self.working_type())
    }

    /// Writes the partials of each result into `target`.
    pub fn write_partials(&self, target: Arg) -> Result<()> {
        self.run_first(target, true)
    }

    /// Writes the results into `out`.
    pub fn complete(&self, out: Arg) -> Result<()> {
        if self.geometry.parts == 1 {
            return self.run_first(out, false);
        }
        let partials = self.launcher.scratch(&[self.partial_bytes()], DType::UChar)?;
        self.write_partials(partials.arg())?;
        let finishing = self.geometry.finishing(self.compiled.grid, self.task.extent);
        let mut args = Args::from_iter([out, partials.arg()]);
        self.sizes(&finishing, false).bind(&mut args);
        self.launcher.run(&self.compiled, "_finish", finishing.groups, &args)
    }
}
