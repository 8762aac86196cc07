//! Plain values and pure functions: types, shapes, layouts and the table of operations.

pub mod bin_edges;
pub mod fault;
pub mod fourier;
pub mod layout;
pub mod methods;
pub mod npy;
pub mod operations;
pub mod python;
pub mod run;
pub mod shape;
pub mod types;
