//! The gradient rules of elementwise operations: operators, functions, `where`, `clamp` and type conversions.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::gradients::derivatives::FormulaEvaluator;
use crate::compute::gradients::tape::{Backward, TrackedOperand, Variable, record};
use crate::compute::model::fault::fault;
use crate::compute::model::methods::{ADD, DIVIDE, EXP, MULTIPLY, NEGATE, SQRT, SUBTRACT};
use crate::compute::model::{DType, Method};
use crate::compute::ops::elementwise::{self, ReceiverSide, choose, creation};

/// Defines a method of `Variable` for each of these binary operators, with the receiver on the left.
macro_rules! binary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self, other: impl Into<TrackedOperand>) -> Result<Self> {
            self.binary(&$method, ReceiverSide::Left, &other.into())
        }
    )+};
}

/// Defines a method of `Variable` for each of these unary operations.
macro_rules! unary_methods {
    ($($name:ident: $method:ident),+) => {$(
        pub fn $name(&self) -> Result<Self> {
            self.unary(&$method)
        }
    )+};
}

/// The gradient of the operand at `position` of `method`, from the derivative formula in the method's table row.
/// Returns `None` if the gradient is 0, and raises if the method has no formula.
fn operand_gradient(
    method: &Method,
    position: usize,
    back: &Backward,
    operands: &[TrackedOperand],
) -> Result<Option<Variable>> {
    let Some(formula) = method.derivatives.get(position) else {
        fault!(Type, "{} has no gradient; see detach and gpu.custom_gradient", method.ruby);
    };
    FormulaEvaluator { formula, upstream: back.upstream, result: back.result, operands }.evaluate()
}

impl Variable {
    binary_methods!(plus: ADD, minus: SUBTRACT, times: MULTIPLY, over: DIVIDE);
    unary_methods!(negated: NEGATE, exp: EXP, sqrt: SQRT);

    /// Applies an elementwise function or unary operator.
    pub fn unary(&self, method: &'static Method) -> Result<Self> {
        let result = elementwise::unary(method, &self.array)?.offer_as_epilogue();
        record(&[self], result, move |back, _| {
            operand_gradient(method, 0, back, &[(&back.inputs[0]).into()])
        })
    }

    /// Applies a binary operator or function. `side` tells whether `self` is the left or the right operand.
    pub fn binary(
        &self,
        method: &'static Method,
        side: ReceiverSide,
        other: &TrackedOperand,
    ) -> Result<Self> {
        let result = elementwise::binary(method, self.array.clone(), side, &other.operand)?;
        let (variable, number) = (other.variable(), other.operand.number());
        let inputs = Vec::from_iter(std::iter::once(self).chain(&variable));
        record(&inputs, result.offer_as_epilogue(), move |back, input| {
            let other = number.map_or_else(|| (&back.inputs[1]).into(), TrackedOperand::from);
            let operands = side.arrange((&back.inputs[0]).into(), other);
            operand_gradient(method, side.arrange(0, 1)[input], back, &operands)
        })
    }

    /// NumPy's `where`: the elements of `chosen` where the mask is set, and of `other` elsewhere.
    pub fn choose(
        mask: &Array,
        chosen: impl Into<TrackedOperand>,
        other: impl Into<TrackedOperand>,
    ) -> Result<Self> {
        let branches: [TrackedOperand; 2] = [chosen.into(), other.into()];
        let result = choose::choose(mask, &branches[0].operand, &branches[1].operand)?;
        let mask = Self::from(mask.clone());
        // The mask is an input so that the tape saves it. It also fills the input slot of a branch that is a number.
        let [chosen, other] =
            branches.map(|branch| branch.variable().unwrap_or_else(|| mask.clone()));
        record(&[&chosen, &other, &mask], result.offer_as_epilogue(), |back, input| {
            let mask = &back.inputs[2].array;
            match input {
                0 => Self::choose(mask, back.upstream, 0).map(Some),
                _ => Self::choose(mask, 0, back.upstream).map(Some),
            }
        })
    }

    /// Limits the elements to the range from `min` to `max`. Where an element equals a bound, the gradient goes to the
    /// element and not to the bound.
    pub fn clamp(&self, min: Option<TrackedOperand>, max: Option<TrackedOperand>) -> Result<Self> {
        let operand =
            |bound: &Option<TrackedOperand>| bound.as_ref().map(|bound| bound.operand.clone());
        let forward = choose::clamp(&self.array, operand(&min), operand(&max))?;
        if !self.is_tracked() && min.iter().chain(&max).all(|bound| bound.track.is_none()) {
            return Ok(forward.into());
        }
        let mut chosen = self.cast(forward.dtype())?;
        if let Some(min) = min {
            chosen = Self::choose(&chosen.array.less(min.operand.clone())?, min, &chosen)?;
        }
        if let Some(max) = max {
            chosen = Self::choose(&chosen.array.greater(max.operand.clone())?, max, &chosen)?;
        }
        chosen.straight_through(forward)
    }

    /// A copy of the type `dtype`, even if the array already has that type.
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        self.straight_through(elementwise::astype(&self.array, dtype)?.offer_as_epilogue())
    }

    /// The array itself if it has the type `dtype`, and else a converted copy.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if self.array.dtype() == dtype { Ok(self.clone()) } else { self.astype(dtype) }
    }

    /// Widens halves to floats, so that sums of them do not overflow.
    pub fn as_floats(&self) -> Result<Self> {
        self.cast(self.array.float_type())
    }

    /// A copy, through which the gradient passes unchanged.
    pub fn duplicate(&self) -> Result<Self> {
        self.straight_through(self.array.duplicate()?)
    }

    /// An untracked array of the same shape and type, filled with `number`.
    pub fn full_like(&self, number: Number) -> Result<Self> {
        creation::full(&self.array.engine, self.shape(), number, self.array.dtype()).map(Self::from)
    }
}
