//! The elements, or the places, where a mask is set. Both wait, to count them.

use crate::cl::base::scalar::{Number, Scalar};
use crate::compute::codegen::recipe::Template;
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::plan::Plan;
use crate::compute::exec::transfer;
use crate::compute::model::fault::fault;
use crate::compute::model::shape::Extent;
use crate::compute::model::types;
use crate::compute::ops::operand::nonzero;
use crate::compute::ops::scan::Running;
use crate::compute::ops::scan::rows::RowScan;
use crate::vm::base::Result;

/// The elements where `mask` is not zero, flat.
pub fn select(array: &Array, mask: &Array) -> Result<Array> {
    if mask.shape() != array.shape() {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match: a mask has its array's",
            array.shape(),
            mask.shape()
        );
    }
    let source = array.dense()?;
    mask.engine.retrying(|| keep(mask, Some(&source), array.scalar()))
}

/// The flat places where `mask` is not zero.
pub fn places(mask: &Array) -> Result<Array> {
    mask.engine.retrying(|| keep(mask, None, types::index(mask.size())))
}

/// Elements of `source`, or else their places.
fn keep(mask: &Array, source: Option<&Dense>, scalar: Scalar) -> Result<Array> {
    let engine = &mask.engine;
    if mask.size() == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], scalar)?));
    }
    let counter = types::wrapping(types::index(mask.size()));
    let flags = nonzero(engine, mask.term()?, counter)?;
    let plan = Plan::reading(&flags, flags.shape());
    let purpose = if source.is_some() { "select" } else { "where" };
    let mut recipe = Running::Sum.recipe(Template::Scan, purpose, &plan, counter);
    recipe.define("OUT", types::bits_in_c(scalar));
    recipe
        .define("SELECT(place)", if source.is_some() { "source[offset + place]" } else { "place" });
    let extent = Extent { outer: 1, length: mask.size(), inner: 1 };
    let scan = RowScan::new(engine, plan, engine.compiler.built(recipe)?, extent, counter)?;
    let counts = transfer::numbers(engine, scan.total_chunks()?)?;
    let kept: i128 = counts.into_iter().filter_map(Number::whole).sum();
    let out = Dense::new(engine, &[kept as usize], scalar)?;
    scan.finish(&out, source.unwrap_or(&out))?;
    Ok(Array::new(engine, out))
}
