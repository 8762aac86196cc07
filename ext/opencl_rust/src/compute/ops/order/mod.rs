//! What follows from sorting and searching.

pub mod best;
pub mod groups;
pub mod interpolation;
pub mod scatter;
