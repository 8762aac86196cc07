//! The classic API, which is that of the opencl_ruby_ffi gem. There is a file for each class or family of commands,
//! each with an `init` that defines its methods.
//!
//! A native function has the name of its Ruby method. A Ruby name with a leading underscore is private, and takes only
//! positional arguments. For most of those, `operation` in `lib/opencl_rust/classic/options.rb` declares the public
//! method, which reads the option Hash. A doc comment such as `create_buffer(size, flags:)` shows that public method.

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
