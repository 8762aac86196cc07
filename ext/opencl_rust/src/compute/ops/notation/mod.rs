//! DeviceArray's methods as methods of [`Array`], so that a composed operation reads like the formula that it is:
//! `x.minus(x.mean(&[-1])?)?.square()?`. An axis counts from the end if it is negative.

mod arithmetic;
mod reductions;
mod scaling;
mod views;

pub use reductions::MATRIX;
pub use scaling::NO_EXPONENT;

use crate::compute::arrays::Array;
use crate::compute::arrays::Engine;
use crate::compute::error::Result;
use crate::compute::model::dtype;
use crate::compute::ops::elementwise::makers;
use std::rc::Rc;

/// The integers from 0 to below `count`.
pub fn arange(engine: &Rc<Engine>, count: usize) -> Result<Array> {
    makers::arange(engine, count, dtype::index(count))
}
