//! Signal processing over any axes: multidimensional and real FFTs, and convolution.

pub mod filters;
pub mod modes;
pub mod spectra;
