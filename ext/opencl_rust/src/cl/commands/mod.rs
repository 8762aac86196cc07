//! One function for each of the driver's commands. Each gives a `Command`, or a `Step` if it can be recorded.
//!
//! A command that uses host memory takes it from its `Placement`, whose maker keeps it in place until the
//! command has ended. The command checks its length there.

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
pub use recording::{Recording, Script};
pub use step::Step;
