//! The data tables from which the Ruby API is defined: constants, error codes, enums, queries and aliases.

pub mod aliases;
pub mod constants;
pub mod errors;
pub mod families;
pub mod queries;
