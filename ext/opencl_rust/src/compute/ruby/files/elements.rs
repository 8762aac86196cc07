//! Loads the elements of one array from a file onto the device, converting their byte order, axis order and type.

use crate::cl::base::{info, refuse};
use crate::compute::arrays::{Array, Engine};
use crate::compute::model::{DType, NpyHeader, dtype};
use crate::compute::ops::{elementwise, operand, shapes};
use crate::compute::ruby::files::source::ByteSource;
use crate::compute::ruby::upload;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::{Result, values};
use magnus::Value;
use std::rc::Rc;

/// The type that a loaded array is to have.
#[derive(Clone, Copy)]
pub enum LoadType {
    /// The type that the file has.
    AsStored,
    /// This type, whatever the file has.
    Type(DType),
    /// This precision for floats and complex numbers, which stay complex. Other types stay as the file has them.
    Floats(DType),
}

impl LoadType {
    /// The type to load for a file whose elements have the type `stored`.
    pub fn for_stored(self, stored: DType) -> DType {
        match self {
            Self::Floats(floats) if stored.is_complex() => dtype::upcast(floats, DType::Complex),
            Self::Floats(floats) if stored.is_float() => floats,
            Self::Type(dtype) => dtype,
            _ => stored,
        }
    }
}

/// Reads the elements that `header` describes from `source`, and uploads them as an array of the `wanted` type.
pub fn load(
    engine: &Rc<Engine>,
    header: NpyHeader,
    source: &mut impl ByteSource,
    wanted: LoadType,
) -> Result<Array> {
    let NpyHeader { mut shape, dtype, is_fortran, is_swapped } = header;
    let size = shape
        .iter()
        .fold(dtype.size() as u128, |size, length| size.saturating_mul(*length as u128));
    source.must_hold(size, "elements")?;
    let result = wanted.for_stored(dtype);
    operand::must_be_convertible(dtype, result)?;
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
    engine.array_bytes(&shape, uploaded)?;
    let mut elements = source.read_all(size, "elements")?;
    if is_swapped {
        let mut bytes = values::bytes(elements, "what was read")?;
        bytes.chunks_exact_mut(dtype.part().size()).for_each(<[u8]>::reverse);
        elements = values::binary(&bytes);
    }
    if uploaded != dtype {
        elements = convert_on_host(&values::bytes(elements, "what was read")?, dtype, uploaded)?;
    }
    if is_fortran {
        shape.reverse();
    }
    let mut array = upload::from_memory(engine, elements, Some(&shape), uploaded)?;
    // A file may store true as any byte but 0, so a mask is always converted.
    if uploaded != result || dtype == DType::Bool {
        array = elementwise::astype(&array, result)?;
    }
    if is_fortran {
        let reversed_axes = (0..shape.len()).rev().collect();
        array = shapes::transposed_copy(&array, reversed_axes)?;
    }
    Ok(array)
}

/// `astype` on the host, for a file of doubles on a device that has none.
fn convert_on_host(bytes: &[u8], from: DType, to: DType) -> Result<Value> {
    let mut result = info::zeroed::<u8>(bytes.len() / from.size() * to.size())?;
    let numbers = bytes.chunks_exact(from.size()).filter_map(|element| from.decode(element));
    for (number, element) in numbers.zip(result.chunks_exact_mut(to.size())) {
        dtype::cast(to, number, element)?;
    }
    Ok(values::binary(&result))
}
