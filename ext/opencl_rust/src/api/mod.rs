//! The classic API: a file for each class or family of commands, each with its own `init`.
//!
//! Methods named `_like_this` are private and positional. The Ruby layer reads option hashes for them.

pub mod argument;
pub mod buffer;
mod constants;
pub mod context;
pub mod convert;
mod device;
mod event;
mod extension_objects;
mod gl;
pub mod handles;
pub mod image;
pub mod kernel;
mod kernel_info;
pub mod launch;
pub mod platform;
pub mod program;
mod program_build;
mod query;
mod queue;
mod recording;
pub mod sampler;
mod shared_memory;

/// What every file of this layer and the next uses.
pub mod prelude {
    pub use super::convert::*;
    pub use crate::cl::device::Feature;
    pub(crate) use crate::cl::info::source;
    pub use crate::cl::info::{self, Source};
    pub use crate::cl::mem::{Class as MemClass, Span};
    pub(crate) use crate::cl::queue::enqueue;
    pub use crate::cl::{
        Context, Device, Event, Explain, Handle, Kernel, Mem, Object as _, Platform, Program,
        Queue, Raw, list, lock,
    };
    pub use crate::runtime::command::{self, Command};
    pub use crate::runtime::host::{self, Host};
    pub use crate::runtime::objects::{self, This, get};
    pub use crate::runtime::user_data::UserData;
    pub use crate::runtime::{callbacks, memory, wait};
    pub use crate::tables::constants::*;
    pub use crate::vm::host_memory::{Access, ffi};
    pub use crate::vm::pin::Pin;
    pub use crate::vm::values::{self, given, optional};
    pub use crate::vm::{
        AsRawValue, IntoValue, RArray, RClass, Result, Value, gvl, nil, object, ruby,
    };
    pub(crate) use crate::{cl, vm};
    pub use magnus::prelude::*;
    pub use std::ptr::{null, null_mut};
    pub use std::sync::Arc;
}

pub fn init() -> crate::vm::Result<()> {
    [
        handles::init,
        extension_objects::init,
        constants::init,
        query::init,
        platform::init,
        device::init,
        context::init,
        queue::init,
        buffer::init,
        image::init,
        sampler::init,
        gl::init,
        shared_memory::init,
        program::init,
        program_build::init,
        argument::init,
        kernel::init,
        kernel_info::init,
        launch::init,
        event::init,
        recording::init,
    ]
    .into_iter()
    .try_for_each(|init: fn() -> crate::vm::Result<()>| init())
}
