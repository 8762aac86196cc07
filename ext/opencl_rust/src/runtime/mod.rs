//! Where OpenCL and Ruby meet: objects, errors, commands, waits, callbacks and lifetimes.

pub mod arrays;
pub mod builds;
pub mod callbacks;
mod checking;
pub mod drafts;
pub mod errors;
mod exit;
pub mod foreign;
pub mod host;
pub mod in_flight;
pub mod initial_memory;
pub mod launch;
pub mod memory;
pub mod mirrors;
pub mod objects;
pub mod submission;
pub mod transfer;
pub mod types;
pub mod unlocked;
pub mod user_data;
pub mod vectors;
mod views;
pub mod wait;

pub fn init() -> crate::vm::Result<()> {
    crate::cl::base::signals::trust(rb_sys::rb_define_module as *const () as usize);
    checking::init();
    errors::init()?;
    callbacks::init()?;
    vectors::init()?;
    exit::init()
}
