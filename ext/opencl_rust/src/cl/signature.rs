//! A kernel's parameters, as far as the driver tells.

use super::info::{self, source};
use super::scalar::Numeric;
use super::{Platform, Raw, Result};
use crate::tables::constants::*;
use std::fmt;
use std::sync::OnceLock;

/// What a parameter takes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Takes {
    /// A `global` or `constant` pointer.
    Pointer,
    Local,
    Image,
    Pipe,
    Sampler,
    Queue,
    /// A number, vector or struct.
    Value,
    /// The driver withholds argument info.
    Unknown,
}

/// The type of a value, or of what a pointer points to.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    Numeric(Numeric),
    /// A struct or union of this size.
    Record(usize),
    Unknown,
}

pub struct Param {
    pub index: u32,
    pub name: String,
    pub type_name: String,
    pub takes: Takes,
    /// Whether the kernel cannot write through the pointer.
    pub read_only: bool,
    /// Unset for a typedef or struct until a probe has been built.
    pub resolved: OnceLock<Type>,
}

impl Param {
    pub fn all(kernel: Raw, platform: &Platform) -> Result<Vec<Self>> {
        let count = info::one::<u32>(source!(clGetKernelInfo(kernel, KERNEL_NUM_ARGS)))?;
        let read = |index| match (platform.version >= (1, 2)).then(|| Self::read(kernel, index)) {
            Some(Err(error)) if error.is_out_of_memory() => Err(error),
            Some(Ok(param)) => Ok(param),
            _ => Ok(Self::unknown(index)),
        };
        (0..count).map(read).collect()
    }

    fn unknown(index: u32) -> Self {
        let (name, type_name) = Default::default();
        Self {
            index,
            name,
            type_name,
            takes: Takes::Unknown,
            read_only: false,
            resolved: Type::Unknown.into(),
        }
    }

    fn read(kernel: Raw, index: u32) -> Result<Self> {
        let text = |param| info::text(source!(clGetKernelArgInfo(kernel, index, param)));
        let space =
            info::one(source!(clGetKernelArgInfo(kernel, index, KERNEL_ARG_ADDRESS_QUALIFIER)))?;
        let qualifiers: u64 =
            info::one(source!(clGetKernelArgInfo(kernel, index, KERNEL_ARG_TYPE_QUALIFIER)))?;
        let access =
            info::one(source!(clGetKernelArgInfo(kernel, index, KERNEL_ARG_ACCESS_QUALIFIER)))?;
        let type_name = text(KERNEL_ARG_TYPE_NAME)?;
        let pointer = type_name.ends_with('*');
        let accessed = [
            KERNEL_ARG_ACCESS_READ_ONLY,
            KERNEL_ARG_ACCESS_WRITE_ONLY,
            KERNEL_ARG_ACCESS_READ_WRITE,
        ];
        let takes = match (space, type_name.as_str()) {
            _ if qualifiers & KERNEL_ARG_TYPE_PIPE != 0 => Takes::Pipe,
            (_, "sampler_t") => Takes::Sampler,
            (_, "queue_t") => Takes::Queue,
            _ if !pointer && accessed.contains(&access) => Takes::Image,
            (KERNEL_ARG_ADDRESS_LOCAL, _) => Takes::Local,
            (KERNEL_ARG_ADDRESS_GLOBAL | KERNEL_ARG_ADDRESS_CONSTANT, _) => Takes::Pointer,
            _ => Takes::Value,
        };
        let read_only =
            qualifiers & KERNEL_ARG_TYPE_CONST != 0 || space == KERNEL_ARG_ADDRESS_CONSTANT;
        let name = text(KERNEL_ARG_NAME)?;
        let param = Self { index, name, type_name, takes, read_only, resolved: OnceLock::new() };
        if let Some(numeric) = Numeric::parse(param.base_type()) {
            param.resolved.get_or_init(|| Type::Numeric(numeric));
        } else if param.base_type() == "void" {
            param.resolved.get_or_init(|| Type::Unknown);
        }
        Ok(param)
    }

    /// The name of its type, or of the type that it points to.
    pub fn base_type(&self) -> &str {
        self.type_name.strip_suffix('*').unwrap_or(&self.type_name).trim()
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        let space = if self.takes == Takes::Local { "local " } else { "" };
        match self.takes {
            Takes::Unknown => Ok(()),
            _ => write!(f, " ({space}{} {})", self.type_name, self.name),
        }
    }
}
