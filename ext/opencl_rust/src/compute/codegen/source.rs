//! Writes the source of a program that has not been built yet.

use crate::compute::codegen::{KernelKey, stages, value};

/// What expressions may call.
pub const ARITHMETIC: &str = include_str!("arithmetic.cl");

impl KernelKey {
    /// The program, for work-groups of `group` work-items.
    pub fn source(&self, group: usize) -> String {
        let mut source = ARITHMETIC.to_string();
        // A user's expression comes before every macro of ours.
        if self.bodies().next().is_some() {
            source += &value::functions(self.bodies());
        }
        source += &self.users_text;
        source += &format!("#define NAME {}\n#define GROUP {group}\n", self.name());
        source
            + include_str!("common.cl")
            + &stages::source(&self.stages, group)
            + &self.completed_template(0, group)
    }
}
