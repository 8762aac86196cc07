//! The input of a sort, and the macros that tell `order.cl` its type.

use crate::compute::arrays::Dense;
use crate::compute::codegen::{KernelKey, Template};
use crate::compute::model::{DType, dtype};

/// Keys in contiguous rows of `length`, each of which is sorted separately. There is at least one key.
pub struct KeyRows {
    pub keys: Dense,
    pub length: usize,
    /// The type of the indices, for an argsort. It is `None` if the sorted keys are wanted.
    pub index: Option<DType>,
}

impl KeyRows {
    /// Returns the number of rows.
    pub fn count(&self) -> usize {
        self.keys.size() / self.length
    }

    /// Returns the kernel key for `template`, with the macros that describe these keys.
    pub fn key(&self, template: &'static Template, purpose: &'static str) -> KernelKey {
        let dtype = self.keys.dtype();
        let mut key = KernelKey::new(template, purpose, None);
        key.define("KEY", dtype::c_bits_type(dtype));
        match dtype {
            DType::Half => key.define("INFINITY_BITS", "0x7c00"),
            DType::Float => key.define("INFINITY_BITS", "0x7f800000u"),
            DType::Double => key.define("INFINITY_BITS", "0x7ff0000000000000ul"),
            _ => key.define("SIGNED", if dtype::is_signed(dtype) { "1" } else { "0" }),
        }
        if let Some(index) = self.index {
            key.define("INDEX", index.name());
        }
        key
    }
}
