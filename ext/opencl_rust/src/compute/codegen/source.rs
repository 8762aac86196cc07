//! Assembles the source of a program from its key, the description by which a kernel is cached, in this order:
//!
//! 1. `arithmetic.cl`, the helpers that any code may call.
//! 2. The function of each body (a list of fused operations), with any user's expressions: `value.rs`.
//! 3. Any other C of the user's.
//! 4. `NAME`, `GROUP_SIZE` and the prelude, `common.cl`.
//! 5. If several kernels share a launch, each as a function, or stage: `stages.rs`.
//! 6. The key's macros, the access to its body's elements (`addressing.rs`), and its templates.

use crate::compute::codegen::{KernelKey, stages, value};

/// The helpers that built-in operations and users' expressions may call.
pub const ARITHMETIC: &str = include_str!("arithmetic.cl");

impl KernelKey {
    /// The program's source, for work-groups of `group` work-items.
    pub fn source(&self, group: usize) -> String {
        let mut source = ARITHMETIC.to_string();
        // A user's expression comes before the prelude, so that the prelude's macros cannot affect it.
        if self.bodies().next().is_some() {
            source += &value::functions(self.bodies());
        }
        source += &self.user_code;
        source += &format!("#define NAME {}\n#define GROUP_SIZE {group}\n", self.name());
        source
            + include_str!("common.cl")
            + &stages::source(&self.stages, group)
            + &self.completed_template(0, group)
    }
}
