//! Turns a Ruby value into a kernel argument of the parameter's declared type, or says why it is none.

mod by_reference;
mod by_value;
mod number;

pub use number::{init, plain_number};

use super::prelude::*;
use crate::cl::kernel::{Arg, Entry, blank};
use crate::cl::scalar::Numeric;
use crate::cl::signature::{Param, Takes, Type};
use number::{immediate, vector_type};

const WORD: usize = size_of::<usize>();

/// One parameter of one kernel.
pub struct Site<'a> {
    pub program: &'a Arc<Program>,
    pub entry: &'a Entry,
    pub param: &'a Param,
}

impl Site<'_> {
    /// Converts the commonest arguments straight into `slot`, and says whether `value` was one. Moving
    /// an `Arg` that has just been written stalls the processor, for a good part of a launch.
    #[inline(always)]
    pub fn convert_common(&self, value: Value, slot: &mut Arg) -> Result<bool> {
        if let Some(mem) = objects::try_get::<Mem>(value)? {
            self.must_take(value, &mem)?;
            *slot = Arg::Mem(mem);
            return Ok(true);
        }
        let (Takes::Value, Some(&Type::Numeric(declared))) =
            (self.param.takes, self.param.resolved.get())
        else {
            return Ok(false);
        };
        *slot = Arg::Bytes(blank(declared.size()));
        let Arg::Bytes(bytes) = slot else { return Ok(false) };
        Ok(match immediate(value) {
            Some(number) => declared.width == 1 && declared.scalar.encode(number, bytes).is_some(),
            None => vector_type(value.class()) == Some(declared) && ffi::read_struct(value, bytes)?,
        })
    }

    /// Converts any argument.
    #[inline(never)]
    pub fn convert(&self, value: Value, size: Option<usize>) -> Result<Arg> {
        if let (None, Some(given)) = (size, vector_type(value.class())) {
            return self.vector(value, given);
        }
        if size.is_none() && immediate(value).is_some() {
            return self.numbers(value, 1, |_| value);
        }
        if value.is_nil() {
            return self.nothing(value, size);
        }
        if let Some(items) = RArray::from_value(value) {
            let first = values::element(items, 0);
            return match items.len() {
                1 | 2
                    if size.is_none()
                        && RArray::from_value(first).is_none()
                        && plain_number(first)?.is_none() =>
                {
                    self.convert(first, self.size(values::element(items, 1))?)
                }
                count => self.numbers(value, count, |lane| values::element(items, lane)),
            };
        }
        if let Some(arg) = self.handle(value)? {
            return match size {
                Some(size) if size != WORD && !matches!(arg, Arg::Shared(..)) => {
                    self.wrong_size(value, size, WORD)
                }
                _ => Ok(arg),
            };
        }
        if ffi::is_struct(value)? {
            let mut classes = std::iter::successors(Some(value.class()), |class| {
                RClass::from_value(class.superclass().ok()?.as_value())
            });
            match classes.find_map(vector_type) {
                Some(given) if size.is_none_or(|size| size == given.size()) => {
                    return self.vector(value, given);
                }
                _ => {}
            }
        } else if plain_number(value)?.is_some() {
            return match self.numbers(value, 1, |_| value)? {
                Arg::Bytes(bytes) if size.is_some_and(|size| size != bytes.len()) => {
                    self.wrong_size(value, size.unwrap_or_default(), bytes.len())
                }
                arg => Ok(arg),
            };
        }
        self.raw_bytes(value, size)
    }

    #[inline(always)]
    pub fn size(&self, size: Value) -> Result<Option<usize>> {
        optional(size, |size| {
            number_or(
                crate::tables::errors::INVALID_ARG_SIZE,
                size,
                &format!("the size for {}", self.place()),
            )
        })
    }

    fn place(&self) -> String {
        self.entry.place(self.param)
    }

    #[inline(always)]
    fn takes(&self, takes: Takes) -> bool {
        self.param.takes == takes || self.param.takes == Takes::Unknown
    }

    #[inline]
    fn declared(&self) -> Result<Type> {
        crate::runtime::types::declared(self.program, self.entry, self.param)
    }

    #[cold]
    fn wrong_kind<T>(&self, value: Value) -> Result<T> {
        let wanted = match (self.param.takes, self.param.resolved.get()) {
            (Takes::Pointer, _) if value.is_nil() => {
                format!("a Buffer, an SVM pointer, or [nil, {WORD}] for a NULL pointer")
            }
            (Takes::Pointer, _) => "a Buffer or an SVM pointer".into(),
            (Takes::Local, _) => "a size of local memory, as [nil, bytes]".into(),
            (Takes::Image, _) => "an Image".into(),
            (Takes::Pipe, _) => "a Pipe".into(),
            (Takes::Sampler, _) | (_, Some(Type::Sampler)) => "a Sampler".into(),
            (Takes::Queue, _) => "a CommandQueue".into(),
            (_, Some(Type::Numeric(Numeric { width: 1, .. }))) => "a number".into(),
            (_, Some(Type::Numeric(Numeric { width, .. }))) => {
                format!("an Array of {width} numbers")
            }
            _ => "a value, such as an FFI::Struct".into(),
        };
        raise!(
            exception_type_error,
            "{} takes {wanted}, not {}",
            self.place(),
            values::describe(value)
        )
    }

    #[cold]
    fn wrong_size<T>(&self, value: Value, given: usize, wanted: usize) -> Result<T> {
        refuse!(
            INVALID_ARG_SIZE,
            "{} has a size of {wanted} bytes, but got {given} from {}",
            self.place(),
            values::describe(value)
        )
    }
}
