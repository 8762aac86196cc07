//! Lazy arrays on a device: who owns their values, when pending work starts, and how it becomes launches.
//!
//! ```text
//! y = x + 1    `entries` adds a pending value to the arena, and `policy` says that it may wait
//! y.to_a       `flush` computes y: `gather` collects the work, and `plan` gives the launches
//!              `transfer` then reads the result
//! ```
//!
//! The modules `values`, `scopes`, `arena`, `policy` and `gather` are plain data, and need neither Ruby nor a driver.
//! The others act on that data. A build, an allocation or an enqueue may let other threads and the garbage collector
//! run, so the arena is never borrowed across any of those.

mod values;

mod scopes;

mod arena;
mod policy;

mod gather;
mod held;
#[cfg(test)]
mod tests;

pub mod array;
mod chains;
pub mod checks;
pub mod deferral;
mod dense;
mod download;
mod engine;
pub mod export;
pub mod fast_path;
pub mod flush;
mod handle;
pub mod map;
pub mod pending_ops;
mod plan;
mod scope;
mod tables;
pub mod transfer;
pub mod writes;

pub use array::{Array, defer};
pub use checks::StartedCheck;
pub use dense::Dense;
pub use engine::Engine;
pub use handle::{ArrayHandle, HandleKey};
pub use held::{Elements, Term};
pub use pending_ops::apply;
pub use scope::{ArrayScope, Ending};
pub use tables::TableKey;
