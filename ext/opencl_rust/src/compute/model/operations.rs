//! The table of operations on single elements.
//!
//! An operation's OpenCL C names its operands `$a`, `$b` and `$c`, converted to the type that it works in, or
//! `$0` to `$9`, as they are. `$W` is the type that it works in, `$U` the type in which that wraps, and `$T` the
//! result's.

use crate::cl::scalar::Scalar;
use crate::compute::model::types;

pub struct Operation {
    /// Its part of a kernel's name. A step that means nothing to the user has none.
    pub name: &'static str,
    /// Empty where it does not take floats.
    floats: &'static str,
    signed: &'static str,
    unsigned: &'static str,
    /// Whether computing it again takes longer than reading its result.
    pub is_costly: bool,
}

impl Operation {
    pub const fn new(name: &'static str, code: &'static str) -> Self {
        Self { name, floats: code, signed: code, unsigned: code, is_costly: false }
    }

    const fn floats(self, floats: &'static str) -> Self {
        Self { floats, ..self }
    }

    const fn signed(self, signed: &'static str) -> Self {
        Self { signed, ..self }
    }

    pub const fn costly(self) -> Self {
        Self { is_costly: true, ..self }
    }

    /// Its OpenCL C when it works in `scalar`.
    pub fn code(&self, scalar: Scalar) -> &'static str {
        if scalar.is_float() {
            self.floats
        } else if types::is_signed(scalar) {
            self.signed
        } else {
            self.unsigned
        }
    }
}

/// How the type of a method's result follows from its operands'.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Their common type.
    Common,
    /// Their common type, and masks give a mask.
    Logical,
    /// Integers give `:float`.
    Floating,
}

/// A method of DeviceArray that is one operation.
pub struct Method {
    pub ruby: &'static str,
    pub rule: Rule,
    pub operation: Operation,
}

const fn method(ruby: &'static str, rule: Rule, operation: Operation) -> Method {
    Method { ruby, rule, operation }
}

const fn function(name: &'static str, code: &'static str) -> Method {
    method(name, Rule::Floating, Operation::new(name, code).costly())
}

const fn bitwise(ruby: &'static str, name: &'static str, code: &'static str) -> Method {
    method(ruby, Rule::Logical, Operation::new(name, code).floats(""))
}

pub static ADD: Method = method("+", Rule::Common, Operation::new("add", "($U)$a + ($U)$b"));
pub static SUBTRACT: Method =
    method("-", Rule::Common, Operation::new("subtract", "($U)$a - ($U)$b"));
pub static MULTIPLY: Method =
    method("*", Rule::Common, Operation::new("multiply", "($U)$a * ($U)$b"));
pub static POWER: Method = method(
    "**",
    Rule::Common,
    Operation::new("power", "opencl_rust_power($a, $b)")
        .signed("$b < 0 ? 0 : opencl_rust_power($a, $b)")
        .floats("pow($a, $b)")
        .costly(),
);

pub static BINARY: &[&Method] = &[
    &ADD,
    &SUBTRACT,
    &MULTIPLY,
    &POWER,
    &method(
        "/",
        Rule::Common,
        Operation::new("divide", "$b == 0 ? 0 : $a / $b")
            .signed("$b == 0 ? 0 : $b == -1 ? -($U)$a : ($U)($a / $b)")
            .floats("$a / $b")
            .costly(),
    ),
    &method(
        "%",
        Rule::Common,
        Operation::new("modulo", "$b == 0 ? 0 : $a % $b")
            .signed("$b == 0 || $b == -1 ? 0 : $a % $b")
            .floats("fmod($a, $b)")
            .costly(),
    ),
    &bitwise("&", "and", "$a & $b"),
    &bitwise("|", "or", "$a | $b"),
    &bitwise("^", "xor", "$a ^ $b"),
];

pub static UNARY: &[Method] = &[
    method("-@", Rule::Common, Operation::new("negate", "-($U)$a")),
    method(
        "abs",
        Rule::Common,
        Operation::new("abs", "$a").signed("$a < 0 ? -($U)$a : ($U)$a").floats("fabs($a)"),
    ),
    method("floor", Rule::Common, Operation::new("floor", "$a").floats("floor($a)")),
    method("ceil", Rule::Common, Operation::new("ceil", "$a").floats("ceil($a)")),
    bitwise("~", "invert", "~$a"),
    function("sqrt", "sqrt($a)"),
    function("exp", "exp($a)"),
    function("log", "log($a)"),
    function("sin", "sin($a)"),
    function("cos", "cos($a)"),
    function("tanh", "tanh($a)"),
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
    name: &'static str,
    code: &'static str,
    with_bounds: &'static str,
) -> Comparison {
    Comparison {
        ruby,
        swapped,
        operation: Operation::new(name, code),
        with_bounds: Operation::new(name, with_bounds),
    }
}

pub static UNEQUAL: Comparison = comparison(["ne", "ne"], "unequal", "$a != $b", OUTSIDE);

pub static COMPARISONS: &[&Comparison] = &[
    &comparison([">", "<"], "greater", "$a > $b", WITHIN),
    &comparison([">=", "<="], "at_least", "$a >= $b", WITHIN),
    &comparison(["<", ">"], "less", "$a < $b", WITHIN),
    &comparison(["<=", ">="], "at_most", "$a <= $b", WITHIN),
    &comparison(["eq", "eq"], "equal", "$a == $b", WITHIN),
    &UNEQUAL,
];

/// C's own conversion.
pub static CAST: Operation = Operation::new("", "$0");
/// A float is cut towards 0 and saturates, and NaN gives 0.
pub const FLOAT_TO_INTEGER: &str = "$0 != $0 ? 0 : convert_$T_sat($0)";
pub static SATURATE: Operation = Operation::new("", FLOAT_TO_INTEGER);
/// `$b` where `$0` is set, and `$c` elsewhere.
pub static CHOOSE: Operation = Operation::new("", "$0 ? $b : $c");
pub static NONZERO: Operation = Operation::new("", "$0 != 0");
