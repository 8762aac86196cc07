//! Deferred writes. An assignment such as `x[0] = y` gives the storage of `x` a new, pending value, while anything that
//! reads the old value keeps that.
//!
//! | The write | Becomes |
//! |---|---|
//! | Replaces every element | The source's own value, or a pending copy of it |
//! | Replaces at least half, and its source reads the old elements | A write into a new buffer |
//! | Any other, in a scope | A write in place, which copies the buffer first if the old value is still needed |
//! | Any other | Not deferred |

use crate::compute::arrays::array::Array;
use crate::compute::arrays::held::{Elements, HeldValue, Term};
use crate::compute::arrays::{deferral, pending_ops};
use crate::compute::error::Result;
use crate::compute::graph::Op;
use crate::compute::model::operations::COPY;
use crate::compute::model::{Operation, shape};
use crate::compute::programs::Primitive;
use crate::compute::programs::primitive::{Map, OutOfPlaceWrite};

static ASSIGN: Operation = Operation::new("assign", "$0");

/// Tries to defer writing `values`, which have the type of `target`, to the elements of `target`. If it returns false,
/// the caller must write in place at once.
///
/// A write in place is deferred only in a scope, whose end will know whether the old elements are still needed.
pub fn try_defer_write(target: &Array, values: impl FnOnce() -> Result<Term>) -> Result<bool> {
    let engine = &target.engine;
    if !engine.may_defer() || target.size() == 0 {
        return Ok(false);
    }
    engine.must_not_be_recording()?;
    let old = target.elements()?;
    let (size, dtype) = target.size_and_type_of(&old.value);
    let may_change = engine.arena.borrow().values[old.value.id].may_change();
    let is_in_a_scope = engine.is_in_a_scope();
    if may_change || dtype != old.dtype || !(is_in_a_scope || target.size() >= size.div_ceil(2)) {
        return Ok(false);
    }
    let values = values()?;
    shape::must_broadcast_to(values.shape(), target.shape())?;
    let new = if target.may_share(&old) {
        whole_value(target, values)?
    } else if is_better_out_of_place(target, &old, &values) {
        add_write(target, (Op::Write { is_out_of_place: true }, &OutOfPlaceWrite), values, &old)?
    } else if is_in_a_scope {
        in_place(target, values, &old)?
    } else {
        return Ok(false);
    };
    // Another thread may have written or exported the array meanwhile.
    if !engine.arena.borrow_mut().replace(target.storage.id, old.value.id, new.id) {
        return Ok(false);
    }
    drop(old);
    let scope = engine.current_scope();
    engine.arena.borrow_mut().note_deferred(new.id, scope);
    deferral::defer_or_force(engine, &new)?;
    Ok(true)
}

fn is_better_out_of_place(target: &Array, old: &Elements, values: &Term) -> bool {
    let id = |value: &HeldValue| value.id;
    target.engine.arena.borrow_mut().is_better_out_of_place(&old.renamed(id), &values.renamed(id))
}

/// The new value for a write that replaces every element of `target`. If `values` are themselves a whole value, that is
/// shared.
fn whole_value(target: &Array, values: Term) -> Result<HeldValue> {
    let engine = &target.engine;
    // A mask is always copied, which normalizes its bytes to 0 and 1.
    if let Term::Elements(source) = &values
        && !target.is_mask()
        && source.layout.size() == target.size()
        && target.may_share(source)
    {
        engine.arena.borrow_mut().values[source.value.id].is_exported = false;
        return Ok(source.value.clone());
    }
    let op = Op::Elementwise { formula: (&ASSIGN).into(), work: target.dtype() };
    Ok(pending_ops::add(engine, (op, &Map("")), target.dtype(), target.shape().into(), &[values])?
        .value)
}

/// The pending value for a write of `values` into the buffer of `old`.
fn in_place(target: &Array, mut values: Term, old: &Elements) -> Result<HeldValue> {
    let engine = &target.engine;
    deferral::start_product(engine)?;
    // The write must be the only reader of the old value, so a source that is a view of that value is copied.
    if values.elements().is_some_and(|source| source.value == old.value) {
        values = pending_ops::apply(engine, &COPY, old.dtype, [values])?;
    }
    deferral::start_small_readers(engine, old.value.id)?;
    add_write(target, (Op::Write { is_out_of_place: false }, &Map("assign")), values, old)
}

/// Adds the pending `write` of `values` to the view `old`. The result is the whole value, as one axis.
fn add_write(
    target: &Array,
    write: (Op, &'static dyn Primitive),
    values: Term,
    old: &Elements,
) -> Result<HeldValue> {
    let (size, dtype) = target.size_and_type_of(&old.value);
    Ok(pending_ops::add(
        &target.engine,
        write,
        dtype,
        shape::copy(&[size]),
        &[values, Term::Table(old.clone())],
    )?
    .value)
}
