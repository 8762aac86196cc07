//! DeviceArray's methods as methods of [`Array`], so that an operation which is composed in Rust reads like its
//! formula: `x.minus(x.mean(&[-1])?)?.abs_squared()?`. A negative axis counts from the end.

mod arithmetic;
mod reductions;
mod scaling;
mod views;

pub use reductions::MATRIX_AXES;
pub use scaling::NO_EXPONENT;

use crate::compute::arrays::Array;
use crate::compute::arrays::Engine;
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::ops::elementwise::creation;
use std::rc::Rc;

/// Returns the integers from 0 to `count - 1`, in the type of an index.
pub fn arange(engine: &Rc<Engine>, count: usize) -> Result<Array> {
    creation::arange(engine, count, dtype::index_type(count))
}
