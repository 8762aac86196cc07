//! Running sums, products and extremes, and the selections that running sums index.

mod across;
mod rows;
pub mod select;

use crate::compute::arrays::{Array, Dense, Engine, Term, apply, flush, map};
use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::{DType, Extent, Operation, dtype};
use crate::compute::ops::elementwise::exponent;
use crate::compute::ops::operand::{convert, converted};
use crate::compute::programs::Lowered;
use rows::RowScan;

template!(SCAN = "larger.cl", "scan_rows.cl", "scan.cl"; suffixes: &["", "_totals"]);
template!(FLOATS = "scan_rows.cl", "scan_floats.cl"; suffixes: &["", "_totals"]);
template!(ACROSS = "larger.cl", "scan_across.cl"; suffixes: &["", "_totals"]);

/// A shorter row would leave most of a work-group idle, so one work-item takes it.
const SHORTEST_ROW: usize = 256;

/// The binary logarithm of a value's size, with 22 bits after the point. It is 0 where there is no finite one.
static LOGARITHM: Operation =
    Operation::new("", "isfinite($a) && $a != 0 ? rint(log2(fabs($a)) * 0x1p22f) : 0")
        .complex("all(isfinite($a)) && any($a != 0) ? rint($W_log2($a).x * 0x1p22f) : 0");
static WHOLE_PART: Operation = Operation::new("", "$0 >> 22");
/// How the whole part of the sum `$0` changes without its last term `$1`.
static STEP_BACK: Operation = Operation::new("", "(($0 - $1) >> 22) - ($0 >> 22)");

#[derive(Clone, Copy, PartialEq)]
pub enum Running {
    Sum,
    Product,
    Max,
    Min,
}

impl Running {
    pub const ALL: [Self; 4] = [Self::Sum, Self::Product, Self::Max, Self::Min];

    /// That of its method.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "cumsum",
            Self::Product => "cumprod",
            Self::Max => "cummax",
            Self::Min => "cummin",
        }
    }

    fn is_extreme(self) -> bool {
        matches!(self, Self::Max | Self::Min)
    }

    /// A key that reads `lowered`, and lacks only the type of its output.
    fn key(
        self,
        template: &'static Template,
        purpose: &'static str,
        lowered: &Lowered,
        own: DType,
    ) -> KernelKey {
        let mut key = KernelKey::new(template, purpose, Some(lowered.body()));
        let (identity, join) = match self {
            Self::Sum => ("0", "PLUS(a, b)"),
            Self::Product if own.is_complex() => ("((R)(1.0f, 0.0f))", "PASTE(R, _multiply)(a, b)"),
            Self::Product => ("1", "((a) * (b))"),
            Self::Max if own.is_float() => ("-INFINITY", "opencl_rust_larger((R)(a), (R)(b))"),
            Self::Min if own.is_float() => ("INFINITY", "-opencl_rust_larger(-(R)(a), -(R)(b))"),
            Self::Max if own == DType::Long => ("LONG_MIN", "max((R)(a), (R)(b))"),
            Self::Min if own == DType::Long => ("LONG_MAX", "min((R)(a), (R)(b))"),
            Self::Max => ("0", "max((R)(a), (R)(b))"),
            Self::Min => ("ULONG_MAX", "min((R)(a), (R)(b))"),
        };
        key.define("IDENTITY", identity);
        key.define("JOIN(a, b)", join);
        if self.is_extreme() && own.is_float() {
            key.define("PASSES_NAN_ON", "");
        }
        key.define_flag("KEEPS_RISING", self.keeps_rising(own));
        key
    }

    /// Whether the order of the additions must see to it that the totals of values from 0 up never fall.
    fn keeps_rising(self, own: DType) -> bool {
        self == Self::Sum && own.is_float() && !own.is_complex()
    }

    fn working_type(self, engine: &Engine, own: DType) -> DType {
        match self {
            _ if self.is_extreme() && own.is_float() => dtype::computed(own),
            _ if self.is_extreme() && dtype::is_signed(own) => DType::Long,
            _ if !own.is_float() => DType::ULong,
            // One work-item adds a whole chunk in the CPU shape, and a float would soon stop growing.
            Self::Sum if !engine.is_serial() => dtype::computed(own),
            _ => engine.widest(own),
        }
    }
}

/// The running totals along `axis`, or else through all elements. Extremes keep the type, and others have that of a sum.
pub fn accumulate(array: &Array, running: Running, axis: Option<usize>) -> Result<Array> {
    let engine = &array.engine;
    if running.is_extreme() {
        dtype::must_be_real(running.name(), array.dtype())?;
    }
    let result = if running.is_extreme() { array.dtype() } else { dtype::total(array.dtype()) };
    let shape = array.shape();
    let work = running.working_type(engine, array.dtype());
    if array.size() == 0 {
        return Ok(Array::new(engine, Dense::new(engine, shape, result)?));
    }
    let extent = Extent::along(shape, axis.map_or(0..shape.len(), |axis| axis..axis + 1));
    if running == Running::Product && work.is_float() {
        let values = convert(engine, Term::Elements(array.computed()?), work)?;
        let products = convert(engine, float_products(engine, values, extent)?, result)?;
        return Ok(Array::new(engine, map::evaluate(engine, &products, shape, "cumprod")?));
    }
    let out =
        Dense::new(engine, shape, if work.is_complex() { work } else { dtype::computed(result) })?;
    scan(engine, running, &convert(engine, array.term()?, work)?, extent, &out)?;
    Ok(Array::new(engine, converted(engine, out, result)?))
}

/// A run of factors can overflow where no running product does. So running sums of logarithms tell each product's
/// exponent, and each factor is scaled to keep the products near 1.
fn float_products(engine: &Engine, values: Term, extent: Extent) -> Result<Term> {
    let work = values.dtype();
    let types = Types { work, result: DType::Long };
    let logarithms = apply(engine, &LOGARITHM, types, [values.clone()])?;
    let logarithms = map::evaluate(engine, &logarithms, values.shape(), "cumprod")?;
    let sums = Dense::new(engine, values.shape(), DType::Long)?;
    scan(engine, Running::Sum, &logarithms.term(), extent, &sums)?;
    let steps = apply(engine, &STEP_BACK, DType::Long, [sums.term(), logarithms.term()])?;
    let near_one = Dense::new(engine, values.shape(), work)?;
    scan(engine, Running::Product, &exponent::scaled(engine, values, steps)?, extent, &near_one)?;
    let exponents = apply(engine, &WHOLE_PART, DType::Long, [sums.term()])?;
    exponent::scaled(engine, near_one.term(), exponents)
}

/// Writes the running totals of `values`, which are not empty, into `out`.
fn scan(
    engine: &Engine,
    running: Running,
    values: &Term,
    extent: Extent,
    out: &Dense,
) -> Result<()> {
    engine.retrying(|| launch_scan(engine, running, values, extent, out))
}

fn launch_scan(
    engine: &Engine,
    running: Running,
    values: &Term,
    extent: Extent,
    out: &Dense,
) -> Result<()> {
    let lowered = flush::reading(engine, values)?;
    let has_rows = !extent.is_across() && (extent.length >= SHORTEST_ROW || extent.outer == 1);
    let template = match has_rows {
        false => &ACROSS,
        true if running.keeps_rising(values.dtype()) => &FLOATS,
        true => &SCAN,
    };
    let mut key = running.key(template, running.name(), &lowered, values.dtype());
    key.define("OUT", dtype::in_c(out.dtype()));
    key.define_flag("IS_STAGED", !engine.is_serial() && !out.dtype().is_float());
    let compiled = engine.compiler.compile(key)?;
    if has_rows {
        let rows = RowScan::new(engine, lowered, compiled, extent, values.dtype())?;
        if rows.has_several_chunks() {
            rows.total_chunks()?;
        }
        return rows.finish(out, out);
    }
    let lanes = across::Walk::new(engine, &lowered, &compiled, extent);
    let Some(of_parts) = lanes.extent_of_parts() else {
        let unused = Dense::new(engine, &[1], values.dtype())?;
        return lanes.run("", out, &unused, &unused);
    };
    let shape = [of_parts.lanes() * of_parts.length];
    let totals = Dense::new(engine, &shape, values.dtype())?;
    lanes.run("_totals", out, &totals, &totals)?;
    let ends = Dense::new(engine, &shape, values.dtype())?;
    scan(engine, running, &totals.term(), of_parts, &ends)?;
    lanes.run("", out, &totals, &ends)
}
