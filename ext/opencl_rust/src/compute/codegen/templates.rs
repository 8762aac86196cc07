//! The OpenCL C that lies beside each operation.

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
