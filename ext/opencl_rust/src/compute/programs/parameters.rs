//! Groups of scalar kernel parameters that are declared once for both Rust and C.

/// Declares a struct of integers in Rust and in C, so that one list both declares and binds a kernel's parameters.
///
/// `parameters!(SIZES: struct Sizes { rows: ulong, lanes: uint })` defines the Rust struct, `Sizes::bind`, which
/// appends its fields to a launch's arguments, and the template `SIZES`, which has the C struct. A kernel lists
/// `PARAMETERS(Sizes, sizes)` among its parameters, and rebuilds the struct by `UNPACK_PARAMETERS(Sizes, sizes)`. A
/// field's type is `long`, `ulong` or `uint`.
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
            pub fn bind(&self, args: &mut $crate::compute::programs::LaunchArgs) {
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
