//! `DeviceArray#histogram`.

use super::prelude::*;

/// The kernel counts in 32 bits, so it takes no more elements than this at a time.
const SLICE: usize = i32::MAX as usize;

const REAL_BIN: &str = "!(a >= low && (a < high || (closed && a == high))) ? -1 \
                        : min((int)((a - low) * bins / (high - low)), last)";
const WHOLE_BIN: &str =
    "a < least || a > most ? -1 : min((int)opencl_rust_scale((ulong)a - low, bins, width), last)";

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "histogram" => histogram / 2);
    Ok(())
}

/// OpenCL C that gives the bin of `a`, or -1, and the numbers that it names.
type Binning = (&'static str, Vec<(&'static str, Scalar, Number)>);

/// Integers between Integer ends are placed exactly, however large they are.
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
    let own = [("least", least), ("most", most)]
        .map(|(name, number)| (name, array.scalar, Number::Int(number)));
    let wide = [("low", low as u64), ("bins", bins as u64), ("width", width)]
        .map(|(name, number)| (name, Scalar::ULong, Number::Int(number.into())));
    Some((WHOLE_BIN, own.into_iter().chain(wide).collect()))
}

fn real_binning(array: &Array, bins: usize, ends: [Number; 2], closed: bool) -> Option<Binning> {
    // The ends are rounded as the elements were, or an element could miss the end that it was written as.
    let rounded = |end: f64| {
        if array.scalar == Scalar::Float && (end as f32).is_finite() {
            f64::from(end as f32)
        } else {
            end
        }
    };
    let [low, high] = ends.map(|end| rounded(end.to_f64()));
    let reals = [("low", low), ("high", high), ("bins", bins as f64)];
    let reals =
        reals.map(|(name, number)| (name, array.engine.widest_float(), Number::Float(number)));
    let numbers = reals.into_iter().chain([("closed", Scalar::Int, Number::Int(closed.into()))]);
    (low < high && ((high - low) * bins as f64).is_finite()).then(|| (REAL_BIN, numbers.collect()))
}

fn histogram(This(array): This<Array>, bins: Value, range: Value) -> Result<Array> {
    let (bins, engine) = (shape::extent(bins, "the number of bins")?, &array.engine);
    if !(1..=SLICE).contains(&bins) {
        raise!(exception_arg_error, "the number of bins must be from 1 to {SLICE}, not {bins}");
    }
    let Some(range) = magnus::Range::from_value(range) else {
        raise!(
            exception_type_error,
            "the range of a histogram must be a Range, not {}",
            values::describe(range)
        );
    };
    let end = |given| plain_number(given).map(|number| number.unwrap_or(Number::Float(f64::NAN)));
    let (ends, closed) = ([end(range.beg()?)?, end(range.end()?)?], !range.excl());
    let Some((text, mut numbers)) = whole_binning(&array, bins, ends, closed)
        .or_else(|| real_binning(&array, bins, ends, closed))
    else {
        raise!(
            exception_arg_error,
            "the range of a histogram must go up from one finite number to another, not {}",
            range.inspect()
        );
    };
    numbers.push(("last", Scalar::Int, Number::Int(bins as i128 - 1)));
    let count = |start: usize| -> Result<Array> {
        let slice = array.view(start, &[SLICE.min(array.size() - start)]);
        let inputs =
            numbers.iter().map(|(name, scalar, number)| (*name, Input::Number(*scalar, *number)));
        let bound =
            Expression::new(engine, text, inputs.chain([("a", (&slice).into())]), Scalar::Int)?
                .bind("histogram")?;
        let counts = array.sibling(&[bins], Scalar::Int)?;
        counts.fill(Number::Int(0))?;
        let args = [
            vec![
                counts.arg(),
                types::argument(Scalar::UInt, Number::Int(bins as i128))?,
                arg(slice.size()),
            ],
            bound.args,
        ]
        .concat();
        let program = engine.program(Template::Histogram, bound.head)?;
        engine
            .run(&program, "array_histogram", engine.groups_to_fill(slice.size()), &args)
            .map(|()| counts)
    };
    (SLICE..array.size()).step_by(SLICE).try_fold(count(0)?, |total, start| {
        let inputs = [("a", (&total).into()), ("b", (&count(start)?).into())];
        Expression::new(engine, "(long)a + b", inputs, Scalar::Long)?.map("add")
    })
}
