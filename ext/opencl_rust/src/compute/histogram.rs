//! `DeviceArray#histogram`.

use super::bin_edges::BinEdges;
use super::prelude::*;

/// The kernel counts in 32 bits, so it takes no more elements than this at a time.
const SLICE: usize = i32::MAX as usize;

const WHOLE_BIN: &str =
    "a < least || a > most ? -1 : min((int)opencl_rust_scale((ulong)a - low, bins, width), last)";
const SEARCHED_BIN: &str = "!(a >= edges[0] && (a < high || (closed && a == high))) ? -1 \
    : opencl_rust_bin(a, edges, last, convert_int_sat(((float)a - start) * density))";

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "histogram" => histogram / 2);
    Ok(())
}

/// OpenCL C that gives the bin of `a`, or -1, and the other inputs that it names.
struct Binning {
    text: &'static str,
    numbers: Vec<(&'static str, Scalar, Number)>,
    edges: Option<Array>,
}

/// Integers between Integer ends are placed by arithmetic, exactly, however large they are.
fn whole_binning(array: &Array, bins: usize, ends: [Number; 2], closed: bool) -> Option<Binning> {
    let ([Number::Int(low), Number::Int(high)], Some((least, most))) =
        (ends, array.scalar.limits())
    else {
        return None;
    };
    let width = u64::try_from(high.checked_sub(low)?).ok().filter(|width| *width > 0)?;
    let (least, most) = Some((least.max(low), most.min(high - i128::from(!closed))))
        .filter(|(least, most)| least <= most)
        .unwrap_or((1, 0));
    let numbers = vec![
        ("least", array.scalar, Number::Int(least)),
        ("most", array.scalar, Number::Int(most)),
        ("low", Scalar::ULong, Number::Int((low as u64).into())),
        ("bins", Scalar::ULong, Number::Int(bins as i128)),
        ("width", Scalar::ULong, Number::Int(width.into())),
        ("last", Scalar::Int, Number::Int(bins as i128 - 1)),
    ];
    Some(Binning { text: WHOLE_BIN, numbers, edges: None })
}

/// An edge as a value of `scalar`: the first that belongs above it. `None` if the type has no such value.
///
/// For a float type that is the nearest, since the elements were rounded so too. Otherwise an element
/// could miss the edge that it was written as.
fn first_at(edge: f64, scalar: Scalar) -> Option<Number> {
    match scalar.limits() {
        Some((least, most)) => {
            let first = (edge.ceil() as i128).max(least);
            (first <= most).then_some(Number::Int(first))
        }
        None if scalar == Scalar::Double => Some(Number::Float(edge)),
        None => {
            let nearest = (edge as f32).max(f32::MIN);
            nearest.is_finite().then_some(Number::Float(nearest.into()))
        }
    }
}

/// The upper end as a value of `scalar`, and whether that value is inside the range.
fn upper_end(high: f64, closed: bool, scalar: Scalar) -> (Number, bool) {
    let largest =
        scalar.limits().map_or(Number::Float(f32::MAX.into()), |(_, most)| Number::Int(most));
    match first_at(high, scalar) {
        None => (largest, true),
        Some(Number::Int(first)) => (Number::Int(first), closed && first as f64 == high),
        Some(nearest) => {
            (nearest, closed && (scalar == Scalar::Double || (high as f32).is_finite()))
        }
    }
}

/// Any other elements are compared with a table of edges, in their own type. That needs no doubles.
fn searched_binning(
    array: &Array,
    bins: usize,
    [low, high]: [f64; 2],
    closed: bool,
) -> Result<Binning> {
    let scalar = array.scalar;
    let edges = BinEdges::new(low, high, bins);
    let mut table = cl::info::zeroed::<u8>(Array::room(&array.engine, &[bins], scalar)?)?;
    let mut reachable = 0;
    for (bin, slot) in table.chunks_exact_mut(scalar.size()).enumerate() {
        let Some(edge) = first_at(edges.lower(bin), scalar) else { break };
        types::encode(scalar, edge, slot)?;
        reachable += 1;
    }
    // If the whole range lies above the type, the table holds 0 and nothing is below an open end of 0.
    let (end, closed) =
        if reachable == 0 { (Number::Int(0), false) } else { upper_end(high, closed, scalar) };
    let reachable = reachable.max(1);
    let numbers = vec![
        ("high", scalar, end),
        ("closed", Scalar::Int, Number::Int(closed.into())),
        ("last", Scalar::Int, Number::Int(reachable as i128 - 1)),
        ("start", Scalar::Float, Number::Float(low)),
        ("density", Scalar::Float, Number::Float(bins as f64 / (high - low))),
    ];
    let edges = Array::table(&array.engine, &table[..reachable * scalar.size()], scalar)?;
    Ok(Binning { text: SEARCHED_BIN, numbers, edges: Some(edges) })
}

fn read_binning(array: &Array, bins: usize, range: Value) -> Result<Binning> {
    let Some(range) = magnus::Range::from_value(range) else {
        raise!(
            exception_type_error,
            "the range of a histogram must be a Range, not {}",
            values::describe(range)
        );
    };
    let end = |given| plain_number(given).map(|number| number.unwrap_or(Number::Float(f64::NAN)));
    let ends = [end(range.beg()?)?, end(range.end()?)?];
    if let Some(binning) = whole_binning(array, bins, ends, !range.excl()) {
        return Ok(binning);
    }
    let [low, high] = ends.map(Number::to_f64);
    if !(low < high && low.is_finite() && high.is_finite()) {
        raise!(
            exception_arg_error,
            "the range of a histogram must go up from one finite number to another, not {}",
            range.inspect()
        );
    }
    searched_binning(array, bins, [low, high], !range.excl())
}

/// The counts of an array of at most [`SLICE`] elements.
fn count(slice: &Array, bins: usize, binning: &Binning) -> Result<Array> {
    let engine = &slice.engine;
    let numbers = binning
        .numbers
        .iter()
        .map(|(name, scalar, number)| (*name, Input::Number(*scalar, *number)));
    let edges = binning.edges.iter().map(|edges| ("edges", Input::Table(edges.clone())));
    let inputs = numbers.chain(edges).chain([("a", slice.into())]);
    let bound = Expression::new(engine, binning.text, inputs, Scalar::Int)?.bind("histogram")?;
    let search = include_str!("kernels/find_bin.cl");
    let head = format!("#define ELEMENT {}\n{search}{}", slice.scalar.name(), bound.head);
    let program = engine.program(Template::Histogram, head)?;

    let counts = slice.sibling(&[bins], Scalar::Int)?;
    counts.fill(Number::Int(0))?;
    let mut args = vec![
        counts.arg(),
        types::argument(Scalar::UInt, Number::Int(bins as i128))?,
        arg(slice.size()),
    ];
    args.extend(bound.args);
    engine.run(&program, "array_histogram", engine.groups_to_fill(slice.size()), &args)?;
    Ok(counts)
}

fn histogram(This(array): This<Array>, bins: Value, range: Value) -> Result<Array> {
    let bins = shape::extent(bins, "the number of bins")?;
    if !(1..=SLICE).contains(&bins) {
        raise!(exception_arg_error, "the number of bins must be from 1 to {SLICE}, not {bins}");
    }
    let binning = read_binning(&array, bins, range)?;
    let count_from = |start: usize| {
        count(&array.view(start, &[SLICE.min(array.size() - start)]), bins, &binning)
    };
    (SLICE..array.size()).step_by(SLICE).try_fold(count_from(0)?, |total, start| {
        let inputs = [("a", (&total).into()), ("b", (&count_from(start)?).into())];
        Expression::new(&array.engine, "(long)a + b", inputs, Scalar::Long)?.map("add")
    })
}
