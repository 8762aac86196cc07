//! Arguments whose bytes are copied to the kernel: numbers, vectors and structs.

use super::{Site, WORD, plain_number};
use crate::api::prelude::*;
use crate::cl::kernel::{Arg, blank};
use crate::cl::scalar::{Number, Numeric, Scalar};
use crate::cl::signature::{Takes, Type};
use magnus::Float;

/// No device takes more than this by value.
const LARGEST_VALUE: usize = 1 << 16;

impl Site<'_> {
    /// `count` numbers, for a scalar or a vector.
    #[inline]
    pub(super) fn numbers(
        &self,
        value: Value,
        count: usize,
        lane: impl Fn(usize) -> Value,
    ) -> Result<Arg> {
        if !self.takes(Takes::Value) {
            return self.wrong_kind(value);
        }
        match self.declared()? {
            Type::Numeric(declared) if declared.width == count => {
                self.encode(value, declared, |index| plain_number(lane(index)))
            }
            Type::Unknown => {
                let kind = if Float::from_value(lane(0)).is_some() { "Float" } else { "Int" };
                raise!(
                    exception_type_error,
                    "{}: the driver does not tell this parameter's type, so {} cannot be converted. Wrap it in \
                     the class of the right type, such as OpenCL::{kind}{count}.new(...)",
                    self.place(),
                    values::describe(value)
                )
            }
            _ => self.wrong_kind(value),
        }
    }

    #[inline]
    fn encode(
        &self,
        value: Value,
        declared: Numeric,
        lane: impl Fn(usize) -> Result<Option<Number>>,
    ) -> Result<Arg> {
        let mut bytes = blank(declared.size());
        for (index, into) in
            bytes.chunks_exact_mut(declared.scalar.size()).take(declared.width).enumerate()
        {
            let Some(number) = lane(index)? else { return self.wrong_kind(value) };
            if declared.scalar.encode(number, into).is_none() {
                let shown =
                    if ffi::is_struct(value)? { value.inspect() } else { values::describe(value) };
                let fault = if number.whole().is_none() && !declared.scalar.is_float() {
                    "is not a whole number, so it cannot be passed as"
                } else {
                    "is outside the range of"
                };
                raise!(exception_range_error, "{}: {shown} {fault} {declared}", self.place());
            }
        }
        Ok(Arg::Bytes(bytes))
    }

    /// An instance of a vector class. Its bits pass as they are, unless they would be read as another
    /// kind of number.
    #[inline(never)]
    pub(super) fn vector(&self, value: Value, given: Numeric) -> Result<Arg> {
        if !self.takes(Takes::Value) {
            return self.wrong_kind(value);
        }
        let (declared, mut bytes) = (self.declared()?, blank(given.size()));
        if !ffi::read_struct(value, &mut bytes)? {
            refuse!(
                INVALID_ARG_VALUE,
                "{}: this {} views memory that is NULL or freed",
                self.place(),
                value.class()
            );
        }
        let as_bits = |scalar: Scalar| !scalar.is_float() || scalar == Scalar::Half;
        match declared {
            Type::Numeric(declared) if declared.size() != given.size() => {
                self.wrong_size(value, given.size(), declared.size())
            }
            Type::Sampler => self.wrong_kind(value),
            Type::Record { size, .. } if size != given.size() => {
                self.wrong_size(value, given.size(), size)
            }
            Type::Numeric(declared)
                if declared.scalar != given.scalar
                    && !(as_bits(declared.scalar) && as_bits(given.scalar)) =>
            {
                if declared.scalar.size() != given.scalar.size() {
                    return self.wrong_kind(value);
                }
                self.encode(value, declared, |lane| {
                    Ok(given.scalar.decode(&bytes[lane * given.scalar.size()..]))
                })
            }
            _ => Ok(Arg::Bytes(bytes)),
        }
    }

    /// A struct, a String, or what a pointer points to.
    pub(super) fn raw_bytes(&self, value: Value, size: Option<usize>) -> Result<Arg> {
        let memory_like = magnus::RString::from_value(value).is_some()
            || value.respond_to(id!("to_ptr"), false)?
            || size.is_some();
        if !self.takes(Takes::Value) || !memory_like || value.respond_to("_expose", true)? {
            return self.wrong_kind(value);
        }
        let wanted = match self.declared()? {
            Type::Numeric(numeric) => Some(numeric.size()),
            Type::Record { size, .. } => Some(size),
            Type::Sampler => return self.wrong_kind(value),
            Type::Unknown => None,
        };
        // A bare pointer has always stood for as many bytes as a pointer has.
        let size = size.or(ffi::is_pointer(value)?.then_some(wanted.unwrap_or(WORD)));
        if size.is_none()
            && magnus::RString::from_value(value).is_some()
            && matches!(self.declared()?, Type::Numeric(_))
        {
            return self.wrong_kind(value);
        }
        let bytes = host::small_value(value, size, LARGEST_VALUE, &self.place())?;
        match wanted {
            Some(wanted) if wanted != bytes.len() => self.wrong_size(value, bytes.len(), wanted),
            _ => Ok(Arg::Bytes(bytes)),
        }
    }
}
