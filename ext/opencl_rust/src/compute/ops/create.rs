//! Arrays that are made from nothing.

use crate::cl::scalar::{Number, Scalar};
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::apply;
use crate::compute::exec::graph::Term;
use crate::compute::exec::map;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::compute::model::methods::FLOOR;
use crate::compute::model::operations::Operation;
use crate::compute::model::types;
use crate::compute::ops::operand::convert;
use crate::compute::ops::view;
use crate::vm::base::Result;
use std::sync::Arc;

/// `$b` and `$0` steps of `$c`.
static PROGRESSION: Operation = Operation::new("", "($U)$b + ($U)$a * ($U)$c");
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
    let [Number::Int(first), Number::Int(stop), Number::Int(step)] = [first, stop, step] else {
        let count = ((stop.to_f64() - first.to_f64()) / step.to_f64()).ceil() as usize;
        let values = progression(engine, first, step, count, engine.widest_float())?;
        return made_of(engine, values, wanted.unwrap_or(Scalar::Float), "arange");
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

/// `count` evenly spaced numbers, with both ends. An integer type rounds them down.
pub fn linspace(
    engine: &Arc<Engine>,
    [first, last]: [Number; 2],
    count: usize,
    scalar: Scalar,
) -> Result<Array> {
    let work = engine.widest_float();
    let gaps = count.saturating_sub(1).max(1);
    let step = Number::Float((last.to_f64() - first.to_f64()) / gaps as f64);
    engine.room(&[count], scalar)?;
    let operands = [
        Term::Place(Layout::dense(&[count])),
        Term::integer(Scalar::Long, gaps as i128)?,
        Term::number(work, last)?,
        progression(engine, first, step, count, work)?,
    ];
    let mut values = apply(engine, &AT_ONE_PLACE, work, operands)?;
    if !scalar.is_float() {
        values = apply(engine, &FLOOR.operation, work, [values])?;
    }
    made_of(engine, values, scalar, "linspace")
}

/// A matrix with ones on its diagonal.
pub fn eye(engine: &Arc<Engine>, matrix: [usize; 2], scalar: Scalar) -> Result<Array> {
    let int = |whole| Term::integer(Scalar::Int, whole);
    let operands = [view::diagonals(&matrix), int(0)?, int(1)?, int(0)?];
    let values = apply(engine, &AT_ONE_PLACE, Scalar::Int, operands)?;
    made_of(engine, values, scalar, "eye")
}
