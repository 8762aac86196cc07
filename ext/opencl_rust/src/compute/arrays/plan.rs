//! Turns a graph into a plan: the buffers and the launches of each step, with their kernels built. A plan names buffers and
//! numbers only by their places, so it serves every flush with the same key.

use crate::compute::arrays::chains::Chains;
use crate::compute::error::Result;
use crate::compute::graph::{self, Graph, Kernel, Op, Schedule, Sharing, Source};
use crate::compute::model::{Layout, dtype, shape};
use crate::compute::programs::launcher::{Draft, lost};
use crate::compute::programs::{
    Arg, Buffer, Job, Launcher, Lowered, Primitive, Stage, map, stage, uint_arg,
};

/// What a product leaves of the 1,024 bytes of arguments that every device allows.
const MOST_EPILOGUE_BYTES: usize = 760;

/// Its slots are those of the graph's values, and then those of a step's scratch memory.
pub struct Plan {
    pub steps: Vec<Step>,
    /// The values that get no buffer.
    pub fused: Vec<usize>,
    /// If the graph ends in an [`Op::Read`], what its reader is to compute once the steps have run.
    pub read: Option<Lowered>,
    /// The count of kernels that had been given up when it was made. One more may be its own.
    pub retreats: u64,
    /// Whether the next flush with the same key would get the same plan.
    pub is_final: bool,
}

/// One launch, or the few that one operation takes.
pub struct Step {
    pub outputs: Vec<Output>,
    pub draft: Draft,
    /// The values whose buffers no later step uses.
    pub spent: Vec<usize>,
    /// The checks that it completes.
    pub checked: Vec<usize>,
}

pub struct Output {
    pub slot: usize,
    pub memory: Memory,
}

pub enum Memory {
    /// So many new bytes.
    New(usize),
    /// That of the value in this slot, which a write changes. It is a copy, unless nothing else wants the old elements.
    Overwritten(usize),
}

/// A job, and the family that launches it.
type Task<'a> = (Job<'a>, &'static dyn Primitive);

impl Plan {
    /// There is one of the `primitives` for each node.
    pub fn new(
        launcher: &Launcher,
        chains: &Chains,
        graph: &Graph,
        primitives: &[&'static dyn Primitive],
    ) -> Result<Self> {
        let mut is_final = true;
        let mut schedule = Schedule::new(graph, launcher.is_serial(), |signature| {
            let sighting = chains.sight(signature);
            is_final = !sighting.is_first_sight;
            sighting.may_fuse
        });
        let mut steps = Vec::new();
        let mut read = None;
        while !schedule.kernels.is_empty() && read.is_none() {
            let sharing = schedule.next_sharing();
            let (mut kernels, mut tasks) = (Vec::new(), Vec::new());
            let (mut outputs, mut checked) = (Vec::new(), Vec::new());
            for _ in 0..sharing.kernels() {
                let Some(kernel) = schedule.kernels.pop() else { return lost() };
                let job = job_for(launcher, &schedule, &kernel, &mut outputs)?;
                tasks.push((job, primitives[kernel.root - graph.inputs]));
                checked.extend(schedule.checks_completed_by(&kernel));
                schedule.assign(&kernel);
                kernels.push(kernel);
            }
            if let Some((job, _)) = tasks.pop_if(|(job, _)| matches!(job.root.op, Op::Read)) {
                read = Some(job.lowered);
            } else {
                let draft =
                    launcher.draft(graph.size(), |drafter| launch(drafter, sharing, tasks))?;
                steps.push(Step { outputs, draft, spent: schedule.spent_by(&kernels), checked });
            }
        }
        let fused = (0..graph.size()).filter(|index| schedule.node(*index).is_some()).collect();
        Ok(Self { steps, fused, read, retreats: launcher.compiler.retreats.get(), is_final })
    }
}

/// Lowers `kernel`, and adds the buffers that it needs to `outputs`.
fn job_for<'a>(
    launcher: &Launcher,
    schedule: &Schedule<'a>,
    kernel: &Kernel,
    outputs: &mut Vec<Output>,
) -> Result<Job<'a>> {
    let lowered =
        graph::Lowered::new(schedule, kernel).and_then(|lowered| with_arguments(&lowered));
    let (Some(root), Some(mut lowered)) = (schedule.node(kernel.root), lowered) else {
        return lost();
    };
    for &slot in kernel.outputs.iter().filter(|_| !matches!(root.op, Op::Read)) {
        let Some(node) = schedule.node(slot) else { return lost() };
        let buffer = Arg::Buffer(Buffer::Planned(slot));
        match (&node.op, node.target()) {
            (_, Some(target)) => lowered.write_to(buffer, &target.layout, node.dtype),
            (Op::Elementwise { .. }, _) => {
                lowered.write_to(buffer, &Layout::dense(&kernel.shape), node.dtype)
            }
            _ => {}
        }
        let memory = match (&node.op, node.target()) {
            (Op::Write { is_fresh: false }, Some(target)) => Memory::Overwritten(target.value),
            _ => Memory::New(launcher.room(&node.shape, node.dtype)?.max(1)),
        };
        outputs.push(Output { slot, memory });
    }
    Ok(Job { root, lowered, out: Buffer::Planned(kernel.root) })
}

/// The same with an argument in place of each value and number.
fn with_arguments(lowered: &graph::Lowered<usize>) -> Option<Lowered> {
    lowered.rebound(|operand| {
        let number = |size: usize| Arg::Number { place: operand.data, size: size as u8 };
        let arg = match operand.source {
            Source::Input | Source::Table | Source::Output => {
                Arg::Buffer(Buffer::Planned(operand.data))
            }
            Source::Number => number(dtype::computed(operand.dtype).size()),
            Source::Draws(_) => number(size_of::<[u64; 2]>()),
            Source::Iota => uint_arg(0),
        };
        Some((arg, operand.offset))
    })
}

/// Has the kernels that may share a launch do so, where that is quicker.
fn launch(launcher: &Launcher, sharing: Sharing, mut tasks: Vec<Task>) -> Result<()> {
    let is_quicker_alone = |(job, _): &Task| {
        shape::size(&job.lowered.shape) >= map::WORTH_TRANSPOSING
            && job.lowered.has_whole_transposed_operand()
    };
    match (sharing, tasks.last()) {
        _ if tasks.iter().any(is_quicker_alone) => {}
        (Sharing::Rows { rows, .. }, _) => {
            let stages = tasks.into_iter().map(|(job, primitive)| primitive.stage(launcher, job));
            return stage::run_by_rows(launcher, &stages.collect::<Result<Vec<_>>>()?, rows);
        }
        (Sharing::SideBySide { .. }, _) => {
            return stage::run_side_by_side(
                launcher,
                tasks.into_iter().map(|(job, _)| (job.lowered, "")).collect(),
            );
        }
        (Sharing::Epilogue, Some((map, _))) => {
            let epilogue = Stage::of_map(map.lowered.clone());
            if epilogue.argument_bytes() <= MOST_EPILOGUE_BYTES {
                let (product, primitive) = tasks.swap_remove(0);
                return primitive.launch(launcher, product, Some(&epilogue));
            }
        }
        _ => {}
    }
    tasks.into_iter().try_for_each(|(job, primitive)| primitive.launch(launcher, job, None))
}
