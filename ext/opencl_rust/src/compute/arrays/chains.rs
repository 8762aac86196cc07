//! Decides whether a long chain of operations on small arrays gets a fused kernel.
//!
//! Building such a kernel takes far longer than running the chain unfused, and pays only if the chain recurs. A loop
//! with a branch can produce new chains without end. So a chain is always fused the second time that it is seen, and
//! the first time only within a budget.

use crate::compute::programs::Cache;
use std::cell::Cell;

/// The budget of speculative builds: a new chain is fused at once until this many such chains have never recurred.
const MAX_UNUSED_BUILDS: usize = 12;
const MAX_REMEMBERED: usize = 1024;

pub struct Chains {
    /// For each chain's signature, whether the chain was fused speculatively and has not recurred.
    seen: Cache<u64, bool>,
    /// How many speculative builds have not been reused.
    unused_builds: Cell<usize>,
}

/// The decision for one occurrence of a chain.
pub struct ChainDecision {
    pub may_fuse: bool,
    /// Whether the chain is new. Its plan must not be cached then, or a recurrence would not be noticed here.
    pub is_new: bool,
}

impl Chains {
    pub fn new() -> Self {
        Self { seen: Cache::new(MAX_REMEMBERED), unused_builds: Cell::new(0) }
    }

    /// Records an occurrence of the chain with this `signature`, and decides whether to fuse it.
    pub fn decide(&self, signature: u64) -> ChainDecision {
        let Some(was_unused) = self.seen.get(&signature) else {
            let may_fuse =
                self.seen.insert(signature, self.unused_builds.get() < MAX_UNUSED_BUILDS);
            self.unused_builds.set(self.unused_builds.get() + usize::from(may_fuse));
            return ChainDecision { may_fuse, is_new: true };
        };
        self.seen.insert(signature, false);
        self.unused_builds.set(self.unused_builds.get().saturating_sub(was_unused.into()));
        ChainDecision { may_fuse: true, is_new: false }
    }
}
