//! Faster transfers between host and device, through pinned memory: `staging` for large transfers, `staged_transfer` to
//! order those on a queue, and `readback` for small reads.

pub mod readback;
pub mod staged_transfer;
pub mod staging;
