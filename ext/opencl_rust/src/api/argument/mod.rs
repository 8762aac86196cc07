//! Turns a Ruby value into a kernel argument of the parameter's declared type, or says why it is none.

pub mod any_value;
mod by_reference;
mod by_value;
pub mod numbers;
pub mod site;
