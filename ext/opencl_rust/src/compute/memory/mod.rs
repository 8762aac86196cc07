//! The device memory of arrays: buffers, their pool, the garbage collections that refill the pool, and the deferred
//! checks that a buffer's contents depend on.

pub mod block;
pub mod collector;
pub mod deferred_checks;
mod free_list;
pub mod pool;

pub use block::Block;
pub use collector::MemoryCharge;
pub use deferred_checks::{DeferredCheck, DeferredChecks, Flag};
pub use pool::BufferPool;
