//! Chooses, for each kind of reduction, the type that it works in and its *reducer*: the file in `reducers/` that
//! defines the accumulator and its arithmetic. `reducers/common.cl` describes what a reducer defines.

use crate::compute::codegen::{KernelKey, Template, template};
use crate::compute::model::{DType, Extremum, ReductionKind, dtype};
use crate::compute::programs::Launcher;

template!(COMMON = "reducers/common.cl"; names: &[
    "Partial", "init", "lift", "lift_four", "lift_block", "padding", "combine", "finish", "join_block",
]);
template!(pub WARP = "reducers/warp.cl"; names: &["from_work_item"]);
template!(PLAIN = "reducers/plain.cl"; includes: &[&COMMON]);
template!(COMPENSATED_SUM = "reducers/compensated_sum.cl"; includes: &[&COMMON], names: &["finish_part"]);
template!(INTEGER_MEAN = "reducers/integer_mean.cl"; includes: &[&COMMON]);
template!(PRODUCT = "reducers/product.cl"; includes: &[&COMMON], names: &["normalized"]);
template!(INDEX = "reducers/index.cl"; includes: &[&COMMON]);
template!(ORDERED = "reducers/ordered.cl");
template!(SPREAD = "reducers/spread.cl"; includes: &[&COMMON]);

/// An associative operator, as OpenCL C.
#[derive(Clone, Copy)]
pub struct Operator {
    /// The operator's expression over `a` and `b`, which may be scalars or vectors.
    pub join: &'static str,
    /// The operator's identity element.
    pub identity: &'static str,
}

impl Operator {
    pub const SUM: Self = Self { join: "((a) + (b))", identity: "0" };
    pub const PRODUCT: Self = Self { join: "((a) * (b))", identity: "1" };

    /// Returns the minimum or maximum for values of type `work`. NaN loses to any number.
    pub fn extreme(end: Extremum, work: DType) -> Self {
        let is_signed = dtype::is_signed(work);
        let (join, identity) = match end {
            Extremum::Min if work.is_float() => ("((b < a) | (a != a) ? b : a)", "NAN"),
            Extremum::Max if work.is_float() => ("((b > a) | (a != a) ? b : a)", "NAN"),
            Extremum::Min if is_signed => ("min(a, b)", "(1ul << (8 * sizeof(R) - 1)) - 1"),
            Extremum::Max if is_signed => ("max(a, b)", "1ul << (8 * sizeof(R) - 1)"),
            Extremum::Min => ("min(a, b)", "ULONG_MAX"),
            Extremum::Max => ("max(a, b)", "0"),
        };
        Self { join, identity }
    }
}

/// A reducer: each variant is one file of `reducers/`.
#[derive(Clone, Copy)]
pub enum Reducer {
    Plain(Operator),
    CompensatedSum,
    IntegerMean,
    Product { is_widened: bool },
    Index(Extremum),
    Spread,
    Ordered,
}

impl Reducer {
    /// Returns the types of the members of the reducer's C struct `Partial`, for values of type `work`. The members lie
    /// [`Self::member_bytes`] apart.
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

    /// Returns the bytes that each member of `Partial` takes, including padding: the size of the widest member.
    pub fn member_bytes(self, work: DType) -> usize {
        self.members(work).into_iter().map(DType::size).fold(1, usize::max)
    }

    /// Returns the bytes to reserve for one `Partial`, which are at least its size.
    pub fn partial_bytes(self, work: DType) -> usize {
        self.members(work).len() * self.member_bytes(work)
    }

    /// Adds the reducer's template and macros to `key`, for values of type `work` and results of type `out`.
    pub fn plug_into(self, key: &mut KernelKey, launcher: &Launcher, work: DType, out: DType) {
        key.define("OUT", dtype::c_type(out));
        key.define("PART", dtype::c_type(work.part()));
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
                key.define("BEATS", if end == Extremum::Min { "<" } else { ">" });
                &INDEX
            }
            Self::Spread => &SPREAD,
            Self::Ordered => &ORDERED,
        };
        key.plugin = Some(template);
    }
}

impl ReductionKind {
    /// Whether the reduction compares values, and so takes neither complex numbers nor an empty axis.
    pub fn needs_an_order(self) -> bool {
        matches!(self, Self::Extreme(_) | Self::Arg(_))
    }

    /// Whether reducing one axis, and then those results along another, is the same as reducing both at once.
    pub fn allows_several_passes(self) -> bool {
        match self {
            Self::Sum | Self::WidenedSum | Self::Mean | Self::Extreme(_) => true,
            // A partial product can overflow where the whole product does not.
            Self::Product | Self::Arg(_) | Self::Spread => false,
        }
    }

    /// Returns the type of an array of results, each of which comes from `length` values.
    pub fn result_type(self, launcher: &Launcher, input_type: DType, length: usize) -> DType {
        match self {
            Self::Sum | Self::Product => dtype::sum_type(input_type),
            Self::Mean => launcher.summary_type(input_type),
            Self::Extreme(_) | Self::WidenedSum | Self::Spread => input_type,
            Self::Arg(_) => dtype::index_type(length),
        }
    }

    /// Returns the type in which values of `input_type` are reduced.
    pub fn working_type(self, launcher: &Launcher, input_type: DType) -> DType {
        match self {
            Self::Sum | Self::Product if !input_type.is_float() => DType::ULong,
            // The rounding error of every multiplication stays in a product.
            Self::Product => launcher.widest(input_type),
            Self::Mean if !input_type.is_float() => dtype::sum_type(input_type),
            // In the CPU variant one work-item adds millions of values: too many even for a compensated float sum.
            Self::Sum | Self::Mean if launcher.is_cpu_variant() => launcher.widest(input_type),
            // Rusticl loses the index if a byte lies beside it in a struct.
            Self::Arg(_) => dtype::compute_type(input_type).max(DType::Int),
            _ => dtype::compute_type(input_type),
        }
    }

    /// Returns the reducer for values of `input_type`.
    pub fn reducer(self, launcher: &Launcher, input_type: DType) -> Reducer {
        let work = self.working_type(launcher, input_type);
        let is_widened = work != dtype::compute_type(input_type);
        match self {
            Self::Mean if !input_type.is_float() => Reducer::IntegerMean,
            Self::Sum | Self::Mean if !is_widened && input_type.is_float() => {
                Reducer::CompensatedSum
            }
            Self::Sum | Self::Mean | Self::WidenedSum => Reducer::Plain(Operator::SUM),
            Self::Product if input_type.is_float() => Reducer::Product { is_widened },
            Self::Product => Reducer::Plain(Operator::PRODUCT),
            Self::Extreme(end) => Reducer::Plain(Operator::extreme(end, work)),
            Self::Arg(end) => Reducer::Index(end),
            Self::Spread => Reducer::Spread,
        }
    }
}
