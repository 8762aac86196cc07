//! The classic API: a file for each class or family of commands, each with its own `init`.
//!
//! A native function bears the name of its Ruby method. One defined `_like_this` is private and positional:
//! `operation` in the Ruby layer declares the public method over it, and reads its options.

#![forbid(unsafe_code)]

pub mod argument;
mod buffer;
mod constants;
mod context;
pub mod convert;
mod device;
mod event;
mod extension_objects;
mod gl;
pub mod handles;
mod image;
pub mod kernel;
mod kernel_info;
pub mod launch;
pub mod platform;
pub mod program;
mod program_build;
mod query;
mod query_answer;
mod queue;
mod recording;
mod sampler;
mod shared_memory;

pub fn init() -> crate::vm::Result<()> {
    handles::init()?;
    extension_objects::init()?;
    constants::init()?;
    query::init()?;
    platform::init()?;
    device::init()?;
    context::init()?;
    queue::init()?;
    buffer::init()?;
    image::init()?;
    sampler::init()?;
    gl::init()?;
    shared_memory::init()?;
    program::init()?;
    program_build::init()?;
    kernel::init()?;
    kernel_info::init()?;
    launch::init()?;
    event::init()?;
    recording::init()
}
