//! Reading and making Ruby's core values, without exceptions on the common path.

use super::{AsRawValue, RArray, RString, ReprValue, Result, Value, protect, ruby};
use magnus::{Fixnum, Integer};

/// Deeper than any list that a person nests, and the end of one that contains itself.
const DEEPEST: usize = 32;

/// nil and false both mean that an option was not given.
#[inline]
pub fn given(value: Value) -> Option<Value> {
    value.to_bool().then_some(value)
}

/// Reads an option with `read`, if it was given.
#[inline(always)]
pub fn optional<T>(value: Value, read: impl FnOnce(Value) -> Result<T>) -> Result<Option<T>> {
    given(value).map(read).transpose()
}

pub fn class_name(value: Value) -> String {
    if value.is_nil() { "nil".into() } else { value.class().to_string() }
}

/// A value for a message: short ones in full, others by class.
pub fn describe(value: Value) -> String {
    let simple = |value: Value| {
        rb_sys::SPECIAL_CONST_P(value.as_raw()) || value.is_kind_of(ruby().class_numeric())
    };
    let short = RArray::from_value(value)
        .is_some_and(|list| list.len() <= 16 && list.into_iter().all(simple));
    match (simple(value) || short).then(|| value.inspect()) {
        Some(text) if text.len() <= 120 => text,
        _ => format!("an instance of {}", class_name(value)),
    }
}

/// An Integer of up to 64 bits, signed or not, through `to_int`.
#[inline(always)]
pub fn integer(value: Value, name: &str) -> Result<i128> {
    match Fixnum::from_value(value) {
        Some(small) => Ok(small.to_i64().into()),
        None => other_integer(value, name),
    }
}

fn other_integer(value: Value, name: &str) -> Result<i128> {
    // SAFETY: `protect` catches what `to_int` raises.
    let Some(number) =
        Integer::from_value(protect(|| unsafe { rb_sys::rb_check_to_int(value.as_raw()) })?)
    else {
        raise!(exception_type_error, "{name} must be an Integer, not {}", describe(value));
    };
    match number.to_i128() {
        Ok(number) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => Ok(number),
        _ => raise!(exception_range_error, "{name} is too large for 64 bits: {}", describe(value)),
    }
}

/// Element `index` of a list that Ruby code may shorten between calls; nil past its end.
#[inline(always)]
pub fn element(list: RArray, index: usize) -> Value {
    // SAFETY: the slice is read at once, with no Ruby code in between.
    unsafe { list.as_slice() }.get(index).copied().unwrap_or_else(super::nil)
}

/// Visits one item, or every item of Arrays nested to any sensible depth.
pub fn each_leaf(value: Value, visit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
    fn walk(value: Value, depth: usize, visit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
        let Some(list) = RArray::from_value(value) else { return visit(value) };
        if depth == DEEPEST {
            raise!(
                exception_arg_error,
                "a list is nested more than {DEEPEST} deep, or contains itself"
            );
        }
        (0..list.len()).try_for_each(|index| walk(element(list, index), depth + 1, visit))
    }
    walk(value, 0, visit)
}

pub fn leaves<T>(value: Value, mut read: impl FnMut(Value) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    each_leaf(value, &mut |leaf| read(leaf).map(|item| items.push(item)))?;
    Ok(items)
}

/// A copy of a String's bytes.
pub fn bytes(value: Value, name: &str) -> Result<Vec<u8>> {
    // SAFETY: `protect` catches what `to_str` raises.
    match RString::from_value(protect(|| unsafe { rb_sys::rb_check_string_type(value.as_raw()) })?)
    {
        // SAFETY: the bytes are copied at once.
        Some(string) => Ok(unsafe { string.as_slice() }.to_vec()),
        None => raise!(exception_type_error, "{name} must be a String, not {}", describe(value)),
    }
}

/// Shows the bytes of a Symbol's name to `look`, which must not run Ruby code.
#[inline]
pub fn with_name<T>(symbol: magnus::Symbol, look: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: a Symbol's name is a frozen String, and nothing moves it before Ruby code runs again.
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
    magnus::Symbol::from_value(value)
        .map_or_else(|| bytes(value, what), |symbol| Ok(with_name(symbol, <[u8]>::to_vec)))
}

pub fn binary(bytes: &[u8]) -> Value {
    ruby().str_from_slice(bytes).as_value()
}

/// A binary String of `length` bytes that have not been written yet.
pub fn blank_string(length: usize) -> Result<Value> {
    let length = length.try_into().unwrap_or(std::ffi::c_long::MAX);
    // SAFETY: a null source asks for uninitialized bytes, and `protect` catches NoMemoryError.
    protect(|| unsafe { rb_sys::rb_str_new(std::ptr::null(), length) })
}

/// An Array of what `make` gives for each item. The Array keeps earlier results from the collector.
pub fn array<T, V: magnus::IntoValue>(
    items: impl IntoIterator<Item = T>,
    mut make: impl FnMut(T) -> Result<V>,
) -> Result<Value> {
    let list = ruby().ary_new();
    items.into_iter().try_for_each(|item| list.push(make(item)?))?;
    Ok(list.as_value())
}

/// The block of the running method, if it has one.
pub fn block() -> Result<Option<Value>> {
    ruby().block_given().then(|| ruby().block_proc().map(ReprValue::as_value)).transpose()
}
