//! Arrays that are made from nothing.

use crate::cl::base::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::apply;
use crate::compute::exec::graph::Term;
use crate::compute::exec::map;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::compute::model::methods::{ADD, FLOOR};
use crate::compute::model::operations::Operation;
use crate::compute::model::types;
use crate::compute::ops::operand::convert;
use crate::compute::ops::view;
use crate::vm::base::Result;
use std::sync::Arc;

/// `$b` and `$0` steps of `$c`.
static PROGRESSION: Operation = Operation::new("", "($U)$b + ($U)$a * ($U)$c");
/// The same for floats, where `$d` and `$e` are what `$b` and `$c` lack.
static TWOFOLD_PROGRESSION: Operation =
    Operation::new("", "fma($a, $c, $b) + (fma($a, $e, $d) + ($0 - (long)$a) * $c)");
/// `$b` and `$0` steps of `$c + $d / $e`, rounded down.
static WHOLE_SPACES: Operation = Operation::new("", "$b + $a * $c + $a * $d / $e");
/// `$c` where `$0` is `$1`, and `$d` elsewhere.
static AT_ONE_PLACE: Operation = Operation::new("", "$0 == $1 ? $c : $d");

pub fn full(
    engine: &Arc<Engine>,
    shape: &[usize],
    number: Number,
    scalar: Scalar,
) -> Result<Array> {
    let dense = map::evaluate(engine, &Term::number(scalar, number)?, shape, "fill")?;
    Ok(Array::new(engine, dense))
}

pub fn arange(engine: &Arc<Engine>, count: usize, scalar: Scalar) -> Result<Array> {
    // The last number must fit.
    Term::integer(scalar, count.saturating_sub(1) as i128)?;
    let places = convert(engine, Term::Place(Layout::dense(&[count])), scalar)?;
    Ok(Array::new(engine, map::evaluate(engine, &places, &[count], "arange")?))
}

/// `count` numbers from `first` on, as `work`.
fn progression(
    engine: &Engine,
    first: Number,
    step: Number,
    count: usize,
    work: Scalar,
) -> Result<Term> {
    let places = Term::Place(Layout::dense(&[count]));
    apply(
        engine,
        &PROGRESSION,
        work,
        [places, Term::number(work, first)?, Term::number(work, step)?],
    )
}

fn made_of(
    engine: &Arc<Engine>,
    values: Term,
    scalar: Scalar,
    purpose: &'static str,
) -> Result<Array> {
    let values = convert(engine, values, scalar)?;
    Ok(Array::new(engine, map::evaluate(engine, &values, values.shape(), purpose)?))
}

/// The numbers from `first` in steps of `step`, up to `stop` and without it.
pub fn steps(
    engine: &Arc<Engine>,
    [first, stop, step]: [Number; 3],
    wanted: Option<Scalar>,
) -> Result<Array> {
    let are_finite = [first, stop, step].iter().all(|number| number.to_f64().is_finite());
    if !are_finite || step.to_f64() == 0.0 {
        fault!(Argument, "arange takes finite numbers, and a step that is not 0");
    }
    let is_whole = wanted.is_some_and(|scalar| !scalar.is_float());
    let exact = |number: Number| number.whole().filter(|_| is_whole).map_or(number, Number::Int);
    let [Number::Int(first), Number::Int(stop), Number::Int(step)] = [first, stop, step].map(exact)
    else {
        let numbers = [first, stop, step].map(Number::to_f64);
        return float_steps(engine, numbers, wanted.unwrap_or(Scalar::Float));
    };
    let distance = stop.saturating_sub(first).saturating_mul(step.signum()).max(0);
    let count = distance.unsigned_abs().div_ceil(step.unsigned_abs());
    let last = first.saturating_add(step.saturating_mul(count.saturating_sub(1) as i128));
    let natural = types::natural(Number::Int(first)).max(types::natural(Number::Int(last)));
    let scalar = wanted.unwrap_or(natural);
    // Both ends must fit.
    for end in [first, last].into_iter().filter(|_| count > 0) {
        Term::integer(natural, end)?;
        Term::integer(scalar, end)?;
    }
    let bits = |whole: i128| Number::Int((whole as u64).into());
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    let values = progression(engine, bits(first), bits(step), count, Scalar::ULong)?;
    made_of(engine, convert(engine, values, natural)?, scalar, "arange")
}

/// [`steps`] where one of the numbers is a Float.
fn float_steps(
    engine: &Arc<Engine>,
    [first, stop, step]: [f64; 3],
    scalar: Scalar,
) -> Result<Array> {
    // Halves of the ends have a difference that does not overflow.
    let at = |place: f64| 2.0 * (first / 2.0 + place * (step / 2.0));
    let exact = 2.0 * ((stop / 2.0 - first / 2.0) / step);
    let mut count = exact.ceil().max(0.0);
    // A last number that misses the stop only by rounding may be the stop itself, as a double or as an element.
    let slack = 4.0 * f64::EPSILON * (first.abs().max(stop.abs()) / step.abs());
    let stored = |number| {
        types::nearest(scalar.part(), Number::Float(number)).map_or(number, Number::to_f64)
    };
    let is_stop = (stored(at(count - 1.0)) - stored(stop)) * step.signum() >= 0.0;
    if count > 1.0 && exact - (count - 1.0) <= slack.min(0.5) && is_stop {
        count -= 1.0;
    }
    if count > 0.0 {
        must_fit([first, at(count - 1.0)], f64::trunc, scalar)?;
    }
    let values = float_progression(engine, first, step / 2.0, count as usize)?;
    made_of(engine, values, scalar, "arange")
}

/// Refuses `ends` that the type does not hold. For integers they are first made whole by `rounding`.
fn must_fit(ends: [f64; 2], rounding: fn(f64) -> f64, scalar: Scalar) -> Result<()> {
    for end in ends {
        Term::number(scalar, Number::Float(if scalar.is_float() { end } else { rounding(end) }))?;
    }
    Ok(())
}

/// A [`progression`] in the widest floats, in steps of twice `half_step`. One that spans more than their largest number
/// is computed in halves.
fn float_progression(engine: &Engine, first: f64, half_step: f64, count: usize) -> Result<Term> {
    let work = engine.widest_float();
    let half_step = if count > 1 { half_step } else { 0.0 };
    let spaced = |first: f64, step: f64| {
        if engine.has_doubles {
            return progression(engine, Number::Float(first), Number::Float(step), count, work);
        }
        let [high_first, high_step] = [first, step].map(|number| f64::from(number as f32));
        let numbers = [high_first, high_step, first - high_first, step - high_step];
        let mut operands = vec![Term::Place(Layout::dense(&[count]))];
        for number in numbers {
            operands.push(Term::number(work, Number::Float(number))?);
        }
        apply(engine, &TWOFOLD_PROGRESSION, work, operands)
    };
    if half_step.abs() * (count as f64) < types::largest(work) / 2.0 {
        return spaced(first, 2.0 * half_step);
    }
    let halves = spaced(first / 2.0, half_step)?;
    apply(engine, &ADD.operation, work, [halves.clone(), halves])
}

/// `count` evenly spaced numbers, with both ends. An integer type rounds them down.
pub fn linspace(
    engine: &Arc<Engine>,
    [first, last]: [Number; 2],
    count: usize,
    scalar: Scalar,
) -> Result<Array> {
    engine.room(&[count], scalar)?;
    let gaps = count.saturating_sub(1).max(1);
    if let (Some(first), Some(last)) = (first.whole(), last.whole())
        && !scalar.is_float()
        && u32::try_from(gaps).is_ok()
    {
        return made_of(
            engine,
            whole_spaces(engine, [first, last], count, scalar)?,
            scalar,
            "linspace",
        );
    }
    let [first, last] = [first, last].map(Number::to_f64);
    must_fit([first, last], f64::floor, scalar)?;
    let work = engine.widest_float();
    let operands = [
        Term::Place(Layout::dense(&[count])),
        Term::integer(Scalar::Long, gaps as i128)?,
        Term::number(work, Number::Float(last))?,
        float_progression(engine, first, (last / 2.0 - first / 2.0) / gaps as f64, count)?,
    ];
    let mut values = apply(engine, &AT_ONE_PLACE, work, operands)?;
    if !scalar.is_float() {
        values = apply(engine, &FLOOR.operation, work, [values])?;
    }
    made_of(engine, values, scalar, "linspace")
}

/// [`linspace`] between integers, exactly. There are fewer than 2\*\*32 gaps.
fn whole_spaces(
    engine: &Engine,
    [first, last]: [i128; 2],
    count: usize,
    scalar: Scalar,
) -> Result<Term> {
    Term::integer(scalar, first)?;
    Term::integer(scalar, last)?;
    let gaps = count.saturating_sub(1).max(1) as i128;
    let bits = |whole: i128| Term::integer(Scalar::ULong, (whole as u64).into());
    let operands = [
        Term::Place(Layout::dense(&[count])),
        bits(first)?,
        bits((last - first).div_euclid(gaps))?,
        bits((last - first).rem_euclid(gaps))?,
        bits(gaps)?,
    ];
    apply(engine, &WHOLE_SPACES, Scalar::ULong, operands)
}

/// A matrix with ones on its diagonal.
pub fn eye(engine: &Arc<Engine>, matrix: [usize; 2], scalar: Scalar) -> Result<Array> {
    let int = |whole| Term::integer(Scalar::Int, whole);
    let operands = [view::diagonals(&matrix), int(0)?, int(1)?, int(0)?];
    let values = apply(engine, &AT_ONE_PLACE, Scalar::Int, operands)?;
    made_of(engine, values, scalar, "eye")
}
