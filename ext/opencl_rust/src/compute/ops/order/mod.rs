//! Operations that are composed of sorts, searches and comparisons: top-k, `unique`, `isin`, `interp`, and
//! `scatter_min` and `scatter_max`.

pub mod interpolation;
pub mod scatter;
pub mod top_k;
pub mod unique;
