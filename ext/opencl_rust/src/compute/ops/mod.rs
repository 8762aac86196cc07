//! The operations on arrays: a folder for each family, with its kernels. Each takes values that have been read from Ruby's.
//!
//! The first families have kernels. Those after `notation` are composed of them, as a user would compose them.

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
