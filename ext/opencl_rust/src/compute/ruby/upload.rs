//! Making arrays: from Ruby's, from other libraries' and from bytes.

use crate::api::argument::numbers;
use crate::cl::host_bytes::Direction;
use crate::cl::info;
use crate::cl::scalar::Scalar;
use crate::compute::exec::array::Array;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::model::shape::Shape;
use crate::compute::model::types;
use crate::compute::ops::elementwise;
use crate::compute::ops::operand::Operand;
use crate::compute::ruby::lists::Nested;
use crate::compute::ruby::wrapper::try_array;
use crate::compute::ruby::{download, host_types, read};
use crate::runtime::host::Host;
use crate::runtime::objects::This;
use crate::runtime::transfer::transfer;
use crate::vm;
use crate::vm::base::{Result, id, raise};
use crate::vm::define::methods;
use crate::vm::host_memory::lease::Access;
use crate::vm::host_memory::narray::{is_narray, is_numo};
use crate::vm::values::{self, optional};
use magnus::prelude::*;
use magnus::{RArray, RString, Range, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "_array" => from_host / any);
    methods!(vm::class("DeviceArray")?; "_upload" => beside / 2);
    Ok(())
}

/// `array(data, type = nil)`
fn from_host(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([data, _], scalar) = read::typed(args)?;
    array(&engine, data, scalar)
}

/// `Compute#array` on the Compute of `neighbour`.
fn beside(neighbour: Array, data: Value, wanted: Value) -> Result<Array> {
    array(&neighbour.engine, data, optional(wanted, read::element_type)?)
}

pub fn is_host_array(given: Value) -> Result<bool> {
    Ok(RArray::from_value(given).is_some() || is_numo(given)? || is_narray(given)?)
}

/// A DeviceArray, a number, or an array on the host. It will meet an array of type `beside`, so beside
/// doubles the Floats of a Ruby Array keep all their digits.
pub fn operand(engine: &Arc<Engine>, given: Value, beside: Scalar) -> Result<Operand> {
    if let Some(number) = numbers::immediate(given) {
        return Ok(Operand::Number(number));
    }
    if let Some(array) = try_array(given)? {
        array.must_be_on(engine)?;
        return Ok(Operand::Array(array));
    }
    if let Some(list) = RArray::from_value(given) {
        return from_list(engine, list, None, beside.part().max(Scalar::Float)).map(Operand::Array);
    }
    if is_host_array(given)? {
        return array(engine, given, None).map(Operand::Array);
    }
    match read::try_number(given)? {
        Some(number) => Ok(Operand::Number(number)),
        None => raise!(
            exception_type_error,
            "expected a number or an array, got {}",
            values::describe(given)
        ),
    }
}

/// An [`operand`] that must be an array. `complaint` is the message for a number.
pub fn array_operand(
    engine: &Arc<Engine>,
    given: Value,
    beside: Scalar,
    complaint: &str,
) -> Result<Array> {
    match operand(engine, given, beside)? {
        Operand::Array(array) => Ok(array),
        Operand::Number(_) => raise!(exception_type_error, "{complaint}"),
    }
}

/// A new array with the elements of `data`, of the `wanted` type or else their own.
pub fn array(engine: &Arc<Engine>, data: Value, wanted: Option<Scalar>) -> Result<Array> {
    if let Some(list) = RArray::from_value(data) {
        return from_list(engine, list, wanted, Scalar::Float);
    }
    if let Some(range) = Range::from_value(data) {
        let count = read::count(range.funcall(id!("size"), ())?, "the Range's size")?;
        engine.room(&[count], wanted.unwrap_or(Scalar::Int))?;
        return from_list(engine, range.funcall(id!("to_a"), ())?, wanted, Scalar::Float);
    }
    let array = match try_array(data)? {
        Some(own) if Arc::ptr_eq(&own.engine, engine) => {
            return wanted
                .map_or_else(|| own.duplicate(), |wanted| elementwise::astype(&own, wanted));
        }
        Some(other) => {
            let bytes = download::to_binary(other.clone())?;
            from_memory(engine, bytes, Some(other.shape()), other.scalar())?.masked(other.is_mask)
        }
        None if is_host_array(data)? => from_library(engine, data, wanted)?,
        None => match wanted {
            Some(scalar) => from_memory(engine, data, None, scalar)?,
            None => raise!(
                exception_arg_error,
                "{} does not say what its elements are. Give an Array, a Numo::NArray or an NArray, or bytes and \
                 their type, as in gpu.array(bytes, :uchar)",
                values::describe(data)
            ),
        },
    };
    match wanted {
        Some(wanted) if wanted != array.scalar() => elementwise::astype(&array, wanted),
        Some(_) => Ok(array.masked(false)),
        None => Ok(array),
    }
}

fn from_library(engine: &Arc<Engine>, mut data: Value, wanted: Option<Scalar>) -> Result<Array> {
    let mut shape: Shape =
        values::leaves(data.funcall(id!("shape"), ())?, usize::try_convert)?.into();
    if is_numo(data)? {
        host_types::notice_numo()?;
    } else {
        // NArray lists the fastest axis first.
        shape.reverse();
    }
    // Numo's masks have one bit an element, and ours one byte.
    let is_mask = data.class().to_string() == "Numo::Bit";
    if is_mask {
        data = host_types::numo_class(Scalar::UChar)?.funcall(id!("cast"), (data,))?;
    }
    let Some(scalar) = host_types::element_type(data)? else {
        raise!(exception_arg_error, "no array type holds the elements of this {}", data.class());
    };
    if scalar.part() == Scalar::Double && !engine.has_doubles && wanted.is_some() {
        return array(engine, data.funcall(id!("to_a"), ())?, wanted);
    }
    let shape = (!shape.is_empty()).then_some(&shape[..]);
    Ok(from_memory(engine, data, shape, scalar)?.masked(is_mask))
}

/// Uploads host memory. A String is captured as it is now; anything else is waited for.
pub fn from_memory(
    engine: &Arc<Engine>,
    memory: Value,
    shape: Option<&[usize]>,
    scalar: Scalar,
) -> Result<Array> {
    if let Some(shape) = shape.filter(|shape| shape.contains(&0)) {
        return Ok(Array::new(engine, Dense::new(engine, shape, scalar)?));
    }
    let host = Host::take(memory, Access::Read)?;
    let Some(length) = host.length().filter(|length| length.is_multiple_of(scalar.size())) else {
        let length =
            host.length().map_or("an unknown number of".into(), |length| length.to_string());
        raise!(
            exception_arg_error,
            "{length} bytes are no whole number of :{}, which takes {}",
            scalar.name(),
            scalar.size()
        );
    };
    let dense = Dense::new(engine, shape.unwrap_or(&[length / scalar.size()]), scalar)?;
    if dense.size() > 0 {
        let span = dense.span();
        span.mem.use_on(&engine.queue)?;
        let submission = engine.submission()?.blocking(RString::from_value(memory).is_none());
        let event = transfer(submission, &span, host, Direction::ToDevice)?.event;
        span.mem.first_write.note(event.as_ref())?;
    }
    Ok(Array::new(engine, dense))
}

/// Unless a type is `wanted`, a list that holds a Float gets the type `floats`.
fn from_list(
    engine: &Arc<Engine>,
    list: RArray,
    wanted: Option<Scalar>,
    floats: Scalar,
) -> Result<Array> {
    let nested = Nested::new(list)?;
    engine.room(&nested.shape, wanted.unwrap_or(Scalar::Char))?;
    let scalar = match wanted {
        Some(scalar) => scalar,
        None if nested.is_mask => Scalar::UChar,
        None => {
            let widest = nested.widest_type()?.unwrap_or(floats);
            if widest.is_float() { types::upcast(widest, floats) } else { widest }
        }
    };
    let mut bytes = info::zeroed::<u8>(engine.room(&nested.shape, scalar)?)?;
    nested.encode(scalar, &mut bytes)?;
    let array = from_memory(engine, values::binary(&bytes), Some(&nested.shape), scalar)?;
    Ok(array.masked(nested.is_mask && wanted.is_none()))
}
