//! OpenCL without Ruby: the library, owned handles, and one typed function for each call.
//!
//! Only this layer calls the driver or holds a raw handle. Nothing in it may touch Ruby, since it is the
//! code that runs without the GVL and on threads of our own: see [`base::blocking`].
//!
//! A folder uses only those before it: `base`, `objects`, `queue`, `memory`, `program`, `commands`, `transfer`.

pub mod base;
pub mod commands;
pub mod memory;
pub mod objects;
pub mod program;
pub mod queries;
pub mod queue;
pub mod transfer;

pub use base::error::{Error, Result};
