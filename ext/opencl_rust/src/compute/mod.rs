//! The array library: `OpenCL.compute` and `DeviceArray`. It is built on the same commands, arguments, transfers and
//! waits as the classic API, the direct binding of OpenCL.
//!
//! Arrays are lazy: an operation only records itself, and pending operations are later fused into few kernels.
//!
//! Each module imports only those after it: `ruby`, `gradients`, `ops`, `arrays`, `programs`, `memory`, `codegen`,
//! `graph`, `model`.

mod arrays;
mod codegen;
mod error;
mod gradients;
mod graph;
mod memory;
mod model;
mod ops;
mod programs;
mod ruby;

pub use ruby::init;
