//! Keeps a Kernel or a Recording from writing an array that was frozen after it was passed as an argument.

use crate::cl::program::FrozenFlag;
use crate::runtime::recorder;
use crate::vm::Result;
use crate::vm::base::raise;
use std::sync::atomic::Ordering::Relaxed;

/// Raises FrozenError if any of `flags`, the frozen flags of the arrays that `writer` would write, is set.
#[inline]
pub fn must_not_be_set(flags: &[FrozenFlag], writer: &str) -> Result<()> {
    if flags.iter().any(|flag| flag.load(Relaxed)) {
        raise!(
            exception_frozen_error,
            "can't modify a frozen array: {writer} writes one that has been frozen since it was given. Freeze \
             its dup instead"
        );
    }
    Ok(())
}

/// Adds `flag` to every recording that the running fiber is making, to be checked before each replay.
#[inline]
pub fn watch_in_replays(flag: &FrozenFlag) {
    recorder::edit_all(|open| open.script.written_arrays.push(flag.clone()));
}
