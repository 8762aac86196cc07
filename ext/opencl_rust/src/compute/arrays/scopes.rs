//! The arena's record of the open `Compute#scope` blocks. Each fiber has its own stack of them.

use crate::compute::arrays::values::{ListId, UNREAD, ValueId};
use crate::compute::memory::DeferredCheck;
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(u32);

/// The pseudo-scope of all code outside any scope. It never ends, and keeps no list of handles.
pub const OUTSIDE: ScopeId = ScopeId(0);

/// Identifies the handle of one DeviceArray in the arena.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HandleId(pub(super) u32);

/// What has been made in one open scope.
pub struct OpenScope {
    fiber: usize,
    pub handles: Vec<HandleId>,
    /// The pending values of the scope's arrays and writes.
    pub pending: ListId,
    pub product: Option<WaitingProduct>,
    /// The deferred checks whose errors the scope's end raises.
    pub checks: Vec<Rc<DeferredCheck>>,
}

/// A deferred matrix product that waits for maps (elementwise operations) to fuse as its epilogue. Neither value is
/// kept alive, so each id comes with its serial number, to detect that the id has been reused.
#[derive(Clone, Copy)]
pub struct WaitingProduct {
    pub product: (ValueId, u64),
    /// The last map of the epilogue so far, or else the product itself.
    pub last: (ValueId, u64),
}

pub struct Scopes {
    open: Slab<OpenScope>,
    /// The stack of scopes of each fiber, with the innermost last.
    by_fiber: FxHashMap<usize, SmallVec<[ScopeId; 4]>>,
}

impl OpenScope {
    fn new(fiber: usize, pending: ListId) -> Self {
        Self { fiber, handles: Vec::with_capacity(64), pending, product: None, checks: Vec::new() }
    }
}

impl Scopes {
    pub fn new() -> Self {
        let open = Slab::from_iter([(OUTSIDE.0 as usize, OpenScope::new(0, UNREAD))]);
        Self { open, by_fiber: FxHashMap::default() }
    }

    #[inline]
    pub fn is_any_open(&self) -> bool {
        !self.by_fiber.is_empty()
    }

    /// The open scopes of `fiber`, outermost first.
    #[inline]
    pub fn of(&self, fiber: usize) -> &[ScopeId] {
        self.by_fiber.get(&fiber).map_or(&[], |scopes| scopes)
    }

    #[inline]
    pub fn innermost(&self, fiber: usize) -> ScopeId {
        self.of(fiber).last().copied().unwrap_or(OUTSIDE)
    }

    pub fn open(&mut self, fiber: usize, pending: ListId) -> ScopeId {
        let id = ScopeId(self.open.insert(OpenScope::new(fiber, pending)) as u32);
        self.by_fiber.entry(fiber).or_default().push(id);
        id
    }

    /// Removes a scope, and returns it with the id of the enclosing scope. The scopes of an abandoned fiber end in any
    /// order.
    pub fn close(&mut self, id: ScopeId) -> (OpenScope, ScopeId) {
        let scope = self.open.remove(id.0 as usize);
        let others = self.by_fiber.entry(scope.fiber).or_default();
        let enclosing = others.iter().take_while(|each| **each != id).last().copied();
        others.retain(|each| *each != id);
        if others.is_empty() {
            self.by_fiber.remove(&scope.fiber);
        }
        (scope, enclosing.unwrap_or(OUTSIDE))
    }
}

impl Index<ScopeId> for Scopes {
    type Output = OpenScope;

    #[inline]
    fn index(&self, id: ScopeId) -> &OpenScope {
        &self.open[id.0 as usize]
    }
}

impl IndexMut<ScopeId> for Scopes {
    #[inline]
    fn index_mut(&mut self, id: ScopeId) -> &mut OpenScope {
        &mut self.open[id.0 as usize]
    }
}
