//! Checks of operand values: raises for the values for which an operation has no result, such as an integer divisor of
//! 0.
//!
//! An array's values are on the device, so a check normally waits for a kernel. Inside a scope it does not wait: the
//! kernel sets a flag, and the result carries a deferred check of that flag.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, StartedCheck, Term, apply, checks, defer};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::IS_ZERO;
use crate::compute::model::{DType, DataFault, FaultKind, Operation, dtype};
use crate::compute::ops::elementwise::split_integers;
use crate::compute::ops::operand::Operand;
use crate::compute::ops::reduce;
use std::rc::Rc;

const DIVISION_BY_ZERO: DataFault =
    DataFault { kind: FaultKind::ZeroDivision, message: "divided by 0" };
const BEYOND_LONG: DataFault = DataFault {
    kind: FaultKind::Range,
    message: "a :ulong beside a signed type gives :long, which does not hold one of its elements",
};

pub const BEYOND_FLOAT: DataFault = DataFault {
    kind: FaultKind::Range,
    message: "an integer beside floats has more digits than :float holds, and the device has no doubles. To round it, \
              use astype(:float) first",
};

const ROUNDED_MODULUS: DataFault = DataFault {
    kind: FaultKind::Range,
    message: "the integer after % has more digits than the device's floats hold, and a remainder needs them all. Use \
              astype on one side first",
};

/// Whether the integer `$0` has more than `$1` significant bits, counted from its highest set bit to its lowest.
static HAS_MORE_DIGITS: Operation = Operation::new(
    "",
    "$0 != 0 && 64 - clz((ulong)abs($0)) - popcount(~(ulong)$0 & ((ulong)$0 - 1)) > $1",
);
static IS_INFINITE_POWER: Operation = Operation::new("", "$0 == 0 && $1 < 0");
static IS_BEYOND_LONG: Operation = Operation::new("", "$0 > LONG_MAX");

/// Collects the checks of one operation. The checks that cannot wait for the device are attached to the operation's
/// result, by [`Self::defer`] or [`Self::attach_to`], as deferred checks.
pub struct Guard<'a> {
    engine: &'a Rc<Engine>,
    deferred_checks: Vec<StartedCheck>,
}

/// Raises `ArgumentError` unless the mask `holds` is set everywhere. Returns `argument`, which carries the check if
/// that was deferred.
pub fn require(argument: &Array, holds: &Array, message: &'static str) -> Result<Array> {
    let mut guard = Guard::new(&argument.engine);
    guard.refuse_where(
        &IS_ZERO,
        [holds.term()?],
        DataFault { kind: FaultKind::Argument, message },
    )?;
    guard.attach_to(argument.clone())
}

impl<'a> Guard<'a> {
    #[inline]
    pub fn new(engine: &'a Rc<Engine>) -> Self {
        Self { engine, deferred_checks: Vec::new() }
    }

    /// Raises `refusal` if `test` of the `operands` is true for any element. This waits for the device, except inside a
    /// scope or behind a user event, where the check is deferred.
    pub fn refuse_where(
        &mut self,
        test: &'static Operation,
        operands: impl AsRef<[Term]>,
        refusal: DataFault,
    ) -> Result<()> {
        let engine = self.engine;
        let faults = apply(engine, test, Types::from(DType::Bool), operands)?;
        if engine.is_in_a_scope() || checks::must_not_wait(engine) {
            self.deferred_checks.push(checks::begin(engine, faults, refusal)?);
        } else if reduce::any(engine, faults)? {
            return Err(refusal.fault("").into());
        }
        Ok(())
    }

    /// Returns `result` as a deferred array that carries the deferred checks.
    #[inline]
    pub fn defer(self, mut result: Term) -> Result<Array> {
        for check in self.deferred_checks {
            result = checks::guarded(self.engine, result, check)?;
        }
        defer(self.engine, result)
    }

    /// [`Self::defer`] for a result that is already an array.
    pub fn attach_to(self, result: Array) -> Result<Array> {
        if self.deferred_checks.is_empty() { Ok(result) } else { self.defer(result.term()?) }
    }

    /// Refuses an integer divisor of 0.
    pub fn check_divisor(&mut self, divisor: &Operand) -> Result<()> {
        match divisor {
            Operand::Number(Number::Int(0)) => Err(DIVISION_BY_ZERO.fault("").into()),
            Operand::Number(_) => Ok(()),
            array => self.refuse_where(&IS_ZERO, [array.term(DType::Long)?], DIVISION_BY_ZERO),
        }
    }

    /// Refuses 0 to a negative power, where both are integers of the type `dtype`.
    pub fn check_power(&mut self, base: &Operand, exponent: &Operand, dtype: DType) -> Result<()> {
        match (base, exponent) {
            (Operand::Number(number), _) if *number != Number::Int(0) => Ok(()),
            (_, Operand::Number(Number::Int(0..))) => Ok(()),
            _ if !dtype::is_signed(exponent.dtype()) => Ok(()),
            _ => {
                let operands = [base.term(dtype)?, exponent.term(dtype)?];
                self.refuse_where(&IS_INFINITE_POWER, operands, DIVISION_BY_ZERO)
            }
        }
    }

    /// Refuses a Float factor or divisor that is too small for a `:float`, on a device without doubles.
    pub fn check_factor(&self, factor: &Operand) -> Result<()> {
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

    /// Refuses integers whose value would change when they are promoted to the `common` type of an operation.
    pub fn check_promotion(&mut self, operand: &Operand, common: DType) -> Result<()> {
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

    /// Refuses an integer right side of a floating-point `%` that the device's floats would round, since a remainder
    /// depends on every digit of the divisor.
    pub fn check_modulus(&mut self, modulus: &Operand) -> Result<()> {
        match modulus {
            _ if !split_integers::needs_splitting(self.engine, modulus) => Ok(()),
            Operand::Array(array) => self.must_fit_floats(array, ROUNDED_MODULUS),
            _ => Err(ROUNDED_MODULUS.fault("").into()),
        }
    }

    /// Refuses `integers` that the device's widest floats would round.
    fn must_fit_floats(&mut self, integers: &Array, refusal: DataFault) -> Result<()> {
        let digits =
            if self.engine.has_doubles { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let operands = [integers.term()?, Term::integer(DType::Int, digits.into())?];
        self.refuse_where(&HAS_MORE_DIGITS, operands, refusal)
    }
}
