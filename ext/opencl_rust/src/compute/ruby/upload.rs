//! Making arrays: from Ruby's, from other libraries' and from bytes.

use crate::api::argument::numbers;
use crate::cl::base::info;
use crate::compute::arrays::{Array, Dense, Engine, transfer};
use crate::compute::gradients::{Argument, Variable};
use crate::compute::graph::Types;
use crate::compute::model::{DType, Shape, dtype};
use crate::compute::ops::elementwise;
use crate::compute::ops::matmul;
use crate::compute::ops::operand::Operand;
use crate::compute::ruby::lists::{Nested, Survey};
use crate::compute::ruby::wrapper::{Constant, try_array, try_variable, without_track};
use crate::compute::ruby::{download, read};
use crate::runtime::{Host, host_types};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::host_memory::narray::{is_narray, is_numo};
use crate::vm::ruby;
use crate::vm::values::{self, optional};
use crate::vm::{Local, Result, natives};
use magnus::prelude::*;
use magnus::{RArray, RString, Range, Value};
use std::rc::Rc;

pub fn init() -> Result<()> {
    natives!("array" => from_host / any, "upload" => beside / 3);
    Ok(())
}

/// `array(data, type = nil)`
fn from_host(Local(engine): Local<Engine>, args: &[Value]) -> Result<Variable> {
    let ([data, _], dtype) = read::typed(args)?;
    match try_variable(data)?
        .filter(|own| own.is_tracked() && Rc::ptr_eq(&own.array.engine, &engine))
    {
        Some(own) => Ok(own.astype(dtype.unwrap_or(own.array.dtype()))?),
        None => array(&engine, data, dtype).map(Variable::from),
    }
}

/// `Compute#array` on the Compute of `neighbour`.
fn beside(Constant(neighbour): Constant, data: Value, wanted: Value) -> Result<Array> {
    array(&neighbour.engine, data, optional(wanted, read::element_type)?)
}

pub fn is_host_array(given: Value) -> Result<bool> {
    Ok(RArray::from_value(given).is_some() || is_numo(given)? || is_narray(given)?)
}

/// A DeviceArray, a number, or an array on the host. The Floats of a Ruby Array get the type `floats`.
pub fn operand(engine: &Rc<Engine>, given: Value, floats: DType) -> Result<Operand> {
    if let Some(number) = numbers::immediate(given) {
        return Ok(Operand::Number(number));
    }
    if let Some(array) = try_array(given)? {
        array.must_be_on(engine)?;
        return Ok(Operand::Array(array));
    }
    if let Some(list) = RArray::from_value(given) {
        return from_list(engine, list, None, floats).map(Operand::Array);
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

/// An [`operand`] that is to meet `own`.
pub fn partner(own: &Array, given: Value) -> Result<Operand> {
    match RArray::from_value(given) {
        Some(list) => List::new(&own.engine, list)?.beside(&own.engine, &[own.dtype()]),
        None => operand(&own.engine, given, DType::Float),
    }
}

/// A [`partner`] that may be tracked.
pub fn argument(own: &Array, given: Value) -> Result<Argument> {
    if let Some(variable) = try_variable(given)? {
        variable.array.must_be_on(&own.engine)?;
        return Ok(variable.into());
    }
    partner(own, given).map(Argument::from)
}

/// [`partners`] that may be tracked.
pub fn arguments(engine: &Rc<Engine>, given: RArray) -> Result<Vec<Argument>> {
    let (plain, mut tracks) = (ruby().ary_new(), Vec::new());
    for each in given {
        let (value, track) = without_track(each)?;
        plain.push(value)?;
        tracks.push(track);
    }
    Ok(partners(engine, plain)?
        .into_iter()
        .zip(tracks)
        .map(|(operand, track)| Argument { operand, track })
        .collect())
}

/// A [`factor_beside`] that may be tracked.
pub fn variable_beside(own: &Array, given: Value, method: &str) -> Result<(Variable, Types)> {
    let other = argument(own, given)?;
    match other.variable() {
        Some(variable) => Ok((variable, matmul::types_for(own, &other.operand))),
        None => raise!(exception_type_error, "{method} takes an array, not a number"),
    }
}

/// Operands that are to meet each other.
fn partners(engine: &Rc<Engine>, given: RArray) -> Result<Vec<Operand>> {
    let mut operands = Vec::new();
    let mut neighbours = Vec::new();
    for each in given {
        let dtype = match RArray::from_value(each) {
            Some(list) => Some(List::new(engine, list)?.type_among_others()),
            None => None,
        };
        let own = dtype.is_none().then(|| operand(engine, each, DType::Float)).transpose()?;
        neighbours.extend(dtype.or(own.as_ref().and_then(Operand::array).map(Array::dtype)));
        operands.push(own);
    }
    neighbours.sort();
    neighbours.dedup();
    let read = |(index, own): (usize, Option<Operand>)| match own {
        Some(own) => Ok(own),
        None => {
            let list = RArray::try_convert(values::element(given, index))?;
            List::new(engine, list)?.beside(engine, &neighbours)
        }
    };
    operands.into_iter().enumerate().map(read).collect()
}

/// The array of an operand. `complaint` is the message for a number.
pub fn must_be_array<'a>(operand: &'a Operand, complaint: &str) -> Result<&'a Array> {
    match operand.array() {
        Some(array) => Ok(array),
        None => raise!(exception_type_error, "{complaint}"),
    }
}

/// A [`partner`] that must be an array, for `method`.
pub fn array_beside(own: &Array, given: Value, method: &str) -> Result<Array> {
    factor_beside(own, given, method).map(|(array, _)| array)
}

/// [`array_beside`], and the types in which products with it are summed and given.
pub fn factor_beside(own: &Array, given: Value, method: &str) -> Result<(Array, Types)> {
    let other = partner(own, given)?;
    match other.array() {
        Some(array) => Ok((array.clone(), matmul::types_for(own, &other))),
        None => raise!(exception_type_error, "{method} takes an array, not a number"),
    }
}

/// An [`operand`] that must be an array, and whose type depends on no other.
pub fn array_operand(engine: &Rc<Engine>, given: Value, complaint: &str) -> Result<Array> {
    must_be_array(&operand(engine, given, DType::Float)?, complaint).cloned()
}

/// A new array with the elements of `data`, of the `wanted` type or else their own.
pub fn array(engine: &Rc<Engine>, data: Value, wanted: Option<DType>) -> Result<Array> {
    if let Some(list) = RArray::from_value(data) {
        return from_list(engine, list, wanted, DType::Float);
    }
    if let Some(range) = Range::from_value(data) {
        let count = read::count(range.funcall(id!("size"), ())?, "the Range's size")?;
        engine.room(&[count], wanted.unwrap_or(DType::Int))?;
        return from_list(engine, range.funcall(id!("to_a"), ())?, wanted, DType::Float);
    }
    let array = match try_array(data)? {
        Some(own) if Rc::ptr_eq(&own.engine, engine) => {
            return Ok(wanted
                .map_or_else(|| own.duplicate(), |wanted| elementwise::astype(&own, wanted))?);
        }
        Some(other) => {
            let bytes = download::to_binary(other.clone())?;
            from_memory(engine, bytes, Some(other.shape()), other.dtype())?
        }
        None if is_host_array(data)? => from_library(engine, data, wanted)?,
        None => match wanted {
            // Any byte but 0 is set, so these are converted.
            Some(DType::Bool) => from_memory(engine, data, None, DType::UChar)?,
            Some(dtype) => from_memory(engine, data, None, dtype)?,
            None => raise!(
                exception_arg_error,
                "{} does not say what its elements are. Give an Array, a Numo::NArray or an NArray, or bytes and \
                 their type, as in gpu.array(bytes, :uchar)",
                values::describe(data)
            ),
        },
    };
    match wanted {
        Some(wanted) if wanted != array.dtype() => Ok(elementwise::astype(&array, wanted)?),
        _ => Ok(array),
    }
}

fn from_library(engine: &Rc<Engine>, mut data: Value, wanted: Option<DType>) -> Result<Array> {
    let mut shape: Shape =
        values::leaves(data.funcall(id!("shape"), ())?, usize::try_convert)?.into();
    if !is_numo(data)? {
        // NArray lists the fastest axis first.
        shape.reverse();
    }
    let Some(dtype) = host_types::element_type(data)? else {
        raise!(exception_arg_error, "no array type holds the elements of this {}", data.class());
    };
    // Numo's masks have one bit an element, and ours one byte.
    if dtype == DType::Bool {
        data = host_types::numo_class(DType::UChar)?.funcall(id!("cast"), (data,))?;
    }
    if dtype.part() == DType::Double && !engine.has_doubles && wanted.is_some() {
        return array(engine, data.funcall(id!("to_a"), ())?, wanted);
    }
    let shape = (!shape.is_empty()).then_some(&shape[..]);
    from_memory(engine, data, shape, dtype)
}

/// Uploads host memory. A String is captured as it is now; anything else is waited for.
pub fn from_memory(
    engine: &Rc<Engine>,
    memory: Value,
    shape: Option<&[usize]>,
    dtype: DType,
) -> Result<Array> {
    if let Some(shape) = shape.filter(|shape| shape.contains(&0)) {
        return Ok(Array::new(engine, Dense::new(engine, shape, dtype)?));
    }
    let host = Host::take(memory, Access::Read)?;
    let Some(length) = host.length().filter(|length| length.is_multiple_of(dtype.size())) else {
        let length =
            host.length().map_or("an unknown number of".into(), |length| length.to_string());
        raise!(
            exception_arg_error,
            "{length} bytes are no whole number of :{}, which takes {}",
            dtype.name(),
            dtype.size()
        );
    };
    let dense = Dense::new(engine, shape.unwrap_or(&[length / dtype.size()]), dtype)?;
    if dense.size() > 0 {
        transfer::write(engine, &dense, host, RString::from_value(memory).is_none())?;
    }
    Ok(Array::new(engine, dense))
}

/// Unless a type is `wanted`, a list that holds a Float gets the type `floats`.
fn from_list(
    engine: &Rc<Engine>,
    list: RArray,
    wanted: Option<DType>,
    floats: DType,
) -> Result<Array> {
    match wanted {
        Some(dtype) => {
            let mut nested = Nested::new(list)?;
            nested.has_gaps = dtype.is_float();
            from_nested(engine, &nested, dtype)
        }
        None => List::new(engine, list)?.upload(engine, floats),
    }
}

fn from_nested(engine: &Rc<Engine>, nested: &Nested, dtype: DType) -> Result<Array> {
    let mut bytes = info::zeroed::<u8>(engine.room(&nested.shape, dtype)?)?;
    nested.encode(dtype, &mut bytes)?;
    from_memory(engine, values::binary(&bytes), Some(&nested.shape), dtype)
}

/// A Ruby Array whose type follows from its numbers, and from the arrays that it is to meet.
struct List {
    nested: Nested,
    survey: Survey,
}

impl List {
    /// One that is too large for the device is refused before its elements are read.
    fn new(engine: &Engine, list: RArray) -> Result<Self> {
        let nested = Nested::new(list)?;
        engine.room(&nested.shape, if nested.is_mask { DType::Bool } else { DType::Int })?;
        Ok(Self { survey: nested.survey()?, nested })
    }

    /// What it asks of other lists. Integers that a float holds ask no more than bytes do.
    fn type_among_others(&self) -> DType {
        match self.survey {
            Survey { dtype: DType::Int | DType::Long, has_long_integer: false } => DType::Char,
            Survey { has_long_integer: true, .. } => DType::Long,
            Survey { dtype, .. } => dtype,
        }
    }

    /// If it holds a Float, it gets at least the type `floats`.
    fn upload(&self, engine: &Rc<Engine>, floats: DType) -> Result<Array> {
        let Survey { mut dtype, has_long_integer } = self.survey;
        if dtype.is_float() && has_long_integer && !engine.has_doubles {
            raise!(
                exception_range_error,
                "this Array has Floats beside an Integer that :float does not hold, and {} has no doubles. To \
                 round it, give the type :float",
                engine.queue.device.name
            );
        }
        if dtype.is_float() {
            dtype = dtype::upcast(dtype, if has_long_integer { DType::Double } else { floats });
        }
        from_nested(engine, &self.nested, dtype)
    }

    /// As an operand beside arrays of these types.
    fn beside(&self, engine: &Rc<Engine>, neighbours: &[DType]) -> Result<Operand> {
        let Survey { dtype, has_long_integer } = self.survey;
        let has = |is_such: fn(DType) -> bool| neighbours.iter().copied().any(is_such);
        if has(|other| other.part() == DType::Double) {
            return self.upload(engine, DType::Double).map(Operand::Array);
        }
        if has_long_integer || dtype == DType::Bool {
            return self.upload(engine, DType::Float).map(Operand::Array);
        }
        if dtype.is_float() && has(dtype::is_wide_integer) {
            return self.upload(engine, engine.widest_float()).map(Operand::Floats);
        }
        // Integers that a float holds need not widen the floats that they meet.
        let dtype = if has(DType::is_float) { dtype::floating(dtype) } else { dtype };
        from_nested(engine, &self.nested, dtype).map(Operand::Array)
    }
}
