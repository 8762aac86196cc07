//! Where OpenCL and Ruby meet: objects, errors, commands, waits, callbacks and lifetimes.

pub mod arrays;
pub mod builds;
pub mod callbacks;
mod checking;
pub mod errors;
mod exit;
pub mod foreign;
pub mod frozen;
pub mod host;
pub mod host_types;
pub mod in_flight;
pub mod initial_memory;
pub mod launch;
pub mod memory;
pub mod mirrors;
pub mod objects;
pub mod recorder;
pub mod submission;
pub mod transfer;
pub mod typed_data;
pub mod types;
pub mod unlocked;
pub mod user_data;
pub mod vectors;
mod views;
pub mod wait;

pub use arrays::{Arrays, BufferLike, Usage};
pub use callbacks::{Registration, When};
pub use host::HostMemory;
pub use in_flight::Holds;
pub use mirrors::Mirrors;
pub use objects::{Releasable, This};
pub use recorder::Recorder;
pub use submission::{Submission, Waits};
pub use unlocked::without_gvl;
pub use user_data::UserData;
pub use vectors::Vector;
pub use views::ViewRoute;
pub use wait::Pause;

pub fn init() -> crate::vm::Result<()> {
    crate::cl::base::signals::trust(rb_sys::rb_define_module as *const () as usize);
    checking::init();
    errors::init()?;
    callbacks::init()?;
    vectors::init()?;
    exit::init()
}
