//! Arrays that depend only on a length and a type, such as roots of unity, kept for the next call.

use crate::cl::base::lock;
use crate::compute::exec::Elements;
use crate::compute::model::DType;
use lru::LruCache;
use rustc_hash::FxBuildHasher;
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::Mutex;

/// A table of more bytes than this is large.
const LARGE: usize = 256 << 10;
const MOST_SMALL: usize = 256;
const MOST_LARGE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: &'static str,
    pub length: usize,
    pub dtype: DType,
}

pub struct Tables {
    small: Cache<Key, Elements>,
    large: Cache<Key, Elements>,
}

impl Tables {
    pub fn new() -> Self {
        Self { small: Cache::new(MOST_SMALL), large: Cache::new(MOST_LARGE) }
    }

    pub fn get(&self, key: Key) -> Option<Elements> {
        [&self.small, &self.large].iter().find_map(|tables| tables.get(&key))
    }

    pub fn keep(&self, key: Key, table: Elements) {
        let is_large = table.layout.size() * table.dtype.size() > LARGE;
        (if is_large { &self.large } else { &self.small }).keep(key, table);
    }
}

/// The values that were used last.
pub struct Cache<K, V>(Mutex<LruCache<K, V, FxBuildHasher>>);

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn new(most: usize) -> Self {
        let mut cache = LruCache::unbounded_with_hasher(FxBuildHasher);
        cache.resize(NonZeroUsize::MIN.saturating_add(most - 1));
        Self(Mutex::new(cache))
    }

    pub fn get(&self, key: &K) -> Option<V> {
        lock(&self.0).get(key).cloned()
    }

    pub fn keep(&self, key: K, value: V) -> V {
        lock(&self.0).put(key, value.clone());
        value
    }
}
