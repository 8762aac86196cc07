//! Refuses the values for which an operation has no answer.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, Verdict, apply, checks, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{DType, FaultKind, Operation, Refusal, dtype};
use crate::compute::ops::elementwise::pieces;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use std::rc::Rc;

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

/// Whether the integer `$0` has more than `$1` binary digits, from its first that is set to its last.
static HAS_MORE_DIGITS: Operation = Operation::new(
    "",
    "$0 != 0 && 64 - clz((ulong)abs($0)) - popcount(~(ulong)$0 & ((ulong)$0 - 1)) > $1",
);
static IS_INFINITE_POWER: Operation = Operation::new("", "$0 == 0 && $1 < 0");
static IS_BEYOND_LONG: Operation = Operation::new("", "$0 > LONG_MAX");

/// The checks of one operation. Those that cannot wait for their answer leave its result in doubt.
pub struct Guard<'a> {
    engine: &'a Rc<Engine>,
    verdicts: Vec<Verdict>,
}

/// Refuses an `argument` unless the mask `holds` is set everywhere. It gives the argument, which depends on that check.
pub fn require(argument: &Array, holds: &Array, message: &'static str) -> Result<Array> {
    let mut guard = Guard::new(&argument.engine);
    guard.refuse_where(
        &IS_ZERO,
        [holds.term()?],
        Refusal { kind: FaultKind::Argument, message },
    )?;
    guard.pass(argument.clone())
}

impl<'a> Guard<'a> {
    #[inline]
    pub fn new(engine: &'a Rc<Engine>) -> Self {
        Self { engine, verdicts: Vec::new() }
    }

    /// Raises if `test` of the `operands` is true anywhere. It waits to see that, except in a scope or behind a user event.
    pub fn refuse_where(
        &mut self,
        test: &'static Operation,
        operands: impl AsRef<[Term]>,
        refusal: Refusal,
    ) -> Result<()> {
        let engine = self.engine;
        let faults = apply(engine, test, Types::from(DType::Bool), operands)?;
        if engine.is_in_a_scope() || checks::must_not_wait(engine) {
            self.verdicts.push(checks::begin(engine, faults, refusal)?);
        } else if reduce::any(engine, faults)? {
            return Err(refusal.fault("").into());
        }
        Ok(())
    }

    /// The array of the operation's result.
    #[inline]
    pub fn defer(self, mut result: Term) -> Result<Array> {
        for verdict in self.verdicts {
            result = checks::after(self.engine, result, verdict)?;
        }
        defer(self.engine, result)
    }

    /// [`Self::defer`] for a result that is an array already.
    pub fn pass(self, result: Array) -> Result<Array> {
        if self.verdicts.is_empty() { Ok(result) } else { self.defer(result.term()?) }
    }

    /// Refuses an integer divisor of 0.
    pub fn divisor(&mut self, divisor: &Operand) -> Result<()> {
        match divisor {
            Operand::Number(Number::Int(0)) => Err(DIVISION.fault("").into()),
            Operand::Number(_) => Ok(()),
            array => self.refuse_where(&IS_ZERO, [array.term(DType::Long)?], DIVISION),
        }
    }

    /// Refuses 0 to a negative power, where both are integers of the type `dtype`.
    pub fn power(&mut self, base: &Operand, exponent: &Operand, dtype: DType) -> Result<()> {
        match (base, exponent) {
            (Operand::Number(number), _) if *number != Number::Int(0) => Ok(()),
            (_, Operand::Number(Number::Int(0..))) => Ok(()),
            _ if !dtype::is_signed(exponent.dtype()) => Ok(()),
            _ => {
                let operands = [base.term(dtype)?, exponent.term(dtype)?];
                self.refuse_where(&IS_INFINITE_POWER, operands, DIVISION)
            }
        }
    }

    /// Refuses a Float that is too small for the device to multiply or divide by.
    pub fn factor(&self, factor: &Operand) -> Result<()> {
        match factor {
            Operand::Number(Number::Float(float))
                if !self.engine.has_doubles && float.abs() < 1.0 && factor.needs_doubles() =>
            {
                fault!(
                    Range,
                    "{float:e} does not fit in :float, and {} has no doubles",
                    self.engine.queue.device.name
                )
            }
            _ => Ok(()),
        }
    }

    /// Refuses integers that would change in the `common` type of their operation.
    pub fn common_type(&mut self, operand: &Operand, common: DType) -> Result<()> {
        match operand {
            Operand::Array(array) if (array.dtype(), common) == (DType::ULong, DType::Long) => {
                self.refuse_where(&IS_BEYOND_LONG, [array.term()?], BEYOND_LONG)
            }
            _ if self.engine.has_doubles || !common.is_float() || !operand.needs_doubles() => {
                Ok(())
            }
            Operand::Array(array) => self.must_fit_floats(array, BEYOND_FLOAT),
            _ => Ok(()),
        }
    }

    /// Refuses a divisor of floats that is an integer which no float holds. A remainder depends on its every digit.
    pub fn modulus(&mut self, modulus: &Operand) -> Result<()> {
        match modulus {
            _ if !pieces::is_cut(self.engine, modulus) => Ok(()),
            Operand::Array(array) => self.must_fit_floats(array, ROUNDED_MODULUS),
            _ => Err(ROUNDED_MODULUS.fault("").into()),
        }
    }

    /// Refuses `integers` that the device's widest floats would round.
    fn must_fit_floats(&mut self, integers: &Array, refusal: Refusal) -> Result<()> {
        let digits =
            if self.engine.has_doubles { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let operands = [integers.term()?, Term::integer(DType::Int, digits.into())?];
        self.refuse_where(&HAS_MORE_DIGITS, operands, refusal)
    }
}
