//! Reverse-mode differentiation, for `Compute#value_and_grad`.
//!
//! A [`Variable`] is an array that may be tracked. Each of its methods runs an operation of `ops`, and if an input is
//! tracked, puts a step on the [`Tape`] with the operation's rule. The rule of `y = x.exp` turns the gradient `g` of `y`
//! into `g * y`, that of `x`. Rules use these same methods, so the backward pass fuses, and an outer tape can track it.
//!
//! The files after `tape` hold the rules of one family of `ops` each.

mod tape;

mod algebra;
mod elementwise;
mod filters;
mod indexing;
mod order;
mod reductions;
mod shapes;
mod slopes;
mod statistics;

pub use tape::{Argument, Backward, Gradients, Tape, Track, Variable, record_all};
