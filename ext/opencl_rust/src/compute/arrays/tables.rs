//! A cache of constant arrays that depend only on a length and a type, such as the twiddle factors of an FFT.

use crate::compute::arrays::Elements;
use crate::compute::model::DType;
use crate::compute::programs::Cache;

/// A table of more bytes than this counts as large. Far fewer large tables are kept than small ones.
const LARGE: usize = 256 << 10;
const MAX_SMALL_TABLES: usize = 256;
const MAX_LARGE_TABLES: usize = 4;

/// Identifies a table: what it holds, and for which length and type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TableKey {
    pub name: &'static str,
    pub length: usize,
    pub dtype: DType,
}

pub struct Tables {
    small: Cache<TableKey, Elements>,
    large: Cache<TableKey, Elements>,
}

impl Tables {
    pub fn new() -> Self {
        Self { small: Cache::new(MAX_SMALL_TABLES), large: Cache::new(MAX_LARGE_TABLES) }
    }

    pub fn get(&self, key: TableKey) -> Option<Elements> {
        [&self.small, &self.large].iter().find_map(|tables| tables.get(&key))
    }

    pub fn insert(&self, key: TableKey, table: Elements) {
        let is_large = table.layout.size() * table.dtype.size() > LARGE;
        (if is_large { &self.large } else { &self.small }).insert(key, table);
    }
}
