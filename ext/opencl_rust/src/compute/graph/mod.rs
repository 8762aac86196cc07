//! Work that is put off, and which kernels will do it. Nothing here needs Ruby or a driver.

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
pub use lower::Source;
pub use node::{Backend, Contents, Node, Op, State, Term, Terms};
pub use rows::Sharing;
pub use schedule::{Kernel, Schedule, Survivors};
