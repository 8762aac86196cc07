//! Errors that are found late. A kernel sets a flag for a bad index, divisor or parameter, and the host goes on. Each
//! value that is computed from there on carries that check among its doubts, until someone reads the flag.

use crate::cl::memory::Mem;
use crate::compute::model::Refusal;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// A byte of 0 on the device, which one kernel may set. No flag is used twice, so none is ever cleared.
#[derive(Clone)]
pub struct Flag {
    /// A buffer of many flags, which one read brings to the host.
    pub page: Arc<Mem>,
    pub index: usize,
}

pub struct Check {
    pub flag: Flag,
    pub refusal: Refusal,
    /// The fiber that made it.
    pub fiber: usize,
    /// Whether it belongs to a write, which skips a bad index and makes the others. The array is then whole, and can be
    /// read once that fiber has heard of it.
    pub is_of_a_write: bool,
    /// `None` until the flag has been read.
    pub has_failed: Cell<Option<bool>>,
    /// Whether its error has been raised in its own fiber.
    pub is_reported: Cell<bool>,
}

impl Check {
    /// Whether what depends on it can be read.
    pub fn is_cleared(&self) -> bool {
        self.has_failed.get() == Some(false) || (self.is_of_a_write && self.is_reported.get())
    }

    /// Whether what depends on it can never be read.
    fn spoils(&self) -> bool {
        self.has_failed.get() == Some(true) && !self.is_of_a_write
    }
}

/// The checks that a value depends on. Nearly always there is none.
#[derive(Clone, Default)]
pub struct Doubts(Option<Rc<[Rc<Check>]>>);

impl Doubts {
    pub fn of(check: Rc<Check>) -> Self {
        Self(Some(Rc::new([check])))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Those that have not been cleared.
    pub fn checks(&self) -> impl Iterator<Item = &Rc<Check>> {
        self.0.iter().flat_map(|checks| checks.iter()).filter(|check| !check.is_cleared())
    }

    #[inline]
    pub fn extend(&mut self, others: &Self) {
        if !others.is_empty() {
            self.merge(others);
        }
    }

    /// It drops the checks that no longer matter, so that a long loop does not gather them.
    #[cold]
    fn merge(&mut self, others: &Self) {
        let mut all: Vec<_> = self.checks().chain(others.checks()).cloned().collect();
        if let Some(failed) = all.iter().find(|check| check.spoils()) {
            all = vec![failed.clone()];
        }
        all.sort_unstable_by_key(Rc::as_ptr);
        all.dedup_by_key(|check| Rc::as_ptr(check));
        self.0 = (!all.is_empty()).then(|| all.into());
    }
}
