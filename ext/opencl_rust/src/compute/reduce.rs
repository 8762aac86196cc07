//! Sums, extremes and counts: of a whole array, which the host finishes, or along an axis.

use super::download;
use super::elementwise::Operand;
use super::prelude::*;

/// The bytes of a `Partial` in `kernels/reduce.cl`.
const PARTIAL: usize = 16;
/// A reduction along an axis takes at most this many partials, unless it needs more to keep its loops short.
const MOST_PARTIALS: usize = 1 << 22;
/// The most elements that a work-item of the GPU shape takes along an axis.
const LONGEST_PART: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sum,
    Mean,
    Min,
    Max,
    ArgMin,
    ArgMax,
}

const KINDS: [(&str, Kind); 6] = [
    ("sum", Kind::Sum),
    ("mean", Kind::Mean),
    ("min", Kind::Min),
    ("max", Kind::Max),
    ("argmin", Kind::ArgMin),
    ("argmax", Kind::ArgMax),
];

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "_reduce" => reduce / 2, "count" => count_nonzero / 0, "dot" => dot / 1);
    Ok(())
}

impl Kind {
    fn name(self) -> &'static str {
        KINDS[self as usize].0
    }

    /// The expression in the type that it is reduced in, and the definitions that say how.
    fn prepare(self, expression: Expression) -> (Expression, String) {
        let own = expression.result;
        let (least, most) = own.limits().unwrap_or_default();
        let joined = |identity: &str, join: &str| {
            format!("#define IDENTITY {identity}\n#define JOIN(a, b) ({join})\n")
        };
        let (scalar, how) = match self {
            Self::Sum if !own.is_float() => (Scalar::ULong, joined("0", "a + b")),
            Self::Mean if !own.is_float() => (
                types::total(own),
                format!("#define WIDE_SUM {}\n", expression.engine.widest_float().name()),
            ),
            // One work-item adds millions of values in the CPU shape, too many for a float's own error term.
            Self::Sum | Self::Mean if expression.engine.serial => {
                (expression.engine.widest_float(), "#define FLOAT_SUM\n".into())
            }
            Self::Sum | Self::Mean => (own, "#define FLOAT_SUM\n".into()),
            Self::Min if own.is_float() => (own, joined("NAN", "b < a || a != a ? b : a")),
            Self::Max if own.is_float() => (own, joined("NAN", "b > a || a != a ? b : a")),
            Self::Min => (own, joined(&format!("(R){most}ul"), "min(a, b)")),
            Self::Max => (own, joined(&format!("(R){}ul", least as u64), "max(a, b)")),
            // Rusticl loses the place that lies beside a byte in a struct.
            Self::ArgMin => (own.max(Scalar::Int), "#define PLACE_OF <\n".into()),
            Self::ArgMax => (own.max(Scalar::Int), "#define PLACE_OF >\n".into()),
        };
        (expression.widened(scalar), how)
    }

    /// Whether `number` beats `best`. NaN beats nothing, and loses to anything.
    fn prefers(self, number: Number, best: Number) -> bool {
        let order = match (number, best) {
            (Number::Int(one), Number::Int(other)) => Some(one.cmp(&other)),
            _ => number.to_f64().partial_cmp(&best.to_f64()),
        };
        let wanted = if matches!(self, Self::Min | Self::ArgMin) {
            std::cmp::Ordering::Less
        } else {
            std::cmp::Ordering::Greater
        };
        order.map_or(best.to_f64().is_nan(), |order| order == wanted)
    }
}

/// What the work-groups found.
struct Partials {
    bytes: Vec<u8>,
    scalar: Scalar,
}

impl Partials {
    /// Each value, and its extra word as a `ulong`.
    fn each(&self) -> impl Iterator<Item = (Number, Number)> {
        let read = move |bytes: &[u8]| {
            self.scalar.decode(bytes).zip(Scalar::ULong.decode(&bytes[PARTIAL / 2..]))
        };
        self.bytes.chunks_exact(PARTIAL).filter_map(read)
    }
}

fn partials(kind: Kind, name: &str, expression: Expression) -> Result<Partials> {
    let (expression, how) = kind.prepare(expression);
    let (engine, count, scalar, bound) =
        (&expression.engine, expression.size(), expression.result, expression.bind(name)?);
    let program = engine.program(Template::Reduce, bound.head + &how)?;
    if count == 0 {
        return Ok(Partials { bytes: Vec::new(), scalar });
    }
    let (quads, groups) = (
        if bound.aligned { count / 4 } else { 0 },
        engine.groups_to_fill(count.div_ceil(2)).div_ceil(2),
    );
    let out = Array::new(engine, &[groups * PARTIAL], Scalar::UChar)?;
    engine.run(
        &program,
        &format!("array_{name}"),
        groups,
        &[vec![out.arg(), arg(count), arg(quads)], bound.args].concat(),
    )?;
    Ok(Partials { bytes: download::fetch(&out)?, scalar })
}

/// Adds float partials, keeping what each addition rounds away.
fn float_total(partials: &Partials) -> f64 {
    let float = |slot: &[u8; 8]| match (partials.scalar, *slot) {
        (Scalar::Float, [a, b, c, d, ..]) => f32::from_ne_bytes([a, b, c, d]).into(),
        (_, double) => f64::from_ne_bytes(double),
    };
    let pairs = partials.bytes.as_chunks().0.as_chunks().0;
    let (sum, error) = pairs.iter().fold((0.0f64, 0.0), |(sum, error), [value, extra]| {
        let (value, next) = (float(value), sum + float(value));
        let part = next - sum;
        (next, error + (float(extra) + ((sum - (next - part)) + (value - part))))
    });
    if sum.is_finite() && error.is_finite() { sum + error } else { sum }
}

fn mean(expression: Expression) -> Result<f64> {
    let size = expression.size();
    let partials = partials(Kind::Mean, "mean", expression)?;
    if partials.scalar.is_float() || size == 0 {
        return Ok(float_total(&partials) / size as f64);
    }
    let wide = |(low, high): (Number, Number)| {
        let low = low.whole().unwrap_or_default() as u64;
        (high.whole().unwrap_or_default() << 64) | i128::from(low)
    };
    let sum: i128 = partials.each().map(wide).sum();
    if sum.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return Ok(sum as f64 / size as f64);
    }
    // As a double, such a sum would be rounded before the division.
    Ok((sum / size as i128) as f64 + (sum % size as i128) as f64 / size as f64)
}

fn total(name: &str, expression: Expression) -> Result<Number> {
    let (scalar, partials) = (expression.result, partials(Kind::Sum, name, expression)?);
    if scalar.is_float() {
        return Ok(Number::Float(float_total(&partials)));
    }
    let bits = partials
        .each()
        .fold(0u64, |sum, (value, _)| sum.wrapping_add(value.whole().unwrap_or_default() as u64));
    Ok(Number::Int(if types::is_signed(scalar) { (bits as i64).into() } else { bits.into() }))
}

pub fn sum(expression: Expression) -> Result<Number> {
    total("sum", expression)
}

pub fn count(expression: Expression) -> Result<usize> {
    let flags = expression.then(Scalar::UChar, |text| format!("({text}) != 0"));
    Ok(total("count", flags)?.whole().unwrap_or_default() as usize)
}

/// The best value and its first place. If all are NaN, that is place 0.
fn extreme(kind: Kind, expression: Expression) -> Result<Option<(Number, usize)>> {
    let partials = partials(kind, kind.name(), expression)?;
    let mut placed: Vec<_> = partials
        .each()
        .filter_map(|(value, place)| Some((value, i64::try_from(place.whole()?).ok()? as usize)))
        .collect();
    placed.sort_by_key(|(_, place)| *place);
    let best = placed
        .into_iter()
        .reduce(|best, next| if kind.prefers(next.0, best.0) { next } else { best });
    Ok(best.or(partials.bytes.first().map(|_| (Number::Float(f64::NAN), 0))))
}

/// The first place where a mask is set.
pub fn first_true(mask: Expression) -> Result<Option<usize>> {
    Ok(extreme(Kind::ArgMax, mask)?
        .filter(|(flag, _)| *flag != Number::Int(0))
        .map(|(_, place)| place))
}

fn whole(kind: Kind, expression: Expression) -> Result<Value> {
    Ok(match kind {
        Kind::Sum => types::to_ruby(sum(expression)?),
        Kind::Mean => to_ruby(mean(expression)?),
        Kind::Min | Kind::Max => {
            to_ruby(extreme(kind, expression)?.map(|(best, _)| types::to_ruby(best)))
        }
        Kind::ArgMin | Kind::ArgMax => to_ruby(extreme(kind, expression)?.map(|(_, place)| place)),
    })
}

fn along(kind: Kind, expression: Expression, axis: usize) -> Result<Array> {
    let mut extents = expression.shape.clone();
    let (inner, length) = (shape::size(&extents[axis + 1..]), extents.remove(axis));
    let scalar = match kind {
        Kind::Sum => types::total(expression.result),
        Kind::Mean => types::floating(expression.result),
        _ if length == 0 => {
            raise!(exception_arg_error, "axis {axis} is empty, so it has no {}", kind.name())
        }
        _ => expression.result,
    };
    let (expression, how) = kind.prepare(expression);
    let (engine, name) = (&expression.engine, format!("{}_axis", kind.name()));
    let (out, bound) = (Array::new(engine, &extents, scalar)?, expression.bind(&name)?);
    let results = out.size();
    if results == 0 {
        return Ok(out);
    }
    let head = format!(
        "{}{how}#define OUT {}\n#define MEAN {}\n",
        bound.head,
        scalar.name(),
        u8::from(kind == Kind::Mean)
    );
    let program = engine.program(Template::Reduce, head)?;
    let parts = if engine.serial { 1 } else { parts_on_a_gpu(results, length, inner) };
    let partials = match parts {
        1 => out.clone(),
        _ => Array::new(engine, &[results * parts * PARTIAL], Scalar::UChar)?,
    };
    let sizes = |count| vec![arg(count), arg(length), arg(inner), arg(parts)];
    let groups =
        engine.groups_to_cover(if engine.serial { expression.size() } else { results * parts });
    engine.run(
        &program,
        &format!("array_{name}"),
        groups,
        &[vec![partials.arg()], sizes(results * parts), bound.args].concat(),
    )?;
    if parts == 1 {
        return Ok(out);
    }
    let args = [vec![out.arg(), partials.arg()], sizes(results)].concat();
    engine
        .run(&program, &format!("array_{name}_finish"), engine.groups_to_cover(results), &args)
        .map(|()| out)
}

/// How many work-items share each result's axis. A GPU needs many, and neighbours that read side by side.
fn parts_on_a_gpu(results: usize, length: usize, inner: usize) -> usize {
    let wanted = ((1 << 18) / results).max(32 / inner).min(1024);
    let affordable = (length / 16).min(MOST_PARTIALS / results);
    wanted.min(affordable).max(length.div_ceil(LONGEST_PART)).max(1)
}

/// Over every axis it gives a Ruby number.
fn reduce(This(array): This<Array>, kind: magnus::Symbol, axes: Value) -> Result<Value> {
    refuse_block()?;
    let name = kind.name()?;
    let Some((_, kind)) = KINDS.iter().find(|row| row.0 == name) else {
        raise!(exception_arg_error, "no reduction is called {name}")
    };
    let mut axes =
        optional(axes, |axes| values::leaves(axes, |axis| shape::axis(axis, &array.shape)))?
            .unwrap_or_default();
    axes.sort_unstable();
    axes.dedup();
    if [0, array.shape.len()].contains(&axes.len()) {
        return whole(*kind, array.as_expression(array.scalar)?);
    }
    let step = |array: Array, axis: &usize| along(*kind, array.as_expression(array.scalar)?, *axis);
    axes.iter().rev().try_fold((*array).clone(), step).map(to_ruby)
}

fn count_nonzero(This(array): This<Array>) -> Result<usize> {
    refuse_block()?;
    count(array.as_expression(array.scalar)?)
}

/// The inner product of vectors, or the product of matrices. Integers are multiplied in 64 bits.
fn dot(This(left): This<Array>, right: Value) -> Result<Value> {
    let Operand::Array(right) = Operand::read(&left.engine, right, left.scalar)? else {
        raise!(exception_type_error, "dot takes an array, not a number");
    };
    let ([rows @ .., length], [same, columns @ ..]) = (&left.shape[..], &right.shape[..]) else {
        return Ok(nil());
    };
    if length != same || rows.len() > 1 || columns.len() > 1 {
        raise!(
            exception_arg_error,
            "the shapes {:?} and {:?} do not match for dot, which takes vectors and matrices",
            left.shape,
            right.shape
        );
    }
    let own = types::upcast(left.scalar, right.scalar);
    let (scalar, padded) = (types::total(own), [&left.shape[..], &[1][..columns.len()]].concat());
    let (own, wide) = (own.name(), types::wrapping(scalar).name());
    let inputs = [("a", (&left.view(0, &padded)).into()), ("b", (&right).into())];
    let products = Expression::new(
        &left.engine,
        &format!("({wide})({own})a * ({wide})({own})b"),
        inputs,
        scalar,
    )?;
    match products.shape.len() {
        1 => total("dot", products).map(types::to_ruby),
        _ => along(Kind::Sum, products, rows.len()).map(to_ruby),
    }
}
