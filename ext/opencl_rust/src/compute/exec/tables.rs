//! Arrays that depend only on a length and a type, such as roots of unity, kept for the next call.

use crate::cl::gates;
use crate::cl::scalar::Scalar;
use crate::cl::sync::lock;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::lru::Lru;
use crate::vm::base::Result;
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
    small: Mutex<Lru<Key, Dense>>,
    large: Mutex<Lru<Key, Dense>>,
}

impl Tables {
    pub fn new() -> Self {
        Self { small: Mutex::new(Lru::new(MOST_SMALL)), large: Mutex::new(Lru::new(MOST_LARGE)) }
    }
}

/// The table that was kept under `key`, or else the one that `make` gives.
pub fn kept(engine: &Engine, key: Key, make: impl FnOnce() -> Result<Dense>) -> Result<Dense> {
    let Tables { small, large } = &engine.tables;
    if let Some(table) = [small, large].iter().find_map(|tables| lock(tables).get(&key)) {
        return Ok(table);
    }
    let table = make()?;
    // The commands that fill it may never run.
    if engine.is_recording() || gates::has_user_event() {
        return Ok(table);
    }
    let tables = if table.block.mem.size > LARGE { large } else { small };
    Ok(lock(tables).insert(key, table))
}
