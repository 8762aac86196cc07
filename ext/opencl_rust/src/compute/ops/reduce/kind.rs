//! The kinds of reduction, and how `kernels/partial.cl` is told to do each.

use crate::cl::scalar::Scalar;
use crate::compute::codegen::recipe::Recipe;
use crate::compute::exec::engine::Engine;
use crate::compute::model::types;

pub struct Reduction {
    /// Its name in messages and profiles.
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sum,
    Mean,
    Extreme(End),
    /// The first place of an extreme.
    Place(End),
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Least,
    Most,
}

pub const SUM: Reduction = Reduction { name: "sum", kind: Kind::Sum };
pub const DOT: Reduction = Reduction { name: "dot", kind: Kind::Sum };
pub const COUNT: Reduction = Reduction { name: "count", kind: Kind::Sum };
pub const ARGMAX: Reduction = Reduction { name: "argmax", kind: Kind::Place(End::Most) };

/// Those that are methods of the same name.
pub static METHODS: [Reduction; 6] = [
    SUM,
    Reduction { name: "mean", kind: Kind::Mean },
    Reduction { name: "min", kind: Kind::Extreme(End::Least) },
    Reduction { name: "max", kind: Kind::Extreme(End::Most) },
    Reduction { name: "argmin", kind: Kind::Place(End::Least) },
    ARGMAX,
];

impl Kind {
    /// The type of an array of results.
    pub fn result_type(self, own: Scalar) -> Scalar {
        match self {
            Self::Sum => types::total(own),
            Self::Mean => types::floating(own),
            Self::Extreme(_) | Self::Place(_) => own,
        }
    }

    /// The type in which values of type `own` are reduced.
    pub fn working_type(self, engine: &Engine, own: Scalar) -> Scalar {
        match self {
            Self::Sum if !own.is_float() => Scalar::ULong,
            Self::Mean if !own.is_float() => types::total(own),
            // One work-item adds millions of values in the CPU shape, too many for a float's own error term.
            Self::Sum | Self::Mean if engine.is_serial() => engine.widest_float(),
            // Rusticl loses the place that lies beside a byte in a struct.
            Self::Place(_) => own.max(Scalar::Int),
            _ => own,
        }
    }

    pub fn define(self, engine: &Engine, own: Scalar, recipe: &mut Recipe) {
        recipe.define("OUT", self.result_type(own).name());
        recipe.define("MEAN", if self == Self::Mean { "1" } else { "0" });
        let (least, most) = own.limits().unwrap_or_default();
        let (identity, join) = match self {
            Self::Sum | Self::Mean if own.is_float() => return recipe.define("FLOAT_SUM", ""),
            Self::Mean => return recipe.define("WIDE_SUM", engine.widest_float().name()),
            Self::Place(End::Least) => return recipe.define("PLACE_OF", "<"),
            Self::Place(End::Most) => return recipe.define("PLACE_OF", ">"),
            Self::Sum => ("0".into(), "(a + b)"),
            Self::Extreme(End::Least) if own.is_float() => {
                ("NAN".into(), "((b < a) | (a != a) ? b : a)")
            }
            Self::Extreme(End::Most) if own.is_float() => {
                ("NAN".into(), "((b > a) | (a != a) ? b : a)")
            }
            Self::Extreme(End::Least) => (format!("(R){most}ul"), "min(a, b)"),
            Self::Extreme(End::Most) => (format!("(R){}ul", least as u64), "max(a, b)"),
        };
        recipe.define("IDENTITY", identity);
        recipe.define("JOIN(a, b)", join);
    }
}
