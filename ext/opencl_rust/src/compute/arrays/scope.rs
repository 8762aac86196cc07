//! `Compute#scope`: a block at whose end the arrays made in it are released at once, without waiting for the garbage
//! collector.
//!
//! ```text
//! z = gpu.scope do
//!   y = x * 2      pending, and belongs to the scope
//!   y + 1          pending, and returned by the block
//! end              y is released; z escapes, and is computed by one kernel that never stores y
//! ```
//!
//! The end of a scope also raises the deferred errors of the work in it.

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

/// One scope, owned by a Ruby object. An abandoned fiber never unwinds, so its scopes end only when that object is
/// garbage collected.
pub struct ArrayScope {
    engine: Rc<Engine>,
    /// `Some` while the scope is open.
    id: Cell<Option<ScopeId>>,
}

/// How the block of a scope has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// Normally. The arrays that the block returned live on.
    Returned,
    /// By an exception. No array lives on.
    Raised,
    /// By `break`, `return` or `throw`. Any array may be the value on its way out, so all live on.
    Left,
}

impl ArrayScope {
    pub fn new(engine: Rc<Engine>) -> Self {
        Self { engine, id: Cell::new(None) }
    }

    /// Opens the scope. This is separate from `new`, so that no interrupt can leave a scope open before a Ruby object
    /// owns it.
    pub fn open(&self) {
        let fiber = vm::current_fiber();
        self.id
            .set(self.id.get().or_else(|| Some(self.engine.arena.borrow_mut().open_scope(fiber))));
    }

    /// Records that the block has returned the array of `handle`.
    pub fn keep(&self, handle: HandleKey) {
        if let Some((handle, scope)) = handle.id_in(&self.engine).zip(self.id.get()) {
            self.engine.arena.borrow_mut().mark_returned(handle, scope);
        }
    }

    /// Ends the scope, unless it has already ended: releases its temporaries, and computes the values that escape. If
    /// the scope has deferred checks, this waits for them and raises the first error.
    pub fn close(&self, ending: Ending) -> Result<()> {
        let engine = &self.engine;
        let Some(id) = self.id.take() else { return Ok(()) };
        let escapes =
            |is_returned| ending == Ending::Left || (is_returned && ending == Ending::Returned);
        let checks = std::mem::take(&mut engine.arena.borrow_mut().scopes[id].checks);
        let escaping = engine.arena.borrow_mut().close_scope(id, escapes);
        // Escaping values are computed now, since while pending they keep the memory of their inputs alive.
        let escaping = escaping.iter().filter(|_| ending != Ending::Left);
        let escaping = escaping.map(|id| HeldValue::new(&engine.arena, *id)).collect();
        recorder::suspend(&engine.queue, || {
            flush::compute_escaping(engine, escaping)?;
            checks::must_have_passed(engine, &checks)
        })
    }
}

impl Drop for ArrayScope {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            self.engine.arena.borrow_mut().close_scope(id, |_| true);
        }
    }
}
