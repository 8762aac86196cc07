//! Turns a graph of pending operations into a plan: a list of steps, each with the buffers to allocate and the launches
//! to make, whose kernels are already built.
//!
//! A plan refers to buffers by slot and to scalars by index, so it serves every flush whose graph has the same
//! structure.
//!
//! ```text
//! y = x + 1; y / y.sum(axis: 0)
//!
//! slots    0: x, 1: y, 2: the sum, 3: the quotient
//! step 1   allocate slot 2; launch the sum of x + 1
//! step 2   allocate slot 3; launch (x + 1) / slot 2; slots 0 and 2 are not used again
//! fused    slot 1
//! ```

use crate::compute::arrays::chains::Chains;
use crate::compute::error::Result;
use crate::compute::graph::{
    self, Graph, LaunchSharing, Op, OperandKind, Schedule, ScheduledKernel,
};
use crate::compute::model::{Layout, dtype, shape};
use crate::compute::programs::launcher::{Draft, broken_plan};
use crate::compute::programs::{
    BufferRef, KernelJob, LaunchArg, Launcher, Lowered, Primitive, Stage, map, stage, uint_arg,
};

/// What a matrix product leaves for its epilogue, of the 1,024 bytes of arguments that every device allows.
const MAX_EPILOGUE_BYTES: usize = 760;

/// The launches for one graph. There is a slot for each value of the graph, and then for each scratch buffer of a step.
pub struct Plan {
    pub steps: Vec<PlanStep>,
    /// The values that are only computed inside kernels, and get no buffer.
    pub fused: Vec<usize>,
    /// If the graph ends in an [`Op::Read`], the lowered operand, for the caller's kernel to fuse once the steps have
    /// run.
    pub read: Option<Lowered>,
    /// The compiler's count of fallbacks when the plan was made. If that count has changed, a kernel of the plan may
    /// have been given up.
    pub fallbacks: u64,
    /// Whether the plan may be cached: the next flush with the same key would get the same plan.
    pub is_cacheable: bool,
}

/// One launch, or the few launches that one operation takes.
pub struct PlanStep {
    pub outputs: Vec<Output>,
    pub draft: Draft,
    /// The values whose buffers no later step uses.
    pub last_used: Vec<usize>,
    /// The deferred checks that the step runs over every element.
    pub checked: Vec<usize>,
}

/// A buffer that a step writes, and where that buffer comes from.
pub struct Output {
    pub slot: usize,
    pub memory: Memory,
}

pub enum Memory {
    /// A new buffer of this many bytes.
    New(usize),
    /// For an in-place write, the buffer of the value in this slot. It is copied first if anything else needs the old
    /// elements.
    Overwritten(usize),
}

/// A lowered kernel, and the primitive that launches it.
type PlanTask<'a> = (KernelJob<'a>, &'static dyn Primitive);

impl Plan {
    /// Schedules and lowers `graph`, and builds its kernels. `primitives` has one entry for each node.
    pub fn new(
        launcher: &Launcher,
        chains: &Chains,
        graph: &Graph,
        primitives: &[&'static dyn Primitive],
    ) -> Result<Self> {
        let mut is_cacheable = true;
        let mut schedule = Schedule::new(graph, launcher.is_cpu_variant(), |signature| {
            let decision = chains.decide(signature);
            is_cacheable = !decision.is_new;
            decision.may_fuse
        });
        let mut steps = Vec::new();
        let mut read = None;
        while !schedule.kernels.is_empty() && read.is_none() {
            let sharing = schedule.next_sharing();
            let (mut kernels, mut tasks) = (Vec::new(), Vec::new());
            let (mut outputs, mut checked) = (Vec::new(), Vec::new());
            for _ in 0..sharing.kernels() {
                let Some(kernel) = schedule.kernels.pop() else { return broken_plan() };
                let job = job_for(launcher, &schedule, &kernel, &mut outputs)?;
                tasks.push((job, primitives[kernel.root - graph.inputs]));
                checked.extend(schedule.checks_completed_by(&kernel));
                schedule.mark_stored(&kernel);
                kernels.push(kernel);
            }
            if let Some((job, _)) = tasks.pop_if(|(job, _)| matches!(job.root.op, Op::Read)) {
                read = Some(job.lowered);
            } else {
                let draft =
                    launcher.draft(graph.size(), |drafter| launch(drafter, sharing, tasks))?;
                steps.push(PlanStep {
                    outputs,
                    draft,
                    last_used: schedule.last_used_by(&kernels),
                    checked,
                });
            }
        }
        let fused = (0..graph.size()).filter(|index| schedule.node(*index).is_some()).collect();
        Ok(Self { steps, fused, read, fallbacks: launcher.compiler.fallbacks.get(), is_cacheable })
    }
}

/// Lowers `kernel`, and adds the buffers that it writes to `outputs`.
fn job_for<'a>(
    launcher: &Launcher,
    schedule: &Schedule<'a>,
    kernel: &ScheduledKernel,
    outputs: &mut Vec<Output>,
) -> Result<KernelJob<'a>> {
    let lowered =
        graph::LoweredOf::new(schedule, kernel).and_then(|lowered| with_arguments(&lowered));
    let (Some(root), Some(mut lowered)) = (schedule.node(kernel.root), lowered) else {
        return broken_plan();
    };
    for &slot in kernel.outputs.iter().filter(|_| !matches!(root.op, Op::Read)) {
        let Some(node) = schedule.node(slot) else { return broken_plan() };
        let buffer = LaunchArg::Buffer(BufferRef::Planned(slot));
        match (&node.op, node.target()) {
            (_, Some(target)) => lowered.write_to(buffer, &target.layout, node.dtype),
            (Op::Elementwise { .. }, _) => {
                lowered.write_to(buffer, &Layout::dense(&kernel.shape), node.dtype)
            }
            _ => {}
        }
        let memory = match (&node.op, node.target()) {
            (Op::Write { is_out_of_place: false }, Some(target)) => {
                Memory::Overwritten(target.value)
            }
            _ => Memory::New(launcher.array_bytes(&node.shape, node.dtype)?.max(1)),
        };
        outputs.push(Output { slot, memory });
    }
    Ok(KernelJob { root, lowered, out: BufferRef::Planned(kernel.root) })
}

/// A copy of `lowered` in which each index of a value or scalar has become a placeholder argument.
fn with_arguments(lowered: &graph::LoweredOf<usize>) -> Option<Lowered> {
    lowered.rebind(|operand| {
        let number = |size: usize| LaunchArg::Number { place: operand.data, size: size as u8 };
        let arg = match operand.kind {
            OperandKind::Input | OperandKind::Table | OperandKind::Output => {
                LaunchArg::Buffer(BufferRef::Planned(operand.data))
            }
            OperandKind::Number => number(dtype::compute_type(operand.dtype).size()),
            OperandKind::Draws(_) => number(size_of::<[u64; 2]>()),
            OperandKind::Iota => uint_arg(0),
        };
        Some((arg, operand.offset))
    })
}

/// Launches `tasks` together as `sharing` allows, or one by one where that is quicker or the arguments do not fit.
fn launch(launcher: &Launcher, sharing: LaunchSharing, mut tasks: Vec<PlanTask>) -> Result<()> {
    let is_quicker_alone = |(job, _): &PlanTask| {
        shape::size(&job.lowered.shape) >= map::WORTH_TRANSPOSING
            && job.lowered.has_whole_transposed_operand()
    };
    match (sharing, tasks.last()) {
        _ if tasks.iter().any(is_quicker_alone) => {}
        (LaunchSharing::Rows { rows, .. }, _) => {
            let stages = tasks.into_iter().map(|(job, primitive)| primitive.stage(launcher, job));
            return stage::run_by_rows(launcher, &stages.collect::<Result<Vec<_>>>()?, rows);
        }
        (LaunchSharing::SideBySide { .. }, _) => {
            return stage::run_side_by_side(
                launcher,
                tasks.into_iter().map(|(job, _)| (job.lowered, "")).collect(),
            );
        }
        (LaunchSharing::Epilogue, Some((map, _))) => {
            let epilogue = Stage::of_map(map.lowered.clone());
            if epilogue.argument_bytes() <= MAX_EPILOGUE_BYTES {
                let (product, primitive) = tasks.swap_remove(0);
                return primitive.launch(launcher, product, Some(&epilogue));
            }
        }
        _ => {}
    }
    tasks.into_iter().try_for_each(|(job, primitive)| primitive.launch(launcher, job, None))
}
