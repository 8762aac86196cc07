//! Array creation, as in NumPy: `full`, `arange`, `linspace` and `eye`. Each is a deferred map over the elements'
//! indices.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Engine, Term, apply, defer, pending_ops::apply_over};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::{ADD, FLOOR};
use crate::compute::model::operations::FILL;
use crate::compute::model::{DType, Layout, Operation, dtype};
use crate::compute::ops::operand::convert;
use crate::compute::ops::shapes;
use std::rc::Rc;

// These operations copy their operand, and exist only to give the kernel a name in profiles.
static ARANGE: Operation = Operation::new("arange", "$0");
static LINSPACE: Operation = Operation::new("linspace", "$0");
static EYE: Operation = Operation::new("eye", "$0");
/// An arithmetic progression: `first + index * step`, with the index in `$a`, `first` in `$b` and `step` in `$c`.
static PROGRESSION: Operation = Operation::new("", "($U)$b + ($U)$a * ($U)$c");
/// [`PROGRESSION`] in float-float arithmetic, for devices without doubles. `$d` and `$e` are the low parts of `first`
/// and `step`, and the last term adds what the index lost as a float.
static FLOAT_FLOAT_PROGRESSION: Operation =
    Operation::new("", "fma($a, $c, $b) + (fma($a, $e, $d) + ($0 - (long)$a) * $c)");
/// `first + index * step`, rounded down, for the rational step `$c + $d / $e`. The index is `$a`, and `first` is `$b`.
static RATIONAL_PROGRESSION: Operation = Operation::new("", "$b + $a * $c + $a * $d / $e");
/// `$c` where the index `$0` equals `$1`, and `$d` elsewhere.
static AT_ONE_INDEX: Operation = Operation::new("", "$0 == $1 ? $c : $d");

/// Returns an array of this `shape` that is filled with `number`.
pub fn full(engine: &Rc<Engine>, shape: &[usize], number: Number, dtype: DType) -> Result<Array> {
    defer(
        engine,
        apply_over(engine, shape, (&FILL).into(), dtype.into(), &[Term::number(dtype, number)?])?,
    )
}

/// Returns the integers from 0 to `count - 1`.
pub fn arange(engine: &Rc<Engine>, count: usize, dtype: DType) -> Result<Array> {
    // Raises unless the last number fits the type.
    Term::integer(dtype, count.saturating_sub(1) as i128)?;
    defer_named(engine, Term::Iota(Layout::dense(&[count])), dtype, &ARANGE)
}

/// Returns `first + index * step` for `count` indices, computed in the type `work`.
fn progression(
    engine: &Engine,
    first: Number,
    step: Number,
    count: usize,
    work: DType,
) -> Result<Term> {
    let indices = Term::Iota(Layout::dense(&[count]));
    apply(
        engine,
        &PROGRESSION,
        work,
        [indices, Term::number(work, first)?, Term::number(work, step)?],
    )
}

/// Returns `values` as a deferred array of `dtype`, whose kernel is named after the operation `named`.
fn defer_named(
    engine: &Rc<Engine>,
    values: Term,
    dtype: DType,
    named: &'static Operation,
) -> Result<Array> {
    defer(engine, apply(engine, named, dtype, [convert(engine, values, dtype)?])?)
}

/// NumPy's `arange(first, stop, step)`: returns the numbers from `first` in steps of `step`, up to but excluding
/// `stop`.
pub fn arange_between(
    engine: &Rc<Engine>,
    [first, stop, step]: [Number; 3],
    wanted: Option<DType>,
) -> Result<Array> {
    let are_finite = [first, stop, step].iter().all(|number| number.to_f64().is_finite());
    if !are_finite || step.to_f64() == 0.0 {
        fault!(Argument, "arange takes finite numbers, and a step that is not 0");
    }
    let wants_integers = wanted.is_some_and(|dtype| !dtype.is_float());
    let exact =
        |number: Number| number.whole().filter(|_| wants_integers).map_or(number, Number::Int);
    let [Number::Int(first), Number::Int(stop), Number::Int(step)] = [first, stop, step].map(exact)
    else {
        let numbers = [first, stop, step].map(Number::to_f64);
        return float_arange(engine, numbers, wanted.unwrap_or(DType::Float));
    };
    let distance = stop.saturating_sub(first).saturating_mul(step.signum()).max(0);
    let count = distance.unsigned_abs().div_ceil(step.unsigned_abs());
    let last = first.saturating_add(step.saturating_mul(count.saturating_sub(1) as i128));
    let natural = dtype::of_number(Number::Int(first)).max(dtype::of_number(Number::Int(last)));
    let dtype = wanted.unwrap_or(natural);
    // Raises unless both ends fit the type.
    for end in [first, last].into_iter().filter(|_| count > 0) {
        Term::integer(natural, end)?;
        Term::integer(dtype, end)?;
    }
    let bits = |integer: i128| Number::Int((integer as u64).into());
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    let values = progression(engine, bits(first), bits(step), count, DType::ULong)?;
    defer_named(engine, convert(engine, values, natural)?, dtype, &ARANGE)
}

/// [`arange_between`] where one of the three numbers is a Float.
fn float_arange(engine: &Rc<Engine>, [first, stop, step]: [f64; 3], dtype: DType) -> Result<Array> {
    // The ends are halved, so that their difference cannot overflow.
    let at = |index: f64| 2.0 * (first / 2.0 + index * (step / 2.0));
    let exact = 2.0 * ((stop / 2.0 - first / 2.0) / step);
    let mut count = exact.ceil().max(0.0);
    // Drop a last number that falls short of `stop` only by rounding, and reaches it as a double or as an element.
    let slack = 4.0 * f64::EPSILON * (first.abs().max(stop.abs()) / step.abs());
    let stored =
        |number| dtype::nearest(dtype.part(), Number::Float(number)).map_or(number, Number::to_f64);
    let is_stop = (stored(at(count - 1.0)) - stored(stop)) * step.signum() >= 0.0;
    if count > 1.0 && exact - (count - 1.0) <= slack.min(0.5) && is_stop {
        count -= 1.0;
    }
    if count > 0.0 {
        must_fit([first, at(count - 1.0)], f64::trunc, dtype)?;
    }
    let values = float_progression(engine, first, step / 2.0, count as usize)?;
    defer_named(engine, values, dtype, &ARANGE)
}

/// Raises if `dtype` does not hold both `ends`. For an integer type they are first rounded by `rounding`.
fn must_fit(ends: [f64; 2], rounding: fn(f64) -> f64, dtype: DType) -> Result<()> {
    for end in ends {
        Term::number(dtype, Number::Float(if dtype.is_float() { end } else { rounding(end) }))?;
    }
    Ok(())
}

/// Returns a [`progression`] in the device's widest float type, with a step of `2 * half_step`. A progression that
/// spans more than the largest float is computed at half scale, and then doubled.
fn float_progression(engine: &Engine, first: f64, half_step: f64, count: usize) -> Result<Term> {
    let work = engine.widest_float();
    let half_step = if count > 1 { half_step } else { 0.0 };
    let spaced = |first: f64, step: f64| {
        if engine.has_doubles {
            return progression(engine, Number::Float(first), Number::Float(step), count, work);
        }
        let [high_first, high_step] = [first, step].map(|number| f64::from(number as f32));
        let numbers = [high_first, high_step, first - high_first, step - high_step];
        let mut operands = vec![Term::Iota(Layout::dense(&[count]))];
        for number in numbers {
            operands.push(Term::number(work, Number::Float(number))?);
        }
        apply(engine, &FLOAT_FLOAT_PROGRESSION, work, operands)
    };
    if half_step.abs() * (count as f64) < dtype::max_finite(work) / 2.0 {
        return spaced(first, 2.0 * half_step);
    }
    let halves = spaced(first / 2.0, half_step)?;
    apply(engine, &ADD.operation, work, [halves.clone(), halves])
}

/// NumPy's `linspace`: returns `count` evenly spaced numbers, including both ends. An integer type rounds them down.
pub fn linspace(
    engine: &Rc<Engine>,
    [first, last]: [Number; 2],
    count: usize,
    dtype: DType,
) -> Result<Array> {
    engine.array_bytes(&[count], dtype)?;
    let intervals = count.saturating_sub(1).max(1);
    if let (Some(first), Some(last)) = (first.whole(), last.whole())
        && !dtype.is_float()
        && u32::try_from(intervals).is_ok()
    {
        return defer_named(
            engine,
            integer_linspace(engine, [first, last], count, dtype)?,
            dtype,
            &LINSPACE,
        );
    }
    let [first, last] = [first, last].map(Number::to_f64);
    must_fit([first, last], f64::floor, dtype)?;
    let work = engine.widest_float();
    let operands = [
        Term::Iota(Layout::dense(&[count])),
        Term::integer(DType::Long, intervals as i128)?,
        Term::number(work, Number::Float(last))?,
        float_progression(engine, first, (last / 2.0 - first / 2.0) / intervals as f64, count)?,
    ];
    let mut values = apply(engine, &AT_ONE_INDEX, work, operands)?;
    if !dtype.is_float() {
        values = apply(engine, &FLOOR.operation, work, [values])?;
    }
    defer_named(engine, values, dtype, &LINSPACE)
}

/// [`linspace`] between two integers, in exact integer arithmetic. There must be fewer than 2\*\*32 intervals.
fn integer_linspace(
    engine: &Engine,
    [first, last]: [i128; 2],
    count: usize,
    dtype: DType,
) -> Result<Term> {
    Term::integer(dtype, first)?;
    Term::integer(dtype, last)?;
    let intervals = count.saturating_sub(1).max(1) as i128;
    let bits = |integer: i128| Term::integer(DType::ULong, (integer as u64).into());
    let operands = [
        Term::Iota(Layout::dense(&[count])),
        bits(first)?,
        bits((last - first).div_euclid(intervals))?,
        bits((last - first).rem_euclid(intervals))?,
        bits(intervals)?,
    ];
    apply(engine, &RATIONAL_PROGRESSION, DType::ULong, operands)
}

/// Returns a matrix of this shape with ones on the main diagonal, and zeros elsewhere.
pub fn eye(engine: &Rc<Engine>, matrix: [usize; 2], dtype: DType) -> Result<Array> {
    let int = |integer| Term::integer(DType::Int, integer);
    let operands = [shapes::diagonal_offsets(&matrix), int(0)?, int(1)?, int(0)?];
    let values = apply(engine, &AT_ONE_INDEX, DType::Int, operands)?;
    defer_named(engine, values, dtype, &EYE)
}
