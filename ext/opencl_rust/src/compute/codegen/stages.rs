//! Puts several templates into one program as stages, each with its own body, so that they can share a launch.
//!
//! Every type and function that stage 2 defines gets the suffix `_2`, and its macros are undefined after it. The kernel
//! that runs the stages uses generated macros:
//!
//! ```text
//! KERNEL NAME(ulong rows STAGE_PARAMETERS) {          the parameters of all stages, each after a comma
//!     const Inputs_2 inputs = STAGE_INPUTS_2;         gathers the operands of stage 2
//!     stage_2(..., STAGE_ARGUMENTS_2(&inputs));       the stage's own parameters, and then its inputs
//! }
//! ```

use crate::compute::codegen::{KernelKey, addressing};

/// Allows a matrix product after the stages to contract a multiplication and an addition, which the stages' bodies have
/// turned off. The PTX forms for NVIDIA call `fma` explicitly.
const CONTRACTION: &str = "#ifndef OPENCL_RUST_PTX\n#pragma OPENCL FP_CONTRACT ON\n#endif\n";

/// The C of all `stages`, for work-groups of `group` work-items, with the macros for calling them.
pub fn source(stages: &[KernelKey], group: usize) -> String {
    let mut source = String::new();
    let mut parameters = String::new();
    for (number, stage) in stages.iter().enumerate() {
        source += &with_suffix(&stage.completed_template(number, group), &stage.names(), number);
        let own = stage.template.parameters.iter();
        let own = Vec::from_iter(own.map(|(c_type, name)| (c_type.to_string(), name.to_string())));
        let members = Vec::from_iter(stage.body.iter().flat_map(addressing::members));
        for (c_type, name) in own.iter().chain(&members) {
            parameters += &format!(", {c_type} stage{number}_{name}");
        }
        let [own, members] = [own, members].map(|list| {
            String::from_iter(list.iter().map(|(_, name)| format!("stage{number}_{name}, ")))
        });
        source += &format!("#define STAGE_INPUTS_{number} {{{members}}}\n");
        source += &format!("#define STAGE_ARGUMENTS_{number}(inputs) {own}inputs\n");
    }
    source
        + &format!("#define STAGE_PARAMETERS {parameters}\n")
        + if stages.is_empty() { "" } else { CONTRACTION }
}

/// Wraps `text` in macros that append `_number` to each of `names`. After the text, those macros and the text's own are
/// undefined.
fn with_suffix(text: &str, names: &[&str], number: usize) -> String {
    let definitions = text.lines().filter_map(|line| line.strip_prefix("#define "));
    let macros = definitions.filter_map(|definition| definition.split([' ', '(']).next());
    let before = names.iter().map(|name| format!("#define {name} {name}_{number}\n"));
    let after = names.iter().copied().chain(macros).map(|name| format!("#undef {name}\n"));
    String::from_iter(before) + text + &String::from_iter(after)
}
