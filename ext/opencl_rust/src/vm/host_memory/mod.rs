//! The bytes behind a Ruby object, without a copy, held in place for as long as a lease lasts.

pub mod ffi;
mod io_buffer;
pub mod lease;
mod loaded;
mod locks;
mod memory_view;
pub mod narray;
pub(super) mod string;
pub mod take;
