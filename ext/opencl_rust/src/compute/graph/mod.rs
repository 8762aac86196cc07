//! Which kernels will do a piece of pending work. These are pure functions of a [`Graph`], which has neither buffers nor
//! numbers, so one answer serves every later piece of the same structure.

pub mod body;
pub mod lower;
pub mod node;
pub mod rows;
pub mod schedule;
#[cfg(test)]
mod tests;

pub use body::{
    Argument, Body, Formula, Instruction, Parameter, Role, Slot, Spacing, Types, UserExpression,
};
pub use lower::{Lowered, Source};
pub use node::{Graph, Node, Op, Term};
pub use rows::Sharing;
pub use schedule::{Kernel, Schedule};
