//! The types that each kind of reduction works in, and how `partial.cl` is told to do it.

use crate::compute::codegen::KernelKey;
use crate::compute::model::{DType, End, Kind, dtype};
use crate::compute::programs::Launcher;

impl Kind {
    pub fn needs_an_order(self) -> bool {
        matches!(self, Self::Extreme(_) | Self::Arg(_))
    }

    /// The type of an array of results, each of `length` values.
    pub fn result_type(self, launcher: &Launcher, own: DType, length: usize) -> DType {
        match self {
            Self::Sum | Self::Product => dtype::total(own),
            Self::Mean => launcher.summary_type(own),
            Self::Extreme(_) => own,
            Self::Arg(_) => dtype::index(length),
        }
    }

    /// The type in which values of type `own` are reduced.
    pub fn working_type(self, launcher: &Launcher, own: DType) -> DType {
        match self {
            Self::Sum | Self::Product if !own.is_float() => DType::ULong,
            // The rounding of each factor stays in a product.
            Self::Product => launcher.widest(own),
            Self::Mean if !own.is_float() => dtype::total(own),
            // One work-item adds millions of values in the CPU shape, too many for a float's own error term.
            Self::Sum | Self::Mean if launcher.is_serial() => launcher.widest(own),
            // Rusticl loses the index that lies beside a byte in a struct.
            Self::Arg(_) => dtype::computed(own).max(DType::Int),
            _ => dtype::computed(own),
        }
    }

    pub fn define(self, launcher: &Launcher, own: DType, key: &mut KernelKey) {
        key.define("MEAN", if self == Self::Mean { "1" } else { "0" });
        let (least, most) = own.limits().unwrap_or_default();
        let (identity, join) = match self {
            Self::Sum | Self::Mean if own.is_float() => {
                let may_overflow = self.working_type(launcher, own) == dtype::computed(own);
                key.define_flag("MAY_OVERFLOW", may_overflow);
                return key.define("FLOAT_SUM", "");
            }
            Self::Mean => return key.define("WIDE_SUM", launcher.widest_float().name()),
            Self::Arg(End::Least) => return key.define("ARG_OF", "<"),
            Self::Arg(End::Most) => return key.define("ARG_OF", ">"),
            Self::Sum => ("0".into(), "(a + b)"),
            Self::Product if own.is_float() => return key.define("FLOAT_PRODUCT", ""),
            Self::Product => ("1".into(), "(a * b)"),
            Self::Extreme(End::Least) if own.is_float() => {
                ("NAN".into(), "((b < a) | (a != a) ? b : a)")
            }
            Self::Extreme(End::Most) if own.is_float() => {
                ("NAN".into(), "((b > a) | (a != a) ? b : a)")
            }
            Self::Extreme(End::Least) => (format!("(R){most}ul"), "min(a, b)"),
            Self::Extreme(End::Most) => (format!("(R){}ul", least as u64), "max(a, b)"),
        };
        key.define("IDENTITY", identity);
        key.define("JOIN(a, b)", join);
    }
}
