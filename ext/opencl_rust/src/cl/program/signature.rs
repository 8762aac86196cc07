//! A kernel's parameters, as reported by `clGetKernelArgInfo`.

use crate::cl::base::handle::KernelKind;
use crate::cl::base::info::ask;
use crate::cl::base::{Handle, Info, InfoGetter, Numeric, Result};
use crate::cl::objects::Platform;
use crate::tables::constants::{
    CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ACCESS_READ_WRITE, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_PIPE,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
};
use std::fmt;
use std::sync::OnceLock;

/// The kind of argument that a parameter takes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum ParamKind {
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

/// The type of a value, or of what a pointer points to. For a pointer to arrays ("rows"), the type of their elements.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Type {
    Numeric(Numeric),
    /// A struct or union.
    Record {
        size: usize,
        alignment: usize,
    },
    /// A typedef of `sampler_t`, which drivers report as a value.
    Sampler,
    Unknown,
}

impl Type {
    /// The type's alignment in bytes.
    pub fn alignment(self) -> usize {
        match self {
            Self::Numeric(numeric) => numeric.size(),
            Self::Record { alignment, .. } => alignment.max(1),
            Self::Sampler | Self::Unknown => 1,
        }
    }
}

/// Qualifiers that drivers include in the type name of a pointer to arrays.
const QUALIFIERS: [&str; 10] = [
    "const",
    "volatile",
    "restrict",
    "global",
    "__global",
    "constant",
    "__constant",
    "local",
    "__local",
    "__private",
];

/// A type name as drivers report it, such as `const __global float[2]*`, taken apart.
#[derive(Debug, PartialEq)]
struct TypeName {
    /// The element type: `float` in the example.
    base: String,
    /// The array dimensions: `[2]` in the example. Empty for other types.
    row_lengths: String,
    is_pointer: bool,
    is_const: bool,
}

impl TypeName {
    fn parse(reported: &str) -> Self {
        let rows = reported.find('[').zip(reported.rfind(']'));
        let (head, row_lengths) = match rows {
            Some((open, close)) if open < close => (&reported[..open], &reported[open..=close]),
            _ => (reported.strip_suffix('*').unwrap_or(reported), ""),
        };
        let head = if rows.is_some() { head.replace(['(', '*', ')'], " ") } else { head.into() };
        let base: Vec<_> =
            head.split_whitespace().filter(|word| !QUALIFIERS.contains(word)).collect();
        Self {
            base: base.join(" "),
            row_lengths: row_lengths.into(),
            is_pointer: reported.contains('*'),
            is_const: head.split_whitespace().next() == Some("const"),
        }
    }
}

pub struct Param {
    pub index: u32,
    pub name: String,
    pub type_name: String,
    /// The type's name without qualifiers, `*` or array dimensions.
    pub base_type: String,
    pub kind: ParamKind,
    /// A `KERNEL_ARG_ADDRESS_*` constant.
    pub address_space: u32,
    /// A `KERNEL_ARG_ACCESS_*` constant.
    pub access: u32,
    /// Whether the pointer is declared `const` or `constant`.
    pub read_only: bool,
    /// Whether the source never casts that `const` away. Unset until the parameter is given something other than a
    /// Buffer.
    pub(super) keeps_const: OnceLock<bool>,
    /// The meaning of `base_type`. For a typedef or struct it is unset until `typedef.rs` has asked the compiler.
    pub resolved: OnceLock<Type>,
}

impl Handle<KernelKind> {
    /// A query about the parameter at `index`.
    pub fn arg_info(
        &self,
        platform: &Platform,
        index: u32,
        param: u32,
    ) -> Result<Info<impl InfoGetter>> {
        platform.require((1, 2), "clGetKernelArgInfo")?;
        // SAFETY: the handle is live, the platform has the function, and `Info` passes the size of its memory.
        Ok(unsafe { ask!(clGetKernelArgInfo(self.raw(), index); param) })
    }
}

impl Param {
    /// Whether the kernel may write through the pointer, according to its declaration and any analysis done so far.
    pub fn may_be_written(&self) -> bool {
        !self.read_only || self.keeps_const.get() == Some(&false)
    }

    /// Reads the kernel's `count` parameters. A parameter that the driver does not describe is [`ParamKind::Unknown`].
    pub(super) fn read_all(
        kernel: &Handle<KernelKind>,
        count: u32,
        platform: &Platform,
    ) -> Result<Vec<Self>> {
        let read = |index| match Self::read(kernel, index, platform) {
            Err(error) if !error.is_out_of_memory() => Ok(Self::unknown(index)),
            outcome => outcome,
        };
        (0..count).map(read).collect()
    }

    fn unknown(index: u32) -> Self {
        Self {
            index,
            name: String::new(),
            type_name: String::new(),
            base_type: String::new(),
            address_space: CL_KERNEL_ARG_ADDRESS_PRIVATE,
            access: CL_KERNEL_ARG_ACCESS_NONE,
            kind: ParamKind::Unknown,
            read_only: false,
            keeps_const: OnceLock::new(),
            resolved: Type::Unknown.into(),
        }
    }

    fn read(kernel: &Handle<KernelKind>, index: u32, platform: &Platform) -> Result<Self> {
        let info = |param| kernel.arg_info(platform, index, param);
        let text = |param| info(param)?.text();
        let space = info(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.one()?;
        let qualifiers: u64 = info(CL_KERNEL_ARG_TYPE_QUALIFIER)?.one()?;
        let access = info(CL_KERNEL_ARG_ACCESS_QUALIFIER)?.one()?;
        let TypeName { base, row_lengths, is_pointer, is_const } =
            TypeName::parse(&text(CL_KERNEL_ARG_TYPE_NAME)?);
        let type_name = format!("{base}{row_lengths}{}", if is_pointer { "*" } else { "" });
        let accessed = [
            CL_KERNEL_ARG_ACCESS_READ_ONLY,
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            CL_KERNEL_ARG_ACCESS_READ_WRITE,
        ];
        let kind = match (space, type_name.as_str()) {
            _ if qualifiers & u64::from(CL_KERNEL_ARG_TYPE_PIPE) != 0 => ParamKind::Pipe,
            (_, "sampler_t") => ParamKind::Sampler,
            (_, "queue_t") => ParamKind::Queue,
            _ if !is_pointer && accessed.contains(&access) => ParamKind::Image,
            (CL_KERNEL_ARG_ADDRESS_LOCAL, _) => ParamKind::Local,
            (CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT, _) => {
                ParamKind::Pointer
            }
            _ => ParamKind::Value,
        };
        let read_only = is_const
            || qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
            || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
        let resolved = match Numeric::parse(&base) {
            Some(numeric) => Type::Numeric(numeric).into(),
            None if base == "void" || base.contains('*') => Type::Unknown.into(),
            None => OnceLock::new(),
        };
        Ok(Self {
            index,
            name: text(CL_KERNEL_ARG_NAME)?,
            type_name,
            base_type: base,
            kind,
            address_space: space,
            access,
            read_only,
            keeps_const: OnceLock::new(),
            resolved,
        })
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        let space = if self.kind == ParamKind::Local { "local " } else { "" };
        match self.kind {
            ParamKind::Unknown => Ok(()),
            _ => write!(f, " ({space}{} {})", self.type_name, self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(reported: &str) -> (String, String, bool, bool) {
        let TypeName { base, row_lengths, is_pointer, is_const } = TypeName::parse(reported);
        (base, row_lengths, is_pointer, is_const)
    }

    #[test]
    fn reads_plain_types_and_pointers() {
        assert_eq!(parts("float4"), ("float4".into(), "".into(), false, false));
        assert_eq!(parts("struct point *"), ("struct point".into(), "".into(), true, false));
    }

    #[test]
    fn reads_pointers_to_rows_in_either_spelling() {
        assert_eq!(parts("const __global float[2]*"), ("float".into(), "[2]".into(), true, true));
        assert_eq!(
            parts("__global unsigned int (*)[2][3]"),
            ("unsigned int".into(), "[2][3]".into(), true, false)
        );
    }
}
