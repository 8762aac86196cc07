//! What is to be sorted, and how `kernels/order.cl` is told its type.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::dense::Dense;
use crate::compute::model::types;

/// Keys in runs of `length`. There is at least one key.
pub struct Rows {
    pub keys: Dense,
    pub length: usize,
    /// The type of the keys' places, if those are wanted and not the keys.
    pub index: Option<Scalar>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.keys.size() / self.length
    }

    pub fn recipe(&self, template: Template, purpose: &'static str) -> Recipe {
        let scalar = self.keys.scalar();
        let mut recipe = Recipe::new(template, purpose, None);
        recipe.define("KEY", types::bits_in_c(scalar));
        match scalar {
            Scalar::Half => recipe.define("INFINITY_BITS", "0x7c00"),
            Scalar::Float => recipe.define("INFINITY_BITS", "0x7f800000u"),
            Scalar::Double => recipe.define("INFINITY_BITS", "0x7ff0000000000000ul"),
            _ => recipe.define("SIGNED", if types::is_signed(scalar) { "1" } else { "0" }),
        }
        if let Some(index) = self.index {
            recipe.define("INDEX", index.name());
        }
        recipe
    }
}
