//! Bringing arrays to the host. Each of these waits.

use crate::cl::library;
use crate::cl::mem::Span;
use crate::cl::scalar::Scalar;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::transfer;
use crate::compute::model::shape;
use crate::compute::ops::elementwise;
use crate::compute::ruby::host_types;
use crate::runtime::host::Host;
use crate::vm;
use crate::vm::base::{Result, id, raise};
use crate::vm::define::methods;
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, to_ruby};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "to_a" => to_a / 0,
        "to_binary" => to_binary / 0,
        "to_numo" => to_numo / 0,
        "to_narray" => to_narray / 0,
    );
    Ok(())
}

/// Reads `span` into `memory`, and returns that.
pub fn read_span(engine: &Engine, span: &Span, memory: Value) -> Result<Value> {
    library::open()?;
    if span.size > 0 {
        transfer::read_into(engine, span, Host::take(memory, Access::Write)?)?;
    }
    Ok(memory)
}

fn read_array(array: &Array, memory: Value) -> Result<Value> {
    let dense = array.dense()?;
    read_span(&array.engine, &dense.span(), memory)
}

pub fn to_binary(array: Array) -> Result<Value> {
    read_array(&array, values::blank_string(array.size() * array.scalar().size())?)
}

/// Nested Arrays, or a number if it has no axis.
pub fn to_a(array: Array) -> Result<Value> {
    nest(&transfer::bytes(&array.engine, &array.dense()?)?, array.shape(), array.scalar())
}

fn nest(bytes: &[u8], shape: &[usize], scalar: Scalar) -> Result<Value> {
    let Some((count, inner)) = shape.split_first() else {
        return Ok(to_ruby(scalar.decode(bytes)));
    };
    let row = shape::size(inner) * scalar.size();
    let list = values::array_with_room(*count)?;
    for index in 0..*count {
        list.push(nest(&bytes[index * row..][..row], inner, scalar)?)?;
    }
    Ok(list.as_value())
}

fn to_numo(array: Array) -> Result<Value> {
    let shape = values::array(array.shape().iter().copied(), Ok)?;
    read_array(&array, host_types::numo_class(array.scalar())?.funcall(id!("new"), (shape,))?)
}

/// NArray has five real types, so others become the next that holds them.
fn to_narray(array: Array) -> Result<Value> {
    let array = match array.scalar() {
        Scalar::Char => elementwise::astype(&array, Scalar::Short)?,
        Scalar::UShort => elementwise::astype(&array, Scalar::Int)?,
        _ => array,
    };
    let Some(code) = host_types::narray_code(array.scalar()) else {
        raise!(
            exception_type_error,
            "NArray has no type for :{}; use astype first, or to_numo",
            array.scalar().name()
        );
    };
    let mut args = vec![to_ruby(code)];
    args.extend(array.shape().iter().rev().map(|length| to_ruby(*length)));
    read_array(
        &array,
        host_types::library_class("narray", "NArray")?.funcall(id!("new"), &args[..])?,
    )
}
