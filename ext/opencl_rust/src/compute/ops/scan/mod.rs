//! Running sums and products, and the selections that running sums place.

mod across;
mod rows;
pub mod select;

use crate::cl::scalar::Scalar;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion;
use crate::compute::exec::graph::Term;
use crate::compute::exec::plan::Plan;
use crate::compute::model::shape::Extent;
use crate::compute::model::types;
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::kind::define_product;
use crate::vm::base::Result;
use rows::RowScan;

/// A shorter row would leave most of a work-group idle, so one work-item takes it.
const SHORTEST_ROW: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Running {
    Sum,
    Product,
}

impl Running {
    /// A recipe that reads `plan`, and lacks only the type of its output.
    fn recipe(self, template: Template, purpose: &'static str, plan: &Plan, own: Scalar) -> Recipe {
        let mut recipe = Recipe::new(template, purpose, Some(plan.body()));
        if self == Self::Product {
            define_product(own, &mut recipe);
        } else {
            recipe.define("IDENTITY", "0");
            recipe.define("JOIN", "PLUS");
        }
        recipe
    }

    fn working_type(self, engine: &Engine, own: Scalar) -> Scalar {
        // One work-item adds a whole chunk in the CPU shape, and a float would soon stop growing. A part of a
        // product can overflow where the whole does not.
        if own.is_float() && (engine.is_serial() || self == Self::Product) {
            engine.widest(own)
        } else {
            types::computed(types::wrapping(own))
        }
    }
}

/// The running totals along `axis`, or else through all elements.
pub fn accumulate(array: &Array, running: Running, axis: Option<usize>) -> Result<Array> {
    let engine = &array.engine;
    let own = array.scalar();
    let shape = array.shape();
    let work = running.working_type(engine, own);
    let out =
        Dense::new(engine, shape, if own.is_complex() { work } else { types::computed(own) })?;
    let values = array.term()?;
    if array.size() > 0 {
        let axes = axis.map_or(0..shape.len(), |axis| axis..axis + 1);
        scan(engine, running, &convert(engine, values, work)?, Extent::along(shape, axes), &out)?;
    }
    Ok(Array::new(engine, converted(engine, out, own)?))
}

/// Writes the running totals of `values`, which are not empty, into `out`.
fn scan(
    engine: &Engine,
    running: Running,
    values: &Term,
    extent: Extent,
    out: &Dense,
) -> Result<()> {
    fusion::admit(engine, std::slice::from_ref(values), values.shape())?;
    let plan = Plan::reading(values, values.shape());
    let has_rows = !extent.is_across() && (extent.length >= SHORTEST_ROW || extent.outer == 1);
    let template = if has_rows { Template::Scan } else { Template::ScanAcross };
    let purpose = if running == Running::Sum { "cumsum" } else { "cumprod" };
    let mut recipe = running.recipe(template, purpose, &plan, values.scalar());
    recipe.define("OUT", types::in_c(out.scalar()));
    let built = engine.compiler.built(recipe)?;
    if has_rows {
        let rows = RowScan::new(engine, plan, built, extent, values.scalar())?;
        if rows.has_several_chunks() {
            rows.total_chunks()?;
        }
        return rows.finish(out, out);
    }
    let lanes = across::Walk::new(engine, &plan, &built, extent);
    let mut totals = Dense::new(engine, &[1], values.scalar())?;
    if let Some(of_parts) = lanes.extent_of_parts() {
        let shape = [of_parts.lanes() * of_parts.length];
        let parts = Dense::new(engine, &shape, values.scalar())?;
        lanes.run("_totals", out, &parts)?;
        totals = Dense::new(engine, &shape, values.scalar())?;
        scan(engine, running, &parts.term(), of_parts, &totals)?;
    }
    lanes.run("", out, &totals)
}
