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

mod prelude {
    pub use super::array::{Array, refuse_block};
    pub use super::engine::{Engine, Template, arg};
    pub use super::expression::{Expression, Input};
    pub use super::shape::Shape;
    pub(crate) use super::{shape, types};
    pub use crate::api::argument::plain_number;
    pub use crate::api::prelude::*;
    pub use crate::cl::kernel::Arg;
    pub use crate::cl::scalar::{Number, Scalar};
}

pub fn init() -> crate::vm::Result<()> {
    [
        engine::init,
        array::init,
        choice::init,
        upload::init,
        download::init,
        indexing::init,
        elementwise::init,
        fused::init,
        reduce::init,
        scan::init,
        sort::init,
        histogram::init,
        random::init,
        user_kernels::init,
        images::init,
        profile::init,
    ]
    .into_iter()
    .try_for_each(|init: fn() -> crate::vm::Result<()>| init())
}
