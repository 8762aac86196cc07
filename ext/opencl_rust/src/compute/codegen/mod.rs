//! OpenCL C as text: what identifies a kernel, and its source. The templates are in `kernels/`.

mod addressing;
pub mod body;
pub mod location;
pub mod recipe;
pub mod tokens;
mod value;
