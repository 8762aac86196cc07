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
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Least,
    Most,
}

pub static SUM: Reduction = Reduction { name: "sum", kind: Kind::Sum };
pub static DOT: Reduction = Reduction { name: "dot", kind: Kind::Sum };
pub static COUNT: Reduction = Reduction { name: "count", kind: Kind::Sum };
pub static MAX: Reduction = Reduction { name: "max", kind: Kind::Extreme(End::Most) };
pub static ARGMAX: Reduction = Reduction { name: "argmax", kind: Kind::Arg(End::Most) };

/// Those that are methods of the same name.
pub static METHODS: [&Reduction; 7] = [
    &SUM,
    &Reduction { name: "prod", kind: Kind::Product },
    &Reduction { name: "mean", kind: Kind::Mean },
    &Reduction { name: "min", kind: Kind::Extreme(End::Least) },
    &MAX,
    &Reduction { name: "argmin", kind: Kind::Arg(End::Least) },
    &ARGMAX,
];
