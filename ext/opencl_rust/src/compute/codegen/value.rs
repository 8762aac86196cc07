//! Writes `opencl_rust_value`, the function that computes one element from one value of each parameter.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::body::{Body, Formula, Parameter, Role, Slot, Step, Types, Written};
use crate::compute::codegen::tokens;
use crate::compute::model::operations::Operation;
use crate::compute::model::types::{self, in_c};

/// The function, after all that it calls.
pub fn functions(body: &Body) -> String {
    let mut expressions = Definitions::default();
    let mut helpers = Definitions::default();
    for scalar in body.types() {
        helpers.add(with_types(type_helper(scalar), scalar));
    }
    let mut statements = String::new();
    for (index, parameter) in body.parameters.iter().enumerate() {
        // A user's kernel may have written any byte into a mask.
        if parameter.scalar == Scalar::Bool && matches!(parameter.role, Role::Input(_)) {
            statements += &format!("    given{index} = given{index} != 0;\n");
        }
    }
    for (index, step) in body.steps.iter().enumerate() {
        let code = match &step.formula {
            Formula::Builtin(operation) => {
                helpers.add(with_types(operation.helper, step.types.work));
                fill_in(operation, step, body)
            }
            Formula::Written(written) => {
                let name = format!("opencl_rust_expression{index}");
                expressions.add(tokens::helpers(&written.text).into());
                expressions.add(expression_function(&name, written, step, body));
                let operands: Vec<_> = step.operands.iter().map(|slot| variable(*slot)).collect();
                format!("{name}({})", operands.join(", "))
            }
        };
        let result = in_c(step.types.result);
        statements += &format!("    {result} step{index} = {};\n", rounded(&code, step.types));
    }
    let parameters = body.parameters.iter().enumerate();
    let declared: Vec<_> =
        parameters.filter_map(|(index, parameter)| declare(index, parameter)).collect();
    // Each step rounds, so that a result does not depend on which steps share a kernel.
    format!(
        "{}#pragma OPENCL FP_CONTRACT OFF\n{}\
         __attribute__((always_inline)) {} opencl_rust_value({}) {{\n{statements}    return {};\n}}\n",
        expressions.0.concat(),
        helpers.0.concat(),
        in_c(body.type_of(body.result)),
        parameter_list(&declared),
        variable(body.result)
    )
}

/// The value of a step's `code` in the type of its result.
fn rounded(code: &str, Types { work, result }: Types) -> String {
    match (work, result) {
        (_, Scalar::Bool) => format!("({code}) != 0"),
        (Scalar::Double, Scalar::Half) => {
            format!("opencl_rust_to_half(opencl_rust_to_odd({code}))")
        }
        (_, Scalar::Half) => format!("opencl_rust_to_half({code})"),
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
fn type_helper(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Half => include_str!("kernels/half.cl"),
        Scalar::Complex | Scalar::DoubleComplex => include_str!("kernels/complex.cl"),
        _ => "",
    }
}

fn variable(slot: Slot) -> String {
    match slot {
        Slot::Parameter(index) => format!("given{index}"),
        Slot::Step(index) => format!("step{index}"),
    }
}

fn declare(index: usize, parameter: &Parameter) -> Option<String> {
    let scalar = parameter.scalar;
    match parameter.role {
        Role::Output(_) => None,
        Role::Table => Some(format!("global {} *given{index}", types::stored_in_c(scalar))),
        _ => Some(format!("{} given{index}", in_c(scalar))),
    }
}

fn parameter_list(declared: &[String]) -> String {
    if declared.is_empty() { "void".into() } else { declared.join(", ") }
}

/// C with the `$` names replaced that follow from the type that it works in.
fn with_types(code: &str, work: Scalar) -> String {
    let code = code.replace("$W", in_c(work)).replace("$P", in_c(work.part()));
    code.replace("$U", in_c(types::wrapping(work)))
}

/// An operation's C with its `$` names replaced.
fn fill_in(operation: &Operation, step: &Step, body: &Body) -> String {
    let work = step.types.work;
    let mut code = with_types(operation.code(work), work);
    code = code.replace("$T", in_c(step.types.result)).replace("$F", operation.name);
    for ((digit, letter), slot) in ('0'..='9').zip('a'..).zip(&step.operands) {
        let operand = variable(*slot);
        code = code.replace(&format!("${digit}"), &operand);
        code = code.replace(&format!("${letter}"), &converted(&operand, body.type_of(*slot), work));
    }
    code
}

fn converted(value: &str, from: Scalar, to: Scalar) -> String {
    let target = in_c(to);
    let part = in_c(to.part());
    match (from.is_complex(), to.is_complex()) {
        (true, _) if to == Scalar::Bool => format!("({value}.x != 0 || {value}.y != 0)"),
        _ if to == Scalar::Bool => format!("({value} != 0)"),
        _ if (from, to) == (Scalar::Double, Scalar::Half) => format!("opencl_rust_to_odd({value})"),
        (_, false) => format!("(({target}){value})"),
        (true, true) => format!("convert_{part}2({value})"),
        (false, true) => format!("(({target})(({part}){value}, ({part})0))"),
    }
}

fn expression_function(name: &str, written: &Written, step: &Step, body: &Body) -> String {
    let operands = written.names.iter().zip(&step.operands);
    let declared: Vec<_> =
        operands.map(|(name, slot)| format!("{} {name}", in_c(body.type_of(*slot)))).collect();
    let result = in_c(step.types.result);
    format!(
        "{result} {name}({}) {{ return ({result})(\n#line 1 \"expression\"\n{}\n); }}\n",
        parameter_list(&declared),
        written.text
    )
}
