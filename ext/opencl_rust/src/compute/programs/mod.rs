//! The array library's own kernels: building them, caching them, and launching them at once or as part of a plan.

pub mod args;
pub mod cache;
pub mod compiler;
pub mod grid;
pub mod launcher;
pub mod map;
pub mod parameters;
pub mod primitive;
pub mod stage;
mod types;

pub use args::{
    BufferRef, LaunchArg, LaunchArgs, Lowered, bits_arg, long_arg, uint_arg, ulong_arg,
};
pub use cache::Cache;
pub use compiler::{Compiled, Compiler};
pub use grid::{Chunks, Grid};
pub use launcher::Launcher;
pub use primitive::{KernelJob, Primitive};
pub use stage::Stage;
