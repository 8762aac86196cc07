//! The table of reductions: sum, mean, min, argmax and so on.

pub struct Reduction {
    /// The reduction's name in messages and profiles.
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sum,
    Mean,
    Product,
    /// The minimum or the maximum.
    Extreme(End),
    /// The first index of the minimum or the maximum.
    Arg(End),
    /// A sum of doubles that were widened from floats, and so have precision and range to spare.
    WidenedSum,
    /// The sum of squared deviations from the mean, for a variance. The input is doubles widened from floats, and
    /// shifted by one of the values so that they lie near 0.
    Spread,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Least,
    Most,
}

pub static SUM: Reduction = Reduction { name: "sum", kind: Kind::Sum };
pub static DOT: Reduction = Reduction { name: "dot", kind: Kind::Sum };
pub static COUNT: Reduction = Reduction { name: "count", kind: Kind::Sum };
pub static MEAN: Reduction = Reduction { name: "mean", kind: Kind::Mean };
pub static MIN: Reduction = Reduction { name: "min", kind: Kind::Extreme(End::Least) };
pub static MAX: Reduction = Reduction { name: "max", kind: Kind::Extreme(End::Most) };
pub static ARGMIN: Reduction = Reduction { name: "argmin", kind: Kind::Arg(End::Least) };
pub static ARGMAX: Reduction = Reduction { name: "argmax", kind: Kind::Arg(End::Most) };
pub static WIDENED_SUM: Reduction = Reduction { name: "sum", kind: Kind::WidenedSum };
pub static SPREAD: Reduction = Reduction { name: "spread", kind: Kind::Spread };

/// The reductions that are DeviceArray methods of the same name.
pub static METHODS: [&Reduction; 7] =
    [&SUM, &Reduction { name: "prod", kind: Kind::Product }, &MEAN, &MIN, &MAX, &ARGMIN, &ARGMAX];
