//! Refuses the values for which an operation has no answer.

use crate::cl::base::Number;
use crate::compute::exec::{Array, Engine, Term, alarm, apply, map};
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{FaultKind, Operation, Refusal, dtype};
use crate::compute::ops::elementwise::dtype::DType;
use crate::compute::ops::elementwise::pieces;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use crate::vm::Result;
use std::sync::Arc;

const DIVISION: Refusal = Refusal { kind: FaultKind::ZeroDivision, message: "divided by 0" };
const BEYOND_LONG: Refusal = Refusal {
    kind: FaultKind::Range,
    message: "a :ulong beside a signed type gives :long, which does not hold one of its elements",
};

pub const BEYOND_FLOAT: Refusal = Refusal {
    kind: FaultKind::Range,
    message: "an integer beside floats has more digits than :float holds, and the device has no doubles. To round it, \
              use astype(:float) first",
};

const ROUNDED_MODULUS: Refusal = Refusal {
    kind: FaultKind::Range,
    message: "the integer after % has more digits than the device's floats hold, and a remainder needs them all. Use \
              astype on one side first",
};

/// The rules that the Ruby layer holds the values of arguments to, by name.
const RULES: [(&str, &str); 6] = [
    ("weights", "weights: must be finite and not negative, and one at least must be above 0"),
    ("gamma", "the k of gamma must be from 0 to 2**127"),
    ("mean", "the mean of poisson must be from 0 to 2**32"),
    ("trials", "the n of binomial must be from 0 to 2**32"),
    ("probability", "the p of binomial must be from 0 to 1"),
    ("rising", "the xs of interp must be finite, and in rising order"),
];

static IS_SET: Operation = Operation::new("", "$0 != 0");
/// Whether the integer `$0` has more than `$1` binary digits, from its first that is set to its last.
static HAS_MORE_DIGITS: Operation = Operation::new(
    "",
    "$0 != 0 && 64 - clz((ulong)abs($0)) - popcount(~(ulong)$0 & ((ulong)$0 - 1)) > $1",
);
static IS_INFINITE_POWER: Operation = Operation::new("", "$0 == 0 && $1 < 0");
static IS_BEYOND_LONG: Operation = Operation::new("", "$0 > LONG_MAX");
/// Sets the flag `$1` if `$0` is true.
static RAISE: Operation = Operation::new("", "$0 ? ($1[0] = 1) : 0");

/// Raises if `test` of the `operands` is true anywhere. It waits to see that, except in a scope, in a recording, or behind
/// a user event.
pub fn refuse_where(
    engine: &Arc<Engine>,
    test: &'static Operation,
    operands: impl IntoIterator<Item = Term>,
    refusal: Refusal,
) -> Result<()> {
    let faults = apply(engine, test, Types::from(DType::Bool), operands)?;
    if !alarm::is_put_off(engine) && !engine.queue.user_events().is_any_awaited() {
        return if reduce::any(engine, faults)? { Err(refusal.fault("").into()) } else { Ok(()) };
    }
    alarm::watching(engine, refusal, |byte| {
        map::visit(engine, &apply(engine, &RAISE, DType::Bool, [faults, byte])?, "check", None)
    })
}

/// Refuses arguments that break the rule of this `name`: anywhere in a mask of `faults`, or else for certain.
pub fn broken_rule(name: &str, faults: Option<&Array>) -> Result<()> {
    let Some((_, message)) = RULES.into_iter().find(|(own, _)| *own == name) else {
        fault!(Argument, "no rule is called {name}");
    };
    let refusal = Refusal { kind: FaultKind::Argument, message };
    match faults {
        Some(faults) => refuse_where(&faults.engine, &IS_SET, [faults.term()?], refusal),
        None => Err(refusal.fault("").into()),
    }
}

/// Refuses an integer divisor of 0.
pub fn divisor(engine: &Arc<Engine>, divisor: &Operand) -> Result<()> {
    match divisor {
        Operand::Number(Number::Int(0)) => Err(DIVISION.fault("").into()),
        Operand::Number(_) => Ok(()),
        array => refuse_where(engine, &IS_ZERO, [array.term(DType::Long)?], DIVISION),
    }
}

/// Refuses 0 to a negative power, where both are integers of the type `dtype`.
pub fn power(engine: &Arc<Engine>, base: &Operand, exponent: &Operand, dtype: DType) -> Result<()> {
    match (base, exponent) {
        (Operand::Number(number), _) if *number != Number::Int(0) => Ok(()),
        (_, Operand::Number(Number::Int(0..))) => Ok(()),
        _ if !dtype::is_signed(exponent.dtype()) => Ok(()),
        _ => {
            let operands = [base.term(dtype)?, exponent.term(dtype)?];
            refuse_where(engine, &IS_INFINITE_POWER, operands, DIVISION)
        }
    }
}

/// Refuses a Float that is too small for the device to multiply or divide by.
pub fn factor(engine: &Engine, factor: &Operand) -> Result<()> {
    match factor {
        Operand::Number(Number::Float(float))
            if !engine.has_doubles && float.abs() < 1.0 && factor.needs_doubles() =>
        {
            fault!(
                Range,
                "{float:e} does not fit in :float, and {} has no doubles",
                engine.queue.device.name
            )
        }
        _ => Ok(()),
    }
}

/// Refuses integers that would change in the `common` type of their operation.
pub fn common_type(engine: &Arc<Engine>, operand: &Operand, common: DType) -> Result<()> {
    match operand {
        Operand::Array(array) if (array.dtype(), common) == (DType::ULong, DType::Long) => {
            refuse_where(engine, &IS_BEYOND_LONG, [array.term()?], BEYOND_LONG)
        }
        _ if engine.has_doubles || !common.is_float() || !operand.needs_doubles() => Ok(()),
        Operand::Array(array) => must_fit_floats(engine, array, BEYOND_FLOAT),
        _ => Ok(()),
    }
}

/// Refuses a divisor of floats that is an integer which no float holds. A remainder depends on its every digit.
pub fn modulus(engine: &Arc<Engine>, modulus: &Operand) -> Result<()> {
    match modulus {
        _ if !pieces::is_cut(engine, modulus) => Ok(()),
        Operand::Array(array) => must_fit_floats(engine, array, ROUNDED_MODULUS),
        _ => Err(ROUNDED_MODULUS.fault("").into()),
    }
}

/// Refuses `integers` that the device's widest floats would round.
fn must_fit_floats(engine: &Arc<Engine>, integers: &Array, refusal: Refusal) -> Result<()> {
    let digits = if engine.has_doubles { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
    let operands = [integers.term()?, Term::integer(DType::Int, digits.into())?];
    refuse_where(engine, &HAS_MORE_DIGITS, operands, refusal)
}
