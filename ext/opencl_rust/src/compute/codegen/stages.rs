//! Puts several templates into one program, each with a body of its own.
//!
//! The functions of stage 2 get names such as `element_2`, and its macros end with it. `STAGE_INPUTS` ends the list of
//! the kernel's parameters with those of all stages, and `PASS_2` a list of arguments with those of stage 2.

use crate::compute::codegen::{KernelKey, addressing};

/// Products may fuse a multiplication with an addition. NVIDIA's are told to by `fma`.
const CONTRACTION: &str = "#ifndef OPENCL_RUST_PTX\n#pragma OPENCL FP_CONTRACT ON\n#endif\n";

pub fn source(stages: &[KernelKey]) -> String {
    let mut source = String::new();
    let mut inputs = String::new();
    for (number, stage) in stages.iter().enumerate() {
        source += &apart(&stage.completed_template(number), number);
        let own = stage
            .template
            .parameters
            .iter()
            .map(|(kind, name)| (kind.to_string(), name.to_string()));
        let (declared, passed): (String, String) = own
            .chain(stage.body.iter().flat_map(addressing::parameters))
            .map(|(kind, name)| {
                (format!(", {kind} stage{number}_{name}"), format!(", stage{number}_{name}"))
            })
            .unzip();
        source += &format!("#define PASS_{number} {passed}\n");
        inputs += &declared;
    }
    source
        + &format!("#define STAGE_INPUTS {inputs}\n")
        + if stages.is_empty() { "" } else { CONTRACTION }
}

/// `text` with `number` after the name of each function and struct, and with no macro left behind.
fn apart(text: &str, number: usize) -> String {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut renamed = Vec::new();
    let mut macros = Vec::new();
    for line in text.lines() {
        if let Some(definition) = line.strip_prefix("#define ") {
            macros.extend(definition.split(|letter| !is_in_name(letter)).next());
        } else if let Some(name) = line.strip_prefix("} ").and_then(|rest| rest.strip_suffix(';')) {
            renamed.push(name);
        } else if let Some((head, _)) =
            line.split_once('(').filter(|_| line.starts_with(is_in_name))
        {
            renamed.extend(head.rsplit(|letter| !is_in_name(letter)).next());
        }
    }
    let before: String =
        renamed.iter().map(|name| format!("#define {name} {name}_{number}\n")).collect();
    let after: String =
        renamed.iter().chain(&macros).map(|name| format!("#undef {name}\n")).collect();
    before + text + &after
}
