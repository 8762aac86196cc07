//! OpenCL without Ruby: the library, owned handles, and one typed function for each call.
//!
//! Only this layer calls the driver or holds a raw handle. Nothing in it may touch Ruby, since it is the
//! code that runs without the GVL and on threads of our own: see [`blocking`].

pub mod answers;
pub mod arg;
pub mod backlog;
pub mod bare_kernel;
pub mod blocking;
pub mod bookkeeping;
pub mod build_options;
pub mod command;
mod command_buffer;
pub mod commands;
pub mod compiler;
pub mod completion;
pub mod context;
pub mod destruction;
pub mod device;
pub mod driver;
pub mod error;
pub mod event;
pub mod extension_object;
mod first_write;
pub mod footprint;
pub mod gates;
pub mod geometry;
pub mod gl;
pub mod handle;
pub mod host_bytes;
pub mod image;
pub mod includes;
pub mod info;
pub mod journal;
pub mod kernel;
mod late_work;
pub mod launch;
pub mod library;
pub mod mem;
pub mod mirror;
pub mod notices;
pub mod offset_kernel;
mod pinned;
pub mod platform;
pub mod program;
pub mod program_creation;
pub mod progress;
pub mod queue;
pub mod range;
pub mod reaper;
pub mod recording;
pub mod region;
mod release;
pub mod sampler;
pub mod scalar;
pub mod shared_memory;
pub mod signals;
pub mod signature;
pub mod small_read;
pub mod staged_transfer;
pub mod staging;
pub mod step;
pub mod stretch;
pub mod submit;
pub mod sync;
pub mod typedef;

pub use error::{Error, Result};
