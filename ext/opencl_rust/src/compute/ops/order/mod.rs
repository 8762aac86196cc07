//! Operations that are composed of sorts, searches and comparisons: top-k, `unique`, `isin`, `interp`, and
//! `scatter_min` and `scatter_max`.

pub mod best;
pub mod groups;
pub mod interpolation;
pub mod scatter;
