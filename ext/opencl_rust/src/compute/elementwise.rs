//! Arithmetic and comparison, each a kernel of its own.

use super::prelude::*;
use super::{reduce, upload};

/// An operator: its Ruby name, its kernel's name, and OpenCL C for floats, signed and unsigned integers.
/// In the C, `A` and `B` are the operands in the result's type, and `U(...)` is its wrapping type.
type Operator = (&'static str, &'static str, [&'static str; 3]);

#[rustfmt::skip]
static ARITHMETIC: &[Operator] = &[
    ("+", "add", ["U(A) + U(B)"; 3]),
    ("-", "subtract", ["U(A) - U(B)"; 3]),
    ("*", "multiply", ["U(A) * U(B)"; 3]),
    ("/", "divide", ["A / B", "B == 0 ? 0 : B == -1 ? -U(A) : U(A / B)", "B == 0 ? 0 : A / B"]),
    ("%", "modulo", ["fmod(A, B)", "B == 0 || B == -1 ? 0 : A % B", "B == 0 ? 0 : A % B"]),
    ("**", "power", ["pow(A, B)", "B < 0 ? 0 : opencl_rust_power(A, B)", "opencl_rust_power(A, B)"]),
    ("&", "and", ["", "A & B", "A & B"]),
    ("|", "or", ["", "A | B", "A | B"]),
];

#[rustfmt::skip]
static UNARY: &[Operator] = &[
    ("-@", "negate", ["-U(A)"; 3]),
    ("abs", "abs", ["fabs(A)", "A < 0 ? -U(A) : U(A)", "A"]),
    ("floor", "floor", ["floor(A)", "A", "A"]),
    ("ceil", "ceil", ["ceil(A)", "A", "A"]),
];

/// Functions of the same name in Ruby and OpenCL C. They make integers floats.
static FUNCTIONS: &[&str] = &["sqrt", "exp", "log", "sin", "cos", "tanh"];

/// A comparison: its Ruby name, its kernel's name, its C operator, and that with the sides swapped.
static COMPARISONS: &[(&str, &str, &str, &str)] = &[
    (">", "greater", ">", "<"),
    (">=", "at_least", ">=", "<="),
    ("<", "less", "<", ">"),
    ("<=", "at_most", "<=", ">="),
    ("eq", "equal", "==", "=="),
    ("ne", "unequal", "!=", "!="),
];

pub fn init() -> Result<()> {
    let class = vm::class("DeviceArray")?;
    for name in ARITHMETIC.iter().map(|row| row.0).chain(COMPARISONS.iter().map(|row| row.0)) {
        class.define_method(name, magnus::method!(binary_by_name, 1))?;
    }
    for name in UNARY.iter().map(|row| row.0).chain(FUNCTIONS.iter().copied()) {
        class.define_method(name, magnus::method!(unary, 0))?;
    }
    methods!(class; "_from_left" => from_left / 2, "clamp" => clamp / any, "astype" => astype / 1, "==" => equals / 1);
    Ok(())
}

pub enum Operand {
    Array(Array),
    Number(Number),
}

impl Operand {
    /// A DeviceArray, a number, or an array on the host. It will meet an array of type `beside`, so
    /// beside doubles the Floats of a Ruby Array keep all their digits.
    pub fn read(engine: &Arc<Engine>, given: Value, beside: Scalar) -> Result<Self> {
        if let Some(list) = RArray::from_value(given) {
            return upload::from_list(engine, list, None, types::floating(beside)).map(Self::Array);
        }
        if let Some(array) = objects::try_get::<Array>(given)? {
            return array.must_be_on(engine).map(|()| Self::Array((*array).clone()));
        }
        if upload::is_host_array(given)? {
            return upload::array(engine, given, None).map(Self::Array);
        }
        match plain_number(given)? {
            Some(number) => Ok(Self::Number(number)),
            None => raise!(
                exception_type_error,
                "expected a number or an array, got {}",
                values::describe(given)
            ),
        }
    }

    /// The type of an operation on this and an array of `scalar`.
    pub fn beside(&self, scalar: Scalar) -> Scalar {
        match self {
            Self::Array(array) => types::upcast(scalar, array.scalar),
            Self::Number(number) => types::beside(scalar, *number),
        }
    }

    pub fn input(&self, scalar: Scalar) -> Input {
        match self {
            Self::Array(array) => array.into(),
            Self::Number(number) => Input::Number(scalar, *number),
        }
    }
}

/// An operator's C for `scalar`.
fn spell(forms: [&str; 3], scalar: Scalar) -> String {
    let form = forms[if scalar.is_float() { 0 } else { 2 - usize::from(types::is_signed(scalar)) }];
    let (own, wrapping) = (scalar.name(), types::wrapping(scalar).name());
    form.replace("U(", &format!("({wrapping})("))
        .replace('A', &format!("({own})a"))
        .replace('B', &format!("({own})b"))
}

fn binary_by_name(This(array): This<Array>, other: Value) -> Result<Array> {
    binary(&array, vm::current_method_name(), other, false)
}

/// `number OPERATOR self`, which Ruby reaches through `coerce`.
fn from_left(This(array): This<Array>, operator: magnus::Symbol, other: Value) -> Result<Array> {
    binary(&array, &operator.name()?, other, true)
}

fn binary(array: &Array, operator: &str, other: Value, swapped: bool) -> Result<Array> {
    let other = Operand::read(&array.engine, other, array.scalar)?;
    if let Some((_, name, straight, reversed)) = COMPARISONS.iter().find(|row| row.0 == operator) {
        return compare(array, if swapped { reversed } else { straight }, &other)?.map(name);
    }
    let Some((_, name, forms)) = ARITHMETIC.iter().find(|row| row.0 == operator) else {
        raise!(exception_arg_error, "{operator} is not an operator of arrays");
    };
    let scalar = other.beside(array.scalar);
    let squares = operator == "**"
        && !swapped
        && matches!(other, Operand::Number(two) if two.whole() == Some(2));
    let text = spell(if squares { ["U(A) * U(A)"; 3] } else { *forms }, scalar);
    if text.is_empty() {
        raise!(exception_type_error, "{operator} takes masks or integers, not :{}", scalar.name());
    }
    let [own, others] = if swapped { ["b", "a"] } else { ["a", "b"] };
    Expression::new(
        &array.engine,
        &text,
        [(own, array.into()), (others, other.input(scalar))],
        scalar,
    )?
    .map(name)
}

/// The mask of `array OPERATOR other`.
fn compare(array: &Array, operator: &str, other: &Operand) -> Result<Expression> {
    let (engine, own) = (&array.engine, ("a", array.into()));
    if let (Operand::Number(number), Some(limits)) = (other, array.scalar.limits()) {
        let (least, most) = passing(operator, *number, limits);
        let text =
            if operator == "!=" { "a < least || a > most" } else { "a >= least && a <= most" };
        let bound = |number| Input::Number(array.scalar, Number::Int(number));
        return Expression::new(
            engine,
            text,
            [own, ("least", bound(least)), ("most", bound(most))],
            Scalar::UChar,
        );
    }
    // No type holds both a negative number and every unsigned one.
    if let Operand::Array(other) = other
        && !array.scalar.max(other.scalar).is_float()
        && types::is_signed(array.scalar) != types::is_signed(other.scalar)
    {
        let text = format!(
            "a < 0 || b < 0 ? (a < 0 ? -1 : 1) {operator} 0 : (ulong)a {operator} (ulong)b"
        );
        return Expression::new(engine, &text, [own, ("b", other.into())], Scalar::UChar);
    }
    let (scalar, form) = (other.beside(array.scalar), format!("A {operator} B"));
    Expression::new(
        engine,
        &spell([&form; 3], scalar),
        [own, ("b", other.input(scalar))],
        Scalar::UChar,
    )
}

/// The integers within `limits` that compare so with `number` (for `!=`, those that equal it). This way
/// any number can be compared with, exactly. No integer lies in `(1, 0)`.
fn passing(operator: &str, number: Number, (least, most): (i128, i128)) -> (i128, i128) {
    let (floor, ceiling) = match number {
        Number::Int(whole) => (whole, whole),
        Number::Float(float) if float.is_nan() => return (1, 0),
        Number::Float(float) => (float.floor() as i128, float.ceil() as i128),
    };
    let (from, to) = match operator {
        ">" => (floor.saturating_add(1), most),
        ">=" => (ceiling, most),
        "<" => (least, ceiling.saturating_sub(1)),
        "<=" => (least, floor),
        _ => (ceiling, floor),
    };
    let (from, to) = (from.max(least), to.min(most));
    if from > to { (1, 0) } else { (from, to) }
}

fn unary(This(array): This<Array>) -> Result<Array> {
    let method = vm::current_method_name();
    let (name, text, scalar) = match UNARY.iter().find(|row| row.0 == method) {
        Some((_, name, forms)) => (*name, spell(*forms, array.scalar), array.scalar),
        None => (
            method,
            format!("{method}(({})a)", types::floating(array.scalar).name()),
            types::floating(array.scalar),
        ),
    };
    Expression::new(&array.engine, &text, [("a", (&*array).into())], scalar)?.map(name)
}

/// Takes two bounds or a Range. A bound of nil is open, and NaN stays.
fn clamp(This(array): This<Array>, args: &[Value]) -> Result<Array> {
    let bounds = match (args, args.first().and_then(|range| magnus::Range::from_value(*range))) {
        ([_], Some(range)) if !range.excl() || range.end::<Value>()?.is_nil() => {
            [range.beg()?, range.end()?]
        }
        ([least, most], _) => [*least, *most],
        _ => {
            raise!(exception_arg_error, "clamp takes two bounds, or a Range that includes its end")
        }
    };
    let read = |bound: Value| {
        (!bound.is_nil()).then(|| Operand::read(&array.engine, bound, array.scalar)).transpose()
    };
    let (least, most) = (read(bounds[0])?, read(bounds[1])?);
    if let (Some(Operand::Number(low)), Some(Operand::Number(high))) = (&least, &most)
        && low
            .whole()
            .zip(high.whole())
            .map_or(low.to_f64() > high.to_f64(), |(low, high)| low > high)
    {
        raise!(
            exception_arg_error,
            "the lower bound {} is above the upper bound {}",
            bounds[0],
            bounds[1]
        );
    }
    let scalar = least.iter().chain(&most).fold(array.scalar, |scalar, bound| bound.beside(scalar));
    let (own, mut inputs) = (scalar.name(), vec![("a", (&*array).into())]);
    let mut text = format!("({own})a");
    for (name, beyond, bound) in [("most", ">", most), ("least", "<", least)] {
        let Some(mut bound) = bound else { continue };
        // A bound past the end of the type bounds nothing.
        if let (Operand::Number(Number::Int(whole)), Some((lowest, highest))) =
            (&mut bound, scalar.limits())
        {
            *whole = if name == "most" { highest.min(*whole) } else { lowest.max(*whole) };
        }
        text = format!("({own})a {beyond} ({own}){name} ? ({own}){name} : {text}");
        inputs.push((name, bound.input(scalar)));
    }
    Expression::new(&array.engine, &text, inputs, scalar)?.map("clamp")
}

fn astype(This(array): This<Array>, name: Value) -> Result<Array> {
    array.converted(types::named(name)?)
}

fn equals(this: Value, other: Value) -> Result<bool> {
    let (array, twin) = (get::<Array>(this)?, objects::try_get::<Array>(other)?);
    match twin {
        Some(twin) if twin.shape != array.shape => Ok(false),
        Some(twin) if Arc::ptr_eq(&twin.engine, &array.engine) => {
            Ok(reduce::count(compare(&array, "!=", &Operand::Array((*twin).clone()))?)? == 0)
        }
        None if !upload::is_host_array(other)? => Ok(false),
        _ => this
            .funcall::<_, _, Value>(id!("to_a"), ())?
            .equal(other.funcall::<_, _, Value>(id!("to_a"), ())?),
    }
}
