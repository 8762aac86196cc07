//! Counts of elements in equal bins: `histogram.cl`.

use crate::cl::base::{Number, info};
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, flush, map};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::ADD;
use crate::compute::model::{BinEdges, DType, Operation, dtype, shape};
use crate::compute::ops::operand::{convert, converted};
use crate::compute::programs::{Args, uint_arg, ulong_arg};

template!(HISTOGRAM = "histogram.cl");

/// The kernel counts in 32 bits, so it takes no more elements than this at a time, and no more bins.
pub const MOST: usize = i32::MAX as usize;

/// The bin of `$0`, or -1. The others are as [`whole_binning`] lists them.
static WHOLE_BIN: Operation = Operation::new(
    "",
    "$0 < $1 || $0 > $2 ? -1 : min((int)opencl_rust_scale((ulong)$0 - $3, $4, $5), $6)",
);
/// The same where each integer has a bin of its own.
static UNIT_BIN: Operation =
    Operation::new("", "$0 < $1 || $0 > $2 ? -1 : min((int)((ulong)$0 - $3), $6)");
/// The bin of `$0`, or -1. The others are as [`searched_binning`] lists them.
static SEARCHED_BIN: Operation = Operation::new(
    "",
    "!($0 >= $1[0] && ($0 < $2 || ($3 && $0 == $2))) ? -1 \
     : opencl_rust_bin_$W($0, $1, $4, convert_int_sat(((float)$0 - $5) * $6))",
)
.helper(include_str!("find_bin.cl"));

pub struct Bins {
    pub count: usize,
    pub low: Number,
    pub high: Number,
    /// Whether `high` itself falls in the last bin.
    pub is_closed: bool,
}

/// The operation that finds an element's bin, and its operands after the element.
struct Binning {
    operation: &'static Operation,
    operands: Vec<Term>,
}

/// Integers between Integer ends are placed by arithmetic, exactly, however large they are.
fn whole_binning(dtype: DType, bins: &Bins) -> Option<Binning> {
    let (Number::Int(low), Number::Int(high)) = (bins.low, bins.high) else { return None };
    let (lowest, highest) = dtype.limits()?;
    let width = u64::try_from(high.checked_sub(low)?).ok().filter(|width| *width > 0)?;
    let least = lowest.max(low);
    let most = highest.min(high - i128::from(!bins.is_closed));
    let [least, most] = if least <= most { [least, most] } else { [1, 0] };
    let operands = vec![
        Term::integer(dtype, least).ok()?,
        Term::integer(dtype, most).ok()?,
        Term::integer(DType::ULong, (low as u64).into()).ok()?,
        Term::integer(DType::ULong, bins.count as i128).ok()?,
        Term::integer(DType::ULong, width.into()).ok()?,
        Term::integer(DType::Int, bins.count as i128 - 1).ok()?,
    ];
    let operation = if width == bins.count as u64 { &UNIT_BIN } else { &WHOLE_BIN };
    Some(Binning { operation, operands })
}

/// An edge as a value of `dtype`: the first that belongs above it. `None` if the type has no such value.
///
/// For a float type that is the nearest, since the elements were rounded so too. Otherwise an element
/// could miss the edge that it was written as.
fn first_at(edge: f64, dtype: DType) -> Option<Number> {
    match dtype.limits() {
        Some((least, most)) => {
            let first = (edge.ceil() as i128).max(least);
            (first <= most).then_some(Number::Int(first))
        }
        None => dtype::nearest(dtype, Number::Float(edge.max(-dtype::largest(dtype)))),
    }
}

/// The upper end as a value of `dtype`, and whether that value is inside the range.
fn upper_end(high: f64, closed: bool, dtype: DType) -> (Number, bool) {
    let largest =
        dtype.limits().map_or(Number::Float(dtype::largest(dtype)), |(_, most)| Number::Int(most));
    match first_at(high, dtype) {
        None => (largest, true),
        Some(Number::Int(first)) => (Number::Int(first), closed && first as f64 == high),
        Some(nearest) => (nearest, closed && dtype::nearest(dtype, Number::Float(high)).is_some()),
    }
}

/// Any other elements are compared with a table of edges, in their own type. That needs no doubles.
fn searched_binning(engine: &Engine, own: DType, bins: &Bins) -> Result<Option<Binning>> {
    let dtype = dtype::computed(own);
    let low = bins.low.to_f64();
    let high = bins.high.to_f64();
    if !(low < high && low.is_finite() && high.is_finite()) {
        return Ok(None);
    }
    let edges = BinEdges::new(low, high, bins.count);
    let mut table = info::zeroed::<u8>(engine.room(&[bins.count], dtype)?)?;
    let mut reachable = 0;
    for (bin, slot) in table.chunks_exact_mut(dtype.size()).enumerate() {
        let Some(edge) = first_at(edges.lower(bin), own) else { break };
        dtype::encode(dtype, edge, slot)?;
        reachable += 1;
    }
    // If the whole range lies above the type, the table holds 0 and nothing is below an open end of 0.
    let (end, is_closed) =
        if reachable == 0 { (Number::Int(0), false) } else { upper_end(high, bins.is_closed, own) };
    let reachable = reachable.max(1);
    // These two only guess the bin, so they may overflow.
    let roughly = |number: f64| Term::number(DType::Float, Number::Float((number as f32).into()));
    let operands = vec![
        Term::Table(Dense::table(engine, &table[..reachable * dtype.size()], dtype)?.elements),
        Term::number(dtype, end)?,
        Term::integer(DType::Int, is_closed.into())?,
        Term::integer(DType::Int, reachable as i128 - 1)?,
        roughly(low)?,
        roughly(bins.count as f64 / (high - low))?,
    ];
    Ok(Some(Binning { operation: &SEARCHED_BIN, operands }))
}

/// The counts of at most [`MOST`] values.
fn count(engine: &Engine, values: Term, bins: usize, binning: &Binning) -> Result<Dense> {
    let work = dtype::computed(values.dtype());
    let values = convert(engine, values, work)?;
    let types = Types { work, result: DType::Int };
    let operands = [&[values], &binning.operands[..]].concat();
    let found = apply(engine, binning.operation, types, operands)?;
    let lowered = flush::reading(engine, &found)?;
    let counts = map::evaluate(engine, &Term::integer(DType::Int, 0)?, &[bins], "fill")?;
    let size = shape::size(found.shape());
    let mut args = Args::from_iter([counts.arg(), uint_arg(bins), ulong_arg(size)]);
    lowered.bind(&mut args);
    engine.retrying(|| {
        let compiled = engine.compiler.compile(KernelKey::new(
            &HISTOGRAM,
            "histogram",
            Some(lowered.body()),
        ))?;
        engine.run(&compiled, "", compiled.grid.groups_to_fill(size), &args)
    })?;
    Ok(counts)
}

/// `None` if the ends do not go up from one finite number to another.
pub fn histogram(array: &Array, bins: &Bins) -> Result<Option<Array>> {
    let engine = &array.engine;
    let dtype = array.dtype();
    dtype::must_be_real("histogram", dtype)?;
    let binning = match whole_binning(dtype, bins) {
        Some(binning) => Some(binning),
        None => searched_binning(engine, dtype, bins)?,
    };
    let Some(binning) = binning else { return Ok(None) };
    if array.size() <= MOST {
        let counts = count(engine, array.term()?, bins.count, &binning)?;
        return Ok(Some(Array::new(engine, converted(engine, counts, DType::Long)?)));
    }
    let dense = array.dense()?;
    let mut total = Term::integer(DType::Long, 0)?;
    for start in (0..dense.size()).step_by(MOST) {
        let slice = dense.part(start, &[MOST.min(dense.size() - start)]);
        let counts = count(engine, slice.term(), bins.count, &binning)?;
        total = apply(engine, &ADD.operation, DType::Long, [total, counts.term()])?;
    }
    Ok(Some(Array::new(engine, map::evaluate(engine, &total, &[bins.count], "")?)))
}
