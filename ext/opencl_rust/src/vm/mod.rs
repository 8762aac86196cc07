//! Ruby without OpenCL: the hazards of the VM, each behind a small interface.
//!
//! Everything here, and everything built on it, runs on a Ruby thread that holds the global VM lock (GVL). Only code of
//! the `cl` layer runs without the GVL, or on a native thread.

pub mod base;
pub mod define;
mod frame;
pub mod gvl;
pub mod host_memory;
mod layout;
pub mod local;
pub mod object;
pub mod pin;
pub mod pressure;
pub mod values;

pub use base::{Error, Result, nil, ruby, warn};
pub use define::{class, constant, define_class, opencl};
pub(crate) use define::{methods, natives};
pub use frame::{current_fiber, current_method, current_method_name, current_method_symbol};
pub use gvl::Guarded;
pub use local::Local;
pub use object::{Payload, PayloadLookup, Shared};
pub use pin::Pin;

pub fn init() -> Result<()> {
    layout::check()?;
    base::ruby().define_module("OpenCL")?;
    pin::init();
    local::init();
    Ok(())
}
