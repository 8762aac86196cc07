//! Tests of the arena and the scheduler on a fake backend: a buffer is only its size, and nothing is launched.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod counts;
mod fake;
mod keys;
mod policy;
mod schedules;
