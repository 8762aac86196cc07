//! The rules of operators, functions, choices and conversions.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::slopes::Slope;
use crate::compute::gradients::tape::{Argument, Backward, Variable, record};
use crate::compute::model::fault::fault;
use crate::compute::model::methods::{ADD, DIVIDE, EXP, MULTIPLY, NEGATE, SQRT, SUBTRACT};
use crate::compute::model::{DType, Method};
use crate::compute::ops::elementwise::{self, Side, choose, makers};

macro_rules! binary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self, other: impl Into<Argument>) -> Result<Self> {
            self.binary(&$method, Side::Left, &other.into())
        }
    )+};
}

macro_rules! unary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self) -> Result<Self> {
            self.unary(&$method)
        }
    )+};
}

/// The slope of `method` for its operand at this `position`.
fn slope(
    method: &Method,
    position: usize,
    back: &Backward,
    operands: &[Argument],
) -> Result<Option<Variable>> {
    let Some(formula) = method.slopes.get(position) else {
        fault!(Type, "{} has no gradient; see detach and gpu.custom_gradient", method.ruby);
    };
    Slope { formula, upstream: back.upstream, result: back.result, operands }.evaluate()
}

impl Variable {
    binary_methods!(plus: ADD, minus: SUBTRACT, times: MULTIPLY, over: DIVIDE);
    unary_methods!(negated: NEGATE, exp: EXP, sqrt: SQRT);

    pub fn unary(&self, method: &'static Method) -> Result<Self> {
        let result = elementwise::unary(method, &self.array)?.following_a_product();
        record(&[self], result, move |back, _| slope(method, 0, back, &[(&back.inputs[0]).into()]))
    }

    /// It stands on this `side` of the operator.
    pub fn binary(&self, method: &'static Method, side: Side, other: &Argument) -> Result<Self> {
        let result = elementwise::binary(method, self.array.clone(), side, &other.operand)?;
        let (variable, number) = (other.variable(), other.operand.number());
        let inputs = Vec::from_iter(std::iter::once(self).chain(&variable));
        record(&inputs, result.following_a_product(), move |back, input| {
            let other = number.map_or_else(|| (&back.inputs[1]).into(), Argument::from);
            let operands = side.arrange((&back.inputs[0]).into(), other);
            slope(method, side.arrange(0, 1)[input], back, &operands)
        })
    }

    /// `chosen` where the mask is set, and `other` elsewhere.
    pub fn choose(
        mask: &Array,
        chosen: impl Into<Argument>,
        other: impl Into<Argument>,
    ) -> Result<Self> {
        let sides: [Argument; 2] = [chosen.into(), other.into()];
        let result = choose::choose(mask, &sides[0].operand, &sides[1].operand)?;
        let mask = Self::from(mask.clone());
        // The mask is saved as an input, and also holds the place of a number.
        let [chosen, other] = sides.map(|side| side.variable().unwrap_or_else(|| mask.clone()));
        record(&[&chosen, &other, &mask], result.following_a_product(), |back, input| {
            let mask = &back.inputs[2].array;
            match input {
                0 => Self::choose(mask, back.upstream, 0).map(Some),
                _ => Self::choose(mask, 0, back.upstream).map(Some),
            }
        })
    }

    /// An element that lies on a bound has the gradient, and the bound none.
    pub fn clamp(&self, least: Option<Argument>, most: Option<Argument>) -> Result<Self> {
        let operand = |bound: &Option<Argument>| bound.as_ref().map(|bound| bound.operand.clone());
        let exact = choose::clamp(&self.array, operand(&least), operand(&most))?;
        if !self.is_tracked() && least.iter().chain(&most).all(|bound| bound.track.is_none()) {
            return Ok(exact.into());
        }
        let mut chosen = self.cast(exact.dtype())?;
        if let Some(least) = least {
            chosen = Self::choose(&chosen.array.less(least.operand.clone())?, least, &chosen)?;
        }
        if let Some(most) = most {
            chosen = Self::choose(&chosen.array.greater(most.operand.clone())?, most, &chosen)?;
        }
        chosen.valued(exact)
    }

    /// A copy of another type, or of the same.
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        self.valued(elementwise::astype(&self.array, dtype)?.following_a_product())
    }

    /// Itself if it has that type, and else a copy.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if self.array.dtype() == dtype { Ok(self.clone()) } else { self.astype(dtype) }
    }

    /// With halves as floats, whose sums do not overflow.
    pub fn as_floats(&self) -> Result<Self> {
        self.cast(self.array.float_type())
    }

    pub fn duplicate(&self) -> Result<Self> {
        self.valued(self.array.duplicate()?)
    }

    /// A plain array of its shape and type.
    pub fn filled(&self, number: Number) -> Result<Self> {
        makers::full(&self.array.engine, self.shape(), number, self.array.dtype()).map(Self::from)
    }
}
