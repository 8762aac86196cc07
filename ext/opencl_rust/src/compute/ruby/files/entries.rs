//! Tracks which entries of an archive `load_arrays` was asked for, and collects the entries that it has read.

use crate::compute::arrays::Engine;
use crate::compute::model::fault::fault;
use crate::compute::ruby::wrapper::try_array;
use crate::runtime::wait;
use crate::vm::{Result, nil};
use magnus::{RHash, Value};

pub struct ArchiveEntries<'a> {
    pub engine: &'a Engine,
    /// A Hash whose keys are the names to read, or `None` for all.
    pub only: Option<RHash>,
    /// The entries by name. While an entry is being read its value is nil, so that the Ruby layer can name it in an
    /// error.
    pub loaded: RHash,
}

impl ArchiveEntries<'_> {
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_none_or(|names| names.get(name).is_some())
    }

    /// Stores the result of `read` under `name`. Waits for an array's upload, so that the host holds the bytes of only
    /// one array at a time. It does not wait while a command may be held back by a user event.
    pub fn add(&self, name: &str, read: impl FnOnce() -> Result<Value>) -> Result<()> {
        if self.loaded.get(name).is_some() {
            fault!(Argument, "two entries have the name {name:?}");
        }
        self.loaded.aset(name, nil())?;
        let entry = read()?;
        if let Some(array) = try_array(entry)? {
            array.compute()?;
            if !self.engine.queue.user_events().is_any_awaited() {
                wait::finish(&self.engine.queue)?;
            }
        }
        self.loaded.aset(name, entry)
    }
}
