//! Running sums, and the selection that they place: `kernels/scan.cl`.

use crate::cl::arg::{Arg, Args};
use crate::cl::scalar::Number;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::array::Array;
use crate::compute::exec::compiler::Built;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, long_arg};
use crate::compute::exec::graph::Term;
use crate::compute::exec::grid::Chunks;
use crate::compute::exec::plan::Plan;
use crate::compute::exec::{fusion, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::operations::NONZERO;
use crate::compute::model::{shape, types};
use crate::compute::ops::operand::convert;
use crate::vm::base::Result;
use std::sync::Arc;

/// The elements that a work-item takes at a time.
const ITEMS: usize = 8;

/// A scan whose first pass has been enqueued.
struct Scan<'a> {
    engine: &'a Engine,
    plan: Plan,
    built: Arc<Built>,
    chunks: Chunks,
    /// The sum of each chunk.
    totals: Dense,
}

impl<'a> Scan<'a> {
    /// `values` are not empty. `recipe` lacks only its body.
    fn begin(engine: &'a Engine, values: &Term, mut recipe: Recipe) -> Result<Self> {
        fusion::admit(engine, std::slice::from_ref(values), values.shape())?;
        let plan = Plan::reading(values, values.shape());
        recipe.body = Some(plan.body());
        let built = engine.compiler.built(recipe)?;
        let chunks = built.grid.chunks(shape::size(values.shape()), built.grid.group * ITEMS);
        let totals = Dense::new(engine, &[chunks.count], values.scalar())?;
        let scan = Self { engine, plan, built, chunks, totals };
        scan.run("_totals", [])?;
        Ok(scan)
    }

    fn run(&self, suffix: &str, first_args: impl IntoIterator<Item = Arg>) -> Result<()> {
        let mut args = Args::from_iter(first_args);
        args.extend([
            self.totals.arg(),
            long_arg(shape::size(&self.plan.shape)),
            long_arg(self.chunks.size),
        ]);
        self.plan.bind(self.engine, &mut args);
        self.engine.run(&self.built, suffix, self.chunks.count, &args)
    }

    fn finish(&self, out: &Dense, source: &Dense) -> Result<()> {
        self.run("", [out.arg(), source.arg(), long_arg(source.offset()), long_arg(out.size())])
    }
}

pub fn cumsum(array: &Array) -> Result<Array> {
    let engine = &array.engine;
    let scalar = array.scalar();
    let values = array.term()?;
    let out = Dense::new(engine, array.shape(), scalar)?;
    if array.size() > 0 {
        // One work-item adds a whole chunk in the CPU shape, and a float would soon stop growing.
        let sums = if engine.is_serial() && scalar.is_float() {
            engine.widest_float()
        } else {
            types::wrapping(scalar)
        };
        let values = convert(engine, values, sums)?;
        let mut recipe = Recipe::new(Template::Scan, "cumsum", None);
        recipe.define("OUT", scalar.name());
        Scan::begin(engine, &values, recipe)?.finish(&out, &out)?;
    }
    Ok(Array::new(engine, out))
}

/// The elements where `mask` is not zero, flat. It waits.
pub fn select(array: &Array, mask: &Array) -> Result<Array> {
    let engine = &array.engine;
    let scalar = array.scalar();
    if mask.shape() != array.shape() {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match: a mask has its array's",
            array.shape(),
            mask.shape()
        );
    }
    if array.size() == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], scalar)?).masked(array.is_mask));
    }
    let source = array.dense()?;
    let flags = fusion::apply(
        engine,
        &NONZERO,
        types::wrapping(types::index(array.size())),
        [mask.term()?],
    )?;
    let mut recipe = Recipe::new(Template::Scan, "select", None);
    recipe.define("OUT", scalar.name());
    recipe.define("SELECT", "");
    let scan = Scan::begin(engine, &flags, recipe)?;
    let kept: i128 =
        transfer::numbers(engine, &scan.totals)?.into_iter().filter_map(Number::whole).sum();
    let out = Dense::new(engine, &[kept as usize], scalar)?;
    scan.finish(&out, &source)?;
    Ok(Array::new(engine, out).masked(array.is_mask))
}
