//! Zero-copy access to the bytes of Ruby objects. A `Lease` keeps the bytes in place while the driver uses them.
//! `take.rs` is the entry point, and each supported kind of object has a file.

pub mod ffi;
mod io_buffer;
pub mod lease;
mod loaded;
mod locks;
mod memory_view;
pub mod narray;
pub(super) mod string;
pub mod take;
