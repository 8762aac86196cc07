//! `Compute#scope`: from the start of its block to the end, where its arrays are released and its survivors computed.

use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::handle::HandleKey;
use crate::compute::arrays::held::HeldValue;
use crate::compute::arrays::scopes::ScopeId;
use crate::compute::arrays::{checks, flush};
use crate::compute::error::Result;
use crate::runtime::recorder;
use crate::vm;
use std::cell::Cell;
use std::rc::Rc;

/// A Ruby object owns it. A fiber that is dropped never unwinds, so only the collector can end it then.
pub struct Scope {
    engine: Rc<Engine>,
    /// There is one while it is open.
    id: Cell<Option<ScopeId>>,
}

/// How the block of a scope has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The arrays that it has returned live on.
    Returned,
    /// None does.
    Raised,
    /// By `break`, `return` or `throw`. Any array may be on its way out, so all live on.
    Left,
}

impl Scope {
    pub fn new(engine: Rc<Engine>) -> Self {
        Self { engine, id: Cell::new(None) }
    }

    /// It is opened in a second step, so that no interrupt can come between its start and its owner.
    pub fn open(&self) {
        let fiber = vm::current_fiber();
        self.id
            .set(self.id.get().or_else(|| Some(self.engine.arena.borrow_mut().open_scope(fiber))));
    }

    /// Notes that its block has returned an array.
    pub fn keep(&self, handle: HandleKey) {
        if let Some((handle, scope)) = handle.id_in(&self.engine).zip(self.id.get()) {
            self.engine.arena.borrow_mut().keep(handle, scope);
        }
    }

    /// Ends it, unless it has ended. It raises for a bad index or divisor in its work, and if there may be one, it waits.
    pub fn close(&self, ending: Ending) -> Result<()> {
        let engine = &self.engine;
        let Some(id) = self.id.take() else { return Ok(()) };
        let spares = |is_kept| ending == Ending::Left || (is_kept && ending == Ending::Returned);
        let checks = std::mem::take(&mut engine.arena.borrow_mut().scopes[id].checks);
        let survivors = engine.arena.borrow_mut().close_scope(id, spares);
        // While a survivor is pending, it keeps the memory of the arrays that it is made from.
        let survivors = survivors.iter().filter(|_| ending != Ending::Left);
        let survivors = survivors.map(|id| HeldValue::new(&engine.arena, *id)).collect();
        recorder::set_aside(&engine.queue, || {
            flush::compute_survivors(engine, survivors)?;
            checks::must_have_passed(engine, &checks)
        })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            self.engine.arena.borrow_mut().close_scope(id, |_| true);
        }
    }
}
