//! One function for each `clEnqueue*` command. Each returns a `Command`, or a `RecordableStep` if the command can be
//! recorded.
//!
//! A command that uses host memory takes it from its `EnqueueTarget`, and checks its length. Whoever creates the target
//! keeps that memory in place until the command has ended.

pub mod buffers;
pub mod command_buffer;
pub mod images;
pub mod mappings;
pub mod native_kernel;
pub mod objects;
pub mod recording;
pub mod rectangles;
pub mod shared;
pub mod step;

pub use images::Pitches;
pub use mappings::Mapped;
pub use native_kernel::BufferSlot;
pub use recording::{RecordedSteps, Recording};
pub use step::RecordableStep;
