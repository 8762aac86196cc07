//! The entries that `load_arrays` has been asked for, and those that it has read.

use crate::compute::arrays::Engine;
use crate::compute::model::fault::fault;
use crate::compute::ruby::wrapper::try_array;
use crate::runtime::wait;
use crate::vm::{Result, nil};
use magnus::{RHash, Value};

pub struct Entries<'a> {
    pub engine: &'a Engine,
    /// A Hash whose keys are the names to read, or `None` for all.
    pub only: Option<RHash>,
    /// While an entry is being read, its name stands here with nil, for an error to tell.
    pub loaded: RHash,
}

impl Entries<'_> {
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_none_or(|names| names.get(name).is_some())
    }

    /// Adds what `read` gives. It waits for an array, so that the host holds only one at a time.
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
