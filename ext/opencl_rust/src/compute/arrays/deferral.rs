//! Decides between deferring work and starting it, by the rules of `policy.rs`, and launches what those rules name.

use crate::cl::objects::Context;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldValue, Term};
use crate::compute::arrays::policy::MAX_RETAINED_BYTES;
use crate::compute::arrays::values::ValueId;
use crate::compute::arrays::{checks, flush, pending_ops};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::memory::collector;
use crate::compute::model::{DType, Shape};
use crate::compute::programs::Primitive;
use crate::runtime::{recorder, wait};
use crate::vm::{self, pressure};
use std::rc::Rc;
use std::sync::Arc;

/// A pending result keeps at most `1 / MEMORY_DIVISOR` of the device's memory alive.
const MEMORY_DIVISOR: usize = 4;
/// Pending operations alone can make a garbage collection due. That is tested once in this many new values.
const VALUES_BETWEEN_COLLECTION_TESTS: u64 = 64;

/// Computes the values `ids` one after another. None is held before its turn, so dead ones can be collected meanwhile.
fn force_each(engine: &Engine, ids: Vec<ValueId>) -> Result<()> {
    let serials: Vec<_> = ids.iter().map(|id| engine.arena.borrow().values[*id].serial).collect();
    for (id, serial) in ids.into_iter().zip(serials) {
        if engine.arena.borrow().values.get(id, serial).is_some() {
            flush::force(engine, &HeldValue::new(&engine.arena, id))?;
        }
    }
    Ok(())
}

/// The most bytes of input buffers that one pending result may keep alive.
#[inline]
pub(super) fn max_pending_bytes(engine: &Engine) -> usize {
    engine.pool.allowance.device_bytes / MEMORY_DIVISOR
}

/// Computes a value that is about to become an operand, if too much work or memory is pending for it.
#[inline]
pub(super) fn force_if_too_heavy(engine: &Engine, value: &HeldValue) -> Result<()> {
    let is_too_heavy = engine.arena.borrow_mut().is_too_heavy(value.id, max_pending_bytes(engine));
    if is_too_heavy { flush::force(engine, value).map(drop) } else { Ok(()) }
}

/// Leaves an array's new value pending, unless it must be computed now.
#[inline]
pub(super) fn defer_or_force(engine: &Engine, value: &HeldValue) -> Result<()> {
    if !engine.may_defer() || engine.arena.borrow().is_due_at_once(value.id) {
        return flush::force(engine, value).map(drop);
    }
    let serial = {
        let value = &mut engine.arena.borrow_mut().values[value.id];
        value.is_deferred = true;
        value.serial
    };
    bound_memory(engine, serial)
}

/// Keeps dead arrays and pending work from filling the memory. It is called after deferring the value whose serial
/// number is `newest`, and collects garbage if that is due. When a collection has left much more than before, it
/// computes the small pending results that keep large inputs alive.
#[inline]
pub(super) fn bound_memory(engine: &Engine, newest: u64) -> Result<()> {
    if newest >= engine.next_collection_test.get() {
        engine.next_collection_test.set(newest + VALUES_BETWEEN_COLLECTION_TESTS);
        engine.pool.allowance.collect_if_due(0)?;
    }
    let now = collector::surviving_bytes();
    let lowest = engine.min_surviving_bytes.get().min(now);
    let has_grown = now > MAX_RETAINED_BYTES.max(lowest + MAX_RETAINED_BYTES / 4);
    engine.min_surviving_bytes.set(if has_grown { now } else { lowest });
    if !has_grown {
        return Ok(());
    }
    let retaining = engine.arena.borrow_mut().results_retaining_inputs(newest);
    force_each(engine, retaining)
}

/// Adds a pending matrix product, after computing its operands. The product waits for maps that can be fused as its
/// epilogue, but only until the next product or write.
pub fn add_product(
    engine: &Engine,
    primitive: &'static dyn Primitive,
    (dtype, shape): (DType, Shape),
    sides: [Elements; 2],
) -> Result<Elements> {
    sides.iter().try_for_each(|side| flush::force(engine, &side.value).map(drop))?;
    start_product(engine)?;
    let product =
        pending_ops::add(engine, (Op::Matmul, primitive), dtype, shape, &sides.map(Term::Table))?;
    let scope = engine.current_scope();
    let mut arena = engine.arena.borrow_mut();
    arena.values[product.value.id].is_deferred = engine.may_defer();
    arena.wait_with_product(product.value.id, scope);
    drop(arena);
    Ok(product)
}

/// Enqueues the current scope's deferred matrix product, if there is one, with the maps that follow it.
pub(super) fn start_product(engine: &Engine) -> Result<()> {
    let scope = engine.current_scope();
    let last = engine.arena.borrow_mut().take_waiting_product(scope);
    last.map_or(Ok(()), |last| flush::force(engine, &HeldValue::new(&engine.arena, last)).map(drop))
}

/// Enqueues the pending readers of a value that is about to be written, if that is cheaper than copying the value.
pub(super) fn start_small_readers(engine: &Engine, value: ValueId) -> Result<()> {
    let readers = engine.arena.borrow().readers_to_run_first(value);
    force_each(engine, readers)
}

/// Enqueues the pending results that no operation has read.
pub fn start_unread(engine: &Engine) -> Result<()> {
    let is_any_scope_open = engine.arena.borrow().scopes.is_any_open();
    let fiber = if is_any_scope_open { vm::current_fiber() } else { 0 };
    let unread = engine.arena.borrow().unread(fiber);
    recorder::suspend(&engine.queue, || force_each(engine, unread))
}

/// Computes all pending work in `context`, and waits for it. This is called before a user event is created, since work
/// that started later could end up behind that event.
pub fn finish_in(context: &Arc<Context>) -> Result<()> {
    let is_due = |engine: &Rc<Engine>| {
        Arc::ptr_eq(&engine.queue.context, context) && !context.user_events.is_any_unset()
    };
    let engines: Vec<_> = Engine::all().into_iter().filter(is_due).collect();
    engines.iter().for_each(|engine| engine.pauses.set(engine.pauses.get() + 1));
    let outcome = engines
        .iter()
        .try_for_each(|engine| recorder::suspend(&engine.queue, || finish_deferred_work(engine)));
    engines.iter().for_each(|engine| engine.pauses.set(engine.pauses.get() - 1));
    outcome
}

/// Computes every pending array and check of `engine`, and waits for all its deferred work.
fn finish_deferred_work(engine: &Engine) -> Result<()> {
    if engine.arena.borrow().values.pending().next().is_some() {
        // Most pending arrays are dead temporaries, each of which would need a kernel of its own.
        pressure::collect_young_objects()?;
        let pending = engine.arena.borrow().all_pending();
        force_each(engine, pending)?;
        checks::run_pending(engine, |_| true)?;
    }
    if engine.has_deferred_work.get() {
        wait::finish(&engine.queue)?;
        engine.has_deferred_work.set(false);
    }
    Ok(())
}
