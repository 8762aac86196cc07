//! Buffers, images, and the memory that the host shares with a device.

pub mod destruction;
pub mod footprint;
pub mod geometry;
pub mod gl;
pub mod huge_pages;
pub mod image;
pub mod mem;
pub mod region;
pub mod shared_memory;

pub use footprint::{Footprint, FootprintAxis};
pub use geometry::{ImageGeometry, RectLayout, Triple};
pub use gl::GlKind;
pub use image::{ImageFormat, ImageRequest, ImageShape, Window};
pub use mem::{BufferRequest, ElementType, Mem, MemClass, Span};
pub(in crate::cl) use region::Backing;
pub use region::Region;
pub use shared_memory::{SharedMemoryKind, UsmPlace};
