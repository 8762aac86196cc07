//! Keeps the least or the largest of the values at indices that may repeat: `scatter_min` and `scatter_max`.

use crate::cl::base::{Number, refuse};
use crate::compute::arrays::{Array, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::{GREATER, LESS};
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{DType, FaultKind, Operation, Refusal, dtype};
use crate::compute::ops::elementwise::compare::comparison;
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::indexing::assign::Target;
use crate::compute::ops::indexing::{List, Listed};
use crate::compute::ops::operand::{self, Operand};
use crate::tables::errors::CL_INVALID_OPERATION;

/// Each offers `$c` to element `$1` of table `$0`, unless that address is negative.
static LEAST: Operation =
    Operation::new("", "$1 >= 0 && (opencl_rust_offer_$W($0 + $1, $c, false), 0)")
        .helper(include_str!("extreme.cl"));
static LARGEST: Operation =
    Operation::new("", "$1 >= 0 && (opencl_rust_offer_$W($0 + $1, $c, true), 0)")
        .helper(include_str!("extreme.cl"));

const BEYOND_TYPE: Refusal = Refusal {
    kind: FaultKind::Range,
    message: "a value of scatter_min or scatter_max would win, and the array's type does not hold it; use astype first",
};

/// `values` in the type of `array`. One that is beyond that type and loses anyway becomes the type's limit.
pub fn offers(array: &Array, values: &Array, is_largest: bool) -> Result<Array> {
    let engine = &array.engine;
    let dtype = array.dtype();
    if values.dtype() == dtype {
        return Ok(values.clone());
    }
    operand::must_convert(values.dtype(), dtype)?;
    let mut guard = Guard::new(engine);
    if let Some((least, most)) = dtype.limits() {
        let can_exceed =
            |(lowest, highest)| if is_largest { highest > most } else { lowest < least };
        if values.dtype().limits().is_none_or(can_exceed) {
            // A float is cut towards 0, so it fits if it is less than 1 past the limit. NaN does not.
            let (within, bound) =
                if is_largest { (&LESS, most + 1) } else { (&GREATER, least - 1) };
            let fits = comparison(within, values, &Operand::Number(Number::Int(bound)))?;
            guard.refuse_where(&IS_ZERO, [fits], BEYOND_TYPE)?;
        }
    }
    guard.defer(operand::saturate(engine, values.term()?, dtype)?)
}

/// Offers `values` to the rows of `array` that `indices` name. It may wait, to check those. It does nothing for a type
/// that has no atomics on the device and can be taken in another, and says whether it has done the work.
pub fn scatter(array: &Array, indices: List, values: &Operand, is_largest: bool) -> Result<bool> {
    let engine = &array.engine;
    let device = &engine.queue.device;
    let work = array.dtype();
    let (name, operation) =
        if is_largest { ("scatter_max", &LARGEST) } else { ("scatter_min", &LEAST) };
    dtype::must_be_real(name, work)?;
    let has_atomics =
        work.size() == 4 || (work.size() == 8 && device.has_extension("cl_khr_int64_base_atomics"));
    if work == DType::Double && !has_atomics {
        refuse!(
            CL_INVALID_OPERATION,
            "{} has no {name} of :double, since it has no 64-bit atomics; use :float",
            device.name
        );
    }
    if has_atomics {
        let target = Target::new(array)?;
        target.at(Listed::along(&array.layout, 0, indices), |addresses| {
            let values = target.value_for(&addresses, values, work)?;
            let types = Types { work, result: DType::Int };
            let offers = apply(engine, operation, types, [target.table(), addresses, values])?;
            map::visit(engine, &offers, name, None)
        })?;
    }
    Ok(has_atomics)
}
