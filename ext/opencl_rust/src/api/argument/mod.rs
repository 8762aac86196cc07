//! Converts a Ruby value to a kernel argument of the parameter's declared type, or raises an error that says why it
//! does not fit.

pub mod any_value;
mod by_reference;
mod by_value;
pub mod numbers;
pub mod site;
