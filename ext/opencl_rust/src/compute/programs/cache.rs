//! A cache that evicts the least recently used entry.

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::Hash;
use std::num::NonZeroUsize;

pub struct Cache<K, V>(RefCell<LruCache<K, V, FxBuildHasher>>);

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// A cache of at most `capacity` entries, which is at least 1.
    pub fn new(capacity: usize) -> Self {
        let mut cache = LruCache::unbounded_with_hasher(FxBuildHasher);
        cache.resize(NonZeroUsize::MIN.saturating_add(capacity - 1));
        Self(RefCell::new(cache))
    }

    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.borrow_mut().get(key).cloned()
    }

    /// Stores `value` under `key`, and returns it.
    pub fn insert(&self, key: K, value: V) -> V {
        self.0.borrow_mut().put(key, value.clone());
        value
    }
}
