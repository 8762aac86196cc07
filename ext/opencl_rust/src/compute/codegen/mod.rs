//! OpenCL C as text: what identifies a kernel, and its source. The templates lie beside their operations.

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
