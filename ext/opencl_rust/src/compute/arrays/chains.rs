//! Decides which long chains on small arrays get a kernel. A loop with a branch makes new ones for ever.

use crate::compute::programs::Cache;
use std::cell::Cell;

/// The budget of speculative builds: a new chain is fused at once until so many have never come back.
const MOST_IN_VAIN: usize = 12;
const MOST_REMEMBERED: usize = 1024;

pub struct Chains {
    /// By its signature, whether a chain counts as fused in vain.
    seen: Cache<u64, bool>,
    in_vain: Cell<usize>,
}

pub struct Sighting {
    pub may_fuse: bool,
    /// Its plan must not be kept then, or we would not hear that it has come back.
    pub is_first_sight: bool,
}

impl Chains {
    pub fn new() -> Self {
        Self { seen: Cache::new(MOST_REMEMBERED), in_vain: Cell::new(0) }
    }

    pub fn sight(&self, signature: u64) -> Sighting {
        let Some(was_in_vain) = self.seen.get(&signature) else {
            let may_fuse = self.seen.keep(signature, self.in_vain.get() < MOST_IN_VAIN);
            self.in_vain.set(self.in_vain.get() + usize::from(may_fuse));
            return Sighting { may_fuse, is_first_sight: true };
        };
        self.seen.keep(signature, false);
        self.in_vain.set(self.in_vain.get().saturating_sub(was_in_vain.into()));
        Sighting { may_fuse: true, is_first_sight: false }
    }
}
