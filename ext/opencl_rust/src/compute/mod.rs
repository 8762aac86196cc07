//! `OpenCL.compute` and `DeviceArray`, on the same commands, arguments, transfers and waits as the
//! classic API. The OpenCL C is in `kernels/`.

mod array;
mod bin_edges;
mod choice;
mod download;
mod elementwise;
mod engine;
mod expression;
mod fused;
mod histogram;
mod images;
mod indexing;
mod location;
mod mailbox;
mod pool;
mod profile;
mod random;
mod reduce;
mod scan;
pub(crate) mod shape;
mod sort;
mod source;
pub(crate) mod types;
mod upload;
mod user_kernels;

/// What every file of this layer uses.
mod prelude {
    pub use super::array::{Array, refuse_block};
    pub use super::engine::{Engine, Template, arg};
    pub use super::expression::{Expression, Input};
    pub use super::shape::Shape;
    pub(crate) use super::{shape, types};
    pub use crate::api::argument::numbers::plain_number;
    pub use crate::api::convert::*;
    pub use crate::cl::arg::Arg;
    pub use crate::cl::device::{Device, Feature};
    pub(crate) use crate::cl::error::refuse;
    pub use crate::cl::host_bytes::Direction;
    pub use crate::cl::mem::{Mem, Span};
    pub use crate::cl::program::Program;
    pub use crate::cl::queue::Queue;
    pub use crate::cl::scalar::{Number, Scalar};
    pub use crate::cl::sync::lock;
    pub use crate::runtime::host::Host;
    pub use crate::runtime::objects::{self, This, get};
    pub use crate::runtime::submission::Submission;
    pub use crate::runtime::{drafts, memory, wait};
    pub use crate::tables::constants::*;
    pub use crate::tables::errors::*;
    pub use crate::vm::base::{Result, nil, ruby};
    pub(crate) use crate::vm::base::{id, raise};
    pub(crate) use crate::vm::define::methods;
    pub use crate::vm::host_memory::lease::Access;
    pub use crate::vm::object;
    pub use crate::vm::values::{self, given, optional, to_ruby, tuple};
    pub(crate) use crate::{cl, vm};
    pub use magnus::prelude::*;
    pub use magnus::{IntoValue, RArray, Value};
    pub use std::sync::Arc;
}

pub fn init() -> crate::vm::Result<()> {
    engine::init()?;
    array::init()?;
    choice::init()?;
    upload::init()?;
    download::init()?;
    indexing::init()?;
    elementwise::init()?;
    fused::init()?;
    reduce::init()?;
    scan::init()?;
    sort::init()?;
    histogram::init()?;
    random::init()?;
    user_kernels::init()?;
    images::init()?;
    profile::init()
}
