//! Inclusive scans (`cumsum`, `cumprod`, `cummax` and `cummin`), scans with a user's operator, and stream compaction.
//! They share the reducers of `ops/reduce`.
//!
//! All use reduce-then-scan, so that no work-group waits for another:
//!
//! ```text
//! values               1 2 | 3  4 |  5  6     three chunks
//! first pass: totals     3 |    7 |    11
//! second pass: from    0   | 3    | 10
//! running sums         1 3 | 6 10 | 15 21
//! ```

mod across;
pub mod custom;
mod rows;
mod scanner;
pub mod select;

use crate::compute::arrays::{Array, Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, Extremum, dtype};
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::reducer::{Operator, Reducer};
use scanner::Scanner;

/// The operators of a running maximum and minimum of floats. NaN wins in both, so it propagates to all later results.
const FLOAT_MAX: Operator =
    Operator { join: "((a > b) | (a != a) ? a : b)", identity: "-INFINITY" };
const FLOAT_MIN: Operator = Operator { join: "((a < b) | (a != a) ? a : b)", identity: "INFINITY" };

/// The operator of a built-in scan.
#[derive(Clone, Copy, PartialEq)]
pub enum ScanKind {
    Sum,
    Product,
    Max,
    Min,
}

impl ScanKind {
    pub const ALL: [Self; 4] = [Self::Sum, Self::Product, Self::Max, Self::Min];

    /// Returns the name of the Ruby method.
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
            // A partial product of some factors can overflow where no running product does.
            Self::Product if work.is_float() => return Reducer::Product { is_widened: false },
            Self::Product => Operator::PRODUCT,
            Self::Sum => Operator::SUM,
            Self::Max if work.is_float() => FLOAT_MAX,
            Self::Min if work.is_float() => FLOAT_MIN,
            Self::Max => Operator::extreme(Extremum::Max, work),
            Self::Min => Operator::extreme(Extremum::Min, work),
        })
    }

    /// Returns the type in which values of `input_type` are scanned.
    fn working_type(self, engine: &Engine, input_type: DType) -> DType {
        match self {
            // Rusticl loses bytes in structs.
            Self::Max | Self::Min => dtype::compute_type(input_type).max(DType::Int),
            _ if !input_type.is_float() => DType::ULong,
            // In the CPU variant one work-item adds a whole chunk, and a single-precision sum would soon stop growing.
            Self::Sum if !engine.is_cpu_variant() => dtype::compute_type(input_type),
            _ => engine.widest(input_type),
        }
    }
}

/// Returns the inclusive scan along `axis`, or without an axis, through all elements in row-major order. A running
/// minimum or maximum keeps the array's type, and the others have the type of a sum.
pub fn accumulate(array: &Array, kind: ScanKind, axis: Option<usize>) -> Result<Array> {
    let engine = &array.engine;
    if kind.is_extreme() {
        dtype::must_be_real(kind.name(), array.dtype())?;
    }
    let result = if kind.is_extreme() { array.dtype() } else { dtype::sum_type(array.dtype()) };
    let shape = array.shape();
    let work = kind.working_type(engine, array.dtype());
    if array.size() == 0 {
        return Ok(Array::new(engine, Dense::new(engine, shape, result)?));
    }
    let extent = Extent::along(shape, axis.map_or(0..shape.len(), |axis| axis..axis + 1));
    let out = Dense::new(
        engine,
        shape,
        if work.is_complex() { work } else { dtype::compute_type(result) },
    )?;
    let values = convert(engine, array.term()?, work)?;
    let is_monotonic = kind == ScanKind::Sum && work.is_float() && !work.is_complex();
    let scanner = Scanner {
        engine,
        name: kind.name(),
        reducer: kind.reducer(work),
        is_monotonic,
        users_text: "",
    };
    engine.retrying(|| scanner.scan(&values, extent, &out))?;
    Ok(Array::new(engine, converted(engine, out, result)?))
}
