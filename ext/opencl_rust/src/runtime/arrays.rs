//! The interface through which the classic API (the plain OpenCL binding) uses device arrays. Arrays are in a higher
//! layer, `compute`, which implements [`Arrays`] and registers it in [`ARRAYS`].

use crate::cl::memory::Span;
use crate::cl::objects::Context;
use crate::cl::program::{FrozenFlag, Mirror};
use crate::vm::Result;
use magnus::Value;
use std::sync::{Arc, OnceLock};

pub trait Arrays: Sync {
    /// Exports the buffer of an array that is passed in place of a Buffer. Returns `None` for any other value. May run
    /// Ruby code.
    fn export(&self, _: Value, _: Usage) -> Result<Option<BufferLike>> {
        Ok(None)
    }

    /// Runs all deferred array operations, and waits for them. Called before a user event is created, which could block
    /// them.
    fn finish_pending(&self, _: &Arc<Context>) -> Result<()> {
        Ok(())
    }

    /// Frees the buffers that the arrays' pools keep for reuse.
    fn empty_pools(&self) {}
}

/// The no-op implementation, used until the array classes have been defined.
impl Arrays for () {}

pub static ARRAYS: OnceLock<&dyn Arrays> = OnceLock::new();

#[inline]
pub fn get() -> &'static dyn Arrays {
    ARRAYS.get().copied().unwrap_or(&())
}

/// A Buffer, or an array passed in place of one, as a command sees it.
pub struct BufferLike {
    pub span: Span,
    /// The dense copy of a strided view. `span` then covers the copy's buffer.
    pub mirror: Option<Arc<Mirror>>,
    /// The frozen flag of an array that is exported for writing.
    pub frozen: Option<FrozenFlag>,
}

/// What a command does with a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// The command is enqueued at once, and only reads.
    Reads,
    /// The command only reads, but keeps the buffer and must see later writes.
    Keeps,
    /// The command writes, so a frozen array is rejected.
    Writes,
    /// The command may write: the driver gives no argument info, or the source may cast `const` away. A frozen array is
    /// exported as a copy.
    Unknown,
}
