//! Reverse-mode automatic differentiation, for `Compute#value_and_grad`.
//!
//! A [`Variable`] is an array that may be tracked. Each of its methods runs an operation of `ops`. If an input is
//! tracked, the method also records a step on the [`Tape`], with the operation's rule. A rule is a vector-Jacobian
//! product: it turns the gradient of the result (the upstream gradient) into the gradients of the inputs.
//!
//! ```text
//! forward         recorded rule      backward, from the last step to the first
//! y = x.exp       gx = gy * y        2. gx = gy * y = exp(x)
//! loss = y.sum    gy = gloss         1. gy = 1, broadcast to the shape of y
//! ```
//!
//! Rules are written with the same methods of `Variable`. So the backward pass fuses like any other work, and an outer
//! tape can track it, which gives higher derivatives.
//!
//! Some methods take `forward`, the result that their caller has computed already, and only record its rule.
//!
//! `tape` has the machinery, and `derivatives` evaluates the formulas of elementwise operations. Each other file has
//! the rules of one family of `ops`.

mod tape;

mod algebra;
mod derivatives;
mod elementwise;
mod filters;
mod indexing;
mod order;
mod reductions;
mod shapes;
mod statistics;

pub use tape::{Backward, Gradients, Tape, Track, TrackedOperand, Variable, record_all};
