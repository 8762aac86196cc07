//! Converts the driver's answer to a query into the Ruby value that the query's row in its table describes.

use crate::api::convert::enum_instance;
use crate::cl;
use crate::cl::base::{Explain, Info, InfoGetter};
use crate::cl::queries::{self, Named};
use crate::runtime::objects;
use crate::tables::queries::{Owner, Query, ResultType};
use crate::vm::base::id;
use crate::vm::host_memory::ffi;
use crate::vm::values::{self, to_ruby};
use crate::vm::{self, Result, nil, object};
use magnus::Value;
use magnus::prelude::*;

/// One Ruby method for a row of a query table.
#[derive(Clone, Copy)]
pub struct QueryMethod {
    pub query: &'static Query,
    /// Whether this is the `?` form of a boolean query, which returns true or false and not 1 or 0.
    pub is_predicate: bool,
}

impl QueryMethod {
    #[inline]
    pub fn param(self) -> u32 {
        self.query.param()
    }

    /// Asks the driver if the answer is a plain number or a boolean, and else returns `None`. This calls no Ruby code.
    #[inline]
    pub fn read_number(self, info: &Info<impl InfoGetter>) -> Option<cl::Result<u64>> {
        let number = match self.query.result_type() {
            ResultType::U32 => info.one::<u32>().map(u64::from),
            ResultType::U64 => info.one(),
            ResultType::Size => info.one::<usize>().map(|size| size as u64),
            ResultType::Bool => info.one::<u32>().map(|flag| (flag != 0).into()),
            ResultType::AnyBit => info.one::<u64>().map(|bits| (bits != 0).into()),
            _ => return None,
        };
        Some(self.explained(number))
    }

    /// The Ruby value for an answer of [`Self::read_number`].
    #[inline]
    pub fn wrap_number(self, number: u64) -> Value {
        if self.is_predicate { to_ruby(number != 0) } else { to_ruby(number) }
    }

    /// Asks the driver, and returns the answer as a Ruby value.
    pub fn answer(self, info: &Info<impl InfoGetter>) -> Result<Value> {
        match self.read_number(info) {
            Some(number) => Ok(self.wrap_number(number?)),
            None => self.other_answer(&info.erased()),
        }
    }

    /// Adds the query's name to an error.
    #[inline]
    fn explained<T>(self, outcome: cl::Result<T>) -> cl::Result<T> {
        outcome.explain(|| {
            format!(
                "the driver has no answer for {} ({:#x})",
                self.query.name().trim_start_matches('_'),
                self.param()
            )
        })
    }

    /// Asks for an answer that is not a plain number: text, a list, an enum, a struct or a handle.
    fn other_answer(self, info: &Info<&dyn InfoGetter>) -> Result<Value> {
        let binary = |bytes: &[u8]| Ok(values::binary(bytes));
        match self.query.result_type() {
            ResultType::I32 => Ok(to_ruby(self.explained(info.one::<i32>())?)),
            ResultType::Text => binary(&self.explained(info.c_string())?),
            ResultType::Split(separator) => {
                let text = self.explained(info.c_string())?;
                let words = text.split(|byte| *byte == separator).map(<[u8]>::trim_ascii);
                values::array(words.filter(|word| !word.is_empty()), binary)
            }
            ResultType::U32s => values::array(self.explained(info.many::<u32>())?, Ok),
            ResultType::U64s => values::array(self.explained(info.many::<u64>())?, Ok),
            ResultType::Sizes => values::array(self.explained(info.many::<usize>())?, Ok),
            ResultType::Words => values::array(self.explained(info.many::<isize>())?, Ok),
            ResultType::Texts => {
                values::array(self.explained(queries::texts(info, self.query))?, |text| {
                    binary(&text)
                })
            }
            ResultType::Address => ffi::pointer(self.explained(info.one())?),
            ResultType::Enum(class) => {
                enum_instance(class, self.explained(info.one::<i32>())?.into())
            }
            ResultType::Bits(class) => {
                enum_instance(class, self.explained(info.one::<u64>())?.into())
            }
            ResultType::Enums(class, 4) => enums(class, self.explained(info.many::<u32>())?),
            ResultType::Enums(class, _) => enums(class, self.explained(info.many::<u64>())?),
            ResultType::Version => vm::constant("Version")?
                .funcall(id!("from_int"), (self.explained(info.one::<u32>())?,)),
            ResultType::Record(class) => {
                new_struct(class, &self.explained(info.sized(struct_size(class)?))?)
            }
            ResultType::Records(class) => {
                let bytes = self.explained(info.many::<u8>())?;
                values::array(bytes.chunks_exact(struct_size(class)?.max(1)), |one| {
                    new_struct(class, one)
                })
            }
            ResultType::Handle(owner) => {
                Ok(wrap_named(self.explained(queries::object(info, self.query))?, owner))
            }
            ResultType::Devices => {
                objects::wrap_all(self.explained(queries::devices(info, self.query))?)
            }
            ResultType::Bytes
            | ResultType::U32
            | ResultType::U64
            | ResultType::Size
            | ResultType::Bool
            | ResultType::AnyBit => binary(&self.explained(info.many::<u8>())?),
        }
    }
}

/// An Array of instances of an Enum class. A 0 is only the list's terminator, and is left out.
fn enums(class: &str, numbers: Vec<impl Into<i128>>) -> Result<Value> {
    let numbers = numbers.into_iter().map(Into::into).filter(|number| *number != 0);
    values::array(numbers, |number| enum_instance(class, number))
}

fn struct_size(class: &str) -> Result<usize> {
    vm::constant(class)?.funcall(id!("size"), ())
}

fn new_struct(class: &str, bytes: &[u8]) -> Result<Value> {
    vm::constant(class)?.funcall(id!("new"), (ffi::copy_of(bytes)?,))
}

/// Wraps the OpenCL object that a query has answered with, or returns nil if there is none.
fn wrap_named(named: Option<Named>, owner: Owner) -> Value {
    match named {
        None => nil(),
        Some(Named::Platform(platform)) => object::wrap(platform),
        Some(Named::Device(device)) => object::wrap(device),
        Some(Named::Context(context)) => object::wrap(context),
        Some(Named::Queue(queue)) => object::wrap(queue),
        Some(Named::Program(program)) => object::wrap(program),
        Some(Named::Mem(mem)) if matches!(owner, Owner::Buffer) => objects::wrap_mem(mem),
        Some(Named::Mem(mem)) => object::wrap(mem),
    }
}
