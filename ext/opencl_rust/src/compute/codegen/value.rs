//! Writes `opencl_rust_value`, the function that computes one element from one value of each parameter. It returns
//! the first result, and writes the others through pointers.

use crate::compute::graph::{
    Body, Formula, Instruction, Parameter, Role, Slot, Types, UserExpression,
};
use crate::compute::model::dtype::{self, in_c};
use crate::compute::model::{DType, Operation};

/// The function of each body, after all that they call. Each has its number in its name.
pub fn functions<'a>(bodies: impl Iterator<Item = &'a Body>) -> String {
    let mut expressions = Definitions::default();
    let mut helpers = Definitions::default();
    let functions: String = bodies
        .enumerate()
        .map(|(number, body)| function(number, body, &mut expressions, &mut helpers))
        .collect();
    // Each instruction rounds, so that a result does not depend on which instructions share a kernel.
    format!(
        "{}#pragma OPENCL FP_CONTRACT OFF\n{}{functions}",
        expressions.0.concat(),
        helpers.0.concat()
    )
}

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
        // A user's kernel may have written any byte into a mask.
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
        let result = in_c(instruction.types.result);
        statements +=
            &format!("    {result} step{index} = {};\n", rounded(&code, instruction.types));
    }
    let parameters = body.parameters.iter().enumerate();
    let mut declared: Vec<_> =
        parameters.filter_map(|(index, parameter)| declare(index, parameter)).collect();
    for (index, result) in body.results.iter().enumerate().skip(1) {
        declared.push(format!("{} *result{index}", in_c(body.type_of(*result))));
        statements += &format!("    *result{index} = {};\n", variable(*result));
    }
    format!(
        "static inline __attribute__((always_inline)) {} opencl_rust_value{number}({}) {{\n{statements}    return {};\n}}\n",
        in_c(body.type_of(body.results[0])),
        parameter_list(&declared),
        variable(body.results[0])
    )
}

/// The value of an instruction's `code` in the type of its result.
fn rounded(code: &str, Types { work, result }: Types) -> String {
    match (work, result) {
        (_, DType::Bool) => format!("({code}) != 0"),
        (DType::Double, DType::Half) => {
            format!("opencl_rust_to_half(opencl_rust_to_odd({code}))")
        }
        (_, DType::Half) => format!("opencl_rust_to_half({code})"),
        // C casts no vector to one of another size.
        (DType::DoubleComplex, DType::Complex) => format!("convert_float2({code})"),
        _ => format!("({})({code})", in_c(result)),
    }
}

/// Pieces of C, each once.
#[derive(Default)]
struct Definitions(Vec<String>);

impl Definitions {
    fn add(&mut self, text: String) {
        if !self.0.contains(&text) {
            self.0.push(text);
        }
    }
}

/// What a type needs that OpenCL C lacks.
fn type_helper(dtype: DType) -> &'static str {
    match dtype {
        DType::Half => include_str!("half.cl"),
        DType::Complex | DType::DoubleComplex => include_str!("complex.cl"),
        _ => "",
    }
}

fn variable(slot: Slot) -> String {
    match slot {
        Slot::Parameter(index) => format!("given{index}"),
        Slot::Instruction(index) => format!("step{index}"),
    }
}

fn declare(index: usize, parameter: &Parameter) -> Option<String> {
    let dtype = parameter.dtype;
    match parameter.role {
        Role::Output(_) => None,
        Role::Table => Some(format!("global {} *given{index}", dtype::stored_in_c(dtype))),
        _ => Some(format!("{} given{index}", in_c(dtype))),
    }
}

fn parameter_list(declared: &[String]) -> String {
    if declared.is_empty() { "void".into() } else { declared.join(", ") }
}

/// C with the `$` names replaced that follow from the type that it works in.
fn with_types(code: &str, work: DType) -> String {
    let code = code.replace("$W", in_c(work)).replace("$P", in_c(work.part()));
    code.replace("$U", in_c(dtype::wrapping(work)))
}

/// An operation's C with its `$` names replaced.
fn fill_in(operation: &Operation, instruction: &Instruction, body: &Body) -> String {
    let work = instruction.types.work;
    let mut code = with_types(operation.code(work), work);
    code = code.replace("$T", in_c(instruction.types.result)).replace("$F", operation.name);
    for ((digit, letter), slot) in ('0'..='9').zip('a'..).zip(&instruction.operands) {
        let operand = variable(*slot);
        code = code.replace(&format!("${digit}"), &operand);
        code = code.replace(&format!("${letter}"), &converted(&operand, body.type_of(*slot), work));
    }
    code
}

fn converted(value: &str, from: DType, to: DType) -> String {
    let target = in_c(to);
    let part = in_c(to.part());
    match (from.is_complex(), to.is_complex()) {
        (true, _) if to == DType::Bool => format!("({value}.x != 0 || {value}.y != 0)"),
        _ if to == DType::Bool => format!("({value} != 0)"),
        _ if (from, to) == (DType::Double, DType::Half) => format!("opencl_rust_to_odd({value})"),
        (_, false) => format!("(({target}){value})"),
        (true, true) => format!("convert_{part}2({value})"),
        (false, true) => format!("(({target})(({part}){value}, ({part})0))"),
    }
}

fn expression_function(
    name: &str,
    expression: &UserExpression,
    instruction: &Instruction,
    body: &Body,
) -> String {
    let operands = expression.names.iter().zip(&instruction.operands);
    let declared: Vec<_> =
        operands.map(|(name, slot)| format!("{} {name}", in_c(body.type_of(*slot)))).collect();
    let result = in_c(instruction.types.result);
    format!(
        "{result} {name}({}) {{ return ({result})(\n#line 1 \"expression\"\n{}\n); }}\n",
        parameter_list(&declared),
        expression.text
    )
}
