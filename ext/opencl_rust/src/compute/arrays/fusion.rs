//! Starts the pending work that `policy.rs` names.

use crate::cl::objects::Context;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldValue, Term};
use crate::compute::arrays::policy::MOST_HOARDED;
use crate::compute::arrays::values::ValueId;
use crate::compute::arrays::{checks, entries, flush};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::memory::collector;
use crate::compute::model::{DType, Shape};
use crate::compute::programs::Primitive;
use crate::runtime::{recorder, wait};
use crate::vm::{self, pressure};
use std::rc::Rc;
use std::sync::Arc;

/// A pending result keeps at most this share of the device's memory alive.
const MEMORY_SHARE: usize = 4;
/// Whether a collection is due for the sake of pending operations alone is asked once in so many values.
const VALUES_BETWEEN_LOOKS: u64 = 64;

/// Computes one after another. None is held before its turn, so the collector can take the dead ones meanwhile.
fn force_each(engine: &Engine, ids: Vec<ValueId>) -> Result<()> {
    let serials: Vec<_> = ids.iter().map(|id| engine.arena.borrow().values[*id].serial).collect();
    for (id, serial) in ids.into_iter().zip(serials) {
        if engine.arena.borrow().values.get(id, serial).is_some() {
            flush::force(engine, &HeldValue::new(&engine.arena, id))?;
        }
    }
    Ok(())
}

#[inline]
pub(super) fn most_pending_bytes(engine: &Engine) -> usize {
    engine.pool.allowance.device_bytes / MEMORY_SHARE
}

/// Computes a value that is about to be read, if too much is pending for it.
#[inline]
pub(super) fn bound(engine: &Engine, value: &HeldValue) -> Result<()> {
    let is_too_heavy = engine.arena.borrow_mut().is_too_heavy(value.id, most_pending_bytes(engine));
    if is_too_heavy { flush::force(engine, value).map(drop) } else { Ok(()) }
}

/// Leaves the new value of an array pending, unless it must be computed now.
#[inline]
pub(super) fn put_off(engine: &Engine, value: &HeldValue) -> Result<()> {
    if !engine.may_defer() || engine.arena.borrow().is_due_at_once(value.id) {
        return flush::force(engine, value).map(drop);
    }
    let serial = {
        let value = &mut engine.arena.borrow_mut().values[value.id];
        value.is_late = true;
        value.serial
    };
    bound_memory(engine, serial)
}

/// Keeps dead and pending work from filling the memory, now that the value of this serial has been put off. It collects if
/// that is due, and looks for results that hoard memory when a collection has left more than before.
#[inline]
pub(super) fn bound_memory(engine: &Engine, newest: u64) -> Result<()> {
    if newest >= engine.next_look.get() {
        engine.next_look.set(newest + VALUES_BETWEEN_LOOKS);
        engine.pool.allowance.collect_if_due(0)?;
    }
    let now = collector::surviving_bytes();
    let least = engine.least_surviving_bytes.get().min(now);
    let has_grown = now > MOST_HOARDED.max(least + MOST_HOARDED / 4);
    engine.least_surviving_bytes.set(if has_grown { now } else { least });
    if !has_grown {
        return Ok(());
    }
    let hoarders = engine.arena.borrow_mut().hoarders(newest);
    force_each(engine, hoarders)
}

/// Adds a matrix product. It waits for the map that may follow it, but only until the next product or write.
pub fn add_product(
    engine: &Engine,
    primitive: &'static dyn Primitive,
    (dtype, shape): (DType, Shape),
    sides: [Elements; 2],
) -> Result<Elements> {
    sides.iter().try_for_each(|side| flush::force(engine, &side.value).map(drop))?;
    start_product(engine)?;
    let product =
        entries::add(engine, (Op::Matmul, primitive), dtype, shape, &sides.map(Term::Table))?;
    let scope = engine.current_scope();
    let mut arena = engine.arena.borrow_mut();
    arena.values[product.value.id].is_late = engine.may_defer();
    arena.wait_with_product(product.value.id, scope);
    drop(arena);
    Ok(product)
}

/// Enqueues the product that was put off, if there is one, with the maps that have followed it.
pub(super) fn start_product(engine: &Engine) -> Result<()> {
    let scope = engine.current_scope();
    let last = engine.arena.borrow_mut().take_waiting_product(scope);
    last.map_or(Ok(()), |last| flush::force(engine, &HeldValue::new(&engine.arena, last)).map(drop))
}

/// Enqueues the readers of a value that is about to be written, if that is cheaper than copying it.
pub(super) fn start_small_readers(engine: &Engine, value: ValueId) -> Result<()> {
    let readers = engine.arena.borrow().readers_to_run_first(value);
    force_each(engine, readers)
}

/// Enqueues the pending results that no operation has read.
pub fn start_unread(engine: &Engine) -> Result<()> {
    let is_any_scope_open = engine.arena.borrow().scopes.is_any_open();
    let fiber = if is_any_scope_open { vm::current_fiber() } else { 0 };
    let unread = engine.arena.borrow().unread(fiber);
    recorder::set_aside(&engine.queue, || force_each(engine, unread))
}

/// Computes everything that is pending in a context, and waits for it, before a user event is made.
pub fn finish_in(context: &Arc<Context>) -> Result<()> {
    let is_due = |engine: &Rc<Engine>| {
        Arc::ptr_eq(&engine.queue.context, context) && !context.user_events.is_any_unset()
    };
    let engines: Vec<_> = Engine::all().into_iter().filter(is_due).collect();
    engines.iter().for_each(|engine| engine.pauses.set(engine.pauses.get() + 1));
    let outcome = engines
        .iter()
        .try_for_each(|engine| recorder::set_aside(&engine.queue, || finish_late_work(engine)));
    engines.iter().for_each(|engine| engine.pauses.set(engine.pauses.get() - 1));
    outcome
}

fn finish_late_work(engine: &Engine) -> Result<()> {
    if engine.arena.borrow().values.pending().next().is_some() {
        // Most of them are dead, and each would need a kernel of its own.
        pressure::collect_young_objects()?;
        let pending = engine.arena.borrow().all_pending();
        force_each(engine, pending)?;
        checks::run_pending(engine, |_| true)?;
    }
    if engine.has_late_work.get() {
        wait::finish(&engine.queue)?;
        engine.has_late_work.set(false);
    }
    Ok(())
}
