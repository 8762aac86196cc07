//! Adds operations to the arena. None of them runs here.

use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldValue, Term, Terms};
use crate::compute::error::Result;
use crate::compute::graph::{self, Formula, Op, Types};
use crate::compute::model::{DType, Layout, Shape, shape};
use crate::compute::programs::Primitive;
use crate::compute::programs::primitive::Map;

/// A pending map of at most so many operations is worth doing again inside another: see [`unfold`].
const MOST_UNFOLDED: usize = 3;

/// One operation on operands that broadcast.
#[inline]
pub fn apply(
    engine: &Engine,
    formula: impl Into<Formula>,
    types: impl Into<Types>,
    operands: impl AsRef<[Term]>,
) -> Result<Term> {
    apply_over(engine, &[], formula.into(), types.into(), operands.as_ref())
}

/// [`apply`] for a result that has at least this `shape`.
pub fn apply_over(
    engine: &Engine,
    shape: &[usize],
    formula: Formula,
    Types { work, result }: Types,
    operands: &[Term],
) -> Result<Term> {
    let mut shape = shape::copy(shape);
    for own in operands.iter().map(Term::shape) {
        if shape.is_empty() {
            shape = shape::copy(own);
        } else if !(own.is_empty() || own.iter().eq(&shape)) {
            shape = shape::broadcast(&shape, own)?;
        }
    }
    add(engine, (Op::Elementwise { formula, work }, &Map("")), result, shape, operands)
        .map(Term::Elements)
}

/// Any operation, and the family that launches it.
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

/// The short map that is pending for `elements`, with its operands as those see them. An operation that reads at
/// addresses can then read the operands, and do the map itself. It counts as a read of `elements`.
pub fn unfold(engine: &Engine, elements: &Elements) -> Option<(Formula, Types, Terms)> {
    let (formula, types, operands) = {
        let values = &mut engine.arena.borrow_mut().values;
        let entry = values[elements.value.id].entry()?;
        let Op::Elementwise { formula, work } = &entry.op else { return None };
        let is_cheap = entry.op.operation().is_some_and(|own| !own.is_costly && !own.is_pinned);
        if !is_cheap || entry.weight.operations > MOST_UNFOLDED {
            return None;
        }
        let view = Layout {
            strides: elements.layout.stretched(elements.layout.shape.len()),
            ..elements.layout.clone()
        };
        let seen = |term: &graph::Term<_>| match term {
            graph::Term::Number(..) => Some(term.clone()),
            graph::Term::Elements(own) => Some(graph::Term::Elements(
                own.with_layout(own.layout.seen_through(&entry.shape, &view)?),
            )),
            _ => None,
        };
        let operands: Vec<_> = values.terms(entry).map(seen).collect::<Option<_>>()?;
        let unfolded = (formula.clone(), Types { work: *work, result: elements.dtype }, operands);
        values.note_read(elements.value.id);
        unfolded
    };
    let held = operands.iter().map(|term| term.renamed(|id| HeldValue::new(&engine.arena, *id)));
    Some((formula, types, held.collect()))
}
