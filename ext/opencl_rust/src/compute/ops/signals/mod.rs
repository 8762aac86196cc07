//! Spectra and filters, over any axes.

pub mod filters;
pub mod spectra;
pub mod windows;
