//! The safe way to release Ruby's global VM lock (GVL).

use crate::cl::base::Blocking;
use crate::vm::{Result, gvl};

/// Runs `work` while other Ruby threads run.
///
/// The call fails only with an interrupt that was pending beforehand, and then `work` has not run.
#[inline]
pub fn without_gvl<T: Send>(work: &impl Blocking<T>) -> Result<T> {
    // SAFETY: only the `cl` layer can make a `Blocking`, and that layer knows nothing of Ruby.
    unsafe { gvl::without(|| work.run()) }
}
