//! Puts several templates into one program, each with a body of its own.
//!
//! Each name that stage 2 defines gets the suffix `_2`, and its macros end with it. A kernel ends its parameters with
//! `STAGE_PARAMETERS`, initializes an `Inputs_2` by `STAGE_INPUTS_2`, and calls `stage_2(..., STAGE_ARGUMENTS_2(&inputs))`.

use crate::compute::codegen::{KernelKey, addressing};

/// Products may fuse a multiplication with an addition. NVIDIA's are told to by `fma`.
const CONTRACTION: &str = "#ifndef OPENCL_RUST_PTX\n#pragma OPENCL FP_CONTRACT ON\n#endif\n";

pub fn source(stages: &[KernelKey], group: usize) -> String {
    let mut source = String::new();
    let mut parameters = String::new();
    for (number, stage) in stages.iter().enumerate() {
        source += &with_suffix(&stage.completed_template(number, group), &stage.names(), number);
        let own = stage.template.parameters.iter();
        let own = Vec::from_iter(own.map(|(kind, name)| (kind.to_string(), name.to_string())));
        let members = Vec::from_iter(stage.body.iter().flat_map(addressing::members));
        for (kind, name) in own.iter().chain(&members) {
            parameters += &format!(", {kind} stage{number}_{name}");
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

/// `text` with `number` after each of `names`, and with no macro left behind.
fn with_suffix(text: &str, names: &[&str], number: usize) -> String {
    let definitions = text.lines().filter_map(|line| line.strip_prefix("#define "));
    let macros = definitions.filter_map(|definition| definition.split([' ', '(']).next());
    let before = names.iter().map(|name| format!("#define {name} {name}_{number}\n"));
    let after = names.iter().copied().chain(macros).map(|name| format!("#undef {name}\n"));
    String::from_iter(before) + text + &String::from_iter(after)
}
