//! Copies arrays to the host, as Ruby Arrays, Strings, Numo arrays or NArrays. Each function waits for the device.

use crate::cl::base::library;
use crate::cl::memory::Span;
use crate::compute::arrays::{Array, Engine, transfer};
use crate::compute::model::{DType, dtype, shape};
use crate::compute::ops::elementwise;
use crate::runtime::{HostMemory, host_types};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, to_ruby};
use crate::vm::{self, Result, gvl, methods, natives, nil};
use magnus::prelude::*;
use magnus::{RArray, Value};

/// How many elements are appended to a Ruby Array in one call.
const APPEND_BATCH: usize = 64;
/// How many rows or elements are converted between two checks for an interrupt.
const INTERRUPT_INTERVAL: usize = 1 << 16;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "to_a" => to_a / 0,
        "to_binary" => to_binary / 0,
        "to_numo" => to_numo / 0,
        "to_narray" => to_narray / 0,
    );
    natives!("to_a_for_inspect" => to_a_for_inspect / 1);
    Ok(())
}

/// Reads the bytes of `span` into the Ruby object `memory`, and returns `memory`.
pub fn read_span(engine: &Engine, span: &Span, memory: Value) -> Result<Value> {
    library::open()?;
    if span.size > 0 {
        transfer::read_span(engine, span, HostMemory::take(memory, Access::Write)?)?;
    }
    Ok(memory)
}

/// Reads the elements in row-major order into the Ruby object `memory`, and returns `memory`.
fn read_array(array: &Array, memory: Value) -> Result<Value> {
    let dense = array.dense()?;
    if dense.size() > 0 {
        transfer::read_into(&array.engine, &dense, HostMemory::take(memory, Access::Write)?)?;
    }
    Ok(memory)
}

pub fn to_binary(array: Array) -> Result<Value> {
    read_array(&array, values::blank_string(array.size() * array.dtype().size())?)
}

/// The elements as nested Ruby Arrays, or as a number if the array has no axis.
pub fn to_a(array: Array) -> Result<Value> {
    match array.dtype() {
        // The commonest type gets a specialized loop, with no branch on the type for each element.
        DType::Float => download_nested(&array, |bytes| to_ruby(DType::Float.decode(bytes))),
        dtype => download_nested(&array, |bytes| to_ruby(dtype.decode(bytes))),
    }
}

/// [`to_a`] for `inspect`: each float has the fewest digits that distinguish it from its neighbours in the array's
/// type.
fn to_a_for_inspect(array: Array) -> Result<Value> {
    let dtype = array.dtype();
    download_nested(&array, |bytes| {
        to_ruby(dtype.decode(bytes).map(|exact| dtype::shortest(dtype, exact)))
    })
}

/// Downloads the array, and builds nested Ruby Arrays with `element` as the converter of each element's bytes.
fn download_nested(array: &Array, element: impl Fn(&[u8]) -> Value) -> Result<Value> {
    let bytes = transfer::bytes(&array.engine, &array.dense()?)?;
    nest(&bytes, array.shape(), array.dtype().size(), &element)
}

/// Builds nested Ruby Arrays of this `shape` from `bytes` in row-major order.
fn nest(
    bytes: &[u8],
    shape: &[usize],
    element_size: usize,
    element: &impl Fn(&[u8]) -> Value,
) -> Result<Value> {
    let Some((count, inner)) = shape.split_first() else { return Ok(element(bytes)) };
    let list = values::array_with_room(*count)?;
    if inner.is_empty() {
        for (index, chunk) in bytes.chunks(INTERRUPT_INTERVAL * element_size).enumerate() {
            if index > 0 {
                gvl::check_interrupts()?;
            }
            append(list, chunk, element_size, element)?;
        }
        return Ok(list.as_value());
    }
    let row = shape::size(inner) * element_size;
    for index in 0..*count {
        if index.is_multiple_of((INTERRUPT_INTERVAL / row.max(1)).max(1)) {
            gvl::check_interrupts()?;
        }
        list.push(nest(&bytes[index * row..][..row], inner, element_size, element)?)?;
    }
    Ok(list.as_value())
}

/// Appends the elements to `list` in batches. A batch lies on the stack, where Ruby's garbage collector sees its
/// values.
fn append(
    list: RArray,
    bytes: &[u8],
    element_size: usize,
    element: &impl Fn(&[u8]) -> Value,
) -> Result<()> {
    let mut batch = [nil(); APPEND_BATCH];
    for piece in bytes.chunks(APPEND_BATCH * element_size) {
        for (slot, bytes) in batch.iter_mut().zip(piece.chunks_exact(element_size)) {
            *slot = element(bytes);
        }
        list.cat(&batch[..piece.len() / element_size])?;
    }
    Ok(())
}

/// `to_numo`. Numo has no half precision type, so halves become floats.
fn to_numo(array: Array) -> Result<Value> {
    let array = match array.dtype() {
        // A `Numo::Bit` has one bit for each element, and a mask has one byte.
        DType::Bool => {
            let bytes = to_numo(elementwise::astype(&array, DType::UChar)?)?;
            return host_types::numo_class(DType::Bool)?.funcall(id!("cast"), (bytes,));
        }
        DType::Half => elementwise::astype(&array, DType::Float)?,
        _ => array,
    };
    let shape = values::array(array.shape().iter().copied(), Ok)?;
    read_array(&array, host_types::numo_class(array.dtype())?.funcall(id!("new"), (shape,))?)
}

/// `to_narray`. NArray has only five real types, so masks, chars, ushorts and halves become the next type that holds
/// their values.
fn to_narray(array: Array) -> Result<Value> {
    let array = match array.dtype() {
        DType::Bool => elementwise::astype(&array, DType::UChar)?,
        DType::Char => elementwise::astype(&array, DType::Short)?,
        DType::UShort => elementwise::astype(&array, DType::Int)?,
        DType::Half => elementwise::astype(&array, DType::Float)?,
        _ => array,
    };
    let Some(code) = host_types::narray_code(array.dtype()) else {
        raise!(
            exception_type_error,
            "NArray has no type for :{}; use astype first, or to_numo",
            array.dtype().name()
        );
    };
    let mut args = vec![to_ruby(code)];
    args.extend(array.shape().iter().rev().map(|length| to_ruby(*length)));
    read_array(
        &array,
        host_types::library_class("narray", "NArray")?.funcall(id!("new"), &args[..])?,
    )
}
