//! Running sums, products and extremes, and the selections that running sums index. They take the reducers of
//! `ops/reduce`.

mod across;
mod rows;
pub mod select;

use crate::compute::arrays::{Array, Dense, Engine, Term, flush};
use crate::compute::codegen::KernelKey;
use crate::compute::error::Result;
use crate::compute::model::{DType, End, Extent, dtype};
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::reducer::{Operator, Reducer};
use across::{ACROSS, AcrossScan};
use rows::{ITEMS, ROWS, RowScan};

/// NaN is larger than any number here, and smaller, so that it stays in a running extreme.
const FLOAT_MAX: Operator =
    Operator { join: "((a > b) | (a != a) ? a : b)", identity: "-INFINITY" };
const FLOAT_MIN: Operator = Operator { join: "((a < b) | (a != a) ? a : b)", identity: "INFINITY" };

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

    fn reducer(self, work: DType) -> Reducer {
        Reducer::Plain(match self {
            // A run of factors can overflow where no running product does.
            Self::Product if work.is_float() => return Reducer::Product { is_widened: false },
            Self::Product => Operator::PRODUCT,
            Self::Sum => Operator::SUM,
            Self::Max if work.is_float() => FLOAT_MAX,
            Self::Min if work.is_float() => FLOAT_MIN,
            Self::Max => Operator::extreme(End::Most, work),
            Self::Min => Operator::extreme(End::Least, work),
        })
    }

    fn working_type(self, engine: &Engine, own: DType) -> DType {
        match self {
            // Rusticl loses bytes in structs.
            Self::Max | Self::Min => dtype::computed(own).max(DType::Int),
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
    let out =
        Dense::new(engine, shape, if work.is_complex() { work } else { dtype::computed(result) })?;
    let values = convert(engine, array.term()?, work)?;
    engine.retrying(|| scan(engine, running, &values, extent, &out))?;
    Ok(Array::new(engine, converted(engine, out, result)?))
}

/// Writes the running totals of `values`, which are not empty, into `out`.
fn scan(
    engine: &Engine,
    running: Running,
    values: &Term,
    extent: Extent,
    out: &Dense,
) -> Result<()> {
    let work = values.dtype();
    let reducer = running.reducer(work);
    let partial_bytes = reducer.partial_bytes(work);
    let lowered = flush::reading(engine, values)?;
    // A row that one work-item takes whole lies in a cache line or two, and so needs no help from others.
    let has_rows = !extent.is_across() && (extent.length > ITEMS || extent.outer == 1);
    let template = if has_rows { &ROWS } else { &ACROSS };
    let mut key = KernelKey::new(template, running.name(), Some(lowered.body()));
    reducer.plug_into(&mut key, engine, work, out.dtype());
    key.define_flag(
        "KEEPS_RISING",
        running == Running::Sum && work.is_float() && !work.is_complex(),
    );
    key.define_flag("IS_STAGED", !engine.is_serial() && out.dtype().size() == 8);
    let compiled = engine.compiler.compile(key)?;
    if !has_rows {
        return AcrossScan { engine, lowered, compiled, partial_bytes }.run(
            extent,
            None,
            out.arg(),
        );
    }
    let rows = RowScan::new(engine, lowered, compiled, extent, (partial_bytes, DType::UChar))?;
    if rows.has_several_chunks() {
        rows.total_chunks()?;
    }
    rows.finish([out.arg()])
}
