//! Decides which operations share a kernel, and which are put off.

use crate::cl::base::sync::lock;
use crate::cl::objects::context::Context;
use crate::compute::codegen::body::{Formula, Types};
use crate::compute::exec::array::Array;
use crate::compute::exec::collector::Holding;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::{Contents, Elements, Node, State, Term, Terms, Weight};
use crate::compute::exec::map;
use crate::compute::model::shape::{self, Shape};
use crate::runtime::{drafts, wait};
use crate::vm::base::Result;
use crate::vm::pressure;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The operations of one kernel. It also bounds the depth of a graph, and so of walking and dropping one.
const MOST_OPERATIONS: usize = 32;
/// What a kernel's arrays and numbers may take of the 1,024 bytes of arguments that every device allows. The rest is for
/// the template's own, and for the steps that an operation adds to what has been admitted.
const MOST_ARGUMENT_BYTES: usize = 800;
/// A pending result keeps at most this share of the device's memory alive.
const MEMORY_SHARE: u64 = 4;
/// So few operations are done again at their second use, which moves fewer bytes than keeping their result.
const MOST_REPEATED_OPERATIONS: usize = 3;
/// Work on less than this share of a large buffer is not put off, or the next write would copy all of it.
const LEAST_SHARE: usize = 4;
const LARGE_BUFFER: usize = 256 << 10;

/// How many threads are making a user event.
static PAUSES: AtomicUsize = AtomicUsize::new(0);

/// One operation on operands that broadcast.
pub fn apply(
    engine: &Engine,
    formula: impl Into<Formula>,
    types: impl Into<Types>,
    operands: impl IntoIterator<Item = Term>,
) -> Result<Term> {
    let formula = formula.into();
    let types = types.into();
    let operands = Terms::from_iter(operands);
    engine.must_support(types.result)?;
    let mut shape = Shape::new();
    for operand in &operands {
        shape = shape::broadcast(&shape, operand.shape())?;
    }
    let mut weight = admit(engine, &operands, &shape)?;
    weight.operations += 1;
    weight.is_costly |= matches!(formula, Formula::Builtin(operation) if operation.is_costly);
    Ok(Term::Node(Arc::new(Node {
        formula,
        types,
        shape,
        operands,
        weight,
        _holding: Holding::operation(),
    })))
}

/// Notes that a kernel over `shape` is to read `terms`, and computes the pending ones that it should not take in.
pub fn admit(engine: &Engine, terms: &[Term], shape: &[usize]) -> Result<Weight> {
    for (contents, node) in pending(terms) {
        let earlier_uses = contents.uses.fetch_add(1, Relaxed);
        if !may_inline(engine, &node, earlier_uses, shape) {
            map::force(engine, contents)?;
        }
    }
    loop {
        let mut total = Weight::default();
        distinct(terms).for_each(|term| total.add(weigh(term)));
        if is_light_enough(engine, total, shape.len()) {
            return Ok(total);
        }
        match pending(terms).max_by_key(|(_, node)| node.weight.operations) {
            Some((heaviest, _)) => drop(map::force(engine, heaviest)?),
            None => return Ok(total),
        }
    }
}

/// The terms, with the same elements given once.
fn distinct(terms: &[Term]) -> impl Iterator<Item = &Term> {
    let is_same = |one: &Term, other: &Term| match (one, other) {
        (Term::Elements(one), Term::Elements(other)) => {
            Arc::ptr_eq(&one.contents, &other.contents) && one.layout == other.layout
        }
        _ => false,
    };
    let is_new = move |index: &usize| {
        !terms[..*index].iter().any(|earlier| is_same(earlier, &terms[*index]))
    };
    (0..terms.len()).filter(is_new).map(|index| &terms[index])
}

fn pending(terms: &[Term]) -> impl Iterator<Item = (&Contents, Arc<Node>)> {
    distinct(terms).filter_map(|term| match term {
        Term::Elements(Elements { contents, .. }) => Some((&**contents, contents.pending()?)),
        _ => None,
    })
}

fn may_inline(engine: &Engine, node: &Node, earlier_uses: u32, shape: &[usize]) -> bool {
    let weight = node.weight;
    if weight.is_costly && shape::size(&node.shape) < shape::size(shape) {
        return false;
    }
    match earlier_uses {
        0 => true,
        1 => {
            // A GPU has arithmetic to spare while it waits for memory, and a CPU has not.
            weight.operations <= MOST_REPEATED_OPERATIONS
                && !(weight.is_costly && engine.is_serial())
        }
        _ => false,
    }
}

fn weigh(term: &Term) -> Weight {
    match term {
        Term::Node(node) => node.weight,
        Term::Number(scalar, _) => {
            Weight { number_bytes: scalar.size().max(8), ..Weight::default() }
        }
        Term::Place(_) => Weight { arrays: 1, ..Weight::default() },
        Term::Elements(elements) | Term::Table(elements) => match elements.contents.state() {
            State::Pending(node) => node.weight,
            State::Ready(block) => {
                let bytes = block.mem.size;
                let bytes_read = elements.layout.size() * elements.scalar.size();
                let is_small_part = bytes > LARGE_BUFFER && bytes_read < bytes / LEAST_SHARE;
                Weight {
                    arrays: 1,
                    bytes,
                    is_urgent: elements.loan.is_some() || is_small_part,
                    ..Weight::default()
                }
            }
        },
    }
}

fn is_light_enough(engine: &Engine, weight: Weight, rank: usize) -> bool {
    // An array takes a pointer, an offset and its strides. So does the output, and each axis has a length.
    let argument_bytes = (weight.arrays + 1) * 8 * (2 + rank) + 8 * rank + weight.number_bytes;
    weight.operations < MOST_OPERATIONS
        && argument_bytes <= MOST_ARGUMENT_BYTES
        && weight.bytes as u64 <= engine.queue.device.global_memory / MEMORY_SHARE
}

/// Makes an array of what [`apply`] gave. It is computed when it is needed, or now if it must be.
pub fn defer(engine: &Arc<Engine>, term: Term) -> Result<Array> {
    let node = match term {
        Term::Node(node)
            if !node.weight.is_urgent && !node.shape.contains(&0) && may_defer(engine) =>
        {
            node
        }
        _ => return Ok(Array::new(engine, map::evaluate(engine, &term, term.shape(), "")?)),
    };
    engine.room(&node.shape, node.types.result)?;
    let contents = Contents::new(State::Pending(node.clone()));
    lock(&engine.deferred).push(&contents);
    engine.pool.allowance.collect_if_due(0)?;
    Ok(Array::pending(engine, contents, &node.shape, node.types.result))
}

/// Behind a user event, late work could wait for ever or fail, where it would have run in its turn.
fn may_defer(engine: &Engine) -> bool {
    engine.fuses
        && !engine.is_recording()
        && !engine.queue.user_events().is_any_unset()
        && PAUSES.load(Relaxed) == 0
}

/// Enqueues the pending results that no operation has read.
pub fn start_unread(engine: &Engine) -> Result<()> {
    start(engine, |contents| contents.uses.load(Relaxed) == 0)
}

fn start(engine: &Engine, is_wanted: impl Fn(&Contents) -> bool) -> Result<()> {
    // They are held one at a time, so that the collector can take the dead ones meanwhile.
    let deferred = lock(&engine.deferred).snapshot();
    for contents in deferred.iter().filter_map(|contents| contents.upgrade()) {
        if is_wanted(&contents) {
            map::force(engine, &contents)?;
        }
    }
    lock(&engine.deferred).retain(|contents| contents.pending().is_some());
    Ok(())
}

/// Computes everything that is pending in a context, and waits for it, before a user event is made.
pub fn finish_in(context: &Arc<Context>) -> Result<()> {
    if context.user_events.is_any_unset() {
        return Ok(());
    }
    PAUSES.fetch_add(1, Relaxed);
    let engines = Engine::all();
    let mut own = engines.iter().filter(|engine| Arc::ptr_eq(&engine.queue.context, context));
    let outcome = own.try_for_each(|engine| finish_late_work(engine));
    PAUSES.fetch_sub(1, Relaxed);
    outcome
}

fn finish_late_work(engine: &Engine) -> Result<()> {
    let has_pending =
        lock(&engine.deferred).living().iter().any(|contents| contents.pending().is_some());
    if has_pending {
        // Most of them are dead, and each would need a kernel of its own.
        pressure::collect_young_objects()?;
        start(engine, |_| true)?;
    }
    if engine.has_late_work.load(Relaxed) {
        drafts::set_aside(&engine.queue, || wait::finish(&engine.queue))?;
        engine.has_late_work.store(false, Relaxed);
    }
    Ok(())
}
