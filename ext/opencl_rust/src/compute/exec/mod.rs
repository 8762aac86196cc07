//! Arrays on a device: their memory, the work that is put off, and its way into a launch.
//!
//! A build, an allocation or an enqueue may let other threads run, so no lock is held across one.

pub mod alarm;
pub mod array;
mod collector;
pub mod compiler;
pub mod dense;
pub mod engine;
pub mod fusion;
pub mod graph;
pub mod grid;
pub mod launches;
pub mod map;
pub mod mirror;
pub mod plan;
pub mod pool;
mod storage;
pub mod tables;
pub mod transfer;
pub mod weak_list;
