//! Data only: whatever comes in rows is declared here, once.

pub mod aliases;
pub mod constants;
pub mod errors;
pub mod families;
pub mod queries;
