//! `DeviceArray#histogram`.

use super::prelude::*;

/// The kernel counts in 32 bits, so it takes no more elements than this at a time.
const SLICE: usize = i32::MAX as usize;

const BIN: &str = "!(a >= low && (a < high || (closed && a == high))) ? -1 \
                   : min((int)((a - low) * bins / (high - low)), last)";

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "histogram" => histogram / 2);
    Ok(())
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
    let end = |given| plain_number(given).map(|number| number.map_or(f64::NAN, Number::to_f64));
    let (low, high) = (end(range.beg()?)?, end(range.end()?)?);
    if !(low < high && ((high - low) * bins as f64).is_finite()) {
        raise!(
            exception_arg_error,
            "the range of a histogram must go up from one finite number to another, not {}",
            range.inspect()
        );
    }
    let real = |number| Input::Number(engine.widest_float(), Number::Float(number));
    let whole = |number: usize| Input::Number(Scalar::Int, Number::Int(number as i128));
    let count = |start: usize| -> Result<Array> {
        let slice = array.view(start, &[SLICE.min(array.size() - start)]);
        let inputs = [
            ("a", (&slice).into()),
            ("low", real(low)),
            ("high", real(high)),
            ("bins", real(bins as f64)),
            ("last", whole(bins - 1)),
            ("closed", whole(usize::from(!range.excl()))),
        ];
        let (bound, counts) = (
            Expression::new(engine, BIN, inputs, Scalar::Int)?.bind("histogram")?,
            array.sibling(&[bins], Scalar::Int)?,
        );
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
