//! The operations on arrays. Each takes values that have been read from Ruby's already.

pub mod assign;
pub mod choose;
pub mod compare;
pub mod convolve;
pub mod create;
pub mod elementwise;
pub mod exponent;
pub mod expression;
pub mod fft;
pub mod gather;
pub mod guard;
pub mod histogram;
pub mod index;
pub mod join;
mod matrix;
pub mod operand;
mod padded;
pub mod pieces;
mod places;
pub mod product;
pub mod random;
pub mod reduce;
pub mod scan;
pub mod scatter_add;
pub mod solve;
pub mod sort;
pub mod view;
