//! Writes `opencl_rust_value`, the function that computes one element from one value of each parameter.

use crate::compute::codegen::body::{Body, Formula, Parameter, Role, Slot, Step, Written};
use crate::compute::model::types;

/// The function, after those of the users' expressions that it calls.
pub fn functions(body: &Body) -> String {
    let mut expressions = String::new();
    let mut statements = String::new();
    for (index, step) in body.steps.iter().enumerate() {
        let code = match &step.formula {
            Formula::Builtin(operation) => fill_in(operation.code(step.types.work), step),
            Formula::Written(written) => {
                let name = format!("opencl_rust_expression{index}");
                expressions += &expression_function(&name, written, step, body);
                let operands: Vec<_> = step.operands.iter().map(|slot| variable(*slot)).collect();
                format!("{name}({})", operands.join(", "))
            }
        };
        let result = step.types.result.name();
        statements += &format!("    {result} step{index} = ({result})({code});\n");
    }
    let parameters = body.parameters.iter().enumerate();
    let declared: Vec<_> =
        parameters.filter_map(|(index, parameter)| declare(index, parameter)).collect();
    // Each step rounds, so that a result does not depend on which steps share a kernel.
    format!(
        "{expressions}#pragma OPENCL FP_CONTRACT OFF\n\
         __attribute__((always_inline)) {} opencl_rust_value({}) {{\n{statements}    return {};\n}}\n",
        body.type_of(body.result).name(),
        parameter_list(&declared),
        variable(body.result)
    )
}

fn variable(slot: Slot) -> String {
    match slot {
        Slot::Parameter(index) => format!("given{index}"),
        Slot::Step(index) => format!("step{index}"),
    }
}

fn declare(index: usize, parameter: &Parameter) -> Option<String> {
    let scalar = parameter.scalar.name();
    match parameter.role {
        Role::Output(_) => None,
        Role::Table => Some(format!("global {scalar} *given{index}")),
        _ => Some(format!("{scalar} given{index}")),
    }
}

fn parameter_list(declared: &[String]) -> String {
    if declared.is_empty() { "void".into() } else { declared.join(", ") }
}

/// An operation's C with its `$` names replaced.
fn fill_in(code: &str, step: &Step) -> String {
    let work = step.types.work;
    let mut code = code.replace("$T", step.types.result.name()).replace("$W", work.name());
    code = code.replace("$U", types::wrapping(work).name());
    for ((digit, letter), slot) in ('0'..='9').zip('a'..).zip(&step.operands) {
        let operand = variable(*slot);
        code = code.replace(&format!("${digit}"), &operand);
        code = code.replace(&format!("${letter}"), &format!("(({}){operand})", work.name()));
    }
    code
}

fn expression_function(name: &str, written: &Written, step: &Step, body: &Body) -> String {
    let operands = written.names.iter().zip(&step.operands);
    let declared: Vec<_> =
        operands.map(|(name, slot)| format!("{} {name}", body.type_of(*slot).name())).collect();
    let result = step.types.result.name();
    format!(
        "{result} {name}({}) {{ return ({result})(\n#line 1 \"expression\"\n{}\n); }}\n",
        parameter_list(&declared),
        written.text
    )
}
