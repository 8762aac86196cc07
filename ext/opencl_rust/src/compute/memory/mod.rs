//! The device memory of arrays: buffers, their pool, and the collections that bring them back.

pub mod block;
pub mod collector;
pub mod doubts;
pub mod pool;
mod stock;

pub use block::Block;
pub use collector::Holding;
pub use doubts::{Check, Doubts, Flag};
pub use pool::Pool;
