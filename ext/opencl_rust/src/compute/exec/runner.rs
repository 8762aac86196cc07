//! Launches the kernels of a schedule.

use crate::cl::base::refuse;
use crate::compute::exec::{
    Block, Contents, Dense, Engine, Node, OnDevice, Op, Plan, State, Term, map,
};
use crate::compute::graph::{Kernel, Schedule, Survivors};
use crate::compute::model::Layout;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::Result;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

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
    let mut schedule = Schedule::new(results, survivors, engine.is_serial());
    while let Some(kernel) = schedule.kernels.pop() {
        let (Some(root), Some(mut plan)) =
            (schedule.node(kernel.root).cloned(), Plan::new(&schedule, &kernel))
        else {
            return lost();
        };
        let mut blocks = SmallVec::<[Arc<Block>; 2]>::new();
        let is_late = note_late_work(engine, &schedule, &kernel);
        let is_free =
            |block: &Arc<Block>| schedule.may_overwrite(&kernel, |other| Arc::ptr_eq(other, block));
        match (&root.op, &root.operands[..]) {
            (Op::Read, _) => return Ok(Some(plan)),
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
                    blocks.push(block);
                }
                map::run(engine, plan, "")?;
            }
            (Op::Write(layout), [_, Term::Table(base)]) => {
                let mut block = force(engine, &base.contents)?;
                if !is_free(&block) {
                    block = Dense { elements: base.clone(), block }.duplicate(engine)?.block;
                }
                plan.write_to(block.clone(), layout, root.dtype);
                map::run(engine, plan, "assign")?;
                blocks.push(block);
            }
            (Op::Reduce { launch, .. } | Op::Matmul { launch }, _) => {
                let out = Dense::new(engine, &root.shape, root.dtype)?;
                launch(engine, &root, plan, &out)?;
                blocks.push(out.block);
            }
            (Op::Write(_), _) => return lost(),
        }
        blocks
            .iter()
            .filter(|_| is_late)
            .for_each(|block| block.has_late_work.store(true, Relaxed));
        schedule.finish(&kernel, blocks);
    }
    Ok(None)
}

/// Whether `kernel` does work that was put off. If so, it marks the buffers that it reads.
fn note_late_work(engine: &Engine, schedule: &Schedule<OnDevice>, kernel: &Kernel) -> bool {
    let mut nodes = kernel.nodes.iter().filter_map(|index| schedule.contents(*index));
    if !nodes.any(|(contents, _)| contents.is_late.load(Relaxed)) {
        return false;
    }
    for index in &kernel.touched {
        if let Some((_, State::Ready(block))) = schedule.contents(*index) {
            block.has_late_work.store(true, Relaxed);
        }
    }
    engine.has_late_work.store(true, Relaxed);
    true
}

#[cold]
fn lost<T>() -> Result<T> {
    refuse!(
        CL_INVALID_OPERATION,
        "a schedule has lost a value, which is a fault of opencl_rust; please report it"
    )
}
