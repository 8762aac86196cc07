//! Deferred checks: finding a bad index, divisor or parameter without waiting for the device.
//!
//! A check is a pending elementwise operation that sets a flag on the device. The result that the check guards takes it
//! as an operand, so both run in one kernel, and every value computed from that result carries the check. Reading such
//! a value waits for the flag and raises the error, and so does the end of the scope.
//!
//! ```text
//! gpu.scope do
//!   q = a / b      the kernel that divides also sets a flag where b is 0
//!   r = q + 1      r inherits the check
//!   r.to_a         reads the flag, and raises ZeroDivisionError if it is set
//! end
//! ```

use crate::cl::memory::{Mem, Span};
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, Term};
use crate::compute::arrays::pending_ops::apply;
use crate::compute::arrays::scopes::OUTSIDE;
use crate::compute::arrays::{download, map};
use crate::compute::error::Result;
use crate::compute::memory::{Block, DeferredCheck, DeferredChecks, Flag};
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, DataFault, Operation, shape};
use crate::compute::programs::launcher::broken_plan;
use crate::runtime::memory;
use crate::tables::constants::CL_MEM_READ_WRITE;
use crate::vm;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// If `$0` is true, sets flag `$2` of the page of flags `$1`. The result is `$0`.
static SET_FLAG: Operation = Operation::new("", "$0 ? ($1[$2] = 1) : 0").check();

const FLAGS_IN_A_PAGE: usize = 4096;
/// With more pending checks than this, the oldest is run in a kernel of its own, since each keeps its inputs alive.
const MAX_PENDING: usize = 64;
/// A scope reads its flags once it has this many checks, which bounds the checks that any value carries.
const MAX_UNREAD: usize = 256;

/// A check that has been begun, and is yet to be attached to a result by [`guarded`].
pub struct StartedCheck {
    check: Rc<DeferredCheck>,
    /// A pending mask, true where a bad value is found. Computing it sets the flag.
    faults: Elements,
    /// The page of the check's flag, as an operand that carries the check.
    page: Term,
}

/// Allocates a flag that has never been used.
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

/// The page of `flag`, as a buffer that passes `checks` on to whatever is computed with it.
pub fn page_of(engine: &Engine, flag: &Flag, checks: DeferredChecks) -> Rc<Block> {
    let block = Block::unpooled(&engine.pool, flag.page.clone());
    block.set_deferred_checks(checks);
    block
}

/// A pending copy of the mask `faults`, whose computation sets `flag` if any element is true.
pub fn setting_flag(engine: &Engine, faults: Term, flag: &Flag) -> Result<Term> {
    apply(
        engine,
        &SET_FLAG,
        DType::Bool,
        [faults, page_operand(engine, flag, DeferredChecks::default()), Term::count(flag.index)?],
    )
}

/// [`page_of`] as an operand.
fn page_operand(engine: &Engine, flag: &Flag, checks: DeferredChecks) -> Term {
    Term::Table(engine.elements_in(page_of(engine, flag, checks), &[FLAGS_IN_A_PAGE], DType::UChar))
}

/// Reads `flag`, and returns whether it is set, with the result of `work`. `work` runs before the wait, so that what it
/// enqueues keeps the device busy meanwhile.
pub fn is_set_before<T>(
    engine: &Engine,
    flag: &Flag,
    work: impl FnOnce() -> Result<T>,
) -> Result<(bool, T)> {
    let span = Span { offset: flag.index, size: 1, ..Span::whole(flag.page.clone()) };
    let (bytes, outcome) = download::bytes_before(engine, span, work)?;
    Ok((bytes != [0], outcome))
}

/// Whether a wait might never end, because commands wait for a user event that this very thread may be yet to set.
pub fn must_not_wait(engine: &Engine) -> bool {
    engine.queue.user_events().is_any_awaited()
}

/// Begins a check that fails with `fault` if any element of the mask `faults` is true.
pub fn begin(engine: &Engine, faults: Term, fault: DataFault) -> Result<StartedCheck> {
    begin_as(engine, faults, fault, false)
}

/// [`begin`] for a write that skips each bad index. It returns `faults` as a term that sets the flag, for the write's
/// kernel to read.
pub fn begin_for_write(engine: &Engine, faults: Term, fault: DataFault) -> Result<Term> {
    Ok(Term::Elements(begin_as(engine, faults, fault, true)?.faults))
}

fn begin_as(
    engine: &Engine,
    faults: Term,
    fault: DataFault,
    guards_a_write: bool,
) -> Result<StartedCheck> {
    let flag = new_flag(engine)?;
    let fiber = vm::current_fiber();
    let (has_failed, is_reported) = (Cell::new(None), Cell::new(false));
    let check =
        Rc::new(DeferredCheck { flag, fault, fiber, guards_a_write, has_failed, is_reported });
    let page = page_operand(engine, &check.flag, DeferredChecks::of(check.clone()));
    let operands = [faults, page.clone(), Term::count(check.flag.index)?];
    let Term::Elements(faults) = apply(engine, &SET_FLAG, DType::Bool, operands)? else {
        return broken_plan();
    };
    add_to_scope(engine, &check)?;
    Ok(StartedCheck { check, faults, page })
}

/// Adds `check` to those that the current scope raises at its end. If the scope has too many, their flags are read
/// first, and only the first unreported failure is kept.
fn add_to_scope(engine: &Engine, check: &Rc<DeferredCheck>) -> Result<()> {
    let scope = engine.current_scope();
    if scope == OUTSIDE {
        return Ok(());
    }
    let earlier = {
        let checks = &engine.arena.borrow().scopes[scope].checks;
        (checks.len() >= MAX_UNREAD && !must_not_wait(engine)).then(|| checks.clone())
    };
    if let Some(mut earlier) = earlier {
        read_flags(engine, &earlier)?;
        earlier.retain(|check| is_unreported_failure(check));
        earlier.truncate(1);
        engine.arena.borrow_mut().scopes[scope].checks = earlier;
    }
    engine.arena.borrow_mut().scopes[scope].checks.push(check.clone());
    Ok(())
}

/// A pending copy of `result` that cannot be read until the check has passed. The check is fused into the result's
/// kernel if its shape broadcasts to the result's and work may be deferred, and is launched now otherwise.
pub fn guarded(
    engine: &Engine,
    result: Term,
    StartedCheck { check, faults, page }: StartedCheck,
) -> Result<Term> {
    let dtype = result.dtype();
    let fits = shape::must_broadcast_to(&faults.layout.shape, result.shape()).is_ok();
    if !(fits && engine.may_defer()) {
        map::visit(engine, &Term::Elements(faults), "check", None)?;
        return apply(engine, &COPY, dtype, [result, page]);
    }
    engine.pending_checks.borrow_mut().push((check, faults.clone()));
    if engine.pending_checks.borrow().len() > MAX_PENDING {
        let oldest = engine.pending_checks.borrow()[0].0.clone();
        run_pending(engine, |check| Rc::ptr_eq(check, &oldest))?;
    }
    apply(engine, &COPY, dtype, [result, Term::Elements(faults)])
}

/// Launches each check that `is_wanted` selects and that no other kernel has run over all its elements.
pub(super) fn run_pending(
    engine: &Engine,
    is_wanted: impl Fn(&Rc<DeferredCheck>) -> bool,
) -> Result<()> {
    loop {
        let next =
            engine.pending_checks.borrow().iter().find(|(check, _)| is_wanted(check)).cloned();
        let Some((check, faults)) = next else { return Ok(()) };
        map::visit(engine, &Term::Elements(faults), "check", None)?;
        engine.pending_checks.borrow_mut().retain(|(other, _)| !Rc::ptr_eq(other, &check));
    }
}

/// Reads the flags of `checks` from the device. It waits once for each page of flags.
fn read_flags(engine: &Engine, checks: &[Rc<DeferredCheck>]) -> Result<()> {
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

/// Whether a check has failed, and the error has not been raised in the check's own fiber.
fn is_unreported_failure(check: &DeferredCheck) -> bool {
    check.has_failed.get() == Some(true) && !check.is_reported.get()
}

/// Raises the error of any of `checks` that has failed. It waits, unless all their flags have been read.
#[inline]
pub fn must_be_cleared(engine: &Engine, checks: &DeferredChecks) -> Result<()> {
    if checks.is_empty() {
        return Ok(());
    }
    read_flags(engine, &Vec::from_iter(checks.uncleared().cloned()))?;
    must_not_have_failed(checks)
}

/// [`must_be_cleared`] without waiting: only flags that have already been read count.
pub(super) fn must_not_have_failed(checks: &DeferredChecks) -> Result<()> {
    let Some(check) = checks.uncleared().find(|check| check.has_failed.get() == Some(true)) else {
        return Ok(());
    };
    check.is_reported.set(check.is_reported.get() || check.fiber == vm::current_fiber());
    Err(check.fault.fault(", in the work that this array was computed from").into())
}

/// At the end of a scope, raises the first failure among its `checks` that has not been raised yet.
pub(super) fn must_have_passed(engine: &Engine, checks: &[Rc<DeferredCheck>]) -> Result<()> {
    if checks.is_empty() || must_not_wait(engine) {
        return Ok(());
    }
    read_flags(engine, checks)?;
    let first = checks.iter().find(|check| is_unreported_failure(check)).map(|check| check.fault);
    checks.iter().for_each(|check| check.is_reported.set(true));
    first.map_or(Ok(()), |fault| Err(fault.fault(", in this scope").into()))
}
