//! A flush computes pending values:
//!
//! 1. Gather their pending operations and the buffers that those read, the members of the flush: `gather.rs`.
//! 2. Look up the plan for that structure, or make one: `plan.rs`.
//! 3. For each step of the plan, allocate the outputs, launch, and drop what no later step reads.
//!
//! ```text
//! y = x * 2; z = y + 1; z.to_a
//!
//! members   slot 0: x, an input   slot 1: y, pending   slot 2: z, pending   scalars: 2, 1
//! plan      y is fused; one step writes slot 2, and is the last to read slot 0
//! run       take a buffer for slot 2, launch, make that buffer the value of z, drop the hold on x
//! ```
//!
//! Other threads may run between any two launches. A flush holds each input and output until its last use, so no thread
//! can overwrite what the flush has yet to read. Each output is published to the arena as soon as its kernel has been
//! enqueued.

use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::gather::{Gathered, Liveness};
use crate::compute::arrays::held::{HeldValue, Term};
use crate::compute::arrays::plan::{Memory, Output, Plan, PlanStep};
use crate::compute::arrays::values::ValueId;
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::memory::Block;
use crate::compute::model::Shape;
use crate::compute::programs::Lowered;
use crate::compute::programs::args::{Bindings, PlanSlot};
use crate::compute::programs::launcher::broken_plan;
use crate::compute::programs::primitive::Map;
use smallvec::SmallVec;
use std::rc::Rc;

/// The end of a scope plans this many escaping values at a time, so that its cost is linear in their number.
const MAX_ESCAPING: usize = 64;

/// Returns the buffer of `value`, after enqueueing its work if it is pending.
#[inline]
pub fn force(engine: &Engine, value: &HeldValue) -> Result<Rc<Block>> {
    if let Some(block) = value.block() {
        return Ok(block);
    }
    compute(engine, std::slice::from_ref(value), Liveness::Unknown)?;
    value.block().map_or_else(broken_plan, Ok)
}

/// Computes the pending values that outlive a scope. They are planned together, so that they can share kernels.
pub(super) fn compute_escaping(engine: &Engine, escaping: Vec<HeldValue>) -> Result<()> {
    // Each batch is dropped once it has been computed, since a later write may want to take over its buffers.
    let mut escaping = escaping.into_iter();
    while escaping.len() > 0 {
        let batch: SmallVec<[_; 16]> = escaping.by_ref().take(MAX_ESCAPING).collect();
        compute(engine, &batch, Liveness::Exact)?;
    }
    Ok(())
}

/// Lowers `term`, broadcast to `shape`, as the fused input of a kernel that the caller launches. Pending work that
/// should not be fused is enqueued first.
pub fn lower(engine: &Engine, term: &Term, shape: &[usize]) -> Result<Lowered> {
    let operand = term.renamed(|value| value.id);
    let result = (term.dtype(), Shape::from_slice(shape));
    let id = engine.arena.borrow_mut().values.add((Op::Read, &Map("")), result, [operand]);
    compute(engine, &[HeldValue::adopt(&engine.arena, id)], Liveness::Unknown)?
        .map_or_else(broken_plan, Ok)
}

/// [`lower`] with merged axes, for a kernel that takes the elements by flat index.
pub fn reading(engine: &Engine, term: &Term) -> Result<Lowered> {
    let mut lowered = lower(engine, term, term.shape())?;
    lowered.merge_axes();
    Ok(lowered)
}

/// Gives each of `roots` a buffer. If a root is an [`Op::Read`], its operand is returned in lowered form instead.
fn compute(engine: &Engine, roots: &[HeldValue], liveness: Liveness) -> Result<Option<Lowered>> {
    engine.must_not_be_recording()?;
    engine.retrying(|| {
        let mut flush = Flush::new(engine, roots, liveness);
        let plan = flush.plan()?;
        flush.run(&plan)
    })
}

struct Flush<'a> {
    engine: &'a Engine,
    gathered: Gathered,
    /// The buffer of each member, followed by the scratch buffers of the running step.
    slots: Vec<PlanSlot>,
    /// For each member, whether the flush still holds a reference to it.
    is_held: SmallVec<[bool; 64]>,
}

impl<'a> Flush<'a> {
    /// Gathers the work that is pending for `roots`, and holds every member.
    fn new(engine: &'a Engine, roots: &[HeldValue], liveness: Liveness) -> Self {
        let (mut gathered, mut slots) = engine.reusable_vectors.take();
        let values = &mut engine.arena.borrow_mut().values;
        let ids = roots.iter().map(|root| root.id);
        let pending: SmallVec<[ValueId; 16]> =
            ids.filter(|id| values[*id].pending_op().is_some()).collect();
        gathered.collect(values, &pending, liveness);
        for member in &gathered.members {
            values.hold(member.id);
            let block = values[member.id].buffer().cloned();
            slots.push(PlanSlot { block, origin: member.origin.unwrap_or(0) });
        }
        let is_held = SmallVec::from_elem(true, slots.len());
        Self { engine, gathered, slots, is_held }
    }

    /// The cached plan for the gathered work, or a new one. A plan from before a kernel's fallback is made again.
    fn plan(&self) -> Result<Rc<Plan>> {
        let Self { engine, gathered, .. } = self;
        let known = engine.plans.get(&gathered.key[..]);
        if let Some(plan) = known.filter(|plan| plan.fallbacks == engine.compiler.fallbacks.get()) {
            return Ok(plan);
        }
        let (graph, primitives) = gathered.graph(&engine.arena.borrow().values);
        let plan = Rc::new(Plan::new(engine, &engine.chains, &graph, &primitives)?);
        Ok(if plan.is_cacheable {
            engine.plans.insert(gathered.key[..].into(), plan)
        } else {
            plan
        })
    }

    /// Runs the steps of `plan`, and returns the lowered operand of its [`Op::Read`], if it has one.
    fn run(&mut self, plan: &Plan) -> Result<Option<Lowered>> {
        self.drop_holds(&plan.fused);
        if self.gathered.is_deferred {
            self.engine.has_deferred_work.set(true);
            self.slots
                .iter()
                .flat_map(|slot| &slot.block)
                .for_each(|block| block.has_deferred_work.set(true));
        }
        plan.steps.iter().try_for_each(|step| self.run_step(step))?;
        let Some(read) = &plan.read else { return Ok(None) };
        let Some(mut lowered) = self.bindings().apply_to(read) else { return broken_plan() };
        let members =
            self.gathered.members.iter().zip(&self.is_held).filter(|(_, is_held)| **is_held);
        let inputs: SmallVec<[_; 4]> =
            members.map(|(member, _)| HeldValue::new(&self.engine.arena, member.id)).collect();
        lowered.inputs_held = Some(Rc::new(inputs));
        Ok(Some(lowered))
    }

    fn bindings(&self) -> Bindings<'_> {
        Bindings { slots: &self.slots, numbers: &self.gathered.numbers }
    }

    fn run_step(&mut self, step: &PlanStep) -> Result<()> {
        let engine = self.engine;
        for Output { slot, memory } in &step.outputs {
            self.slots[*slot].block = Some(match *memory {
                Memory::New(bytes) => Block::take(&engine.pool, bytes)?,
                Memory::Overwritten(base) => self.target(base, step.last_used.contains(&base))?,
            });
        }
        for bytes in &step.draft.scratch {
            self.slots
                .push(PlanSlot { block: Some(Block::take(&engine.pool, *bytes)?), origin: 0 });
        }
        for launch in &step.draft.launches {
            engine.run_planned(launch, self.bindings())?;
        }
        self.slots.truncate(self.is_held.len());
        step.outputs.iter().for_each(|output| self.publish(output.slot));
        for checked in &step.checked {
            let id = self.gathered.members[*checked].id;
            engine.pending_checks.borrow_mut().retain(|(_, faults)| faults.value.id != id);
        }
        self.drop_holds(&step.last_used);
        Ok(())
    }

    /// The buffer for a write into the value of slot `base`: that value's own buffer if nothing else needs the old
    /// elements, and otherwise a copy. `is_last_use` says that no later step reads the old value.
    fn target(&self, base: usize, is_last_use: bool) -> Result<Rc<Block>> {
        let Some(block) = &self.slots[base].block else { return broken_plan() };
        let counts = {
            let value = &self.engine.arena.borrow().values[self.gathered.members[base].id];
            (value.storages, value.readers, value.holders)
        };
        // With these counts, the write is the old value's only reader, and this flush its only holder.
        if is_last_use && counts == (0, 1, 1) {
            Ok(block.clone())
        } else {
            self.engine.duplicate(block)
        }
    }

    /// Makes the buffer that a step has written the value of the member in `slot`. If another thread has computed that
    /// value first, later steps read the other thread's buffer.
    fn publish(&mut self, slot: usize) {
        let values = &mut self.engine.arena.borrow_mut().values;
        let id = self.gathered.members[slot].id;
        if let Some(block) = self.slots[slot].block.take() {
            block.is_being_written.set(false);
            block.has_deferred_work.set(block.has_deferred_work.get() || self.gathered.is_deferred);
            block.set_deferred_checks(values[id].deferred_checks());
            values.set_buffer(id, block);
        }
        self.slots[slot] = PlanSlot { block: values[id].buffer().cloned(), origin: 0 };
    }

    /// Drops the flush's references to the members in `slots`.
    fn drop_holds(&mut self, slots: &[usize]) {
        let values = &mut self.engine.arena.borrow_mut().values;
        for &slot in slots {
            self.slots[slot].block = None;
            if std::mem::take(&mut self.is_held[slot]) {
                values.drop_hold(self.gathered.members[slot].id);
            }
        }
    }
}

impl Drop for Flush<'_> {
    fn drop(&mut self) {
        let values = &mut self.engine.arena.borrow_mut().values;
        for (member, _) in
            self.gathered.members.iter().zip(&self.is_held).filter(|(_, is_held)| **is_held)
        {
            values.drop_hold(member.id);
        }
        self.slots.clear();
        let vectors = (std::mem::take(&mut self.gathered), std::mem::take(&mut self.slots));
        self.engine.reusable_vectors.set(vectors);
    }
}
