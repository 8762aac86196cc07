//! Histograms with bins of equal width. An element-wise operation computes each element's bin number, and is fused into
//! the kernel of `histogram.cl`, which counts the numbers.

use crate::cl::base::{Number, info};
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, flush, map};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::graph::Types;
use crate::compute::model::methods::ADD;
use crate::compute::model::{BinEdges, DType, Operation, dtype, shape};
use crate::compute::ops::operand::{convert, converted};
use crate::compute::programs::{LaunchArgs, uint_arg, ulong_arg};

template!(HISTOGRAM = "histogram.cl");

/// The kernel counts in 32 bits, so this limits both the elements of one launch and the number of bins.
pub const MAX_COUNT: usize = i32::MAX as usize;

/// The bin of the integer `$0`, or -1 outside the range. `$1` and `$2` are the first and last integer in the range,
/// `$3` is its lower end, `$4` the number of bins, `$5` the range's width, and `$6` the last bin.
static INTEGER_BIN: Operation = Operation::new(
    "",
    "$0 < $1 || $0 > $2 ? -1 : min((int)opencl_rust_mul_div((ulong)$0 - $3, $4, $5), $6)",
);
/// [`INTEGER_BIN`] for bins of width 1, which needs no scaling.
static UNIT_BIN: Operation =
    Operation::new("", "$0 < $1 || $0 > $2 ? -1 : min((int)((ulong)$0 - $3), $6)");
/// The bin of `$0` by a search in the table of lower edges `$1`, or -1 outside the range. `$2` is the upper end, `$3`
/// tells whether that is included, and `$4` is the last bin. The lower end `$5` and the bins per unit `$6` give a first
/// guess.
static SEARCHED_BIN: Operation = Operation::new(
    "",
    "!($0 >= $1[0] && ($0 < $2 || ($3 && $0 == $2))) ? -1 \
     : opencl_rust_bin_$W($0, $1, $4, convert_int_sat(((float)$0 - $5) * $6))",
)
.helper(include_str!("find_bin.cl"));

/// `count` bins of equal width, from `low` to `high`.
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

/// Returns the binning of integer elements between Integer ends, which is exact arithmetic however large they are.
/// Returns `None` for other elements or ends.
fn integer_binning(dtype: DType, bins: &Bins) -> Option<Binning> {
    let (Number::Int(low), Number::Int(high)) = (bins.low, bins.high) else { return None };
    let (lowest, highest) = dtype.limits()?;
    let width = u64::try_from(high.checked_sub(low)?).ok().filter(|width| *width > 0)?;
    let min = lowest.max(low);
    let max = highest.min(high - i128::from(!bins.is_closed));
    let [min, max] = if min <= max { [min, max] } else { [1, 0] };
    let operands = vec![
        Term::integer(dtype, min).ok()?,
        Term::integer(dtype, max).ok()?,
        Term::integer(DType::ULong, (low as u64).into()).ok()?,
        Term::integer(DType::ULong, bins.count as i128).ok()?,
        Term::integer(DType::ULong, width.into()).ok()?,
        Term::integer(DType::Int, bins.count as i128 - 1).ok()?,
    ];
    let operation = if width == bins.count as u64 { &UNIT_BIN } else { &INTEGER_BIN };
    Some(Binning { operation, operands })
}

/// Converts a bin edge to `dtype`: returns the smallest value that belongs in the bin above the edge, or `None` if the
/// type has no such value.
///
/// For a float type that is the nearest float, since the elements were rounded to nearest too. Otherwise an element
/// written with the same literal as an edge could fall below that edge.
fn edge_in_type(edge: f64, dtype: DType) -> Option<Number> {
    match dtype.limits() {
        Some((min, max)) => {
            let first = (edge.ceil() as i128).max(min);
            (first <= max).then_some(Number::Int(first))
        }
        None => dtype::nearest(dtype, Number::Float(edge.max(-dtype::max_finite(dtype)))),
    }
}

/// Returns the upper end of the range as a value of `dtype`, and whether that value is inside the range.
fn upper_end(high: f64, closed: bool, dtype: DType) -> (Number, bool) {
    let largest =
        dtype.limits().map_or(Number::Float(dtype::max_finite(dtype)), |(_, max)| Number::Int(max));
    match edge_in_type(high, dtype) {
        None => (largest, true),
        Some(Number::Int(first)) => (Number::Int(first), closed && first as f64 == high),
        Some(nearest) => (nearest, closed && dtype::nearest(dtype, Number::Float(high)).is_some()),
    }
}

/// Returns the general binning, which compares elements with a table of edges in the elements' type, and so needs no
/// doubles. Returns `None` unless the ends are finite and `low < high`.
fn searched_binning(engine: &Engine, element_type: DType, bins: &Bins) -> Result<Option<Binning>> {
    let dtype = dtype::compute_type(element_type);
    let low = bins.low.to_f64();
    let high = bins.high.to_f64();
    if !(low < high && low.is_finite() && high.is_finite()) {
        return Ok(None);
    }
    let edges = BinEdges::new(low, high, bins.count);
    let mut table = info::zeroed::<u8>(engine.array_bytes(&[bins.count], dtype)?)?;
    let mut reachable = 0;
    for (bin, slot) in table.chunks_exact_mut(dtype.size()).enumerate() {
        let Some(edge) = edge_in_type(edges.lower(bin), element_type) else { break };
        dtype::encode(dtype, edge, slot)?;
        reachable += 1;
    }
    // If the whole range lies above the type's maximum, the table holds one edge of 0 and the open upper end is 0, so
    // that no element is counted.
    let (end, is_closed) = if reachable == 0 {
        (Number::Int(0), false)
    } else {
        upper_end(high, bins.is_closed, element_type)
    };
    let reachable = reachable.max(1);
    // The last two operands only serve the first guess of the bin, so they may overflow.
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

/// Returns the `:int` count of each bin, for at most [`MAX_COUNT`] values.
fn count_bins(engine: &Engine, values: Term, bins: usize, binning: &Binning) -> Result<Dense> {
    let work = dtype::compute_type(values.dtype());
    let values = convert(engine, values, work)?;
    let types = Types { work, result: DType::Int };
    let operands = [&[values], &binning.operands[..]].concat();
    let found = apply(engine, binning.operation, types, operands)?;
    let lowered = flush::reading(engine, &found)?;
    let counts = map::evaluate(engine, &Term::integer(DType::Int, 0)?, &[bins], "fill")?;
    let size = shape::size(found.shape());
    let mut args = LaunchArgs::from_iter([counts.arg(), uint_arg(bins), ulong_arg(size)]);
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

/// Returns the `:long` count of each bin, or `None` unless the ends are finite and `low < high`.
pub fn histogram(array: &Array, bins: &Bins) -> Result<Option<Array>> {
    let engine = &array.engine;
    let dtype = array.dtype();
    dtype::must_be_real("histogram", dtype)?;
    let binning = match integer_binning(dtype, bins) {
        Some(binning) => Some(binning),
        None => searched_binning(engine, dtype, bins)?,
    };
    let Some(binning) = binning else { return Ok(None) };
    if array.size() <= MAX_COUNT {
        let counts = count_bins(engine, array.term()?, bins.count, &binning)?;
        return Ok(Some(Array::new(engine, converted(engine, counts, DType::Long)?)));
    }
    let dense = array.dense()?;
    let mut total = Term::integer(DType::Long, 0)?;
    for start in (0..dense.size()).step_by(MAX_COUNT) {
        let slice = dense.part(start, &[MAX_COUNT.min(dense.size() - start)]);
        let counts = count_bins(engine, slice.term(), bins.count, &binning)?;
        total = apply(engine, &ADD.operation, DType::Long, [total, counts.term()])?;
    }
    Ok(Some(Array::new(engine, map::evaluate(engine, &total, &[bins.count], "")?)))
}
