//! The groups of kernel parameters that Rust and C share.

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
