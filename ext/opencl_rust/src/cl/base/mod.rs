//! The library, owned handles, errors, and what else every call needs.

pub mod blocking;
pub mod device_clock;
pub mod error;
pub mod handle;
pub mod host_bytes;
pub mod info;
pub mod library;
pub mod notices;
pub mod quirks;
pub mod reaper;
pub mod release;
pub mod scalar;
pub mod signals;
pub mod sync;
