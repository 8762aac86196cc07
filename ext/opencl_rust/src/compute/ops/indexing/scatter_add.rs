//! Adds values at indices that may repeat: `scatter_add` and `bincount`.
//!
//! Where the values are many beside the indices, work-items add into several copies of the sums, which are then added
//! up. On a GPU they then seldom meet at one address. On a CPU each has a copy of its own, and needs no atomics.

use crate::cl::base::{Number, refuse};
use crate::compute::arrays::{Array, Engine, Term, apply, map};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::fault::fault;
use crate::compute::model::methods::ADD;
use crate::compute::model::reduction::{MAX, SUM};
use crate::compute::model::{DType, Layout, Operation, dtype, shape};
use crate::compute::ops::histogram::{self, Bins};
use crate::compute::ops::indexing::assign::Target;
use crate::compute::ops::indexing::{List, Listed};
use crate::compute::ops::operand::{self, Operand, convert};
use crate::compute::ops::reduce::{self, Axes, Reduced};
use crate::tables::errors::CL_INVALID_OPERATION;
use std::rc::Rc;

/// Moves address `$0` into the work-item's copy. A copy has `$1` elements, and there are `$2`, a power of two.
static IN_OWN_COPY: Operation =
    Operation::new("", "$0 < 0 ? $0 : $0 + (get_global_id(0) & ($2 - 1)) * $1").pinned();
/// Adds `$c` to element `$1` of table `$0`, unless that address is negative.
static ADD_ALONE: Operation = Operation::new("", "$1 >= 0 && ($0[$1] = ($U)$0[$1] + ($U)$c, 0)");
static ADD_AT_ONCE: Operation = Operation::new("", "$1 >= 0 && (opencl_rust_add_$U($0 + $1, $c), 0)")
    .complex(
        "$1 >= 0 && (opencl_rust_add_$P($0 + $1, $c.x), opencl_rust_add_$P((global $P *)($0 + $1) + 1, $c.y), 0)",
    )
    .helper(include_str!("atomic.cl"));
/// The integer `$a` and the float `$1`, cut towards 0. The integer is never rounded to a float.
static ADD_FLOAT: Operation =
    Operation::new("", "opencl_rust_add_cut_$W($a, convert_ulong_sat(fabs($1)), $1 < 0, ($1 > trunc($1)) - ($1 < trunc($1)))")
        .helper(include_str!("add_cut.cl"));
/// Label `$0` if it is below `$1`, and else a negative address. Another queue may have changed it.
static LABEL: Operation = Operation::new("", "(ulong)$0 < $1 ? (long)$0 : -1L");

/// There are at least this many values for each element of the copies.
const VALUES_FOR_EACH: usize = 8;
/// The copies of a GPU fit its cache.
const MOST_COPIED_ELEMENTS: usize = 1 << 20;

/// How many copies of `size` sums serve `count` values best: a power of two.
fn copies(engine: &Engine, size: usize, count: usize) -> usize {
    let most = if engine.is_serial() {
        engine.compiler.grid.groups_to_fill(count)
    } else {
        MOST_COPIED_ELEMENTS / size
    };
    1 << most.min(count / size / VALUES_FOR_EACH).max(1).ilog2()
}

/// Whether doubles can be added up by indices, if the device has them.
fn can_add_doubles(engine: &Engine) -> bool {
    engine.is_serial() || engine.queue.device.has_extension("cl_khr_int64_base_atomics")
}

/// Adds `values` at `addresses` in `table`, which has so many copies.
fn add(engine: &Engine, table: Term, addresses: Term, values: Term, copies: usize) -> Result<()> {
    let work = table.dtype();
    let device = &engine.queue.device;
    let is_alone = engine.is_serial();
    if work.part() == DType::Double && !can_add_doubles(engine) {
        refuse!(
            CL_INVALID_OPERATION,
            "{} cannot add up :{} by indices, since it has no 64-bit atomics; use :float",
            device.name,
            work.name()
        );
    }
    let operation = if is_alone { &ADD_ALONE } else { &ADD_AT_ONCE };
    let types = Types { work, result: DType::Int };
    let additions = apply(engine, operation, types, [table, addresses, values])?;
    map::visit(engine, &additions, "scatter_add", is_alone.then_some(copies))
}

/// The sums of the `values` that fall on each of `size` indices, added as type `work`.
fn tally(
    engine: &Rc<Engine>,
    size: usize,
    indices: Term,
    values: Term,
    work: DType,
) -> Result<Array> {
    let copies = copies(engine, size, shape::size(indices.shape()));
    let sums = map::evaluate(engine, &Term::integer(work, 0)?, &[copies, size], "fill")?;
    let operands = [indices, Term::count(size)?, Term::count(copies)?];
    let addresses = apply(engine, &IN_OWN_COPY, DType::Long, operands)?;
    add(engine, Term::Table(sums.elements.clone()), addresses, values, copies)?;
    if copies > 1
        && let Reduced::Array(totals) =
            reduce::reduce(engine, &SUM, sums.term(), Axes { listed: vec![0], are_kept: false })?
    {
        return Ok(totals);
    }
    Ok(Array::new(engine, sums.part(0, &[size])))
}

/// For each of `size` addresses, the sum of the floats that have it. The addresses are our own, and are not checked.
pub fn sums_at(addresses: &Array, values: &Array, size: usize) -> Result<Array> {
    let (engine, dtype) = (&values.engine, values.dtype());
    // One work-item adds millions of values in the CPU shape, and a float would soon stop growing.
    let is_long = engine.is_serial() && values.size() / size.max(1) >= VALUES_FOR_EACH;
    let work = if is_long { engine.widest(dtype) } else { dtype::computed(dtype) };
    let addresses = apply(engine, &LABEL, DType::Long, [addresses.term()?, Term::count(size)?])?;
    tally(engine, size, addresses, values.term()?, work)?.cast(dtype)
}

/// Adds `values` to the rows of `array` that `indices` name. It may wait, to check those.
pub fn scatter_add(array: &Array, indices: List, values: &Operand) -> Result<()> {
    let engine = &array.engine;
    let dtype = array.dtype();
    let target = Target::new(array)?;
    let count = indices.size().saturating_mul(shape::size(&array.shape()[1..]));
    let addend = addend_type(engine, dtype, values)?;
    // No device adds to an element of fewer than 32 bits.
    let is_direct = count == 0
        || array.size() == 0
        || (dtype.size() >= 4 && addend == dtype && copies(engine, array.size(), count) == 1);
    let layout = if is_direct { array.layout.clone() } else { Layout::dense(array.shape()) };
    target.at(Listed::along(&layout, 0, indices), |addresses| {
        let values =
            target.value_for(&addresses, values, if is_direct { dtype } else { addend })?;
        if is_direct {
            return add(engine, target.table(), addresses, values, 1);
        }
        // One work-item adds millions of values in the CPU shape, and a float would soon stop growing.
        let work = if addend.is_float() && engine.is_serial() {
            engine.widest(addend)
        } else {
            dtype::computed(dtype::wrapping(addend))
        };
        let sums = tally(engine, array.size(), addresses, values, work)?.view(layout.clone());
        let totals = if addend.is_float() && dtype::is_wide_integer(dtype) {
            apply(engine, &ADD_FLOAT, dtype, [target.operand(array)?, sums.term()?])?
        } else {
            apply(engine, &ADD.operation, work, [target.operand(array)?, sums.term()?])?
        };
        target.write(convert(engine, totals, dtype)?, "scatter_add")
    })
}

/// The type in which `values` are added to an array of `dtype`. Where either is made of floats, converting each value
/// first could lose the sum: two halves would add nothing to an integer. Nor would -1 clear a mask.
fn addend_type(engine: &Engine, dtype: DType, values: &Operand) -> Result<DType> {
    let Some(given) = values.array().map(Array::dtype) else { return Ok(dtype) };
    operand::must_convert(given, dtype)?;
    if dtype == DType::Bool && dtype::is_signed(given) && !given.is_float() {
        return Ok(DType::Long);
    }
    if dtype::holds(dtype, given) || !(dtype.is_float() || given.is_float()) {
        return Ok(dtype);
    }
    let common = dtype::computed(dtype::upcast(dtype, given));
    Ok(if can_add_doubles(engine) { engine.keeping_digits(common, [dtype, given]) } else { common })
}

/// For each integer from 0 on, how many `labels` equal it, or the sum of their `weights`. It waits.
pub fn bincount(labels: &Array, weights: Option<&Array>, least_size: usize) -> Result<Array> {
    let engine = &labels.engine;
    if labels.dtype().is_float() && labels.size() > 0 {
        fault!(
            Type,
            "bincount takes integers, not :{}; histogram takes floats",
            labels.dtype().name()
        );
    }
    if let Some(weights) = weights.filter(|weights| weights.shape() != labels.shape()) {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match: each label has one weight",
            labels.shape(),
            weights.shape()
        );
    }
    // Labels that are known to lie below the size spare the wait for the largest.
    let is_size_known = labels.elements()?.value.lies_below(least_size);
    let size = if is_size_known { least_size } else { bins_for(labels)?.max(least_size) };
    let dtype = weights.map_or(DType::Long, |weights| dtype::total(weights.dtype()));
    engine.room(&[size], dtype)?;
    if labels.size() == 0 {
        return Ok(Array::new(
            engine,
            map::evaluate(engine, &Term::integer(dtype, 0)?, &[size], "fill")?,
        ));
    }
    let bins = Bins {
        count: size,
        low: Number::Int(0),
        high: Number::Int(size as i128),
        is_closed: false,
    };
    if weights.is_none()
        && size <= histogram::MOST
        && let Some(counts) = histogram::histogram(labels, &bins)?
    {
        return Ok(counts);
    }
    let indices = apply(engine, &LABEL, DType::Long, [labels.term()?, Term::count(size)?])?;
    let values = weights.map_or(Ok(Term::integer(dtype, 1)?), Array::term)?;
    let is_widened = can_add_doubles(engine);
    let work =
        if dtype.is_float() && is_widened { engine.widest(dtype) } else { dtype::computed(dtype) };
    let sums = tally(engine, size, indices, values, work)?.dense()?;
    Ok(Array::new(engine, operand::converted(engine, sums, dtype)?))
}

/// One more than the largest label.
fn bins_for(labels: &Array) -> Result<usize> {
    if labels.size() == 0 {
        return Ok(0);
    }
    let engine = &labels.engine;
    let dtype = labels.dtype();
    // As unsigned, a negative label is larger than any other.
    let unsigned =
        convert(engine, Term::Elements(labels.computed()?), dtype::unsigned(dtype.size()))?;
    let largest =
        reduce::whole::reduce(engine, &MAX, unsigned)?.and_then(Number::whole).unwrap_or(0);
    if dtype.limits().is_some_and(|(_, most)| largest > most) {
        let label = largest - (1 << (8 * dtype.size()));
        fault!(Argument, "bincount takes no negative labels, and one is {label}");
    }
    Ok(usize::try_from(largest + 1).unwrap_or(usize::MAX))
}
