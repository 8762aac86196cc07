//! A list that does not keep its items alive.

use std::sync::{Arc, Weak};

pub struct WeakList<T>(Vec<Weak<T>>);

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> WeakList<T> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn push(&mut self, item: &Arc<T>) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|item| item.strong_count() > 0);
            // Room for as many again keeps the cost of sweeping constant for each item.
            self.0.reserve(self.0.len());
        }
        self.0.push(Arc::downgrade(item));
    }

    pub fn living(&self) -> Vec<Arc<T>> {
        self.0.iter().filter_map(Weak::upgrade).collect()
    }

    /// A copy of the list as it is now, which keeps nothing alive either.
    pub fn snapshot(&self) -> Vec<Weak<T>> {
        self.0.clone()
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.0.retain(|item| item.upgrade().is_some_and(|item| keep(&item)));
    }
}
