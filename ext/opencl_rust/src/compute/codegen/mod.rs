//! OpenCL C as text: what identifies a kernel, and its source. The templates lie beside their operations.

mod addressing;
pub mod key;
pub mod location;
pub mod source;
mod stages;
pub mod tokens;
mod value;

pub(in crate::compute) use key::template;
pub use key::{KernelKey, Template};
pub use tokens::Tokens;
