//! Running sums, products and extremes, and the selections that running sums index. They take the reducers of
//! `ops/reduce`.

mod across;
pub mod custom;
mod rows;
mod scanner;
pub mod select;

use crate::compute::arrays::{Array, Dense, Engine};
use crate::compute::error::Result;
use crate::compute::model::{DType, End, Extent, dtype};
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::reducer::{Operator, Reducer};
use scanner::Scanner;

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
    let keeps_rising = running == Running::Sum && work.is_float() && !work.is_complex();
    let scanner = Scanner {
        engine,
        name: running.name(),
        reducer: running.reducer(work),
        keeps_rising,
        users_text: "",
    };
    engine.retrying(|| scanner.scan(&values, extent, &out))?;
    Ok(Array::new(engine, converted(engine, out, result)?))
}
