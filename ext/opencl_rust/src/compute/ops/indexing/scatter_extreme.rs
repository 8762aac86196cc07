//! `scatter_min` and `scatter_max` by atomics: keeps the minimum or maximum of the values at indices that may repeat.
//! `order/scatter.rs` serves the types that have no atomics.

use crate::cl::base::{Number, refuse};
use crate::compute::arrays::{Array, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::{GREATER, LESS};
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{DType, DataFault, FaultKind, Operation, dtype};
use crate::compute::ops::elementwise::compare::comparison;
use crate::compute::ops::elementwise::guard::Guard;
use crate::compute::ops::indexing::assign::WriteTarget;
use crate::compute::ops::indexing::{AdvancedIndex, IndexList};
use crate::compute::ops::operand::{self, Operand};
use crate::tables::errors::CL_INVALID_OPERATION;

/// These two replace element `$1` of the buffer `$0` by `$c` if that is smaller, or larger. A negative address is
/// skipped.
static ATOMIC_MIN: Operation =
    Operation::new("", "$1 >= 0 && (opencl_rust_extreme_$W($0 + $1, $c, false), 0)")
        .helper(include_str!("extreme.cl"))
        .pinned();
static ATOMIC_MAX: Operation =
    Operation::new("", "$1 >= 0 && (opencl_rust_extreme_$W($0 + $1, $c, true), 0)")
        .helper(include_str!("extreme.cl"))
        .pinned();

const BEYOND_TYPE: DataFault = DataFault {
    kind: FaultKind::Range,
    message: "a value of scatter_min or scatter_max would win, and the array's type does not hold it; use astype first",
};

/// Converts `values` to the type of `array`. A value beyond that type's range raises if it would win, and otherwise
/// saturates.
pub fn convert_values(array: &Array, values: &Array, is_largest: bool) -> Result<Array> {
    let engine = &array.engine;
    let dtype = array.dtype();
    if values.dtype() == dtype {
        return Ok(values.clone());
    }
    operand::must_be_convertible(values.dtype(), dtype)?;
    let mut guard = Guard::new(engine);
    if let Some((min, max)) = dtype.limits() {
        let can_exceed = |(lowest, highest)| if is_largest { highest > max } else { lowest < min };
        if values.dtype().limits().is_none_or(can_exceed) {
            // A float is truncated towards 0, so it fits if it is less than 1 past the limit. NaN does not fit.
            let (within, bound) = if is_largest { (&LESS, max + 1) } else { (&GREATER, min - 1) };
            let fits = comparison(within, values, &Operand::Number(Number::Int(bound)))?;
            guard.refuse_where(&IS_ZERO, [fits], BEYOND_TYPE)?;
        }
    }
    guard.defer(operand::saturate(engine, values.term()?, dtype)?)
}

/// Updates the rows of `array` that `indices` select with their maximum or minimum with `values`. It may wait, to check
/// the indices.
///
/// Returns false, and does nothing, for a type that the device has no atomics for and that the caller can emulate.
/// Doubles cannot be emulated, and raise.
pub fn scatter(
    array: &Array,
    indices: IndexList,
    values: &Operand,
    is_largest: bool,
) -> Result<bool> {
    let engine = &array.engine;
    let device = &engine.queue.device;
    let work = array.dtype();
    let (name, operation) =
        if is_largest { ("scatter_max", &ATOMIC_MAX) } else { ("scatter_min", &ATOMIC_MIN) };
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
        let target = WriteTarget::new(array)?;
        target.with_addresses(AdvancedIndex::along(&array.layout, 0, indices), |addresses| {
            let values = target.value_for(&addresses, values, work)?;
            let types = Types { work, result: DType::Int };
            let updates = apply(engine, operation, types, [target.table(), addresses, values])?;
            map::visit(engine, &updates, name, None)
        })?;
    }
    Ok(has_atomics)
}
