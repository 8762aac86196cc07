//! Decides which long chains on small arrays get a kernel. A loop with a branch makes new ones for ever.

use crate::compute::exec::Cache;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// So many chains may have been fused at first sight, and not have come back. Later ones must come back first.
const MOST_IN_VAIN: usize = 12;
const MOST_REMEMBERED: usize = 1024;

pub struct Chains {
    /// By its signature, whether a chain counts as fused in vain.
    seen: Cache<u64, bool>,
    in_vain: AtomicUsize,
}

impl Chains {
    pub fn new() -> Self {
        Self { seen: Cache::new(MOST_REMEMBERED), in_vain: AtomicUsize::new(0) }
    }

    pub fn may_fuse(&self, signature: u64) -> bool {
        match self.seen.get(&signature) {
            Some(false) => {}
            Some(true) => {
                self.seen.keep(signature, false);
                _ = self.in_vain.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            }
            None => {
                let counted = self.in_vain.fetch_update(Relaxed, Relaxed, |count| {
                    (count < MOST_IN_VAIN).then_some(count + 1)
                });
                return self.seen.keep(signature, counted.is_ok());
            }
        }
        true
    }
}
