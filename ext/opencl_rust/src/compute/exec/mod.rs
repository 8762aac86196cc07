//! Arrays on a device: their memory, the work that is put off, and its way into a launch.
//!
//! A build, an allocation or an enqueue may let other threads run, so no lock is held across one.

pub mod alarm;
pub mod array;
mod chains;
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
pub mod pool;
mod recording;
pub mod runner;
pub mod scope;
pub mod stage;
mod storage;
pub mod tables;
pub mod transfer;
pub mod weak_list;

pub use alarm::{Alarm, Flag};
pub use array::Array;
pub use collector::{Allowance, Holding};
pub use compiler::{Compiled, Compiler};
pub use dense::Dense;
pub use engine::{Engine, int_arg, long_arg, signed_arg, wide_arg};
pub use fusion::{apply, defer};
pub use graph::{Contents, Elements, Node, OnDevice, Op, Plan, Reducer, State, Term};
pub use grid::{Chunks, Grid};
pub use pool::{Block, Pool};
pub use scope::{Scope, Wrapper};
pub use stage::Stage;
pub use storage::Storage;
pub use tables::{Cache, Key, Tables};
pub use weak_list::WeakList;
