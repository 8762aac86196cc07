//! The kinds of reduction.

pub struct Reduction {
    /// Its name in messages and profiles.
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sum,
    Mean,
    Product,
    Extreme(End),
    /// The first index of an extreme.
    Arg(End),
    /// A sum of doubles that have come from floats, and so have digits and range to spare.
    WidenedSum,
    /// The sum of the squared distances from the mean, of such doubles less one of their own.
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

/// Those that are methods of the same name.
pub static METHODS: [&Reduction; 7] =
    [&SUM, &Reduction { name: "prod", kind: Kind::Product }, &MEAN, &MIN, &MAX, &ARGMIN, &ARGMAX];
