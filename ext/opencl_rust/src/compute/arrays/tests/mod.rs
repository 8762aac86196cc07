//! The arena on paper: a buffer is only its size, and nothing is launched.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod counts;
mod keys;
mod paper;
mod policy;
mod schedules;
