//! Brings the elements of one array from a file to the device.

use crate::cl::base::{info, refuse};
use crate::compute::arrays::{Array, Engine};
use crate::compute::model::{DType, Header, dtype};
use crate::compute::ops::{elementwise, operand, shapes};
use crate::compute::ruby::files::source::Source;
use crate::compute::ruby::upload;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::{Result, values};
use magnus::Value;
use std::rc::Rc;

/// The type that a loaded array is to have.
#[derive(Clone, Copy)]
pub enum Wanted {
    Own,
    Type(DType),
    /// Only floats change, and complex ones stay complex.
    Floats(DType),
}

impl Wanted {
    pub fn instead_of(self, own: DType) -> DType {
        match self {
            Self::Floats(floats) if own.is_complex() => dtype::upcast(floats, DType::Complex),
            Self::Floats(floats) if own.is_float() => floats,
            Self::Type(dtype) => dtype,
            _ => own,
        }
    }
}

pub fn load(
    engine: &Rc<Engine>,
    header: Header,
    source: &mut impl Source,
    wanted: Wanted,
) -> Result<Array> {
    let Header { mut shape, dtype, is_fortran, is_swapped } = header;
    let size = shape
        .iter()
        .fold(dtype.size() as u128, |size, length| size.saturating_mul(*length as u128));
    source.must_hold(size, "elements")?;
    let result = wanted.instead_of(dtype);
    operand::must_convert(dtype, result)?;
    let needs_doubles = |dtype: DType| dtype.part() == DType::Double && !engine.has_doubles;
    if needs_doubles(result) {
        refuse!(
            CL_INVALID_OPERATION,
            "{} has no doubles, so it cannot load this file as :{}; load it with type: :{}",
            engine.queue.device.name,
            result.name(),
            if result.is_complex() { "complex" } else { "float" }
        );
    }
    let uploaded = if needs_doubles(dtype) { result } else { dtype };
    engine.room(&shape, uploaded)?;
    let mut elements = source.read_all(size, "elements")?;
    if is_swapped {
        let mut bytes = values::bytes(elements, "what was read")?;
        bytes.chunks_exact_mut(dtype.part().size()).for_each(<[u8]>::reverse);
        elements = values::binary(&bytes);
    }
    if uploaded != dtype {
        elements = converted(&values::bytes(elements, "what was read")?, dtype, uploaded)?;
    }
    if is_fortran {
        shape.reverse();
    }
    let mut array = upload::from_memory(engine, elements, Some(&shape), uploaded)?;
    // A file may have any byte for true.
    if uploaded != result || dtype == DType::Bool {
        array = elementwise::astype(&array, result)?;
    }
    if is_fortran { Ok(shapes::transposed_copy(&array, Vec::new())?) } else { Ok(array) }
}

/// `astype` on the host, for doubles that the device cannot take.
fn converted(bytes: &[u8], from: DType, to: DType) -> Result<Value> {
    let mut result = info::zeroed::<u8>(bytes.len() / from.size() * to.size())?;
    let numbers = bytes.chunks_exact(from.size()).filter_map(|element| from.decode(element));
    for (number, element) in numbers.zip(result.chunks_exact_mut(to.size())) {
        dtype::cast(to, number, element)?;
    }
    Ok(values::binary(&result))
}
