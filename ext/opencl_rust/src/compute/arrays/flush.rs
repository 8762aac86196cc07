//! Computes pending values: it gathers their work, finds its plan or makes one, binds buffers and launches.
//!
//! Other threads may run between any two launches. A flush holds each input and output until its last use, so none of
//! them writes what it has yet to read, and it gives each output to the arena as soon as that has been enqueued.

use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::gather::{Gathered, Liveness};
use crate::compute::arrays::held::{HeldValue, Term};
use crate::compute::arrays::plan::{Memory, Output, Plan, Step};
use crate::compute::arrays::values::ValueId;
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::memory::Block;
use crate::compute::model::Shape;
use crate::compute::programs::Lowered;
use crate::compute::programs::args::{Bindings, Slot};
use crate::compute::programs::launcher::lost;
use crate::compute::programs::primitive::Map;
use smallvec::SmallVec;
use std::rc::Rc;

/// The end of a scope plans so many survivors at a time, so that its cost grows no faster than their number.
const MOST_SURVIVORS: usize = 64;

/// The buffer of a value, which is computed if it is pending.
#[inline]
pub fn force(engine: &Engine, value: &HeldValue) -> Result<Rc<Block>> {
    if let Some(block) = value.block() {
        return Ok(block);
    }
    compute(engine, std::slice::from_ref(value), Liveness::Unknown)?;
    value.block().map_or_else(lost, Ok)
}

/// Computes the values that outlive a scope. Their work is planned as a whole.
pub(super) fn compute_survivors(engine: &Engine, survivors: Vec<HeldValue>) -> Result<()> {
    // Each is let go once it has been computed, since a later write may want its buffer.
    let mut survivors = survivors.into_iter();
    while survivors.len() > 0 {
        let some: SmallVec<[_; 16]> = survivors.by_ref().take(MOST_SURVIVORS).collect();
        compute(engine, &some, Liveness::Exact)?;
    }
    Ok(())
}

/// For a kernel that reads the values of `term`, broadcast to `shape`. What it should not take in is computed first.
pub fn lower(engine: &Engine, term: &Term, shape: &[usize]) -> Result<Lowered> {
    let operand = term.renamed(|value| value.id);
    let result = (term.dtype(), Shape::from_slice(shape));
    let id = engine.arena.borrow_mut().values.add((Op::Read, &Map("")), result, [operand]);
    compute(engine, &[HeldValue::adopt(&engine.arena, id)], Liveness::Unknown)?
        .map_or_else(lost, Ok)
}

/// [`lower`] for a kernel that goes through the elements in their order.
pub fn reading(engine: &Engine, term: &Term) -> Result<Lowered> {
    let mut lowered = lower(engine, term, term.shape())?;
    lowered.merge_axes();
    Ok(lowered)
}

/// Gives each of `roots` a buffer. For one that is an [`Op::Read`], it gives what its reader is to compute instead.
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
    /// One for each member, and then those of scratch memory.
    slots: Vec<Slot>,
    /// For each member, whether the flush still holds it.
    is_held: SmallVec<[bool; 64]>,
}

impl<'a> Flush<'a> {
    fn new(engine: &'a Engine, roots: &[HeldValue], liveness: Liveness) -> Self {
        let (mut gathered, mut slots) = engine.spare_vectors.take();
        let values = &mut engine.arena.borrow_mut().values;
        let ids = roots.iter().map(|root| root.id);
        let pending: SmallVec<[ValueId; 16]> =
            ids.filter(|id| values[*id].entry().is_some()).collect();
        gathered.collect(values, &pending, liveness);
        for member in &gathered.members {
            values.hold(member.id);
            let block = values[member.id].buffer().cloned();
            slots.push(Slot { block, origin: member.origin.unwrap_or(0) });
        }
        let is_held = SmallVec::from_elem(true, slots.len());
        Self { engine, gathered, slots, is_held }
    }

    fn plan(&self) -> Result<Rc<Plan>> {
        let Self { engine, gathered, .. } = self;
        let known = engine.plans.get(&gathered.key[..]);
        if let Some(plan) = known.filter(|plan| plan.retreats == engine.compiler.retreats.get()) {
            return Ok(plan);
        }
        let (graph, primitives) = gathered.graph(&engine.arena.borrow().values);
        let plan = Rc::new(Plan::new(engine, &engine.chains, &graph, &primitives)?);
        Ok(if plan.is_final { engine.plans.keep(gathered.key[..].into(), plan) } else { plan })
    }

    fn run(&mut self, plan: &Plan) -> Result<Option<Lowered>> {
        self.let_go(&plan.fused);
        if self.gathered.is_late {
            self.engine.has_late_work.set(true);
            self.slots
                .iter()
                .flat_map(|slot| &slot.block)
                .for_each(|block| block.has_late_work.set(true));
        }
        plan.steps.iter().try_for_each(|step| self.run_step(step))?;
        let Some(read) = &plan.read else { return Ok(None) };
        let Some(mut lowered) = self.bindings().apply_to(read) else { return lost() };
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

    fn run_step(&mut self, step: &Step) -> Result<()> {
        let engine = self.engine;
        for Output { slot, memory } in &step.outputs {
            self.slots[*slot].block = Some(match *memory {
                Memory::New(bytes) => Block::take(&engine.pool, bytes)?,
                Memory::Overwritten(base) => self.target(base, step.spent.contains(&base))?,
            });
        }
        for bytes in &step.draft.scratch {
            self.slots.push(Slot { block: Some(Block::take(&engine.pool, *bytes)?), origin: 0 });
        }
        for launch in &step.draft.launches {
            engine.run_planned(launch, self.bindings())?;
        }
        self.slots.truncate(self.is_held.len());
        step.outputs.iter().for_each(|output| self.settle(output.slot));
        for checked in &step.checked {
            let id = self.gathered.members[*checked].id;
            engine.pending_checks.borrow_mut().retain(|(_, verdict)| verdict.value.id != id);
        }
        self.let_go(&step.spent);
        Ok(())
    }

    /// The buffer for a write into the value of slot `base`, which `is_spent` if no later step reads it.
    fn target(&self, base: usize, is_spent: bool) -> Result<Rc<Block>> {
        let Some(block) = &self.slots[base].block else { return lost() };
        let counts = {
            let value = &self.engine.arena.borrow().values[self.gathered.members[base].id];
            (value.storages, value.readers, value.holders)
        };
        // The write is then its one reader, and this flush its one holder.
        if is_spent && counts == (0, 1, 1) {
            Ok(block.clone())
        } else {
            self.engine.duplicate(block)
        }
    }

    /// Gives the arena the buffer that a step has written. If another thread has been quicker, later steps read its buffer.
    fn settle(&mut self, slot: usize) {
        let values = &mut self.engine.arena.borrow_mut().values;
        let id = self.gathered.members[slot].id;
        if let Some(block) = self.slots[slot].block.take() {
            block.is_being_written.set(false);
            block.has_late_work.set(block.has_late_work.get() || self.gathered.is_late);
            block.set_doubts(values[id].doubts());
            values.settle(id, block);
        }
        self.slots[slot] = Slot { block: values[id].buffer().cloned(), origin: 0 };
    }

    fn let_go(&mut self, slots: &[usize]) {
        let values = &mut self.engine.arena.borrow_mut().values;
        for &slot in slots {
            self.slots[slot].block = None;
            if std::mem::take(&mut self.is_held[slot]) {
                values.let_go(self.gathered.members[slot].id);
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
            values.let_go(member.id);
        }
        self.slots.clear();
        let vectors = (std::mem::take(&mut self.gathered), std::mem::take(&mut self.slots));
        self.engine.spare_vectors.set(vectors);
    }
}
