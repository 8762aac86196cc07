//! Buffers, images, and the memory that the host shares with a device.

pub mod destruction;
pub mod footprint;
pub mod geometry;
pub mod gl;
pub mod image;
pub mod mem;
pub mod region;
pub mod shared_memory;
