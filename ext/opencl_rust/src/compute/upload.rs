//! Making arrays: from Ruby's, from other libraries', from bytes and from nothing.

use super::prelude::*;
use crate::runtime::transfer::transfer;
use crate::vm::host_memory::narray::{is_narray, is_numo};

/// Each type's class in Numo, and its type code in NArray, or 0.
pub const HOST_TYPES: [(Scalar, &str, u8); 10] = [
    (Scalar::Char, "Int8", 0),
    (Scalar::UChar, "UInt8", 1),
    (Scalar::Short, "Int16", 2),
    (Scalar::UShort, "UInt16", 0),
    (Scalar::Int, "Int32", 3),
    (Scalar::UInt, "UInt32", 0),
    (Scalar::Long, "Int64", 0),
    (Scalar::ULong, "UInt64", 0),
    (Scalar::Float, "SFloat", 4),
    (Scalar::Double, "DFloat", 5),
];

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "array" => from_host / any, "zeros" => zeros / any, "full" => full / any, "arange" => arange / any);
    Ok(())
}

/// Arguments that end in an optional type. A Hash in its place can only be keywords.
fn typed<const N: usize>(args: &[Value]) -> Result<([Value; N], Option<Scalar>)> {
    if let Some(keywords) = args.last().and_then(|last| magnus::RHash::from_value(*last)) {
        raise!(
            exception_arg_error,
            "unknown keywords {}; the type is the last argument, as in :float",
            keywords.inspect()
        );
    }
    let given = arguments::<N>(args, N - 1)?;
    Ok((given, optional(given[N - 1], types::named)?))
}

fn from_host(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([data, _], scalar) = typed(args)?;
    array(&engine, data, scalar)
}

fn filled(engine: &Arc<Engine>, extents: Value, number: Number, scalar: Scalar) -> Result<Array> {
    let array = Array::new(engine, &shape::read(extents)?, scalar)?;
    array.fill(number).map(|()| array)
}

fn zeros(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([extents, _], scalar) = typed(args)?;
    filled(&engine, extents, Number::Int(0), scalar.unwrap_or(Scalar::Float))
}

fn full(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([extents, number, _], scalar) = typed(args)?;
    let number = types::required_number(number, "the value")?;
    filled(&engine, extents, number, scalar.unwrap_or(types::natural(number)))
}

fn arange(This(engine): This<Engine>, args: &[Value]) -> Result<Array> {
    let ([count, _], scalar) = typed(args)?;
    let count = shape::extent(count, "the count")?;
    let scalar = scalar.unwrap_or(types::index(count.saturating_sub(1)));
    if scalar.limits().is_some() {
        types::argument(scalar, Number::Int(count.saturating_sub(1) as i128))?;
    }
    Expression::new(&engine, "place", [("place", Input::Place)], scalar)?
        .stretch_to(&[count])?
        .map("arange")
}

pub fn is_host_array(given: Value) -> Result<bool> {
    Ok(RArray::from_value(given).is_some() || is_numo(given)? || is_narray(given)?)
}

/// Whether `given` is another library's array of doubles.
pub fn holds_doubles(given: Value) -> Result<bool> {
    if is_numo(given)? {
        return Ok(given.class().to_string() == "Numo::DFloat");
    }
    Ok(is_narray(given)? && narray_type(given)? == Some(Scalar::Double))
}

fn narray_type(array: Value) -> Result<Option<Scalar>> {
    let code: u8 = array.funcall(id!("typecode"), ())?;
    Ok(HOST_TYPES.iter().find(|row| row.2 == code).map(|row| row.0))
}

/// A new array with the elements of `data`, of the `wanted` type or else their own.
pub fn array(engine: &Arc<Engine>, data: Value, wanted: Option<Scalar>) -> Result<Array> {
    if let Some(list) = RArray::from_value(data) {
        return from_list(engine, list, wanted, Scalar::Float);
    }
    if let Some(range) = magnus::Range::from_value(data) {
        let count = shape::extent(range.funcall(id!("size"), ())?, "the Range's size")?;
        Array::room(engine, &[count], wanted.unwrap_or(Scalar::Int))?;
        return from_list(engine, range.funcall(id!("to_a"), ())?, wanted, Scalar::Float);
    }
    let array = match objects::try_get::<Array>(data)? {
        Some(own) if Arc::ptr_eq(&own.engine, engine) => {
            return own.converted(wanted.unwrap_or(own.scalar));
        }
        Some(other) => {
            from_memory(engine, super::download::bytes(&other)?, Some(&other.shape), other.scalar)?
        }
        None if is_numo(data)? || is_narray(data)? => from_library(engine, data, wanted)?,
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
    wanted
        .filter(|wanted| *wanted != array.scalar)
        .map_or(Ok(array.clone()), |wanted| array.converted(wanted))
}

fn from_library(engine: &Arc<Engine>, mut data: Value, wanted: Option<Scalar>) -> Result<Array> {
    let mut extents: Shape =
        values::leaves(data.funcall(id!("shape"), ())?, usize::try_convert)?.into();
    let scalar = if is_numo(data)? {
        super::download::notice_numo()?;
        // Numo's masks have one bit an element, and ours one byte.
        if data.class().to_string() == "Numo::Bit" {
            data = super::download::numo_class(Scalar::UChar)?.funcall(id!("cast"), (data,))?;
        }
        HOST_TYPES
            .iter()
            .find(|(_, name, _)| data.class().to_string() == format!("Numo::{name}"))
            .map(|row| row.0)
    } else {
        // NArray lists the fastest axis first.
        extents.reverse();
        narray_type(data)?
    };
    match scalar {
        Some(Scalar::Double) if !engine.doubles && wanted.is_some() => {
            array(engine, data.funcall(id!("to_a"), ())?, wanted)
        }
        Some(scalar) => from_memory(
            engine,
            data,
            Some(&extents[..]).filter(|extents| !extents.is_empty()),
            scalar,
        ),
        None => {
            raise!(exception_arg_error, "no array type holds the elements of this {}", data.class())
        }
    }
}

/// Uploads host memory. A String is captured as it is now; anything else is waited for.
fn from_memory(
    engine: &Arc<Engine>,
    memory: Value,
    extents: Option<&[usize]>,
    scalar: Scalar,
) -> Result<Array> {
    if let Some(extents) = extents.filter(|extents| extents.contains(&0)) {
        return Array::new(engine, extents, scalar);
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
    let array = Array::new(engine, extents.unwrap_or(&[length / scalar.size()]), scalar)?;
    if array.size() > 0 {
        let (span, blocking) = (array.span(), magnus::RString::from_value(memory).is_none());
        span.mem.use_on(&engine.queue)?;
        let submission = engine.submission()?.blocking(blocking);
        let event = transfer(submission, &span, host, Direction::ToDevice)?.event;
        span.mem.first_write.note(event.as_ref())?;
    }
    Ok(array)
}

/// Unless a type is `wanted`, a list that holds a Float gets the type `floats`.
pub fn from_list(
    engine: &Arc<Engine>,
    list: RArray,
    wanted: Option<Scalar>,
    floats: Scalar,
) -> Result<Array> {
    let nested =
        std::iter::successors(Some(list), |outer| RArray::from_value(values::element(*outer, 0)));
    let extents = shape::checked(nested.take(shape::MOST_AXES + 1).map(RArray::len).collect())?;
    Array::room(engine, &extents, wanted.unwrap_or(Scalar::Char))?;
    let scalar = match wanted {
        Some(scalar) => scalar,
        None => {
            let mut widest = None;
            each_number(list, &extents, &mut |number| {
                widest = widest.max(Some(types::natural(number)));
                Ok(())
            })?;
            widest.filter(|widest| !widest.is_float()).unwrap_or(floats)
        }
    };
    let mut bytes = cl::info::zeroed::<u8>(Array::room(engine, &extents, scalar)?)?;
    let mut elements = bytes.chunks_exact_mut(scalar.size());
    each_number(list, &extents, &mut |number| {
        types::encode(scalar, number, elements.next().unwrap_or_default())
    })?;
    from_memory(engine, values::binary(&bytes), Some(&extents), scalar)
}

/// Visits the numbers of nested Arrays in order, checking that they have the shape `extents`.
fn each_number(
    list: RArray,
    extents: &[usize],
    visit: &mut impl FnMut(Number) -> Result<()>,
) -> Result<()> {
    let Some((count, inner)) = extents.split_first() else { return Ok(()) };
    if list.len() != *count {
        raise!(
            exception_arg_error,
            "the Array is ragged: a row has {} elements where the first has {count}",
            list.len()
        );
    }
    for item in (0..*count).map(|index| values::element(list, index)) {
        match (RArray::from_value(item), inner.is_empty()) {
            (None, true) => visit(types::required_number(item, "an element")?)?,
            (Some(row), false) => each_number(row, inner, visit)?,
            _ => raise!(
                exception_arg_error,
                "the Array is ragged: it mixes numbers and rows, at {}",
                values::describe(item)
            ),
        }
    }
    Ok(())
}
