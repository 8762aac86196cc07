//! Choices of element type that depend on whether the device has doubles.

use crate::compute::model::{DType, dtype};
use crate::compute::programs::Launcher;

impl Launcher {
    pub fn widest_float(&self) -> DType {
        if self.has_doubles { DType::Double } else { DType::Float }
    }

    /// The most precise floating-point type on this device of the same kind as `dtype`, real or complex.
    pub fn widest(&self, dtype: DType) -> DType {
        dtype::upcast(dtype, self.widest_float())
    }

    /// Returns `dtype`, widened by [`Self::widest`] if it is a floating-point type and one of `sources` is an integer
    /// type with more digits than a `:float` has.
    pub fn keeping_digits(&self, dtype: DType, sources: impl IntoIterator<Item = DType>) -> DType {
        let is_widened = dtype.is_float() && sources.into_iter().any(dtype::is_wide_integer);
        if is_widened { self.widest(dtype) } else { dtype }
    }

    /// The result type of a mean or another statistic of `dtype`.
    pub fn summary_type(&self, dtype: DType) -> DType {
        self.keeping_digits(dtype::floating(dtype), [dtype])
    }
}
