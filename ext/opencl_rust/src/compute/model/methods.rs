//! The table of DeviceArray's elementwise methods, like NumPy's ufuncs. Each entry defines a Ruby method: its name, its
//! type rule, its OpenCL C and its derivatives.
//!
//! In the C, `$a`, `$b` and `$c` are the operands and `$F` is the operation's name. `$W` is the working type, `$U` its
//! unsigned, wrapping counterpart, and `$P` the type of its real part. `operations.rs` has the full list.

use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType, Operation, dtype};

/// How the type of a method's result follows from the types of its operands. A mask is an array of booleans.
#[derive(Clone, Copy, PartialEq)]
pub enum TypeRule {
    /// The operands' common type, except that masks give `:int`.
    Common,
    /// As `Common`, for modular arithmetic: the result is the same if an operand has wrapped.
    Modular,
    /// The operands' common type, and masks give a mask.
    Logical,
    /// The result is one of the operands, and has a type that holds both.
    Choice,
    /// The operands' common type, except that integers give `:float`.
    Floating,
    /// As `Common`, but complex numbers give their real type.
    Part,
    /// Both `Floating` and `Part`.
    FloatingPart,
    /// The result is a mask.
    Test,
}

impl TypeRule {
    /// The type that the operands are converted to, given their `common` type.
    pub fn working_type(self, common: DType) -> DType {
        match self {
            Self::Floating | Self::FloatingPart => dtype::floating(common),
            Self::Logical | Self::Choice | Self::Test => common,
            Self::Common | Self::Modular | Self::Part => dtype::numeric(common),
        }
    }

    /// The type of the result, given the working type.
    pub fn result_type(self, work: DType) -> DType {
        match self {
            Self::Part | Self::FloatingPart => work.part(),
            Self::Test => DType::Bool,
            _ => work,
        }
    }
}

/// One elementwise method of DeviceArray.
pub struct Method {
    /// The method's name in Ruby.
    pub ruby: &'static str,
    pub rule: TypeRule,
    pub operation: Operation,
    /// For each operand, `a` and then `b`, a formula for its gradient, given the gradient `g` of the result `y`. The
    /// `gradients` module parses these. The list is empty if the method is not differentiable.
    pub derivatives: &'static [&'static str],
}

impl Method {
    const fn derivatives(self, derivatives: &'static [&'static str]) -> Self {
        Self { derivatives, ..self }
    }

    /// Fails with a TypeError if the operation has no code for `dtype`.
    pub fn must_take(&self, dtype: DType) -> Checked<()> {
        let name = self.ruby;
        if dtype.is_float() && self.operation.code(DType::Float).is_empty() {
            fault!(Type, "{name} takes masks or integers, not :{}", dtype.name());
        }
        if self.operation.code(dtype).is_empty() {
            dtype::must_be_real(name, dtype)?;
        }
        Ok(())
    }
}

const fn method(ruby: &'static str, rule: TypeRule, operation: Operation) -> Method {
    Method { ruby, rule, operation, derivatives: &[] }
}

/// A method whose Ruby name is the name of its operation.
const fn named(rule: TypeRule, operation: Operation) -> Method {
    method(operation.name, rule, operation)
}

/// Vectorizable replacements for OpenCL C's math functions on a CPU. On other devices they call the built-ins.
const CPU_MATH: &str = include_str!("cpu_math.cl");

/// A costly operation on real numbers, whose `code` uses the macros of [`CPU_MATH`].
const fn math_operation(name: &'static str, code: &'static str) -> Operation {
    Operation::real(name, code).helper(CPU_MATH).costly()
}

/// The method for a math function of OpenCL C, which `codegen/complex.cl` also defines for complex numbers.
const fn function(name: &'static str) -> Method {
    named(
        TypeRule::Floating,
        math_operation(name, "OPENCL_RUST_UNARY($F, $P, $a)").complex("$W_$F($a)"),
    )
}

/// The method for a costly math function that takes only real numbers.
const fn real_function(name: &'static str, code: &'static str) -> Method {
    named(TypeRule::Floating, Operation::real(name, code).costly())
}

/// A rounding method. It leaves integers as they are, and rounds each part of a complex number.
const fn rounding(ruby: &'static str, name: &'static str) -> Method {
    method(ruby, TypeRule::Common, Operation::new(name, "$a").floats("$F($a)").complex("$F($a)"))
        .derivatives(&["0"])
}

/// An operation that takes only integers and masks.
const fn of_integers(name: &'static str, code: &'static str) -> Operation {
    Operation::real(name, code).floats("")
}

/// A classification such as `isnan`: OpenCL C's function for floats, and the given code for the other types.
const fn classification(
    name: &'static str,
    integers: &'static str,
    complex: &'static str,
) -> Method {
    named(TypeRule::Test, Operation::new(name, integers).floats("$F($a) != 0").complex(complex))
}

pub static ADD: Method = method("+", TypeRule::Modular, Operation::new("add", "($U)$a + ($U)$b"))
    .derivatives(&["g", "g"]);
pub static SUBTRACT: Method =
    method("-", TypeRule::Modular, Operation::new("subtract", "($U)$a - ($U)$b"))
        .derivatives(&["g", "negate(g)"]);
pub static MULTIPLY: Method = method(
    "*",
    TypeRule::Modular,
    Operation::new("multiply", "($U)$a * ($U)$b").complex("$W_multiply($a, $b)"),
)
.derivatives(&["g * b", "g * a"]);
pub static POWER: Method = method(
    "**",
    TypeRule::Common,
    Operation::new("power", "opencl_rust_power($a, $b)")
        .signed("$b < 0 && abs($a) != 1 ? 0 : opencl_rust_power($a, $b < 0 ? $b & 1 : $b)")
        .floats("OPENCL_RUST_BINARY(pow, $P, $a, $b)")
        .helper(CPU_MATH)
        .complex("$W_power($a, $b)")
        .costly(),
)
.derivatives(&[
    "where(equal(b, 0), 0, g * (b * power(a, b - 1)))",
    "g * where(equal(y, 0), 0, y * log(where(equal(a, 0), 1, a)))",
]);
// An integer divisor of 0 is reported by a separate check. A kernel may still meet such a divisor, and must not trap.
pub static DIVIDE: Method = method(
    "/",
    TypeRule::Common,
    Operation::new("divide", "$b == 0 ? 0 : opencl_rust_quotient($W, $a, $b)")
        .signed("$b == 0 ? 0 : $b == -1 ? -($U)$a : ($U)opencl_rust_quotient($W, $a, $b)")
        .floats("opencl_rust_divide_$P($a, $b)")
        .complex("$W_divide($a, $b)")
        .costly(),
)
.derivatives(&["g / b", "negate(g) * (y / b)"]);
pub static MODULO: Method = method(
    "%",
    TypeRule::Common,
    Operation::real("modulo", "$b == 0 ? 0 : $a - $b * opencl_rust_quotient($W, $a, $b)")
        .signed("$b == 0 || $b == -1 ? 0 : $a - $b * opencl_rust_quotient($W, $a, $b)")
        .floats("fmod($a, $b)")
        .costly(),
)
.derivatives(&["g", "negate(g) * trunc(a / b)"]);
pub static AND: Method = method("&", TypeRule::Logical, of_integers("and", "$a & $b"));
pub static OR: Method = method("|", TypeRule::Logical, of_integers("or", "$a | $b"));
// OpenCL C takes a shift count modulo the type's width. Here a count that is too large, or negative, shifts every bit
// out.
pub static SHIFT_LEFT: Method = method(
    "<<",
    TypeRule::Common,
    of_integers("shift_left", "(ulong)$b < 8 * sizeof($W) ? ($U)$a << $b : 0"),
);
pub static SHIFT_RIGHT: Method = method(
    ">>",
    TypeRule::Common,
    of_integers("shift_right", "(ulong)$b < 8 * sizeof($W) ? $a >> $b : $a < 0 ? -1 : 0"),
);
pub static MAXIMUM: Method =
    named(TypeRule::Choice, Operation::real("maximum", "$a > $b || $a != $a ? $a : $b"))
        .derivatives(&["g * wins(a, b)", "g * wins(b, a)"]);
pub static MINIMUM: Method =
    named(TypeRule::Choice, Operation::real("minimum", "$a < $b || $a != $a ? $a : $b"))
        .derivatives(&["g * wins(b, a)", "g * wins(a, b)"]);

/// The methods that take one argument besides the receiver.
pub static BINARY: &[&Method] = &[
    &ADD,
    &SUBTRACT,
    &MULTIPLY,
    &POWER,
    &DIVIDE,
    &MODULO,
    &AND,
    &OR,
    &method("^", TypeRule::Logical, of_integers("xor", "$a ^ $b")),
    &SHIFT_LEFT,
    &SHIFT_RIGHT,
    &MAXIMUM,
    &MINIMUM,
    &named(TypeRule::Floating, math_operation("atan2", "OPENCL_RUST_ANGLE($P, $a, $b)"))
        .derivatives(&[
            "g * (b / hypot(a, b)) / hypot(a, b)",
            "negate(g) * (a / hypot(a, b)) / hypot(a, b)",
        ]),
    &named(TypeRule::Floating, math_operation("hypot", "OPENCL_RUST_BINARY(hypot, $P, $a, $b)"))
        .derivatives(&["g * (a / y)", "g * (b / y)"]),
];

pub static ROUND: Method = rounding("round", "round");
pub static FLOOR: Method = rounding("floor", "floor");
pub static NEGATE: Method =
    method("-@", TypeRule::Common, Operation::new("negate", "-($U)$a")).derivatives(&["negate(g)"]);
pub static INVERT: Method = method("~", TypeRule::Logical, of_integers("invert", "~$a"));
pub static ABS: Method = named(
    TypeRule::Part,
    Operation::new("abs", "$a")
        .signed("$a < 0 ? -($U)$a : ($U)$a")
        .floats("fabs($a)")
        .complex("OPENCL_RUST_BINARY(hypot, $P, $a.x, $a.y)")
        .helper(CPU_MATH),
)
.derivatives(&["g * sign(a)"]);
pub static SIGN: Method = named(
    TypeRule::Common,
    Operation::new("sign", "($a > 0) - ($a < 0)")
        .floats("$a != $a ? $a : ($a > 0) - ($a < 0)")
        .complex("$W_sign($a)"),
)
.derivatives(&["0"]);
pub static SQRT: Method = named(
    TypeRule::Floating,
    Operation::new("sqrt", "opencl_rust_sqrt_$P($a)").complex("$W_sqrt($a)").costly(),
)
.derivatives(&["g / (2 * y)"]);
pub static EXP: Method =
    named(TypeRule::Floating, Operation::new("exp", "exp($a)").complex("$W_exp($a)").costly())
        .derivatives(&["g * y"]);
pub static LOG: Method = function("log").derivatives(&["g / a"]);
pub static LOG1P: Method = function("log1p").derivatives(&["g / (1 + a)"]);
pub static IS_NAN: Method = classification("isnan", "0", "isnan($a.x) || isnan($a.y)");
pub static IS_INFINITE: Method = classification("isinf", "0", "isinf($a.x) || isinf($a.y)");
pub static IS_FINITE: Method = classification("isfinite", "1", "isfinite($a.x) && isfinite($a.y)");
pub static REAL: Method =
    named(TypeRule::Part, Operation::new("real", "$a").complex("$a.x")).derivatives(&["g"]);
pub static IMAG: Method =
    named(TypeRule::Part, Operation::new("imag", "0").complex("$a.y")).derivatives(&["0"]);
pub static CONJ: Method =
    named(TypeRule::Common, Operation::new("conj", "$a").complex("($W)($a.x, -$a.y)"))
        .derivatives(&["g"]);

/// The methods that take only the receiver.
pub static UNARY: &[&Method] = &[
    &NEGATE,
    &INVERT,
    &ABS,
    &SIGN,
    &FLOOR,
    &rounding("ceil", "ceil"),
    &rounding("trunc", "trunc"),
    &SQRT,
    &EXP,
    &function("expm1").derivatives(&["g * exp(a)"]),
    &LOG,
    &function("log2").derivatives(&["g / (a * 0.6931471805599453)"]),
    &function("log10").derivatives(&["g / (a * 2.302585092994046)"]),
    &LOG1P,
    &function("sin").derivatives(&["g * cos(a)"]),
    &function("cos").derivatives(&["negate(g) * sin(a)"]),
    &function("tan").derivatives(&["g * (1 + y * y)"]),
    &function("asin").derivatives(&["g / sqrt((1 - a) * (1 + a))"]),
    &function("acos").derivatives(&["negate(g) / sqrt((1 - a) * (1 + a))"]),
    &function("atan").derivatives(&["g / (1 + a * a)"]),
    &function("sinh").derivatives(&["g * cosh(a)"]),
    &function("cosh").derivatives(&["g * sinh(a)"]),
    &function("tanh").derivatives(&["g * (1 - y * y)"]),
    &function("asinh").derivatives(&["g / hypot(a, 1)"]),
    &function("acosh").derivatives(&["g / (sqrt(a - 1) * sqrt(a + 1))"]),
    &function("atanh").derivatives(&["g / ((1 - a) * (1 + a))"]),
    &named(TypeRule::Floating, math_operation("cbrt", "OPENCL_RUST_UNARY(cbrt, $P, $a)"))
        .derivatives(&["g / (3 * y * y)"]),
    &named(
        TypeRule::Floating,
        Operation::real("erf", "opencl_rust_erf_$P($a)").helper(include_str!("erf.cl")).costly(),
    )
    .derivatives(&["g * 1.1283791670955126 * exp(negate(a * a))"]),
    &real_function("erfc", "erfc($a)")
        .derivatives(&["negate(g) * 1.1283791670955126 * exp(negate(a * a))"]),
    &real_function(
        "sigmoid",
        "opencl_rust_divide_$P($a < 0 ? exp(-fabs($a)) : 1, 1 + exp(-fabs($a)))",
    )
    .derivatives(&["g * (y * (1 - y))"]),
    &IS_NAN,
    &IS_INFINITE,
    &IS_FINITE,
    &REAL,
    &IMAG,
    &CONJ,
    &named(
        TypeRule::FloatingPart,
        Operation::new("arg", "atan2(($W)0, $a)")
            .complex("OPENCL_RUST_ANGLE($P, $a.y, $a.x)")
            .helper(CPU_MATH)
            .costly(),
    )
    .derivatives(&["0"]),
];

/// Methods that only the formulas of derivatives call. `wins(a, b)` is the derivative of `maximum(a, b)` by `a`: 1 or
/// 0, and one half for a tie.
pub static FOR_DERIVATIVES: &[&Method] =
    &[&named(TypeRule::Floating, Operation::real("wins", "$a < $b ? 0 : $a == $b ? 0.5f : 1"))
        .derivatives(&["0", "0"])];

/// A comparison method, which gives a mask.
pub struct Comparison {
    pub ruby: &'static str,
    /// The Ruby name of the comparison that gives the same result with the operands swapped.
    pub swapped: &'static str,
    pub operation: Operation,
    /// The form for comparing an integer array with a Ruby number. The number is replaced by a range of integers, from
    /// `$b` to `$c`, and the element is tested against that range.
    pub with_bounds: Operation,
}

const WITHIN: &str = "$a >= $b && $a <= $c";
const OUTSIDE: &str = "$a < $b || $a > $c";

const fn comparison(
    [ruby, swapped]: [&'static str; 2],
    operation: Operation,
    with_bounds: &'static str,
) -> Comparison {
    let with_bounds = Operation::new(operation.name, with_bounds);
    Comparison { ruby, swapped, operation, with_bounds }
}

pub static EQUAL: Comparison = comparison(
    ["eq", "eq"],
    Operation::new("equal", "$a == $b").complex("$a.x == $b.x && $a.y == $b.y"),
    WITHIN,
);
pub static UNEQUAL: Comparison = comparison(
    ["ne", "ne"],
    Operation::new("unequal", "$a != $b").complex("$a.x != $b.x || $a.y != $b.y"),
    OUTSIDE,
);

pub static GREATER: Comparison =
    comparison([">", "<"], Operation::real("greater", "$a > $b"), WITHIN);
pub static AT_LEAST: Comparison =
    comparison([">=", "<="], Operation::real("at_least", "$a >= $b"), WITHIN);
pub static LESS: Comparison = comparison(["<", ">"], Operation::real("less", "$a < $b"), WITHIN);
pub static AT_MOST: Comparison =
    comparison(["<=", ">="], Operation::real("at_most", "$a <= $b"), WITHIN);

pub static COMPARISONS: &[&Comparison] = &[&GREATER, &AT_LEAST, &LESS, &AT_MOST, &EQUAL, &UNEQUAL];
