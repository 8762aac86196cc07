//! The methods of DeviceArray that are one operation on each element. A row defines its method.

use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType, Operation, dtype};

/// How the type of a method's result follows from its operands'.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Their common type, and masks give `:int`.
    Common,
    /// As `Common`, for an operation whose result is the same if an operand has wrapped.
    Modular,
    /// Their common type, and masks give a mask.
    Logical,
    /// The result is one of the operands, and has a type that holds both.
    Choice,
    /// Integers give `:float`.
    Floating,
    /// Complex numbers give the type of their parts.
    Part,
    /// Both `Floating` and `Part`.
    FloatingPart,
    /// A mask.
    Test,
}

impl Rule {
    /// The type that the operation works in, for operands of a common type.
    pub fn working_type(self, common: DType) -> DType {
        match self {
            Self::Floating | Self::FloatingPart => dtype::floating(common),
            Self::Logical | Self::Choice | Self::Test => common,
            Self::Common | Self::Modular | Self::Part => dtype::numeric(common),
        }
    }

    pub fn result_type(self, work: DType) -> DType {
        match self {
            Self::Part | Self::FloatingPart => work.part(),
            Self::Test => DType::Bool,
            _ => work,
        }
    }
}

pub struct Method {
    pub ruby: &'static str,
    pub rule: Rule,
    pub operation: Operation,
}

impl Method {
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

const fn method(ruby: &'static str, rule: Rule, operation: Operation) -> Method {
    Method { ruby, rule, operation }
}

/// A method that has its operation's name.
const fn named(rule: Rule, operation: Operation) -> Method {
    method(operation.name, rule, operation)
}

/// A function of OpenCL C, which `complex.cl` has for complex numbers.
const fn function(name: &'static str) -> Method {
    named(Rule::Floating, Operation::new(name, "$F($a)").complex("$W_$F($a)").costly())
}

const fn real_function(name: &'static str, code: &'static str) -> Method {
    named(Rule::Floating, Operation::real(name, code).costly())
}

/// It leaves integers as they are, and takes each part of a complex number.
const fn rounding(ruby: &'static str, name: &'static str) -> Method {
    method(ruby, Rule::Common, Operation::new(name, "$a").floats("$F($a)").complex("$F($a)"))
}

const fn of_integers(name: &'static str, code: &'static str) -> Operation {
    Operation::real(name, code).floats("")
}

const fn test(name: &'static str, integers: &'static str, complex: &'static str) -> Method {
    named(Rule::Test, Operation::new(name, integers).floats("$F($a) != 0").complex(complex))
}

pub static ADD: Method = method("+", Rule::Modular, Operation::new("add", "($U)$a + ($U)$b"));
pub static SUBTRACT: Method =
    method("-", Rule::Modular, Operation::new("subtract", "($U)$a - ($U)$b"));
pub static MULTIPLY: Method = method(
    "*",
    Rule::Modular,
    Operation::new("multiply", "($U)$a * ($U)$b").complex("$W_multiply($a, $b)"),
);
pub static POWER: Method = method(
    "**",
    Rule::Common,
    Operation::new("power", "opencl_rust_power($a, $b)")
        .signed("$b < 0 && abs($a) != 1 ? 0 : opencl_rust_power($a, $b < 0 ? $b & 1 : $b)")
        .floats("pow($a, $b)")
        .complex("$W_power($a, $b)")
        .costly(),
);
// `guard.rs` refuses an integer divisor of 0. A kernel may still meet one, and must not trap.
pub static DIVIDE: Method = method(
    "/",
    Rule::Common,
    Operation::new("divide", "$b == 0 ? 0 : $a / $b")
        .signed("$b == 0 ? 0 : $b == -1 ? -($U)$a : ($U)($a / $b)")
        .floats("opencl_rust_over_$P($a, $b)")
        .complex("$W_divide($a, $b)")
        .costly(),
);
pub static MODULO: Method = method(
    "%",
    Rule::Common,
    Operation::real("modulo", "$b == 0 ? 0 : $a % $b")
        .signed("$b == 0 || $b == -1 ? 0 : $a % $b")
        .floats("fmod($a, $b)")
        .costly(),
);

pub static BINARY: &[&Method] = &[
    &ADD,
    &SUBTRACT,
    &MULTIPLY,
    &POWER,
    &DIVIDE,
    &MODULO,
    &method("&", Rule::Logical, of_integers("and", "$a & $b")),
    &method("|", Rule::Logical, of_integers("or", "$a | $b")),
    &method("^", Rule::Logical, of_integers("xor", "$a ^ $b")),
    // C takes the count modulo the width. Here a count past it, or below 0, shifts every bit out.
    &method(
        "<<",
        Rule::Common,
        of_integers("shift_left", "(ulong)$b < 8 * sizeof($W) ? ($U)$a << $b : 0"),
    ),
    &method(
        ">>",
        Rule::Common,
        of_integers("shift_right", "(ulong)$b < 8 * sizeof($W) ? $a >> $b : $a < 0 ? -1 : 0"),
    ),
    &named(Rule::Choice, Operation::real("maximum", "$a > $b || $a != $a ? $a : $b")),
    &named(Rule::Choice, Operation::real("minimum", "$a < $b || $a != $a ? $a : $b")),
    &real_function("atan2", "opencl_rust_angle_$P($a, $b)"),
    &real_function("hypot", "hypot($a, $b)"),
];

pub static ROUND: Method = rounding("round", "round");
pub static FLOOR: Method = rounding("floor", "floor");

pub static UNARY: &[&Method] = &[
    &method("-@", Rule::Common, Operation::new("negate", "-($U)$a")),
    &method("~", Rule::Logical, of_integers("invert", "~$a")),
    &named(
        Rule::Part,
        Operation::new("abs", "$a")
            .signed("$a < 0 ? -($U)$a : ($U)$a")
            .floats("fabs($a)")
            .complex("hypot($a.x, $a.y)"),
    ),
    &named(
        Rule::Common,
        Operation::new("sign", "($a > 0) - ($a < 0)")
            .floats("$a != $a ? $a : ($a > 0) - ($a < 0)")
            .complex("$W_sign($a)"),
    ),
    &FLOOR,
    &rounding("ceil", "ceil"),
    &rounding("trunc", "trunc"),
    &named(
        Rule::Floating,
        Operation::new("sqrt", "opencl_rust_root_$P($a)").complex("$W_sqrt($a)").costly(),
    ),
    &function("exp"),
    &function("expm1"),
    &function("log"),
    &function("log2"),
    &function("log10"),
    &function("log1p"),
    &function("sin"),
    &function("cos"),
    &function("tan"),
    &function("asin"),
    &function("acos"),
    &function("atan"),
    &function("sinh"),
    &function("cosh"),
    &function("tanh"),
    &function("asinh"),
    &function("acosh"),
    &function("atanh"),
    &real_function("cbrt", "cbrt($a)"),
    &named(
        Rule::Floating,
        Operation::real("erf", "opencl_rust_erf_$P($a)").helper(include_str!("erf.cl")).costly(),
    ),
    &real_function("erfc", "erfc($a)"),
    &real_function(
        "sigmoid",
        "opencl_rust_over_$P($a < 0 ? exp(-fabs($a)) : 1, 1 + exp(-fabs($a)))",
    ),
    &test("isnan", "0", "isnan($a.x) || isnan($a.y)"),
    &test("isinf", "0", "isinf($a.x) || isinf($a.y)"),
    &test("isfinite", "1", "isfinite($a.x) && isfinite($a.y)"),
    &named(Rule::Part, Operation::new("real", "$a").complex("$a.x")),
    &named(Rule::Part, Operation::new("imag", "0").complex("$a.y")),
    &named(Rule::Common, Operation::new("conj", "$a").complex("($W)($a.x, -$a.y)")),
    &named(
        Rule::FloatingPart,
        Operation::new("arg", "atan2(($W)0, $a)")
            .complex("opencl_rust_angle_$P($a.y, $a.x)")
            .costly(),
    ),
];

/// A method that gives a mask.
pub struct Comparison {
    pub ruby: &'static str,
    /// The method that gives the same with the sides swapped.
    pub swapped: &'static str,
    pub operation: Operation,
    /// For integers and a number, which becomes the least and the most integer that compare so.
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

pub static COMPARISONS: &[&Comparison] = &[
    &GREATER,
    &AT_LEAST,
    &LESS,
    &AT_MOST,
    &comparison(
        ["eq", "eq"],
        Operation::new("equal", "$a == $b").complex("$a.x == $b.x && $a.y == $b.y"),
        WITHIN,
    ),
    &UNEQUAL,
];
