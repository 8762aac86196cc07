//! The kinds of reduction, and how `kernels/partial.cl` is told to do each.

use crate::cl::base::scalar::Scalar;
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
    Product,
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
pub const MAX: Reduction = Reduction { name: "max", kind: Kind::Extreme(End::Most) };
pub const ARGMAX: Reduction = Reduction { name: "argmax", kind: Kind::Place(End::Most) };

/// Those that are methods of the same name.
pub static METHODS: [Reduction; 7] = [
    SUM,
    Reduction { name: "prod", kind: Kind::Product },
    Reduction { name: "mean", kind: Kind::Mean },
    Reduction { name: "min", kind: Kind::Extreme(End::Least) },
    MAX,
    Reduction { name: "argmin", kind: Kind::Place(End::Least) },
    ARGMAX,
];

impl Kind {
    pub fn needs_an_order(self) -> bool {
        matches!(self, Self::Extreme(_) | Self::Place(_))
    }

    /// The type of an array of results, each of `length` values.
    pub fn result_type(self, engine: &Engine, own: Scalar, length: usize) -> Scalar {
        match self {
            Self::Sum | Self::Product => types::total(own),
            Self::Mean => engine.summary_type(own),
            Self::Extreme(_) => own,
            Self::Place(_) => types::index(length),
        }
    }

    /// The type in which values of type `own` are reduced.
    pub fn working_type(self, engine: &Engine, own: Scalar) -> Scalar {
        match self {
            Self::Sum | Self::Product if !own.is_float() => Scalar::ULong,
            // The rounding of each factor stays in a product.
            Self::Product => engine.widest(own),
            Self::Mean if !own.is_float() => types::total(own),
            // One work-item adds millions of values in the CPU shape, too many for a float's own error term.
            Self::Sum | Self::Mean if engine.is_serial() => engine.widest(own),
            // Rusticl loses the place that lies beside a byte in a struct.
            Self::Place(_) => types::computed(own).max(Scalar::Int),
            _ => types::computed(own),
        }
    }

    pub fn define(self, engine: &Engine, own: Scalar, recipe: &mut Recipe) {
        recipe.define("MEAN", if self == Self::Mean { "1" } else { "0" });
        let (least, most) = own.limits().unwrap_or_default();
        let (identity, join) = match self {
            Self::Sum | Self::Mean if own.is_float() => {
                let may_overflow = self.working_type(engine, own) == types::computed(own);
                recipe.define_flag("MAY_OVERFLOW", may_overflow);
                return recipe.define("FLOAT_SUM", "");
            }
            Self::Mean => return recipe.define("WIDE_SUM", engine.widest_float().name()),
            Self::Place(End::Least) => return recipe.define("PLACE_OF", "<"),
            Self::Place(End::Most) => return recipe.define("PLACE_OF", ">"),
            Self::Sum => ("0".into(), "(a + b)"),
            Self::Product if own.is_float() => return recipe.define("FLOAT_PRODUCT", ""),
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
        recipe.define("IDENTITY", identity);
        recipe.define("JOIN(a, b)", join);
    }
}
