//! `OpenCL.compute` and `DeviceArray`, on the same commands, arguments, transfers and waits as the classic API.
//!
//! Imports go one way: `ruby`, `gradients`, `ops`, `arrays`, `programs`, `memory`, `codegen`, `graph`, `model`.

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
