//! A cache that drops the entry that was used least recently.

use rustc_hash::FxHashMap;
use std::hash::Hash;

pub struct Lru<K, V> {
    capacity: usize,
    entries: FxHashMap<K, Entry<V>>,
    /// Counts uses.
    clock: u64,
}

struct Entry<V> {
    value: V,
    last_use: u64,
}

impl<K: Hash + Eq, V: Clone> Lru<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: FxHashMap::default(), clock: 0 }
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.last_use = self.clock;
        Some(entry.value.clone())
    }

    pub fn remove(&mut self, key: &K) {
        self.entries.remove(key);
    }

    pub fn retain(&mut self, keep: impl Fn(&K) -> bool) {
        self.entries.retain(|key, _| keep(key));
    }

    /// Gives the value that `key` has from now on, which is an earlier one if there was any.
    pub fn insert(&mut self, key: K, value: V) -> V {
        if let Some(earlier) = self.get(&key) {
            return earlier;
        }
        if self.entries.len() >= self.capacity {
            let oldest = self.entries.values().map(|entry| entry.last_use).min();
            self.entries.retain(|_, entry| Some(entry.last_use) != oldest);
        }
        self.clock += 1;
        self.entries.insert(key, Entry { value: value.clone(), last_use: self.clock });
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_least_recently_used_is_dropped() {
        let mut cache = Lru::new(3);
        for key in ["a", "b", "c"] {
            cache.insert(key, key);
        }
        cache.get(&"a");
        cache.insert("d", "d");
        assert_eq!(
            ["a", "b", "c", "d"].map(|key| cache.get(&key)),
            [Some("a"), None, Some("c"), Some("d")]
        );
        assert_eq!(cache.insert("a", "later"), "a");
    }
}
