//! Plain values and pure functions, which need neither Ruby nor a driver: element types, shapes, layouts, and the
//! tables of operations.

pub mod bin_edges;
pub mod dtype;
pub mod fault;
pub mod fourier;
pub mod layout;
pub mod methods;
pub mod npy;
pub mod operations;
pub mod python;
pub mod reduction;
pub mod run;
pub mod shape;

pub use bin_edges::BinEdges;
pub use dtype::DType;
pub use fault::{Checked, DataFault, Fault, FaultKind};
pub use layout::{Layout, Strides};
pub use methods::{Comparison, Method, TypeRule};
pub use npy::NpyHeader;
pub use operations::{Generator, Operation};
pub use python::Literals;
pub use reduction::{Extremum, Reduction, ReductionKind};
pub use run::{Bounds, Run};
pub use shape::{Extent, Shape};
