//! Launches the kernels of a schedule.

use crate::cl::base::refuse;
use crate::compute::exec::{
    Block, Contents, Dense, Engine, Node, OnDevice, Op, Plan, Stage, State, Term, map, stage,
};
use crate::compute::graph::{Kernel, Schedule, Sharing, Survivors};
use crate::compute::model::{Layout, shape};
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::Result;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What a product leaves of the 1,024 bytes of arguments that every device allows.
const MOST_EPILOGUE_BYTES: usize = 760;

/// The buffers in which a recording wants results, by the serial numbers of their contents.
pub(super) type Homes = FxHashMap<u64, Arc<Block>>;

/// The buffer of `contents`, which are computed if they are pending.
pub fn force(engine: &Engine, contents: &Arc<Contents>) -> Result<Arc<Block>> {
    loop {
        match contents.state() {
            State::Ready(block) => return Ok(block),
            State::Pending(_) => {
                compute(engine, [contents.clone()], Survivors::Given, &Homes::default())?
            }
        };
    }
}

/// For a kernel that reads the values of `term`, broadcast to `shape`. What it should not take in is computed first.
pub fn lower(engine: &Engine, term: &Term, shape: &[usize]) -> Result<Plan> {
    let operands = smallvec::smallvec![term.clone()];
    let read = Node::pending(Op::Read, term.dtype(), shape.into(), operands, false).contents;
    compute(engine, [read], Survivors::Given, &Homes::default())?.map_or_else(lost, Ok)
}

/// [`lower`] for a kernel that goes through the elements in their order.
pub fn reading(engine: &Engine, term: &Term) -> Result<Plan> {
    let mut plan = lower(engine, term, term.shape())?;
    plan.merge_axes();
    Ok(plan)
}

/// Computes the survivors among `results`. If the last is an [`Op::Read`], it gives that one's plan.
pub(super) fn compute(
    engine: &Engine,
    results: impl IntoIterator<Item = Arc<Contents>>,
    survivors: Survivors,
    homes: &Homes,
) -> Result<Option<Plan>> {
    let may_fuse = |signature| engine.is_recording() || engine.chains.may_fuse(signature);
    let mut schedule = Schedule::new(results, survivors, engine.is_serial(), may_fuse);
    let is_late = schedule.is_late();
    while !schedule.kernels.is_empty() {
        let sharing = schedule.next_sharing();
        let mut kernels = SmallVec::<[Kernel; 1]>::new();
        let mut jobs = SmallVec::<[Job; 1]>::new();
        for _ in 0..sharing.kernels() {
            let Some(kernel) = schedule.kernels.pop() else { return lost() };
            let job = Job::new(engine, &schedule, &kernel, &kernels, homes)?;
            schedule.assign(&kernel, job.outputs.iter().cloned());
            if is_late {
                note_late_work(engine, &schedule, &kernel);
            }
            if matches!(job.root.op, Op::Read) {
                return Ok(Some(job.plan));
            }
            jobs.push(job);
            kernels.push(kernel);
        }
        launch(engine, sharing, jobs)?;
        schedule.finish(&kernels);
    }
    Ok(None)
}

fn launch(engine: &Engine, sharing: Sharing, mut jobs: SmallVec<[Job; 1]>) -> Result<()> {
    let is_shared = sharing != Sharing::Nothing && !jobs.iter().any(Job::is_quicker_alone);
    match sharing {
        Sharing::Rows { rows, .. } if is_shared => stage::run_by_rows(
            engine,
            &Vec::from_iter(jobs.into_iter().map(|job| job.stage(engine))),
            rows,
        ),
        Sharing::Epilogue if is_shared => {
            let (Some(map), Some(product)) = (jobs.pop(), jobs.pop()) else { return lost() };
            let epilogue = Stage::of_map(map.plan.clone());
            if epilogue.argument_bytes() <= MOST_EPILOGUE_BYTES {
                return product.run(engine, Some(&epilogue));
            }
            [product, map].into_iter().try_for_each(|job| job.run(engine, None))
        }
        _ => jobs.into_iter().try_for_each(|job| job.run(engine, None)),
    }
}

/// A kernel that has been lowered, and has its buffers.
struct Job {
    root: Arc<Node>,
    plan: Plan,
    outputs: SmallVec<[Arc<Block>; 2]>,
}

impl Job {
    /// The `earlier` kernels share its launch, and so may still be reading what they read.
    fn new(
        engine: &Engine,
        schedule: &Schedule<OnDevice>,
        kernel: &Kernel,
        earlier: &[Kernel],
        homes: &Homes,
    ) -> Result<Self> {
        let (Some(root), Some(mut plan)) =
            (schedule.node(kernel.root).cloned(), Plan::new(schedule, kernel))
        else {
            return lost();
        };
        let is_free = |block: &Arc<Block>| {
            let mut read = earlier
                .iter()
                .flat_map(|each| &each.touched)
                .filter_map(|index| schedule.contents(*index));
            !read
                .any(|(_, state)| matches!(state, State::Ready(other) if Arc::ptr_eq(other, block)))
                && schedule.may_overwrite(kernel, |other| Arc::ptr_eq(other, block))
        };
        let mut outputs = SmallVec::new();
        match (&root.op, &root.operands[..]) {
            (Op::Read, _) => {}
            (Op::Elementwise { .. }, _) => {
                for output in &kernel.outputs {
                    let Some((contents, State::Pending(node))) = schedule.contents(*output) else {
                        return lost();
                    };
                    let block = match homes.get(&contents.serial).filter(|home| is_free(home)) {
                        Some(home) => home.clone(),
                        None => engine.allocate(&node.shape, node.dtype)?,
                    };
                    plan.write_to(block.clone(), &Layout::dense(&kernel.shape), node.dtype);
                    outputs.push(block);
                }
            }
            (Op::Write(layout), [_, Term::Table(base)]) => {
                let mut block = force(engine, &base.contents)?;
                if !is_free(&block) {
                    block = Dense { elements: base.clone(), block }.duplicate(engine)?.block;
                }
                plan.write_to(block.clone(), layout, root.dtype);
                outputs.push(block);
            }
            (Op::Write(_), _) => return lost(),
            (Op::Reduce { .. } | Op::Matmul { .. }, _) => {
                outputs.push(engine.allocate(&root.shape, root.dtype)?)
            }
        }
        Ok(Self { root, plan, outputs })
    }

    /// The results of a reduction or a product.
    fn out(&self) -> Dense {
        Dense::of_block(self.outputs[0].clone(), &self.root.shape, self.root.dtype)
    }

    fn is_quicker_alone(&self) -> bool {
        shape::size(&self.plan.shape) >= map::WORTH_TRANSPOSING
            && self.plan.has_whole_transposed_operand()
    }

    fn stage(self, engine: &Engine) -> Stage {
        match &self.root.op {
            Op::Reduce { reduction, extent, launch, .. } => {
                let out = self.out();
                (launch.stage)(
                    engine,
                    reduction,
                    (self.plan, self.root.operands[0].dtype()),
                    *extent,
                    &out,
                )
            }
            _ => Stage::of_map(self.plan),
        }
    }

    fn run(self, engine: &Engine, epilogue: Option<&Stage>) -> Result<()> {
        match &self.root.op {
            Op::Reduce { reduction, extent, launch, .. } => {
                let out = self.out();
                (launch.launch)(
                    engine,
                    reduction,
                    (self.plan, self.root.operands[0].dtype()),
                    *extent,
                    &out,
                )
            }
            Op::Matmul { launch } => launch(engine, &self.root, &self.out(), epilogue),
            Op::Write(_) => map::run(engine, self.plan, "assign"),
            Op::Elementwise { .. } | Op::Read => map::run(engine, self.plan, ""),
        }
    }
}

/// Marks the buffers of a kernel that does work which was put off.
fn note_late_work(engine: &Engine, schedule: &Schedule<OnDevice>, kernel: &Kernel) {
    for index in &kernel.touched {
        if let Some((_, State::Ready(block))) = schedule.contents(*index) {
            block.has_late_work.store(true, Relaxed);
        }
    }
    engine.has_late_work.store(true, Relaxed);
}

#[cold]
fn lost<T>() -> Result<T> {
    refuse!(
        CL_INVALID_OPERATION,
        "a schedule has lost a value, which is a fault of opencl_rust; please report it"
    )
}
