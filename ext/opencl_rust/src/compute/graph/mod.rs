//! Kernel fusion: decides which kernels compute a [`Graph`] of pending operations, and what each kernel contains.
//!
//! Everything here is a pure function of the graph, which has no buffers and no scalar values. So one result serves
//! every later graph of the same structure.
//!
//! - `node`: the graph.
//! - `schedule`: groups nodes into kernels.
//! - `rows`: groups kernels into launches.
//! - `lower`: turns a kernel into instructions and operands.
//! - `body`: the part of a lowered kernel that its generated code depends on.

pub mod body;
pub mod lower;
pub mod node;
pub mod rows;
pub mod schedule;
#[cfg(test)]
mod tests;

pub use body::{
    Body, BodyArgument, BodyParameter, BodyValue, Formula, Instruction, Role, Spacing, Types,
    UserExpression,
};
pub use lower::{LoweredOf, OperandKind};
pub use node::{Graph, Node, Op, TermOf};
pub use rows::LaunchSharing;
pub use schedule::{Schedule, ScheduledKernel};
