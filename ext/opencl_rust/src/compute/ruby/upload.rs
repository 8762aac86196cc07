//! Makes device arrays and operands from Ruby Arrays, from Numo and NArray, and from bytes.
//!
//! A Ruby Array has no element type. As an operand, it gets a type from its numbers and from the arrays that it is
//! combined with, which are called its neighbours here:
//!
//! ```text
//! doubles + [0.1]          the list is uploaded as :double, and loses no digits
//! floats + [1, 2]          as :float, so that the result is not widened
//! floats + [16_777_217]    as integers, since :float does not hold this one
//! ```

use crate::api::argument::numbers;
use crate::cl::base::info;
use crate::compute::arrays::{Array, Dense, Engine, transfer};
use crate::compute::gradients::{TrackedOperand, Variable};
use crate::compute::graph::Types;
use crate::compute::model::{DType, Shape, dtype};
use crate::compute::ops::elementwise;
use crate::compute::ops::matmul;
use crate::compute::ops::operand::Operand;
use crate::compute::ruby::lists::{ListTypes, NestedList};
use crate::compute::ruby::wrapper::{NoGrad, try_array, try_variable, without_track};
use crate::compute::ruby::{download, read};
use crate::runtime::{HostMemory, host_types};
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
    natives!("array" => from_host / any, "array_on_compute_of" => array_on_compute_of / 3);
    Ok(())
}

/// `gpu.array(data, type = nil)`. The copy of a tracked array of this Compute is tracked too.
fn from_host(Local(engine): Local<Engine>, args: &[Value]) -> Result<Variable> {
    let ([data, _], dtype) = read::arguments_and_type(args)?;
    match try_variable(data)?
        .filter(|tracked| tracked.is_tracked() && Rc::ptr_eq(&tracked.array.engine, &engine))
    {
        Some(tracked) => Ok(tracked.astype(dtype.unwrap_or(tracked.array.dtype()))?),
        None => array(&engine, data, dtype).map(Variable::from),
    }
}

/// `gpu.array(data, type)`, on the Compute that `neighbour` belongs to.
fn array_on_compute_of(NoGrad(neighbour): NoGrad, data: Value, wanted: Value) -> Result<Array> {
    array(&neighbour.engine, data, optional(wanted, read::element_type)?)
}

/// Whether `given` is a Ruby Array, a Numo array or an NArray.
pub fn is_host_array(given: Value) -> Result<bool> {
    Ok(RArray::from_value(given).is_some() || is_numo(given)? || is_narray(given)?)
}

/// Reads a DeviceArray, a number or a host array as an operand. A Ruby Array that holds Floats gets at least the type
/// `floats`.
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

/// Reads an [`operand`] that is to be combined with `neighbour`, whose type helps to choose the type of a Ruby Array.
pub fn operand_for(neighbour: &Array, given: Value) -> Result<Operand> {
    match RArray::from_value(given) {
        Some(list) => UntypedList::new(&neighbour.engine, list)?
            .upload_among(&neighbour.engine, &[neighbour.dtype()]),
        None => operand(&neighbour.engine, given, DType::Float),
    }
}

/// [`operand_for`], which also takes a tracked array.
pub fn tracked_operand_for(neighbour: &Array, given: Value) -> Result<TrackedOperand> {
    if let Some(variable) = try_variable(given)? {
        variable.array.must_be_on(&neighbour.engine)?;
        return Ok(variable.into());
    }
    operand_for(neighbour, given).map(TrackedOperand::from)
}

/// [`joint_operands`], which also takes tracked arrays.
pub fn tracked_joint_operands(engine: &Rc<Engine>, given: RArray) -> Result<Vec<TrackedOperand>> {
    let (plain, mut tracks) = (ruby().ary_new(), Vec::new());
    for each in given {
        let (value, track) = without_track(each)?;
        plain.push(value)?;
        tracks.push(track);
    }
    Ok(joint_operands(engine, plain)?
        .into_iter()
        .zip(tracks)
        .map(|(operand, track)| TrackedOperand { operand, track })
        .collect())
}

/// [`array_and_product_types`], which also takes a tracked array.
pub fn variable_and_product_types(
    neighbour: &Array,
    given: Value,
    method: &str,
) -> Result<(Variable, Types)> {
    let TrackedOperand { operand, track } = tracked_operand_for(neighbour, given)?;
    let (array, types) = as_factor(neighbour, &operand, method)?;
    Ok((Variable { array, track }, types))
}

/// Reads operands that are to be combined with each other. The Ruby Arrays among them are uploaded last, once the types
/// of all the operands are known.
fn joint_operands(engine: &Rc<Engine>, given: RArray) -> Result<Vec<Operand>> {
    let mut operands = Vec::new();
    let mut neighbours = Vec::new();
    for each in given {
        let dtype = match RArray::from_value(each) {
            Some(list) => Some(UntypedList::new(engine, list)?.type_as_neighbour()),
            None => None,
        };
        let ready = dtype.is_none().then(|| operand(engine, each, DType::Float)).transpose()?;
        neighbours.extend(dtype.or(ready.as_ref().and_then(Operand::array).map(Array::dtype)));
        operands.push(ready);
    }
    neighbours.sort();
    neighbours.dedup();
    let read = |(index, ready): (usize, Option<Operand>)| match ready {
        Some(ready) => Ok(ready),
        None => {
            let list = RArray::try_convert(values::element(given, index))?;
            UntypedList::new(engine, list)?.upload_among(engine, &neighbours)
        }
    };
    operands.into_iter().enumerate().map(read).collect()
}

/// The array of an operand. Raises a TypeError with `error_message` if the operand is a number.
pub fn must_be_array<'a>(operand: &'a Operand, error_message: &str) -> Result<&'a Array> {
    match operand.array() {
        Some(array) => Ok(array),
        None => raise!(exception_type_error, "{error_message}"),
    }
}

/// [`operand_for`], which refuses a number. `method` names the caller in that error.
pub fn array_for(neighbour: &Array, given: Value, method: &str) -> Result<Array> {
    array_and_product_types(neighbour, given, method).map(|(array, _)| array)
}

/// [`array_for`], and the types in which the array's products with `neighbour` are summed and returned.
pub fn array_and_product_types(
    neighbour: &Array,
    given: Value,
    method: &str,
) -> Result<(Array, Types)> {
    as_factor(neighbour, &operand_for(neighbour, given)?, method)
}

/// The array of `other` and the types of its products with `neighbour`. A number raises, in the name of `method`.
fn as_factor(neighbour: &Array, other: &Operand, method: &str) -> Result<(Array, Types)> {
    match other.array() {
        Some(array) => Ok((array.clone(), matmul::types_for(neighbour, other))),
        None => raise!(exception_type_error, "{method} takes an array, not a number"),
    }
}

/// Reads an [`operand`] that must be an array, and whose type depends on no neighbour.
pub fn array_operand(engine: &Rc<Engine>, given: Value, error_message: &str) -> Result<Array> {
    must_be_array(&operand(engine, given, DType::Float)?, error_message).cloned()
}

/// A new array with the elements of `data`, of the `wanted` type or else of the type that `data` has.
pub fn array(engine: &Rc<Engine>, data: Value, wanted: Option<DType>) -> Result<Array> {
    if let Some(list) = RArray::from_value(data) {
        return from_list(engine, list, wanted, DType::Float);
    }
    if let Some(range) = Range::from_value(data) {
        let count = read::count(range.funcall(id!("size"), ())?, "the Range's size")?;
        engine.array_bytes(&[count], wanted.unwrap_or(DType::Int))?;
        return from_list(engine, range.funcall(id!("to_a"), ())?, wanted, DType::Float);
    }
    let array = match try_array(data)? {
        Some(source) if Rc::ptr_eq(&source.engine, engine) => {
            return Ok(wanted.map_or_else(
                || source.duplicate(),
                |wanted| elementwise::astype(&source, wanted),
            )?);
        }
        Some(other) => {
            let bytes = download::to_binary(other.clone())?;
            from_memory(engine, bytes, Some(other.shape()), other.dtype())?
        }
        None if is_host_array(data)? => from_library(engine, data, wanted)?,
        None => match wanted {
            // Any byte but 0 stands for true, so the bytes are uploaded as `:uchar` and converted below.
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

/// Uploads a Numo array or an NArray. If the device has no doubles and a type is `wanted`, doubles are converted on the
/// host.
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
    // A `Numo::Bit` has one bit for each element, and a mask has one byte.
    if dtype == DType::Bool {
        data = host_types::numo_class(DType::UChar)?.funcall(id!("cast"), (data,))?;
    }
    if dtype.part() == DType::Double && !engine.has_doubles && wanted.is_some() {
        return array(engine, data.funcall(id!("to_a"), ())?, wanted);
    }
    let shape = (!shape.is_empty()).then_some(&shape[..]);
    from_memory(engine, data, shape, dtype)
}

/// Uploads host memory as an array of this `shape`, or else as a vector. A String's current bytes are captured, so its
/// transfer need not block. The transfer of any other memory is waited for.
pub fn from_memory(
    engine: &Rc<Engine>,
    memory: Value,
    shape: Option<&[usize]>,
    dtype: DType,
) -> Result<Array> {
    if let Some(shape) = shape.filter(|shape| shape.contains(&0)) {
        return Ok(Array::new(engine, Dense::new(engine, shape, dtype)?));
    }
    let host = HostMemory::take(memory, Access::Read)?;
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

/// Uploads a Ruby Array. Unless a type is `wanted`, a list that holds a Float gets at least the type `floats`.
fn from_list(
    engine: &Rc<Engine>,
    list: RArray,
    wanted: Option<DType>,
    floats: DType,
) -> Result<Array> {
    match wanted {
        Some(dtype) => {
            let mut nested = NestedList::new(list)?;
            nested.nil_is_nan = dtype.is_float();
            from_nested(engine, &nested, dtype)
        }
        None => UntypedList::new(engine, list)?.upload(engine, floats),
    }
}

fn from_nested(engine: &Rc<Engine>, nested: &NestedList, dtype: DType) -> Result<Array> {
    let mut bytes = info::zeroed::<u8>(engine.array_bytes(&nested.shape, dtype)?)?;
    nested.encode(dtype, &mut bytes)?;
    from_memory(engine, values::binary(&bytes), Some(&nested.shape), dtype)
}

/// A Ruby Array whose element type is still to be chosen, from its numbers and from its neighbours.
struct UntypedList {
    nested: NestedList,
    types: ListTypes,
}

impl UntypedList {
    /// Scans the list. A list that is too large for the device is refused before its elements are read.
    fn new(engine: &Engine, list: RArray) -> Result<Self> {
        let nested = NestedList::new(list)?;
        engine.array_bytes(&nested.shape, if nested.is_mask { DType::Bool } else { DType::Int })?;
        Ok(Self { types: nested.scan_types()?, nested })
    }

    /// The type that this list counts as when it is a neighbour of other lists. Integers that a `:float` holds count as
    /// `:char`, so that they do not widen the floats of another list.
    fn type_as_neighbour(&self) -> DType {
        match self.types {
            ListTypes { dtype: DType::Int | DType::Long, has_long_integer: false } => DType::Char,
            ListTypes { has_long_integer: true, .. } => DType::Long,
            ListTypes { dtype, .. } => dtype,
        }
    }

    /// Uploads the list in the type that its numbers need. If it holds a Float, that is at least the type `floats`.
    fn upload(&self, engine: &Rc<Engine>, floats: DType) -> Result<Array> {
        let ListTypes { mut dtype, has_long_integer } = self.types;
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

    /// Uploads the list as an operand that is to be combined with arrays of the types in `neighbours`.
    fn upload_among(&self, engine: &Rc<Engine>, neighbours: &[DType]) -> Result<Operand> {
        let ListTypes { dtype, has_long_integer } = self.types;
        let has = |predicate: fn(DType) -> bool| neighbours.iter().copied().any(predicate);
        if has(|other| other.part() == DType::Double) {
            return self.upload(engine, DType::Double).map(Operand::Array);
        }
        if has_long_integer || dtype == DType::Bool {
            return self.upload(engine, DType::Float).map(Operand::Array);
        }
        if dtype.is_float() && has(dtype::is_wide_integer) {
            return self.upload(engine, engine.widest_float()).map(Operand::Floats);
        }
        // Integers that a `:float` holds are uploaded as floats, so that they do not widen a floating-point neighbour.
        let dtype = if has(DType::is_float) { dtype::floating(dtype) } else { dtype };
        from_nested(engine, &self.nested, dtype).map(Operand::Array)
    }
}
