//! Views, elements and rearrangements.

use super::elementwise::Operand;
use super::prelude::*;
use super::{download, reduce, upload};
use magnus::rb_sys::AsRawValue;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?;
        "[]" => element / 1,
        "[]=" => assign / 2,
        "reshape" => reshape / any,
        "transpose" => transpose / any,
        "take" => take / 1,
    );
    Ok(())
}

/// What `index` covers along the first axis. A single element has an empty shape.
fn part(array: &Array, index: Value) -> Result<Array> {
    let (length, inner) = (array.shape[0] as i128, &array.shape[1..]);
    let place = |given| {
        values::integer(given, "an index")
            .map(|place| if place < 0 { place + length } else { place })
    };
    let outside = || {
        let message =
            format!("index {} is out of range for an axis of size {length}", index.inspect());
        Err(magnus::Error::new(ruby().exception_index_error(), message))
    };
    let Some(range) = magnus::Range::from_value(index) else {
        if !index.is_kind_of(ruby().class_integer()) {
            raise!(
                exception_type_error,
                "an index is an Integer or a Range, not {}; see take and select",
                values::describe(index)
            );
        }
        let place = place(index)?;
        return if (0..length).contains(&place) {
            Ok(array.view(place as usize * shape::size(inner), inner))
        } else {
            outside()
        };
    };
    let start = optional(range.beg()?, place)?.unwrap_or(0);
    let end = optional(range.end()?, place)?.map_or(length, |end| end + i128::from(!range.excl()));
    if !(0..=length).contains(&start) || !(0..=length).contains(&end) {
        return outside();
    }
    Ok(array.view(
        start as usize * shape::size(inner),
        &[&[(end - start).max(0) as usize], inner].concat(),
    ))
}

/// Wraps a view, which is frozen if its array is.
fn view_of(this: Value, view: Array) -> Value {
    let view = to_ruby(view);
    if this.is_frozen() {
        view.freeze();
    }
    view
}

fn element(this: Value, index: Value) -> Result<Value> {
    let part = part(&*get(this)?, index)?;
    if !part.shape.is_empty() {
        return Ok(view_of(this, part));
    }
    Ok(download::numbers(&part)?.first().map_or_else(nil, |number| types::to_ruby(*number)))
}

fn assign(this: Value, index: Value, given: Value) -> Result<()> {
    this.check_frozen()?;
    let mut part = part(&*get(this)?, index)?;
    if part.shape.is_empty() {
        part = part.flat();
    }
    let source = match RArray::from_value(given) {
        Some(_) => Operand::Array(upload::array(&part.engine, given, Some(part.scalar))?),
        None => Operand::read(&part.engine, given, part.scalar)?,
    };
    match source {
        Operand::Number(number) => part.fill(number),
        Operand::Array(source) => {
            source.as_expression(part.scalar)?.stretch_to(&part.shape)?.map_into("assign", &part)
        }
    }
}

/// A view of the same elements. One size may be -1, nil or true, and is then worked out.
fn reshape(this: Value, args: &[Value]) -> Result<Value> {
    let array = get::<Array>(this)?;
    let is_open = |size: Value| {
        size.is_nil()
            || size.is_kind_of(ruby().class_true_class())
            || size.as_raw() == to_ruby(-1).as_raw()
    };
    let read = |size| {
        if is_open(size) { Ok(None) } else { shape::extent(size, "a size in a shape").map(Some) }
    };
    let given = values::leaves(ruby().ary_new_from_values(args).as_value(), read)?;
    let known = shape::size(&given.iter().flatten().copied().collect::<Shape>());
    let extents = shape::checked(
        given.iter().map(|size| size.unwrap_or(array.size() / known.max(1))).collect(),
    )?;
    if shape::size(&extents) != array.size()
        || given.iter().filter(|size| size.is_none()).count() > 1
    {
        let asked =
            ruby().ary_new_from_values(args).funcall::<_, _, Value>(id!("flatten"), ())?.inspect();
        raise!(
            exception_arg_error,
            "the shape {asked} does not hold the {} elements of {:?}",
            array.size(),
            array.shape
        );
    }
    Ok(view_of(this, array.view(0, &extents)))
}

/// A new array with the axes in the order given, or reversed.
fn transpose(This(array): This<Array>, args: &[Value]) -> Result<Array> {
    let mut order = values::leaves(ruby().ary_new_from_values(args).as_value(), |axis| {
        shape::axis(axis, &array.shape)
    })?;
    let rank = array.shape.len();
    if order.is_empty() {
        order.extend((0..rank).rev());
    }
    if order.len() != rank || (0..rank).any(|axis| !order.contains(&axis)) {
        raise!(
            exception_arg_error,
            "{order:?} is not an order of the axes of the shape {:?}",
            array.shape
        );
    }
    let permuted = |sizes: &[usize]| order.iter().map(|axis| sizes[*axis]).collect::<Shape>();
    walked(&array, &permuted(&array.shape), permuted(&shape::strides(&array.shape)), "transpose")
}

/// A new array of shape `extents`, read from `array` with these strides.
pub fn walked(array: &Array, extents: &[usize], strides: Shape, name: &str) -> Result<Array> {
    let input = Input::Strided(array.clone(), strides);
    Expression::new(&array.engine, "a", [("a", input)], array.scalar)?
        .stretch_to(extents)?
        .map(name)
}

/// The elements at these places of the flattened array. A negative place counts from the end.
fn take(This(array): This<Array>, places: Value) -> Result<Array> {
    let Operand::Array(places) = Operand::read(&array.engine, places, Scalar::Int)? else {
        raise!(exception_type_error, "take needs an array of indices, not a number");
    };
    if places.size() == 0 {
        return array.sibling(&places.shape, array.scalar);
    }
    if places.scalar.is_float() {
        raise!(exception_type_error, "indices must be integers, not :{}", places.scalar.name());
    }
    let place = "(at < 0 ? size + (ulong)at : (ulong)at)";
    let inputs = || {
        vec![
            ("at", (&places).into()),
            ("size", Input::Number(Scalar::ULong, Number::Int(array.size() as i128))),
        ]
    };
    let outside =
        Expression::new(&array.engine, &format!("{place} >= size"), inputs(), Scalar::UChar)?;
    if let Some(first) = reduce::first_true(outside)? {
        let index = download::numbers(&places.view(first, &[1]))?
            .first()
            .and_then(|number| number.whole())
            .unwrap_or_default();
        raise!(
            exception_index_error,
            "index {index} is out of range for an array of size {}",
            array.size()
        );
    }
    let inputs = inputs().into_iter().chain([("table", Input::Table((*array).clone()))]);
    Expression::new(&array.engine, &format!("table[{place}]"), inputs, array.scalar)?.map("take")
}
