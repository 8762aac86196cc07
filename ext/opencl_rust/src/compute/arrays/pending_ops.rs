//! Adds pending operations to the arena. Nothing is launched here.

use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldValue, Term, Terms};
use crate::compute::error::Result;
use crate::compute::graph::{self, Formula, Op, Types};
use crate::compute::model::{DType, Layout, Shape, shape};
use crate::compute::programs::Primitive;
use crate::compute::programs::primitive::Map;

/// A pending map of at most this many operations is worth recomputing inside its reader: see [`unfold`].
const MAX_UNFOLDED: usize = 3;

/// Adds a map (an elementwise operation) of operands that broadcast, and returns its pending result.
#[inline]
pub fn apply(
    engine: &Engine,
    formula: impl Into<Formula>,
    types: impl Into<Types>,
    operands: impl AsRef<[Term]>,
) -> Result<Term> {
    apply_over(engine, &[], formula.into(), types.into(), operands.as_ref())
}

/// [`apply`] with a result that is also broadcast to `shape`.
pub fn apply_over(
    engine: &Engine,
    shape: &[usize],
    formula: Formula,
    Types { work, result }: Types,
    operands: &[Term],
) -> Result<Term> {
    let mut shape = shape::copy(shape);
    for given in operands.iter().map(Term::shape) {
        if shape.is_empty() {
            shape = shape::copy(given);
        } else if !(given.is_empty() || given.iter().eq(&shape)) {
            shape = shape::broadcast(&shape, given)?;
        }
    }
    add(engine, (Op::Elementwise { formula, work }, &Map("")), result, shape, operands)
        .map(Term::Elements)
}

/// Adds any operation, with the primitive that will launch it, and returns its pending result.
#[inline]
pub fn add(
    engine: &Engine,
    operation: (Op, &'static dyn Primitive),
    dtype: DType,
    shape: Shape,
    operands: &[Term],
) -> Result<Elements> {
    engine.must_not_be_recording()?;
    engine.must_support(dtype)?;
    let layout = Layout::dense(&shape);
    let operands = operands.iter().map(|term| term.renamed(|value| value.id));
    let id = engine.arena.borrow_mut().values.add(operation, (dtype, shape), operands);
    Ok(Elements { value: HeldValue::adopt(&engine.arena, id), layout, dtype })
}

/// If `elements` are the pending result of a short, cheap map, returns that map: its formula, its types, and its
/// operands composed with the view of `elements`.
///
/// An operation that indexes its input, such as a gather, can then index those operands and apply the formula
/// afterwards, so the input is never stored. This counts as a read of `elements`.
pub fn unfold(engine: &Engine, elements: &Elements) -> Option<(Formula, Types, Terms)> {
    let (formula, types, operands) = {
        let values = &mut engine.arena.borrow_mut().values;
        let pending = values[elements.value.id].pending_op()?;
        let Op::Elementwise { formula, work } = &pending.op else { return None };
        let is_cheap = pending
            .op
            .operation()
            .is_some_and(|operation| !operation.is_costly && !operation.is_pinned);
        if !is_cheap || pending.weight.operations > MAX_UNFOLDED {
            return None;
        }
        let view = Layout {
            strides: elements.layout.broadcast_strides(elements.layout.shape.len()),
            ..elements.layout.clone()
        };
        let composed = |term: &graph::TermOf<_>| match term {
            graph::TermOf::Number(..) => Some(term.clone()),
            graph::TermOf::Elements(read) => Some(graph::TermOf::Elements(
                read.with_layout(read.layout.compose_view(&pending.shape, &view)?),
            )),
            _ => None,
        };
        let operands: Vec<_> = values.terms(pending).map(composed).collect::<Option<_>>()?;
        let unfolded = (formula.clone(), Types { work: *work, result: elements.dtype }, operands);
        values.note_read(elements.value.id);
        unfolded
    };
    let held = operands.iter().map(|term| term.renamed(|id| HeldValue::new(&engine.arena, *id)));
    Some((formula, types, held.collect()))
}
