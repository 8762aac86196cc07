//! The operations on arrays: a folder for each family, with its kernels. Their arguments are Rust values, which
//! `compute/ruby` has already read from Ruby objects.
//!
//! The families before `notation` are the primitives. `notation` offers them as methods of an array, and the families
//! after it are mostly composed of those methods, as a user would compose them.

pub mod convolve;
pub mod elementwise;
pub mod fft;
pub mod histogram;
pub mod indexing;
pub mod matmul;
pub mod matrix;
pub mod operand;
pub mod random;
pub mod reduce;
pub mod scan;
pub mod shapes;
pub mod solve;
pub mod sort;

pub mod notation;

pub mod distributions;
pub mod layers;
pub mod linalg;
pub mod order;
pub mod pictures;
pub mod rounding;
pub mod signals;
pub mod sparse;
pub mod statistics;
