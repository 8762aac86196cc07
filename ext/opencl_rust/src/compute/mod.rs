//! `OpenCL.compute` and `DeviceArray`, on the same commands, arguments, transfers and waits as the
//! classic API. Imports go one way: `ruby`, `ops`, `exec`, `codegen`, `graph`, `model`.

mod codegen;
mod exec;
mod graph;
mod model;
mod ops;
mod ruby;

pub use ruby::init;
