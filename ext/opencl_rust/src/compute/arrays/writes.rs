//! Writes as entries: the storage gets a pending value, and whatever reads the old one keeps that.

use crate::compute::arrays::array::Array;
use crate::compute::arrays::held::{Elements, HeldValue, Term};
use crate::compute::arrays::{entries, fusion};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::model::operations::COPY;
use crate::compute::model::{Operation, shape};
use crate::compute::programs::Primitive;
use crate::compute::programs::primitive::{FreshWrite, Map};

static ASSIGN: Operation = Operation::new("assign", "$0");

/// Gives the storage of `target` a value in which that has `values`, of its own type. It says whether it has. If not, the
/// caller writes in place, at once.
///
/// A write in place waits only in a scope, whose end will know whether the old elements are still wanted.
pub fn write_later(target: &Array, values: impl FnOnce() -> Result<Term>) -> Result<bool> {
    let engine = &target.engine;
    if !engine.may_defer() || target.size() == 0 {
        return Ok(false);
    }
    engine.must_not_be_recording()?;
    let old = target.elements()?;
    let (size, dtype) = target.whole_of(&old.value);
    let may_change = engine.arena.borrow().values[old.value.id].may_change();
    let is_in_a_scope = engine.is_in_a_scope();
    if may_change || dtype != old.dtype || !(is_in_a_scope || target.size() >= size.div_ceil(2)) {
        return Ok(false);
    }
    let values = values()?;
    shape::must_stretch(values.shape(), target.shape())?;
    let new = if target.may_share(&old) {
        whole_value(target, values)?
    } else if is_better_fresh(target, &old, &values) {
        add_write(target, (Op::Write { is_fresh: true }, &FreshWrite), values, &old)?
    } else if is_in_a_scope {
        in_place(target, values, &old)?
    } else {
        return Ok(false);
    };
    // Another thread may have written it meanwhile, or lent it.
    if !engine.arena.borrow_mut().replace(target.storage.id, old.value.id, new.id) {
        return Ok(false);
    }
    drop(old);
    let scope = engine.current_scope();
    engine.arena.borrow_mut().put_off(new.id, scope);
    fusion::put_off(engine, &new)?;
    Ok(true)
}

fn is_better_fresh(target: &Array, old: &Elements, values: &Term) -> bool {
    let id = |value: &HeldValue| value.id;
    target.engine.arena.borrow_mut().is_better_fresh(&old.renamed(id), &values.renamed(id))
}

/// The value of a storage all of whose elements become `values`. It is their own, if they are all of one.
fn whole_value(target: &Array, values: Term) -> Result<HeldValue> {
    let engine = &target.engine;
    // A copy of a mask has no bytes but 0 and 1.
    if let Term::Elements(source) = &values
        && !target.is_mask()
        && source.layout.size() == target.size()
        && target.may_share(source)
    {
        engine.arena.borrow_mut().values[source.value.id].is_lent = false;
        return Ok(source.value.clone());
    }
    let op = Op::Elementwise { formula: (&ASSIGN).into(), work: target.dtype() };
    Ok(entries::add(engine, (op, &Map("")), target.dtype(), target.shape().into(), &[values])?
        .value)
}

fn in_place(target: &Array, mut values: Term, old: &Elements) -> Result<HeldValue> {
    let engine = &target.engine;
    fusion::start_product(engine)?;
    // The write must be the one reader of the old value, so it reads a copy of that.
    if values.elements().is_some_and(|source| source.value == old.value) {
        values = entries::apply(engine, &COPY, old.dtype, [values])?;
    }
    fusion::start_small_readers(engine, old.value.id)?;
    add_write(target, (Op::Write { is_fresh: false }, &Map("assign")), values, old)
}

fn add_write(
    target: &Array,
    write: (Op, &'static dyn Primitive),
    values: Term,
    old: &Elements,
) -> Result<HeldValue> {
    let (size, dtype) = target.whole_of(&old.value);
    Ok(entries::add(
        &target.engine,
        write,
        dtype,
        shape::copy(&[size]),
        &[values, Term::Table(old.clone())],
    )?
    .value)
}
