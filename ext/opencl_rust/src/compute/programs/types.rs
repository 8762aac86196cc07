//! The types of elements that a device computes in.

use crate::compute::model::{DType, dtype};
use crate::compute::programs::Launcher;

impl Launcher {
    pub fn widest_float(&self) -> DType {
        if self.has_doubles { DType::Double } else { DType::Float }
    }

    /// The most exact type of the same kind as `dtype`, real or complex, that is made of floats.
    pub fn widest(&self, dtype: DType) -> DType {
        dtype::upcast(dtype, self.widest_float())
    }

    /// `dtype`, or if it is made of floats and one of the `sources` would lose digits in it, the widest of its kind.
    pub fn keeping_digits(&self, dtype: DType, sources: impl IntoIterator<Item = DType>) -> DType {
        let is_widened = dtype.is_float() && sources.into_iter().any(dtype::is_wide_integer);
        if is_widened { self.widest(dtype) } else { dtype }
    }

    /// The type of a mean or another statistic of `dtype`.
    pub fn summary_type(&self, dtype: DType) -> DType {
        self.keeping_digits(dtype::floating(dtype), [dtype])
    }
}
