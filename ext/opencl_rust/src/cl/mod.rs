//! OpenCL without Ruby: the library, owned handles and what the binding knows about each.

#[macro_use]
pub mod library;

pub mod backlog;
pub mod build_options;
pub mod command_buffer;
pub mod compiler;
pub mod completion;
pub mod context;
pub mod device;
pub mod driver;
pub mod event;
pub mod extension_object;
pub mod first_write;
pub mod gates;
pub mod geometry;
pub mod gl;
pub mod handle;
pub mod includes;
pub mod info;
pub mod kernel;
pub mod mem;
pub mod offset_kernel;
pub mod platform;
pub mod program;
pub mod queue;
pub mod range;
pub mod reaper;
pub mod recording;
pub mod region;
pub mod scalar;
pub mod signals;
pub mod signature;
pub mod staging;
pub mod status;
pub mod typedef;

pub use context::Context;
pub use device::Device;
pub use driver::Driver;
pub use event::Event;
pub use handle::{Handle, Object, Raw};
pub use kernel::Kernel;
pub use mem::Mem;
pub use platform::Platform;
pub use program::Program;
pub use queue::Queue;
pub use status::{Error, Explain, Result};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`. No guarded state is left half-changed by a panic, so poison is ignored.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address of a list for C, which wants NULL for an empty one.
#[inline]
pub fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}
