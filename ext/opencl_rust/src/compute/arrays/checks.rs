//! The one way in which a bad index, divisor or parameter is found late.
//!
//! A check is a pending map that sets a flag. The result that it guards reads it, so it runs in that result's kernel, and
//! everything that is computed from there on is in doubt. Reading such a value raises, and so does the end of the scope.

use crate::cl::memory::{Mem, Span};
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::entries::apply;
use crate::compute::arrays::held::{Elements, Term};
use crate::compute::arrays::scopes::OUTSIDE;
use crate::compute::arrays::{download, map};
use crate::compute::error::Result;
use crate::compute::memory::{Block, Check, Doubts, Flag};
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Operation, Refusal, shape};
use crate::compute::programs::launcher::lost;
use crate::runtime::memory;
use crate::tables::constants::CL_MEM_READ_WRITE;
use crate::vm;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// Sets flag `$2` of the page `$1` if `$0` is true, which it gives.
static RAISE: Operation = Operation::new("", "$0 ? ($1[$2] = 1) : 0").check();

const FLAGS_IN_A_PAGE: usize = 4096;
/// Beyond so many, the oldest check gets a kernel of its own. While it is pending, it keeps what it looks at.
const MOST_PENDING: usize = 64;
/// A scope reads its flags once it has so many, so that no value gathers more doubts.
const MOST_UNREAD: usize = 256;

/// A check that a result is yet to depend on: see [`after`].
pub struct Verdict {
    check: Rc<Check>,
    /// True where it has found a bad value.
    faults: Elements,
    /// The page of its flag, which carries the doubt.
    page: Term,
}

/// A flag that nothing else has.
pub fn new_flag(engine: &Engine) -> Result<Flag> {
    let next = engine.next_flag.take().filter(|flag| flag.index < FLAGS_IN_A_PAGE);
    let flag = match next {
        Some(flag) => flag,
        None => {
            let context = &engine.queue.context;
            let page = memory::retrying(|| {
                Mem::copy_of(context, CL_MEM_READ_WRITE, &[0; FLAGS_IN_A_PAGE])
            })?;
            Flag { page: Arc::new(page), index: 0 }
        }
    };
    engine.next_flag.replace(Some(Flag { index: flag.index + 1, ..flag.clone() }));
    Ok(flag)
}

/// The page of `flag`, as a buffer that passes on `doubts`.
pub fn page_of(engine: &Engine, flag: &Flag, doubts: Doubts) -> Rc<Block> {
    let block = Block::unpooled(&engine.pool, flag.page.clone());
    block.set_doubts(doubts);
    block
}

/// The values of `faults`, from a map that sets `flag` if any is true.
pub fn raising(engine: &Engine, faults: Term, flag: &Flag) -> Result<Term> {
    apply(
        engine,
        &RAISE,
        DType::Bool,
        [faults, table(engine, flag, Doubts::default()), Term::count(flag.index)?],
    )
}

fn table(engine: &Engine, flag: &Flag, doubts: Doubts) -> Term {
    Term::Table(engine.elements_in(page_of(engine, flag, doubts), &[FLAGS_IN_A_PAGE], DType::UChar))
}

/// Waits for a flag, and gives the outcome of `work`. What that enqueues keeps the device busy meanwhile.
pub fn is_set_before<T>(
    engine: &Engine,
    flag: &Flag,
    work: impl FnOnce() -> Result<T>,
) -> Result<(bool, T)> {
    let span = Span { offset: flag.index, size: 1, ..Span::whole(flag.page.clone()) };
    let (bytes, outcome) = download::bytes_before(engine, span, work)?;
    Ok((bytes != [0], outcome))
}

/// Whether a wait could be for ever, since this very thread may be yet to set a user event.
pub fn must_not_wait(engine: &Engine) -> bool {
    engine.queue.user_events().is_any_awaited()
}

/// Begins a check that fails if any of `faults` is true.
pub fn begin(engine: &Engine, faults: Term, refusal: Refusal) -> Result<Verdict> {
    begin_as(engine, faults, refusal, false)
}

/// [`begin`] for a write that skips each bad index. It gives `faults` again, for the kernel of that write to read.
pub fn begin_for_write(engine: &Engine, faults: Term, refusal: Refusal) -> Result<Term> {
    Ok(Term::Elements(begin_as(engine, faults, refusal, true)?.faults))
}

fn begin_as(
    engine: &Engine,
    faults: Term,
    refusal: Refusal,
    is_of_a_write: bool,
) -> Result<Verdict> {
    let flag = new_flag(engine)?;
    let fiber = vm::current_fiber();
    let (has_failed, is_reported) = (Cell::new(None), Cell::new(false));
    let check = Rc::new(Check { flag, refusal, fiber, is_of_a_write, has_failed, is_reported });
    let page = table(engine, &check.flag, Doubts::of(check.clone()));
    let operands = [faults, page.clone(), Term::count(check.flag.index)?];
    let Term::Elements(faults) = apply(engine, &RAISE, DType::Bool, operands)? else {
        return lost();
    };
    add_to_scope(engine, &check)?;
    Ok(Verdict { check, faults, page })
}

fn add_to_scope(engine: &Engine, check: &Rc<Check>) -> Result<()> {
    let scope = engine.current_scope();
    if scope == OUTSIDE {
        return Ok(());
    }
    let earlier = {
        let checks = &engine.arena.borrow().scopes[scope].checks;
        (checks.len() >= MOST_UNREAD && !must_not_wait(engine)).then(|| checks.clone())
    };
    if let Some(mut earlier) = earlier {
        read_flags(engine, &earlier)?;
        earlier.retain(|check| is_news(check));
        earlier.truncate(1);
        engine.arena.borrow_mut().scopes[scope].checks = earlier;
    }
    engine.arena.borrow_mut().scopes[scope].checks.push(check.clone());
    Ok(())
}

/// The values of `result`, in doubt until the check has passed.
pub fn after(
    engine: &Engine,
    result: Term,
    Verdict { check, faults, page }: Verdict,
) -> Result<Term> {
    let dtype = result.dtype();
    let fits = shape::must_stretch(&faults.layout.shape, result.shape()).is_ok();
    if !(fits && engine.may_defer()) {
        map::visit(engine, &Term::Elements(faults), "check", None)?;
        return apply(engine, &COPY, dtype, [result, page]);
    }
    engine.pending_checks.borrow_mut().push((check, faults.clone()));
    if engine.pending_checks.borrow().len() > MOST_PENDING {
        let oldest = engine.pending_checks.borrow()[0].0.clone();
        run_pending(engine, |check| Rc::ptr_eq(check, &oldest))?;
    }
    apply(engine, &COPY, dtype, [result, Term::Elements(faults)])
}

/// Gives a kernel of its own to each wanted check that no other kernel has completed.
pub(super) fn run_pending(engine: &Engine, is_wanted: impl Fn(&Rc<Check>) -> bool) -> Result<()> {
    loop {
        let next =
            engine.pending_checks.borrow().iter().find(|(check, _)| is_wanted(check)).cloned();
        let Some((check, faults)) = next else { return Ok(()) };
        map::visit(engine, &Term::Elements(faults), "check", None)?;
        engine.pending_checks.borrow_mut().retain(|(other, _)| !Rc::ptr_eq(other, &check));
    }
}

/// Finds out which of `checks` have failed. It waits, once for each page.
fn read_flags(engine: &Engine, checks: &[Rc<Check>]) -> Result<()> {
    let unread = || checks.iter().filter(|check| check.has_failed.get().is_none());
    run_pending(engine, |pending| unread().any(|check| Rc::ptr_eq(check, pending)))?;
    while let Some(page) = unread().next().map(|check| &check.flag.page) {
        let on_page = || unread().filter(|check| Arc::ptr_eq(&check.flag.page, page));
        let first = on_page().map(|check| check.flag.index).min().unwrap_or(0);
        let last = on_page().map(|check| check.flag.index).max().unwrap_or(0);
        let span = Span { offset: first, size: last + 1 - first, ..Span::whole(page.clone()) };
        let flags = download::bytes(engine, span)?;
        on_page()
            .for_each(|check| check.has_failed.set(Some(flags[check.flag.index - first] != 0)));
    }
    Ok(())
}

/// Whether a check has failed, and its own fiber has not heard of that.
fn is_news(check: &Check) -> bool {
    check.has_failed.get() == Some(true) && !check.is_reported.get()
}

/// Raises if a value with these `doubts` depends on a bad one. It waits, unless all are known.
#[inline]
pub fn must_be_cleared(engine: &Engine, doubts: &Doubts) -> Result<()> {
    if doubts.is_empty() {
        return Ok(());
    }
    read_flags(engine, &Vec::from_iter(doubts.checks().cloned()))?;
    must_not_have_failed(doubts)
}

/// [`must_be_cleared`] for the flags that have been read already.
pub(super) fn must_not_have_failed(doubts: &Doubts) -> Result<()> {
    let Some(check) = doubts.checks().find(|check| check.has_failed.get() == Some(true)) else {
        return Ok(());
    };
    check.is_reported.set(check.is_reported.get() || check.fiber == vm::current_fiber());
    Err(check.refusal.fault(", in the work that this array was computed from").into())
}

/// Raises for the first of a scope's `checks` that has failed, unless the scope has heard of it.
pub(super) fn must_have_passed(engine: &Engine, checks: &[Rc<Check>]) -> Result<()> {
    if checks.is_empty() || must_not_wait(engine) {
        return Ok(());
    }
    read_flags(engine, checks)?;
    let first = checks.iter().find(|check| is_news(check)).map(|check| check.refusal);
    checks.iter().for_each(|check| check.is_reported.set(true));
    first.map_or(Ok(()), |refusal| Err(refusal.fault(", in this scope").into()))
}
