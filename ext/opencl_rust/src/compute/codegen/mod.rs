//! Generates OpenCL C: the key that identifies a program, and the source for a key. Each kernel template lies beside
//! the operation that uses it.

mod addressing;
pub mod key;
pub mod location;
pub mod source;
mod stages;
pub mod templates;
pub mod tokens;
pub mod user_code;
mod value;

pub use key::KernelKey;
pub use templates::Template;
pub(in crate::compute) use templates::template;
