//! The table of reductions: sum, mean, min, argmax and so on.

pub struct Reduction {
    /// The reduction's name in messages and profiles.
    pub name: &'static str,
    pub kind: ReductionKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReductionKind {
    Sum,
    Mean,
    Product,
    /// The minimum or the maximum.
    Extreme(Extremum),
    /// The first index of the minimum or the maximum.
    Arg(Extremum),
    /// A sum of doubles that were widened from floats, and so have precision and range to spare.
    WidenedSum,
    /// The sum of squared deviations from the mean, for a variance. The input is doubles widened from floats, and
    /// shifted by one of the values so that they lie near 0.
    Spread,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extremum {
    Min,
    Max,
}

pub static SUM: Reduction = Reduction { name: "sum", kind: ReductionKind::Sum };
pub static DOT: Reduction = Reduction { name: "dot", kind: ReductionKind::Sum };
pub static COUNT: Reduction = Reduction { name: "count", kind: ReductionKind::Sum };
pub static MEAN: Reduction = Reduction { name: "mean", kind: ReductionKind::Mean };
pub static MIN: Reduction = Reduction { name: "min", kind: ReductionKind::Extreme(Extremum::Min) };
pub static MAX: Reduction = Reduction { name: "max", kind: ReductionKind::Extreme(Extremum::Max) };
pub static ARGMIN: Reduction =
    Reduction { name: "argmin", kind: ReductionKind::Arg(Extremum::Min) };
pub static ARGMAX: Reduction =
    Reduction { name: "argmax", kind: ReductionKind::Arg(Extremum::Max) };
pub static WIDENED_SUM: Reduction = Reduction { name: "sum", kind: ReductionKind::WidenedSum };
pub static SPREAD: Reduction = Reduction { name: "spread", kind: ReductionKind::Spread };

/// The reductions that are DeviceArray methods of the same name.
pub static METHODS: &[&Reduction] = &[
    &SUM,
    &Reduction { name: "prod", kind: ReductionKind::Product },
    &MEAN,
    &MIN,
    &MAX,
    &ARGMIN,
    &ARGMAX,
];
