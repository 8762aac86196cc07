//! Bringing arrays to the host. Each of these waits.

use crate::cl::base::library;
use crate::cl::memory::Span;
use crate::compute::arrays::{Array, Engine, transfer};
use crate::compute::model::{DType, dtype, shape};
use crate::compute::ops::elementwise;
use crate::runtime::{Host, host_types};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, to_ruby};
use crate::vm::{self, Result, gvl, methods, natives, nil};
use magnus::prelude::*;
use magnus::{RArray, Value};

/// The elements that are added to an Array in one call.
const BATCH: usize = 64;
/// So many rows or elements are made between two looks for an interrupt.
const CHUNK: usize = 1 << 16;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "to_a" => to_a / 0,
        "to_binary" => to_binary / 0,
        "to_numo" => to_numo / 0,
        "to_narray" => to_narray / 0,
    );
    natives!("to_shortest" => to_shortest / 1);
    Ok(())
}

/// Reads `span` into `memory`, and returns that.
pub fn read_span(engine: &Engine, span: &Span, memory: Value) -> Result<Value> {
    library::open()?;
    if span.size > 0 {
        transfer::read_span(engine, span, Host::take(memory, Access::Write)?)?;
    }
    Ok(memory)
}

fn read_array(array: &Array, memory: Value) -> Result<Value> {
    let dense = array.dense()?;
    if dense.size() > 0 {
        transfer::read_into(&array.engine, &dense, Host::take(memory, Access::Write)?)?;
    }
    Ok(memory)
}

pub fn to_binary(array: Array) -> Result<Value> {
    read_array(&array, values::blank_string(array.size() * array.dtype().size())?)
}

/// Nested Arrays, or a number if it has no axis.
pub fn to_a(array: Array) -> Result<Value> {
    match array.dtype() {
        // The most common type has a loop of its own, with no choice in it.
        DType::Float => nested(&array, |bytes| to_ruby(DType::Float.decode(bytes))),
        dtype => nested(&array, |bytes| to_ruby(dtype.decode(bytes))),
    }
}

/// [`to_a`], where each float has as few digits as tell it from its neighbours in the array's type.
fn to_shortest(array: Array) -> Result<Value> {
    let dtype = array.dtype();
    nested(&array, |bytes| to_ruby(dtype.decode(bytes).map(|exact| dtype::shortest(dtype, exact))))
}

fn nested(array: &Array, element: impl Fn(&[u8]) -> Value) -> Result<Value> {
    let bytes = transfer::bytes(&array.engine, &array.dense()?)?;
    nest(&bytes, array.shape(), array.dtype().size(), &element)
}

/// `size` is that of an element.
fn nest(
    bytes: &[u8],
    shape: &[usize],
    size: usize,
    element: &impl Fn(&[u8]) -> Value,
) -> Result<Value> {
    let Some((count, inner)) = shape.split_first() else { return Ok(element(bytes)) };
    let list = values::array_with_room(*count)?;
    if inner.is_empty() {
        for (index, chunk) in bytes.chunks(CHUNK * size).enumerate() {
            if index > 0 {
                gvl::check_interrupts()?;
            }
            append(list, chunk, size, element)?;
        }
        return Ok(list.as_value());
    }
    let row = shape::size(inner) * size;
    for index in 0..*count {
        if index.is_multiple_of((CHUNK / row.max(1)).max(1)) {
            gvl::check_interrupts()?;
        }
        list.push(nest(&bytes[index * row..][..row], inner, size, element)?)?;
    }
    Ok(list.as_value())
}

/// Adds the elements a batch at a time. A batch lies on the stack, where the collector sees it.
fn append(
    list: RArray,
    bytes: &[u8],
    size: usize,
    element: &impl Fn(&[u8]) -> Value,
) -> Result<()> {
    let mut batch = [nil(); BATCH];
    for piece in bytes.chunks(BATCH * size) {
        for (slot, bytes) in batch.iter_mut().zip(piece.chunks_exact(size)) {
            *slot = element(bytes);
        }
        list.cat(&batch[..piece.len() / size])?;
    }
    Ok(())
}

/// Numo has no halves, so they become floats.
fn to_numo(array: Array) -> Result<Value> {
    let array = match array.dtype() {
        // Numo's masks have one bit an element, and ours one byte.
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

/// NArray has five real types, so others become the next that holds them.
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
