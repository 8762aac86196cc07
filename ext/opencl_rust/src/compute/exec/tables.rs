//! Arrays that depend only on a length and a type, such as roots of unity, kept for the next call.

use crate::cl::scalar::Scalar;
use crate::cl::sync::lock;
use crate::compute::exec::graph::Elements;
use crate::compute::exec::lru::Lru;
use std::sync::Mutex;

/// A table of more bytes than this is large.
const LARGE: usize = 256 << 10;
const MOST_SMALL: usize = 256;
const MOST_LARGE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: &'static str,
    pub length: usize,
    pub scalar: Scalar,
}

pub struct Tables {
    small: Mutex<Lru<Key, Elements>>,
    large: Mutex<Lru<Key, Elements>>,
}

impl Tables {
    pub fn new() -> Self {
        Self { small: Mutex::new(Lru::new(MOST_SMALL)), large: Mutex::new(Lru::new(MOST_LARGE)) }
    }

    pub fn get(&self, key: Key) -> Option<Elements> {
        [&self.small, &self.large].iter().find_map(|tables| lock(tables).get(&key))
    }

    pub fn keep(&self, key: Key, table: Elements) {
        let is_large = table.layout.size() * table.scalar.size() > LARGE;
        lock(if is_large { &self.large } else { &self.small }).insert(key, table);
    }
}
