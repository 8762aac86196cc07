//! OpenCL without Ruby: the library, owned handles, and one typed function for each call.
//!
//! Only this layer calls the driver or holds a raw handle. Nothing in this layer may touch Ruby, since it runs without
//! Ruby's global VM lock (GVL) and on native threads: see [`base::blocking`].
//!
//! Each folder imports only from the folders before it: `base`, `objects`, `queue`, `memory`, `program`, `commands`,
//! `transfer`.

pub mod base;
pub mod commands;
pub mod memory;
pub mod objects;
pub mod program;
pub mod queries;
pub mod queue;
pub mod transfer;

pub use base::error::{Error, Result};
