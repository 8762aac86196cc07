//! `OpenCL::CommandQueue`: a file for each family of commands.

mod basics;
mod buffers;
mod color;
mod images;
mod mappings;
mod native_kernel;
mod pattern;
mod rectangles;
mod shared;

pub fn init() -> crate::vm::Result<()> {
    let class = crate::vm::class("CommandQueue")?;
    basics::init(class)?;
    buffers::init(class)?;
    images::init(class)?;
    mappings::init(class)?;
    native_kernel::init(class)?;
    rectangles::init(class)?;
    shared::init(class)
}
