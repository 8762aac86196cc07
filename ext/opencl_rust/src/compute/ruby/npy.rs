//! The native half of `DeviceArray#save` and `Compute#load_array`. Ruby reads and writes the bytes.

use crate::cl::base::{info, refuse};
use crate::compute::exec::{Array, Engine};
use crate::compute::model::{Header, dtype, npy};
use crate::compute::ops::{elementwise, operand, shapes};
use crate::compute::ruby::npy::dtype::DType;
use crate::compute::ruby::{read, upload};
use crate::runtime::This;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::base::id;
use crate::vm::{Result, natives, ruby, values};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    natives!("npy_header" => header / 1, "load_array" => read / 3);
    Ok(())
}

fn header(array: Array) -> Result<Value> {
    Ok(values::binary(&npy::write_header(array.shape(), array.dtype())))
}

/// Reads one array through an `NpyReader`. It gets the `wanted` type, unless that is nil.
fn read(This(engine): This<Engine>, reader: Value, wanted: Value) -> Result<Array> {
    let wanted = values::optional(wanted, read::element_type)?;
    let read_all = |count: u128, part: &str| -> Result<Value> {
        reader.funcall(id!("read_all"), (ruby().integer_from_u128(count), part))
    };
    let mut bytes = values::bytes(reader.funcall(id!("read"), (npy::PREAMBLE,))?, "what was read")?;
    let rest = npy::header_length(&bytes)? - npy::PREAMBLE;
    bytes.extend(values::bytes(read_all(rest as u128, "header")?, "what was read")?);
    let Header { mut shape, dtype, is_fortran, is_swapped } = Header::read(&bytes)?;
    let size = shape
        .iter()
        .fold(dtype.size() as u128, |size, length| size.saturating_mul(*length as u128));
    let _: Value =
        reader.funcall(id!("must_hold"), (ruby().integer_from_u128(size), "elements"))?;
    let result = wanted.unwrap_or(dtype);
    operand::must_convert(dtype, result)?;
    let needs_doubles = |dtype: DType| dtype.part() == DType::Double && !engine.has_doubles;
    if needs_doubles(result) {
        refuse!(
            CL_INVALID_OPERATION,
            "{} has no doubles, so it cannot load this file as :{}; use load_array(path, type: :{})",
            engine.queue.device.name,
            result.name(),
            if result.is_complex() { "complex" } else { "float" }
        );
    }
    let uploaded = if needs_doubles(dtype) { result } else { dtype };
    engine.room(&shape, uploaded)?;
    let mut elements = read_all(size, "elements")?;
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
    let mut array = upload::from_memory(&engine, elements, Some(&shape), uploaded)?;
    // A file may have any byte for true.
    if uploaded != result || dtype == DType::Bool {
        array = elementwise::astype(&array, result)?;
    }
    if is_fortran { shapes::transpose(&array, Vec::new()) } else { Ok(array) }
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
