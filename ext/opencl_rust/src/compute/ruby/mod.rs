//! The classes. Only this folder reads and makes Ruby's values.

mod algebra;
mod array;
mod choice;
mod compute;
mod create;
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
mod source;
mod sparse;
mod statistics;
mod structs;
mod tape;
mod upload;
mod user_kernels;
mod wrapper;
mod writable;

pub fn init() -> crate::vm::Result<()> {
    compute::init()?;
    array::init()?;
    writable::init()?;
    structs::init()?;
    choice::init()?;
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
