//! Arrays that depend only on a length and a type, such as roots of unity, kept for the next call.

use crate::compute::arrays::Elements;
use crate::compute::model::DType;
use crate::compute::programs::Cache;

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
