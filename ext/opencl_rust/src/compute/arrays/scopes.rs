//! The scopes that are open, by the fiber that has opened each.

use crate::compute::arrays::values::{ListId, UNREAD, ValueId};
use crate::compute::memory::Check;
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(u32);

/// Stands for all code that is in no scope. It never ends, and keeps no list of handles.
pub const OUTSIDE: ScopeId = ScopeId(0);

/// Names what one DeviceArray holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HandleId(pub(super) u32);

/// What has been made in one scope.
pub struct OpenScope {
    fiber: usize,
    pub handles: Vec<HandleId>,
    /// The pending values of its arrays, and of its writes.
    pub pending: ListId,
    pub product: Option<WaitingProduct>,
    pub checks: Vec<Rc<Check>>,
}

/// The last matrix product that was put off. Each value comes with its serial, since neither is kept alive.
#[derive(Clone, Copy)]
pub struct WaitingProduct {
    pub itself: (ValueId, u64),
    /// The last map after it, or else itself.
    pub last: (ValueId, u64),
}

pub struct Scopes {
    open: Slab<OpenScope>,
    /// The innermost is the last.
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

    /// From the outermost on.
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

    /// It gives the scope, and the one around it. Those of a fiber that was dropped end in any order.
    pub fn close(&mut self, id: ScopeId) -> (OpenScope, ScopeId) {
        let scope = self.open.remove(id.0 as usize);
        let others = self.by_fiber.entry(scope.fiber).or_default();
        let around = others.iter().take_while(|each| **each != id).last().copied();
        others.retain(|each| *each != id);
        if others.is_empty() {
            self.by_fiber.remove(&scope.fiber);
        }
        (scope, around.unwrap_or(OUTSIDE))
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
