//! The bookkeeping of deferred errors. A kernel that meets a bad index, divisor or parameter sets a flag on the device,
//! and the host goes on without waiting. Every value computed from that kernel's result carries the check, until the
//! flag is read. `arrays/checks.rs` creates the checks and raises their errors.

use crate::cl::memory::Mem;
use crate::compute::model::DataFault;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// One byte on the device, initially 0, which a kernel sets on an error. No flag is used twice, so none is ever
/// cleared.
#[derive(Clone)]
pub struct Flag {
    /// A buffer of many flags, so that one read brings them all to the host.
    pub page: Arc<Mem>,
    pub index: usize,
}

/// One check whose outcome the host has not waited for.
pub struct DeferredCheck {
    pub flag: Flag,
    /// The error to raise if the flag is set.
    pub fault: DataFault,
    /// The Ruby fiber that began the check.
    pub fiber: usize,
    /// Whether the check guards a write, which skips bad indices and writes the rest. The array is then still valid,
    /// and can be read once the error has been raised in that fiber.
    pub guards_a_write: bool,
    /// Whether the flag was set. `None` until the flag has been read.
    pub has_failed: Cell<Option<bool>>,
    /// Whether the error has been raised in the fiber that began the check.
    pub is_reported: Cell<bool>,
}

impl DeferredCheck {
    /// Whether values that depend on this check can be read.
    pub fn is_cleared(&self) -> bool {
        self.has_failed.get() == Some(false) || (self.guards_a_write && self.is_reported.get())
    }

    /// Whether values that depend on this check can never be read.
    fn invalidates(&self) -> bool {
        self.has_failed.get() == Some(true) && !self.guards_a_write
    }
}

/// The set of deferred checks that a value depends on. Nearly always it is empty.
#[derive(Clone, Default)]
pub struct DeferredChecks(Option<Rc<[Rc<DeferredCheck>]>>);

impl DeferredChecks {
    pub fn of(check: Rc<DeferredCheck>) -> Self {
        Self(Some(Rc::new([check])))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The checks that have not been cleared.
    pub fn uncleared(&self) -> impl Iterator<Item = &Rc<DeferredCheck>> {
        self.0.iter().flat_map(|checks| checks.iter()).filter(|check| !check.is_cleared())
    }

    #[inline]
    pub fn extend(&mut self, others: &Self) {
        if !others.is_empty() {
            self.merge(others);
        }
    }

    /// Takes the union with `others`. Cleared checks are dropped, and one that invalidates the value replaces all
    /// others, so that the set does not grow in a long loop.
    #[cold]
    fn merge(&mut self, others: &Self) {
        let mut all: Vec<_> = self.uncleared().chain(others.uncleared()).cloned().collect();
        if let Some(failed) = all.iter().find(|check| check.invalidates()) {
            all = vec![failed.clone()];
        }
        all.sort_unstable_by_key(Rc::as_ptr);
        all.dedup_by_key(|check| Rc::as_ptr(check));
        self.0 = (!all.is_empty()).then(|| all.into());
    }
}
