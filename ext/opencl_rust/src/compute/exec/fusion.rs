//! Adds operations to the graph, and decides which are put off.

use crate::cl::base::lock;
use crate::cl::objects::Context;
use crate::compute::exec::recording::OpenArrays;
use crate::compute::exec::{
    Array, Contents, Elements, Engine, Node, OnDevice, Op, State, Term, WeakList, collector, map,
    runner,
};
use crate::compute::graph::{Formula, Terms, Types, schedule};
use crate::compute::model::{DType, Layout, Shape, shape};
use crate::runtime::{recorder, wait};
use crate::vm::{Result, pressure};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

/// So many pending nodes are computed before another reads them. That also bounds the depth of dropping a graph.
const MOST_PENDING: usize = 32;
/// A recording keeps no device waiting, and plans better the more it sees.
const MOST_RECORDED: usize = 256;
/// A pending result keeps at most this share of the device's memory alive.
const MEMORY_SHARE: u64 = 4;
/// Together, pending results that are much smaller than their inputs may keep so many bytes alive. The last few do not count.
const MOST_HELD: usize = 256 << 20;
const RECENT: u64 = 2 * MOST_PENDING as u64;
/// Work on less than this share of a large buffer is done before the next write, which would else copy all of it.
const LEAST_SHARE: usize = 4;
const LARGE_BUFFER: usize = 256 << 10;

/// One operation on operands that broadcast.
pub fn apply(
    engine: &Engine,
    formula: impl Into<Formula>,
    types: impl Into<Types>,
    operands: impl IntoIterator<Item = Term>,
) -> Result<Term> {
    apply_over(engine, &[], formula, types, operands)
}

/// [`apply`] for a result that has at least this `shape`.
pub fn apply_over(
    engine: &Engine,
    shape: &[usize],
    formula: impl Into<Formula>,
    types: impl Into<Types>,
    operands: impl IntoIterator<Item = Term>,
) -> Result<Term> {
    let Types { work, result } = types.into();
    let mut terms = Terms::new();
    let mut shape = Shape::from_slice(shape);
    for term in operands {
        if !(term.shape().is_empty() || term.shape().iter().eq(&shape)) {
            shape = shape::broadcast(&shape, term.shape())?;
        }
        terms.push(term);
    }
    add(engine, Op::Elementwise { formula: formula.into(), work }, result, shape, terms)
        .map(Term::Elements)
}

/// Any operation.
pub fn add(
    engine: &Engine,
    op: Op,
    dtype: DType,
    shape: Shape,
    operands: Terms<OnDevice>,
) -> Result<Elements> {
    engine.must_support(dtype)?;
    // Heavy work keeps the device busy while the host goes on.
    let is_urgent = matches!(op, Op::Reduce { is_by_rows: false, .. });
    Ok(Node::pending(op, dtype, shape, operands, is_urgent && !engine.is_recording()))
}

/// Whether a small part of a large buffer is read for `contents`, by their node or by one that is no array's.
fn reads_little(contents: &Contents) -> bool {
    let is_such = |read: &Elements| {
        is_small_part(read)
            || (!read.contents.is_late.load(Relaxed) && reads_little(&read.contents))
    };
    contents
        .pending()
        .is_some_and(|node| node.operands.iter().filter_map(Term::elements).any(is_such))
}

fn is_small_part(elements: &Elements) -> bool {
    let bytes = match elements.contents.state() {
        State::Ready(block) => block.mem.size,
        State::Pending(node) => shape::size(&node.shape).saturating_mul(node.dtype.size()),
    };
    bytes > LARGE_BUFFER && elements.layout.size() * elements.dtype.size() < bytes / LEAST_SHARE
}

/// [`add`] for a matrix product. It waits for the map that may follow it, but only until the next product or write.
pub fn add_product(
    engine: &Engine,
    op: Op,
    dtype: DType,
    shape: Shape,
    sides: [Elements; 2],
) -> Result<Elements> {
    if engine.is_recording() {
        return add(engine, op, dtype, shape, sides.into_iter().map(Term::Table).collect());
    }
    sides.iter().try_for_each(|side| runner::force(engine, &side.contents).map(drop))?;
    start_product(engine)?;
    let product = add(engine, op, dtype, shape, sides.into_iter().map(Term::Table).collect())?;
    product.contents.is_late.store(may_defer(engine), Relaxed);
    let waiting = Arc::downgrade(&product.contents);
    lock(&engine.deferred).product = WaitingProduct { last: waiting.clone(), itself: waiting };
    Ok(product)
}

/// Enqueues the work that is cheaper to do now than to copy its inputs for.
pub(super) fn prepare_to_write(engine: &Engine) -> Result<()> {
    start_product(engine)?;
    let readers = std::mem::take(&mut lock(&engine.deferred).small_readers);
    readers.snapshot().iter().filter_map(Weak::upgrade).try_for_each(|contents| {
        recorder::set_aside(&engine.queue, || runner::force(engine, &contents).map(drop))
    })
}

/// Enqueues the product that was put off, if there is one, with the maps that have followed it.
fn start_product(engine: &Engine) -> Result<()> {
    let WaitingProduct { itself, last } = std::mem::take(&mut lock(&engine.deferred).product);
    // Once the product has run, a map that is still pending is most likely a step that another kernel has taken in.
    let is_waiting = itself.upgrade().is_some_and(|product| product.pending().is_some());
    last.upgrade().filter(|_| is_waiting).map_or(Ok(()), |last| {
        recorder::set_aside(&engine.queue, || runner::force(engine, &last).map(drop))
    })
}

/// Computes `contents` if too much is pending for them.
pub(super) fn bound(engine: &Engine, contents: &Arc<Contents>, node: &Node) -> Result<()> {
    let is_light = |nodes: usize, bytes: usize| {
        (nodes < MOST_PENDING || (nodes < MOST_RECORDED && engine.is_recording()))
            && bytes as u64 <= engine.queue.device.global_memory / MEMORY_SHARE
    };
    if is_light(node.nodes.load(Relaxed), node.bytes.load(Relaxed)) {
        return Ok(());
    }
    let (nodes, bytes) = schedule::weigh([contents.clone()]);
    node.nodes.store(nodes, Relaxed);
    node.bytes.store(bytes, Relaxed);
    if is_light(nodes, bytes) {
        return Ok(());
    }
    // With the dead arrays gone, more is written in place.
    if engine.is_recording() {
        pressure::collect_young_objects()?;
    }
    runner::force(engine, contents).map(drop)
}

/// Makes an array of what [`apply`] gave. It is computed when it is needed, or now if it must be.
pub fn defer(engine: &Arc<Engine>, term: Term) -> Result<Array> {
    let elements = match term {
        Term::Elements(new)
            if Arc::strong_count(&new.contents) == 1 && new.contents.pending().is_some() =>
        {
            new
        }
        _ => return Ok(Array::new(engine, map::evaluate(engine, &term, term.shape(), "")?)),
    };
    engine.room(&elements.layout.shape, elements.dtype)?;
    if !put_off(engine, &elements.contents)? {
        runner::force(engine, &elements.contents)?;
    }
    Ok(Array::of(engine, elements))
}

/// Whether work may be put off now. Behind a user event it could wait for ever or fail, where it would have run in its turn.
pub(super) fn may_defer(engine: &Engine) -> bool {
    engine.fuses
        && (engine.is_recording()
            || (!engine.queue.user_events().is_any_unset() && engine.pauses.load(Relaxed) == 0))
}

/// Lists `contents` as pending, unless they must be computed now.
pub(super) fn put_off(engine: &Arc<Engine>, contents: &Arc<Contents>) -> Result<bool> {
    if contents.pending().is_none_or(|node| node.is_urgent || node.shape.contains(&0))
        || !may_defer(engine)
    {
        return Ok(false);
    }
    match OpenArrays::current(engine) {
        Some(open) => open.add(contents),
        None => {
            contents.is_late.store(true, Relaxed);
            let mut deferred = lock(&engine.deferred);
            deferred.unread.push(contents);
            if reads_little(contents) {
                deferred.small_readers.push(contents);
            }
            let last = &mut deferred.product.last;
            if last.strong_count() > 0 && follows(contents, last.as_ptr()) {
                *last = Arc::downgrade(contents);
            }
        }
    }
    engine.pool.allowance.collect_if_due(0)?;
    bound_all(engine, contents)?;
    Ok(true)
}

/// Whether `contents` are a map that reads the `earlier` ones in step.
fn follows(contents: &Contents, earlier: *const Contents) -> bool {
    contents.pending().is_some_and(|node| {
        let is_in_step = |term: &Term| {
            matches!(term, Term::Elements(read) if Arc::as_ptr(&read.contents) == earlier
                && read.layout == Layout::dense(&node.shape) && read.contents.pending().is_some())
        };
        matches!(node.op, Op::Elementwise { .. }) && node.operands.iter().any(is_in_step)
    })
}

/// Computes the living results that keep much more memory alive than they would take, if together that is too much. It
/// looks only when a collection has left more than before.
fn bound_all(engine: &Engine, newest: &Arc<Contents>) -> Result<()> {
    let all = {
        let mut deferred = lock(&engine.deferred);
        let now = collector::surviving_bytes();
        deferred.least_bytes = deferred.least_bytes.min(now);
        if now <= MOST_HELD.max(deferred.least_bytes + MOST_HELD / 4) {
            return Ok(());
        }
        deferred.least_bytes = now;
        [deferred.read.snapshot(), deferred.unread.snapshot()].concat()
    };
    let mut results = schedule::last_of(all.iter().filter_map(Weak::upgrade));
    let is_heavy = |node: Arc<Node>| {
        node.bytes.load(Relaxed) / 2 > shape::size(&node.shape) * node.dtype.size()
    };
    results.retain(|contents| {
        contents.serial + RECENT < newest.serial && contents.pending().is_some_and(is_heavy)
    });
    if schedule::weigh(results.iter().cloned()).1 > MOST_HELD {
        for contents in results {
            recorder::set_aside(&engine.queue, || runner::force(engine, &contents))?;
        }
    }
    Ok(())
}

/// The results that were put off, oldest first. Some have been computed since.
#[derive(Default)]
pub(super) struct Deferred {
    /// Those that no operation had read at the last look, and the others.
    unread: WeakList<Contents>,
    read: WeakList<Contents>,
    product: WaitingProduct,
    /// Those that read a small part of a large buffer.
    small_readers: WeakList<Contents>,
    /// The least that a collection has left since the weight of them all was last looked at.
    least_bytes: usize,
}

/// The last product that was put off.
#[derive(Default)]
struct WaitingProduct {
    itself: Weak<Contents>,
    /// The last map after it, or else itself.
    last: Weak<Contents>,
}

/// Enqueues the pending results that no operation has read.
pub fn start_unread(engine: &Engine) -> Result<()> {
    // They are held one at a time, so that the collector can take the dead ones meanwhile.
    let unread = lock(&engine.deferred).unread.snapshot();
    for contents in unread
        .iter()
        .filter_map(Weak::upgrade)
        .filter(|contents| contents.readers.load(Relaxed) == 0)
    {
        recorder::set_aside(&engine.queue, || runner::force(engine, &contents))?;
    }
    let Deferred { unread, read, .. } = &mut *lock(&engine.deferred);
    for contents in
        std::mem::take(unread).living().iter().filter(|contents| contents.pending().is_some())
    {
        if contents.readers.load(Relaxed) == 0 {
            unread.push(contents)
        } else {
            read.push(contents)
        }
    }
    Ok(())
}

/// Computes everything that is pending in a context, and waits for it, before a user event is made.
pub fn finish_in(context: &Arc<Context>) -> Result<()> {
    let is_due = |engine: &Arc<Engine>| {
        Arc::ptr_eq(&engine.queue.context, context) && !context.user_events.is_any_unset()
    };
    let engines: Vec<_> = Engine::all().into_iter().filter(is_due).collect();
    engines.iter().for_each(|engine| _ = engine.pauses.fetch_add(1, Relaxed));
    let outcome = engines
        .iter()
        .try_for_each(|engine| recorder::set_aside(&engine.queue, || finish_late_work(engine)));
    engines.iter().for_each(|engine| _ = engine.pauses.fetch_sub(1, Relaxed));
    outcome
}

fn finish_late_work(engine: &Engine) -> Result<()> {
    let all = {
        let deferred = lock(&engine.deferred);
        [deferred.read.snapshot(), deferred.unread.snapshot()].concat()
    };
    if all.iter().filter_map(Weak::upgrade).any(|contents| contents.pending().is_some()) {
        // Most of them are dead, and each would need a kernel of its own.
        pressure::collect_young_objects()?;
        all.iter()
            .filter_map(Weak::upgrade)
            .try_for_each(|contents| runner::force(engine, &contents).map(drop))?;
    }
    if engine.has_late_work.load(Relaxed) {
        wait::finish(&engine.queue)?;
        engine.has_late_work.store(false, Relaxed);
    }
    Ok(())
}
