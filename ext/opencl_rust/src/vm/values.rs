//! Reading and making Ruby's core values, without exceptions on the common path.

use crate::vm::base::{from_raw, id, protect, raise};
use crate::vm::{Result, nil, ruby};
use magnus::block::Proc;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{Fixnum, Integer, IntoValue, RArray, RString, Symbol, Value};
use std::ffi::c_long;
use std::ptr::null;

/// The limit on the nesting of Arrays, which also stops the walk of an Array that contains itself.
const MAX_DEPTH: usize = 32;

/// Returns `None` for nil and false, which both mean that an option was not given.
#[inline]
pub fn given(value: Value) -> Option<Value> {
    value.to_bool().then_some(value)
}

/// Reads an option with `read`, if it was given.
#[inline]
pub fn optional<T>(value: Value, read: impl FnOnce(Value) -> Result<T>) -> Result<Option<T>> {
    given(value).map(read).transpose()
}

/// Whether `value` is an immediate, with no heap object, as nil, a static Symbol and most numbers are.
#[inline]
pub fn is_immediate(value: Value) -> bool {
    rb_sys::SPECIAL_CONST_P(value.as_raw())
}

pub fn is_true(value: Value) -> bool {
    value.is_kind_of(ruby().class_true_class())
}

#[inline]
pub fn is_integer(value: Value) -> bool {
    Integer::from_value(value).is_some()
}

/// Describes a value for an error message: short numbers and lists in full, anything else by its class.
pub fn describe(value: Value) -> String {
    let is_simple = |value: Value| {
        rb_sys::SPECIAL_CONST_P(value.as_raw()) || value.is_kind_of(ruby().class_numeric())
    };
    let is_short_list = RArray::from_value(value)
        .is_some_and(|list| list.len() <= 16 && list.into_iter().all(is_simple));
    if is_simple(value) || is_short_list {
        let text = value.inspect();
        if text.len() <= 120 {
            return text;
        }
    }
    format!("an instance of {}", value.class())
}

/// Converts `value` through `to_int` to an integer of up to 64 bits, signed or not. `name` names the value in an error.
#[inline]
pub fn integer(value: Value, name: &str) -> Result<i128> {
    match Fixnum::from_value(value) {
        Some(small) => Ok(small.to_i64().into()),
        None => other_integer(value, name),
    }
}

fn other_integer(value: Value, name: &str) -> Result<i128> {
    // SAFETY: this accepts any value, and returns an Integer or nil.
    let converted = unsafe { protect(|| rb_sys::rb_check_to_int(value.as_raw())) }?;
    let Some(number) = Integer::from_value(converted) else {
        raise!(exception_type_error, "{name} must be an Integer, not {}", describe(value));
    };
    match number.to_i128() {
        Ok(number) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => Ok(number),
        _ => raise!(exception_range_error, "{name} is too large for 64 bits: {}", describe(value)),
    }
}

/// Element `index` of a list that Ruby code may shorten between calls; nil past its end.
#[inline]
pub fn element(list: RArray, index: usize) -> Value {
    // SAFETY: the slice is read at once, with no Ruby code in between.
    unsafe { list.as_slice() }.get(index).copied().unwrap_or_else(nil)
}

/// Visits one item, or every item of Arrays nested to any sensible depth.
pub fn each_leaf(value: Value, visit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
    fn walk(value: Value, depth: usize, visit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let Some(list) = RArray::from_value(value) else { return visit(value) };
        if depth == MAX_DEPTH {
            raise!(
                exception_arg_error,
                "a list is nested more than {MAX_DEPTH} deep, or contains itself"
            );
        }
        (0..list.len()).try_for_each(|index| walk(element(list, index), depth + 1, visit))
    }
    walk(value, 0, visit)
}

/// Maps `read` over a single item, or over every item of nested Arrays.
pub fn leaves<T>(value: Value, mut read: impl FnMut(Value) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    each_leaf(value, &mut |leaf| read(leaf).map(|item| items.push(item)))?;
    Ok(items)
}

/// [`leaves`] for an option. Returns an empty list if the option was not given.
pub fn optional_leaves<T>(value: Value, read: impl FnMut(Value) -> Result<T>) -> Result<Vec<T>> {
    given(value).map_or(Ok(Vec::new()), |value| leaves(value, read))
}

/// Visits each key and value of a Hash, or each pair of anything else with `to_a`.
pub fn each_pair(pairs: Value, mut visit: impl FnMut(Value, Value) -> Result<()>) -> Result<()> {
    for pair in pairs.funcall::<_, _, RArray>(id!("to_a"), ())? {
        let (key, value) = <(Value, Value)>::try_convert(pair)?;
        visit(key, value)?;
    }
    Ok(())
}

/// Copies a String's bytes. `name` names the value in an error.
pub fn bytes(value: Value, name: &str) -> Result<Vec<u8>> {
    // SAFETY: this accepts any value, and returns a String or nil.
    let converted = unsafe { protect(|| rb_sys::rb_check_string_type(value.as_raw())) }?;
    match RString::from_value(converted) {
        // SAFETY: the bytes are copied at once.
        Some(string) => Ok(unsafe { string.as_slice() }.to_vec()),
        None => raise!(exception_type_error, "{name} must be a String, not {}", describe(value)),
    }
}

/// Calls `look` with the bytes of a Symbol's name, without copying them.
#[inline]
pub fn with_name<T>(symbol: Symbol, look: impl FnOnce(&[u8]) -> T + Send) -> T {
    // SAFETY: a Symbol's name is a frozen String, which the Symbol keeps alive. `look` is `Send`, so it
    // holds no Ruby value through which it could start a compaction.
    look(unsafe {
        let name = rb_sys::rb_sym2str(symbol.as_raw());
        std::slice::from_raw_parts(
            rb_sys::RSTRING_PTR(name).cast(),
            rb_sys::RSTRING_LEN(name) as usize,
        )
    })
}

/// The bytes of a name given as a Symbol or a String.
pub fn name(value: Value, what: &str) -> Result<Vec<u8>> {
    match Symbol::from_value(value) {
        Some(symbol) => Ok(with_name(symbol, <[u8]>::to_vec)),
        None => bytes(value, what),
    }
}

#[inline]
pub fn to_ruby(item: impl IntoValue) -> Value {
    item.into_value_with(&ruby())
}

/// An Array of these items.
pub fn tuple<const N: usize>(items: [Value; N]) -> RArray {
    ruby().ary_new_from_values(&items)
}

/// A binary String of these bytes.
pub fn binary(bytes: &[u8]) -> Value {
    ruby().str_from_slice(bytes).as_value()
}

/// A binary String of `length` bytes that have not been written yet.
pub fn blank_string(length: usize) -> Result<Value> {
    let Ok(length) = c_long::try_from(length) else {
        raise!(exception_range_error, "{length} bytes are more than a String holds on this system");
    };
    // SAFETY: a null source asks for uninitialized bytes.
    unsafe { protect(|| rb_sys::rb_str_new(null(), length)) }
}

/// An empty Array with room for `capacity` items. It raises if Ruby cannot give that.
pub fn array_with_room(capacity: usize) -> Result<RArray> {
    let capacity = capacity.try_into().unwrap_or(c_long::MAX);
    // SAFETY: this accepts any capacity, and returns an Array.
    RArray::try_convert(unsafe { protect(|| rb_sys::rb_ary_new_capa(capacity)) }?)
}

/// Builds an Array of `make(item)` for each item. Each result is pushed at once, which protects it from garbage
/// collection.
pub fn array<T, V: IntoValue>(
    items: impl IntoIterator<Item = T>,
    mut make: impl FnMut(T) -> Result<V>,
) -> Result<Value> {
    let list = ruby().ary_new();
    items.into_iter().try_for_each(|item| list.push(make(item)?))?;
    Ok(list.as_value())
}

/// The block of the running method, if it has one.
pub fn block() -> Result<Option<Proc>> {
    ruby().block_given().then(|| ruby().block_proc()).transpose()
}

/// The ends of a Range, and whether it excludes the last.
#[inline]
pub fn range_parts(range: magnus::Range) -> (Value, Value, bool) {
    let (mut first, mut last, mut excludes_last) = (nil().as_raw(), nil().as_raw(), 0);
    // SAFETY: for a real Range this only reads its three fields, which are live values, and cannot raise.
    unsafe {
        rb_sys::rb_range_values(
            range.as_raw(),
            &raw mut first,
            &raw mut last,
            &raw mut excludes_last,
        );
        (from_raw(first), from_raw(last), excludes_last != 0)
    }
}
