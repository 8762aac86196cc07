//! The Ruby classes of the array library, and `Native`, the private module that the Ruby layer in `lib/` calls. Within
//! `compute`, only this folder reads and makes Ruby values.
//!
//! `methods!` defines methods of a class, and `natives!` defines functions of `Native`. Each row has the Ruby name, the
//! Rust function and the arity. A doc comment such as `sort(axis:)` shows the public method that a function serves.

mod algebra;
mod array;
mod compute;
mod create;
mod device_choice;
mod download;
mod errors;
mod expressions;
mod files;
mod images;
mod indexing;
mod layers;
mod lists;
mod operators;
mod order;
mod profile;
mod random;
mod read;
mod reductions;
mod scope;
mod shapes;
mod signals;
mod sparse;
mod statistics;
mod structs;
mod tape;
mod upload;
mod user_kernels;
mod user_source;
mod wrapper;
mod writable;

pub fn init() -> crate::vm::Result<()> {
    compute::init()?;
    array::init()?;
    writable::init()?;
    structs::init()?;
    device_choice::init()?;
    upload::init()?;
    create::init()?;
    download::init()?;
    files::init()?;
    shapes::init()?;
    order::init()?;
    indexing::init()?;
    operators::init()?;
    expressions::init()?;
    reductions::init()?;
    statistics::init()?;
    algebra::init()?;
    sparse::init()?;
    signals::init()?;
    layers::init()?;
    tape::init()?;
    random::init()?;
    scope::init()?;
    user_kernels::init()?;
    images::init()?;
    profile::init()
}
