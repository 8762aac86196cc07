//! Kernel templates: the OpenCL C files that lie beside each operation's Rust code.

use std::hash::{Hash, Hasher};

/// OpenCL C that becomes a program once macros and generated code are put before it. Templates are compared by address.
pub struct Template {
    /// The source is these included templates, then `text`, and then either `cpu` or `gpu`, by the kernel's variant.
    pub includes: &'static [&'static Template],
    pub text: &'static str,
    pub cpu: &'static str,
    pub gpu: &'static str,
    /// One entry for each kernel that the template defines: what follows the key's name in that kernel's name.
    pub suffixes: &'static [&'static str],
    /// Whether a key made for inline PTX has sizes that the portable form cannot take. Falling back then needs a new
    /// key.
    pub has_ptx_only_sizes: bool,
    /// If not 0, the GPU variant needs work-groups of the full default size, and this many bytes of local memory. On a
    /// device that lacks either, the CPU variant is used.
    pub local_memory: u64,
    /// For a stage of a shared launch: the C types and names of the parameters that come before its `Inputs`.
    pub parameters: &'static [(&'static str, &'static str)],
    /// For a stage, or a template that a stage includes: the C types and functions that it defines, which get a suffix.
    pub names: &'static [&'static str],
}

/// The defaults for a template's fields: no text, and one kernel.
pub const PLAIN: Template = Template {
    includes: &[],
    text: "",
    cpu: "",
    gpu: "",
    suffixes: &[""],
    has_ptx_only_sizes: false,
    local_memory: 0,
    parameters: &[],
    names: &[],
};

impl Template {
    /// The template's C, in the variant for work-groups of `group` work-items.
    pub(super) fn source(&self, group: usize) -> String {
        let included = String::from_iter(self.includes.iter().map(|part| part.source(group)));
        included + self.text + if group == 1 { self.cpu } else { self.gpu }
    }

    /// The template's `names`, and those of the templates that it includes.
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

/// Declares a static [`Template`] whose text is files beside the caller:
/// `template!(NAME = "one.cl", "other.cl"; field: value)`.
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
