//! The types that each kind of reduction works in, and the file of `reducers/` that does it.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::model::{DType, End, Kind, dtype};
use crate::compute::programs::Launcher;

template!(SHARED = "reducers/blocks.cl"; names: &[
    "Partial", "init", "lift", "lift_four", "lift_block", "padding", "combine", "finish", "join_block",
]);
template!(pub WARP = "reducers/warp.cl"; names: &["from_work_item"]);
template!(PLAIN = "reducers/plain.cl"; includes: &[&SHARED]);
template!(COMPENSATED_SUM = "reducers/compensated_sum.cl"; includes: &[&SHARED], names: &["finish_part"]);
template!(INTEGER_MEAN = "reducers/integer_mean.cl"; includes: &[&SHARED]);
template!(PRODUCT = "reducers/product.cl"; includes: &[&SHARED], names: &["normalized"]);
template!(INDEX = "reducers/index.cl"; includes: &[&SHARED]);
template!(ORDERED = "reducers/ordered.cl");
template!(SPREAD = "reducers/spread.cl"; includes: &[&SHARED]);

/// The C of an operator on `a` and `b`, which takes vectors too, and of the value that changes nothing.
#[derive(Clone, Copy)]
pub struct Operator {
    pub join: &'static str,
    pub identity: &'static str,
}

impl Operator {
    pub const SUM: Self = Self { join: "((a) + (b))", identity: "0" };
    pub const PRODUCT: Self = Self { join: "((a) * (b))", identity: "1" };

    /// For values of type `work`. NaN loses to any number.
    pub fn extreme(end: End, work: DType) -> Self {
        let is_signed = dtype::is_signed(work);
        let (join, identity) = match end {
            End::Least if work.is_float() => ("((b < a) | (a != a) ? b : a)", "NAN"),
            End::Most if work.is_float() => ("((b > a) | (a != a) ? b : a)", "NAN"),
            End::Least if is_signed => ("min(a, b)", "(1ul << (8 * sizeof(R) - 1)) - 1"),
            End::Most if is_signed => ("max(a, b)", "1ul << (8 * sizeof(R) - 1)"),
            End::Least => ("min(a, b)", "ULONG_MAX"),
            End::Most => ("max(a, b)", "0"),
        };
        Self { join, identity }
    }
}

/// One for each file of `reducers/`.
#[derive(Clone, Copy)]
pub enum Reducer {
    Plain(Operator),
    CompensatedSum,
    IntegerMean,
    Product { is_widened: bool },
    Index(End),
    Spread,
    Ordered,
}

impl Reducer {
    /// The types of the members of its `Partial`, for values of type `work`. Each lies at a multiple of the widest.
    pub fn members(self, work: DType) -> Vec<DType> {
        match self {
            Self::Plain(_) | Self::Ordered => vec![work],
            Self::CompensatedSum => vec![work; 3],
            Self::IntegerMean => vec![DType::ULong; 2],
            Self::Product { .. } => vec![work, DType::ULong],
            Self::Index(_) => vec![work, DType::ULong],
            Self::Spread => vec![work; 2],
        }
    }

    /// The bytes that each member of its `Partial` takes, with any padding.
    pub fn member_bytes(self, work: DType) -> usize {
        self.members(work).into_iter().map(DType::size).fold(1, usize::max)
    }

    /// At least those of its `Partial`.
    pub fn partial_bytes(self, work: DType) -> usize {
        self.members(work).len() * self.member_bytes(work)
    }

    /// Makes it the reducer of `key`, for values of type `work` and results of type `out`.
    pub fn plug_into(self, key: &mut KernelKey, launcher: &Launcher, work: DType, out: DType) {
        key.define("OUT", dtype::in_c(out));
        key.define("PART", dtype::in_c(work.part()));
        let template: &'static Template = match self {
            Self::Plain(Operator { join, identity }) => {
                key.define("JOIN(a, b)", join);
                key.define("IDENTITY", identity);
                &PLAIN
            }
            Self::CompensatedSum => &COMPENSATED_SUM,
            Self::IntegerMean => {
                key.define("WIDEST", launcher.widest_float().name());
                &INTEGER_MEAN
            }
            Self::Product { is_widened } => {
                key.define_flag("IS_WIDENED", is_widened);
                &PRODUCT
            }
            Self::Index(end) => {
                key.define("BEATS", if end == End::Least { "<" } else { ">" });
                &INDEX
            }
            Self::Spread => &SPREAD,
            Self::Ordered => &ORDERED,
        };
        key.plugin = Some(template);
    }
}

impl Kind {
    pub fn needs_an_order(self) -> bool {
        matches!(self, Self::Extreme(_) | Self::Arg(_))
    }

    /// The type of an array of results, each of `length` values.
    pub fn result_type(self, launcher: &Launcher, own: DType, length: usize) -> DType {
        match self {
            Self::Sum | Self::Product => dtype::total(own),
            Self::Mean => launcher.summary_type(own),
            Self::Extreme(_) | Self::WidenedSum | Self::Spread => own,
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

    /// For values of type `own`.
    pub fn reducer(self, launcher: &Launcher, own: DType) -> Reducer {
        let work = self.working_type(launcher, own);
        let is_widened = work != dtype::computed(own);
        match self {
            Self::Mean if !own.is_float() => Reducer::IntegerMean,
            Self::Sum | Self::Mean if !is_widened && own.is_float() => Reducer::CompensatedSum,
            Self::Sum | Self::Mean | Self::WidenedSum => Reducer::Plain(Operator::SUM),
            Self::Product if own.is_float() => Reducer::Product { is_widened },
            Self::Product => Reducer::Plain(Operator::PRODUCT),
            Self::Extreme(end) => Reducer::Plain(Operator::extreme(end, work)),
            Self::Arg(end) => Reducer::Index(end),
            Self::Spread => Reducer::Spread,
        }
    }
}
