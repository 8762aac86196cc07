//! Quicker ways between host and device, through pinned memory.

pub mod readback;
pub mod staged_transfer;
pub mod staging;
