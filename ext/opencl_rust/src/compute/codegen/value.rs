//! Generates `opencl_rust_value`, the C function that computes one element of a fused body from one value of each
//! parameter. A body is the list of instructions that one kernel applies to each element. The function returns the
//! first result, and writes any others through pointers.
//!
//! For `(x + y) * 2` on floats it is, without the casts:
//!
//! ```text
//! float opencl_rust_value0(float given0, float given1, float given2) {
//!     float step0 = given0 + given1;
//!     float step1 = step0 * given2;
//!     return step1;
//! }
//! ```

use crate::compute::graph::{
    Body, BodyParameter, BodyValue, Formula, Instruction, Role, Types, UserExpression,
};
use crate::compute::model::dtype::{self, c_type};
use crate::compute::model::{DType, Operation};

/// The C function of each body, after all the helpers that they call. Each function's name ends in its body's index.
pub fn functions<'a>(bodies: impl Iterator<Item = &'a Body>) -> String {
    let mut expressions = Definitions::default();
    let mut helpers = Definitions::default();
    let functions: String = bodies
        .enumerate()
        .map(|(number, body)| function(number, body, &mut expressions, &mut helpers))
        .collect();
    // Contraction is off so that each instruction rounds, and a result does not depend on what was fused with what.
    format!(
        "{}#pragma OPENCL FP_CONTRACT OFF\n{}{functions}",
        expressions.0.concat(),
        helpers.0.concat()
    )
}

/// The C function of one body. The definitions that it needs are added to `expressions` (users') and `helpers`.
fn function(
    number: usize,
    body: &Body,
    expressions: &mut Definitions,
    helpers: &mut Definitions,
) -> String {
    for dtype in body.types() {
        helpers.add(with_types(type_helper(dtype), dtype));
    }
    let mut statements = String::new();
    for (index, parameter) in body.parameters.iter().enumerate() {
        if let Role::Draws(generator, _) = parameter.role {
            helpers.add(generator.helper.into());
        }
        // A user's kernel may have written any byte into a mask, so each is normalized to 0 or 1.
        if parameter.dtype == DType::Bool && matches!(parameter.role, Role::Input(_)) {
            statements += &format!("    given{index} = given{index} != 0;\n");
        }
    }
    for (index, instruction) in body.instructions.iter().enumerate() {
        let code = match &instruction.formula {
            Formula::Builtin(operation) => {
                helpers.add(with_types(operation.helper, instruction.types.work));
                fill_in(operation, instruction, body)
            }
            Formula::UserExpression(expression) => {
                let name = format!("opencl_rust_expression{number}_{index}");
                expression.definitions.iter().for_each(|text| expressions.add(text.clone()));
                expressions.add(expression_function(&name, expression, instruction, body));
                let operands: Vec<_> =
                    instruction.operands.iter().map(|slot| variable(*slot)).collect();
                format!("{name}({})", operands.join(", "))
            }
        };
        let result = c_type(instruction.types.result);
        statements +=
            &format!("    {result} step{index} = {};\n", rounded(&code, instruction.types));
    }
    let parameters = body.parameters.iter().enumerate();
    let mut declared: Vec<_> =
        parameters.filter_map(|(index, parameter)| declare(index, parameter)).collect();
    for (index, result) in body.results.iter().enumerate().skip(1) {
        declared.push(format!("{} *result{index}", c_type(body.type_of(*result))));
        statements += &format!("    *result{index} = {};\n", variable(*result));
    }
    format!(
        "static inline __attribute__((always_inline)) {} opencl_rust_value{number}({}) {{\n{statements}    return {};\n}}\n",
        c_type(body.type_of(body.results[0])),
        parameter_list(&declared),
        variable(body.results[0])
    )
}

/// The C that rounds or converts an instruction's `code` to the type of its result.
fn rounded(code: &str, Types { work, result }: Types) -> String {
    match (work, result) {
        (_, DType::Bool) => format!("({code}) != 0"),
        (DType::Double, DType::Half) => {
            format!("opencl_rust_to_half(opencl_rust_to_odd({code}))")
        }
        (_, DType::Half) => format!("opencl_rust_to_half({code})"),
        // OpenCL C has no cast between vector types.
        (DType::DoubleComplex, DType::Complex) => format!("convert_float2({code})"),
        _ => format!("({})({code})", c_type(result)),
    }
}

/// Pieces of C in order of first use, without duplicates.
#[derive(Default)]
struct Definitions(Vec<String>);

impl Definitions {
    fn add(&mut self, text: String) {
        if !self.0.contains(&text) {
            self.0.push(text);
        }
    }
}

/// The C that supports a type which OpenCL C cannot compute in.
fn type_helper(dtype: DType) -> &'static str {
    match dtype {
        DType::Half => include_str!("half.cl"),
        DType::Complex | DType::DoubleComplex => include_str!("complex.cl"),
        _ => "",
    }
}

/// The name of the C variable for a parameter or for an instruction's result.
fn variable(slot: BodyValue) -> String {
    match slot {
        BodyValue::Parameter(index) => format!("given{index}"),
        BodyValue::Instruction(index) => format!("step{index}"),
    }
}

/// The C declaration of a parameter of the body's function. `None` for an output, which the function does not take.
fn declare(index: usize, parameter: &BodyParameter) -> Option<String> {
    let dtype = parameter.dtype;
    match parameter.role {
        Role::Output(_) => None,
        Role::Table => Some(format!("global {} *given{index}", dtype::c_storage_type(dtype))),
        _ => Some(format!("{} given{index}", c_type(dtype))),
    }
}

fn parameter_list(declared: &[String]) -> String {
    if declared.is_empty() { "void".into() } else { declared.join(", ") }
}

/// Fills in the placeholders of types: `$W` is the type that is computed in, `$P` that of its real part, and `$U` the
/// unsigned type in which it wraps.
fn with_types(code: &str, work: DType) -> String {
    let code = code.replace("$W", c_type(work)).replace("$P", c_type(work.part()));
    code.replace("$U", c_type(dtype::wrapping_type(work)))
}

/// An operation's C with all its `$` placeholders filled in.
fn fill_in(operation: &Operation, instruction: &Instruction, body: &Body) -> String {
    let work = instruction.types.work;
    let mut code = with_types(operation.code(work), work);
    code = code.replace("$T", c_type(instruction.types.result)).replace("$F", operation.name);
    for ((digit, letter), slot) in ('0'..='9').zip('a'..).zip(&instruction.operands) {
        let operand = variable(*slot);
        code = code.replace(&format!("${digit}"), &operand);
        code = code.replace(&format!("${letter}"), &converted(&operand, body.type_of(*slot), work));
    }
    code
}

/// The C that converts the variable `value` between two element types.
fn converted(value: &str, from: DType, to: DType) -> String {
    let target = c_type(to);
    let part = c_type(to.part());
    match (from.is_complex(), to.is_complex()) {
        (true, _) if to == DType::Bool => format!("({value}.x != 0 || {value}.y != 0)"),
        _ if to == DType::Bool => format!("({value} != 0)"),
        _ if (from, to) == (DType::Double, DType::Half) => format!("opencl_rust_to_odd({value})"),
        (_, false) => format!("(({target}){value})"),
        (true, true) => format!("convert_{part}2({value})"),
        (false, true) => format!("(({target})(({part}){value}, ({part})0))"),
    }
}

/// A C function called `name` that evaluates a user's expression.
fn expression_function(
    name: &str,
    expression: &UserExpression,
    instruction: &Instruction,
    body: &Body,
) -> String {
    let operands = expression.names.iter().zip(&instruction.operands);
    let declared: Vec<_> =
        operands.map(|(name, slot)| format!("{} {name}", c_type(body.type_of(*slot)))).collect();
    let result = c_type(instruction.types.result);
    format!(
        "{result} {name}({}) {{ return ({result})(\n#line 1 \"expression\"\n{}\n); }}\n",
        parameter_list(&declared),
        expression.text
    )
}
