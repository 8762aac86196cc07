//! Bringing arrays to the host. Each of these waits.

use super::mailbox;
use super::prelude::*;
use super::upload::HOST_TYPES;
use crate::runtime::transfer::transfer;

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
pub fn read_into(engine: &Engine, span: Span, memory: Value) -> Result<Value> {
    cl::library::open()?;
    if span.size > 0 {
        let host = Host::take(memory, Access::Write)?;
        span.mem.use_on(&engine.queue)?;
        transfer(engine.submission()?.blocking(true), &span, host, Direction::ToHost)?;
        span.mem.first_write.must_not_have_failed()?;
    }
    Ok(memory)
}

/// The elements as a binary String.
pub fn bytes(array: &Array) -> Result<Value> {
    let span = array.span();
    read_into(&array.engine, span.clone(), values::blank_string(span.size)?)
}

/// The same, as Rust's own.
pub fn fetch(array: &Array) -> Result<Vec<u8>> {
    match mailbox::fetch(&array.engine, array.span())? {
        Some(small) => Ok(small),
        None => values::bytes(bytes(array)?, ""),
    }
}

pub fn numbers(array: &Array) -> Result<Vec<Number>> {
    Ok(fetch(array)?
        .chunks_exact(array.scalar.size())
        .filter_map(|element| array.scalar.decode(element))
        .collect())
}

fn to_binary(This(array): This<Array>) -> Result<Value> {
    bytes(&array)
}

fn to_a(This(array): This<Array>) -> Result<Value> {
    fn nest(bytes: &[u8], extents: &[usize], scalar: Scalar) -> Result<Value> {
        let Some((count, inner)) = extents.split_first() else {
            return Ok(scalar.decode(bytes).map_or_else(nil, types::to_ruby));
        };
        let row = shape::size(inner) * scalar.size();
        let list = values::array_with_room(*count)?;
        (0..*count)
            .try_for_each(|index| list.push(nest(&bytes[index * row..][..row], inner, scalar)?))?;
        Ok(list.as_value())
    }
    nest(&fetch(&array)?, &array.shape, array.scalar)
}

fn library(feature: &str, name: &str) -> Result<Value> {
    if !ruby().class_object().funcall::<_, _, bool>(id!("const_defined?"), (name,))? {
        ruby().class_object().funcall::<_, _, Value>(id!("require"), (feature,))?;
    }
    ruby().class_object().funcall(id!("const_get"), (name,))
}

pub fn numo_class(scalar: Scalar) -> Result<Value> {
    let name = HOST_TYPES.iter().find(|row| row.0 == scalar).map_or("", |row| row.1);
    let class = library("numo/narray", &format!("Numo::{name}"))?;
    notice_numo()?;
    Ok(class)
}

/// Lets the Ruby layer prepare Numo, which may have been loaded after the last Compute was made.
pub fn notice_numo() -> Result<()> {
    vm::constant("NumoOperand")?.funcall::<_, _, Value>(id!("register"), ()).map(drop)
}

fn to_numo(This(array): This<Array>) -> Result<Value> {
    let extents = values::array(array.shape.iter().copied(), Ok)?;
    read_into(
        &array.engine,
        array.span(),
        numo_class(array.scalar)?.funcall(id!("new"), (extents,))?,
    )
}

/// NArray has five real types, so others become the next that holds them.
fn to_narray(This(array): This<Array>) -> Result<Value> {
    let scalar = match array.scalar {
        Scalar::Char => Scalar::Short,
        Scalar::UShort => Scalar::Int,
        Scalar::UInt | Scalar::Long | Scalar::ULong => {
            raise!(
                exception_type_error,
                "NArray has no type for :{}; use astype first, or to_numo",
                array.scalar.name()
            )
        }
        own => own,
    };
    let held = if scalar == array.scalar { (*array).clone() } else { array.converted(scalar)? };
    let code = HOST_TYPES.iter().find(|row| row.0 == scalar).map_or(0, |row| row.2);
    let args: Vec<_> = [usize::from(code)]
        .iter()
        .chain(array.shape.iter().rev())
        .map(|number| to_ruby(*number))
        .collect();
    read_into(
        &array.engine,
        held.span(),
        library("narray", "NArray")?.funcall(id!("new"), &args[..])?,
    )
}
