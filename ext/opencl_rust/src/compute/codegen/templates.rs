//! The OpenCL C that lies beside each operation, and the groups of parameters that Rust and C share.

use std::hash::{Hash, Hasher};

/// OpenCL C that is completed by definitions put before it.
pub struct Template {
    /// Its parts, in their order: other templates, its own text, and then that of the CPU shape or of the GPU shape.
    pub includes: &'static [&'static Template],
    pub text: &'static str,
    pub cpu: &'static str,
    pub gpu: &'static str,
    /// What follows the key's name in the name of each kernel.
    pub suffixes: &'static [&'static str],
    /// Whether a key for inline PTX has sizes that no portable form can take.
    pub is_shaped_by_ptx: bool,
    /// If it is not 0, the GPU shape needs full work-groups and so many bytes of local memory.
    pub local_memory: u64,
    /// If it is a stage, the types and names of the parameters that come before its `Inputs`.
    pub parameters: &'static [(&'static str, &'static str)],
    /// If it is a stage or a part of one, the types and functions that it defines.
    pub names: &'static [&'static str],
}

pub const PLAIN: Template = Template {
    includes: &[],
    text: "",
    cpu: "",
    gpu: "",
    suffixes: &[""],
    is_shaped_by_ptx: false,
    local_memory: 0,
    parameters: &[],
    names: &[],
};

impl Template {
    /// For work-groups of `group` work-items.
    pub(super) fn source(&self, group: usize) -> String {
        let included = String::from_iter(self.includes.iter().map(|part| part.source(group)));
        included + self.text + if group == 1 { self.cpu } else { self.gpu }
    }

    /// Its `names`, with those of its parts.
    pub(super) fn all_names(&self) -> Vec<&'static str> {
        let included = self.includes.iter().flat_map(|part| part.all_names());
        included.chain(self.names.iter().copied()).collect()
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Template {}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// Declares a [`Template`] of files beside the caller: `template!(NAME = "one.cl", "other.cl"; field: value)`.
macro_rules! template {
    ($visibility:vis $name:ident $(= $($file:literal),+)? $(; $($field:ident: $value:expr),+)?) => {
        #[allow(clippy::needless_update, reason = "most callers leave some fields out")]
        $visibility static $name: $crate::compute::codegen::Template = $crate::compute::codegen::Template {
            text: concat!($($(include_str!($file)),+)?),
            $($($field: $value,)+)?
            ..$crate::compute::codegen::templates::PLAIN
        };
    };
}
pub(in crate::compute) use template;

/// Declares a struct of numbers in Rust and in C, so that one list both declares and binds a kernel's parameters.
///
/// `parameters!(SIZES: struct Sizes { rows: ulong, lanes: uint })` gives the template `SIZES`, with the C of the struct,
/// and `Sizes::bind`. A kernel takes `PARAMETERS(Sizes, sizes)`, and gets the struct by `RECEIVE(Sizes, sizes)`. The
/// types are those of `programs::args::c`.
macro_rules! parameters {
    (
        $(#[$meaning:meta])* $visibility:vis $template:ident: struct $name:ident {
            $(#[$first_meaning:meta])* $first:ident: $first_type:ident
            $(, $(#[$field_meaning:meta])* $field:ident: $type:ident)* $(,)?
        }
    ) => {
        $(#[$meaning])*
        #[derive(Clone, Copy)]
        $visibility struct $name {
            $(#[$first_meaning])* pub $first: $crate::compute::programs::args::c::$first_type,
            $($(#[$field_meaning])* pub $field: $crate::compute::programs::args::c::$type,)*
        }

        impl $name {
            pub fn bind(&self, args: &mut $crate::compute::programs::Args) {
                args.push($crate::compute::programs::args::c::$first_type(self.$first));
                $(args.push($crate::compute::programs::args::c::$type(self.$field));)*
            }
        }

        $visibility static $template: $crate::compute::codegen::Template = $crate::compute::codegen::Template {
            text: concat!(
                "typedef struct { ", stringify!($first_type), " ", stringify!($first), "; ",
                $(stringify!($type), " ", stringify!($field), "; ",)* "} ", stringify!($name), ";\n",
                "#define ", stringify!($name), "_PARAMETERS(group_) ", stringify!($first_type), " group_##_", stringify!($first),
                $(", ", stringify!($type), " group_##_", stringify!($field),)* "\n",
                "#define ", stringify!($name), "_ARGUMENTS(group_) group_##_", stringify!($first),
                $(", group_##_", stringify!($field),)* "\n",
            ),
            ..$crate::compute::codegen::templates::PLAIN
        };
    };
}
pub(in crate::compute) use parameters;
