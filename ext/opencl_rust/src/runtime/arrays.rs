//! What the classic API needs of arrays, which lie in a higher layer.

use crate::cl::memory::Span;
use crate::cl::objects::Context;
use crate::cl::program::{FrozenFlag, Mirror};
use crate::vm::Result;
use magnus::Value;
use std::sync::{Arc, OnceLock};

pub trait Arrays: Sync {
    /// The bytes of a value that stands in for a Buffer, or `None` for any other. It may run Ruby code.
    fn lend(&self, _: Value, _: Usage) -> Result<Option<BufferLike>> {
        Ok(None)
    }

    /// Does the work that has been put off, and waits for it. A user event is about to be made, which could hold it back.
    fn finish_pending(&self, _: &Arc<Context>) -> Result<()> {
        Ok(())
    }

    /// Gives back the memory that is kept for reuse.
    fn empty_pools(&self) {}
}

/// There are none until their classes have been defined.
impl Arrays for () {}

pub static ARRAYS: OnceLock<&dyn Arrays> = OnceLock::new();

#[inline]
pub fn get() -> &'static dyn Arrays {
    ARRAYS.get().copied().unwrap_or(&())
}

/// A Buffer, or what stands in for one, as a command sees it.
pub struct BufferLike {
    pub span: Span,
    /// For a strided view. `span` is then the mirror's dense buffer.
    pub mirror: Option<Arc<Mirror>>,
    /// That of an array which is lent to be written.
    pub frozen: Option<FrozenFlag>,
}

/// What a command does with a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// It is enqueued at once, and only reads.
    Reads,
    /// It only reads, but keeps the buffer and must see later writes.
    Keeps,
    /// A frozen array is refused.
    Writes,
    /// It may write: the driver does not tell, or the source may cast `const` away. A frozen array gives a copy.
    Unknown,
}
