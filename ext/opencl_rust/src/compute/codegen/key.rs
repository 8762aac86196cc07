//! The key of a generated program: everything that its source depends on. Programs are cached by key, so source is
//! written only for a new key.

use crate::compute::codegen::addressing;
use crate::compute::codegen::templates::{Template, template};
use crate::compute::graph::{Body, Formula};
use smallvec::SmallVec;
use std::borrow::Cow;

/// A kernel's name lists at most this many of its operations.
const MAX_NAMES: usize = 6;

template!(ELEMENTS = "elements.cl";
    names: &["locate", "element", "four_in_row", "aligned_four", "four_elements", "load_elements"]);

/// A kernel template, with the fused operations and the macros that specialize it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KernelKey {
    pub template: &'static Template,
    /// What the kernel does with its body's values, such as `sum`. It goes into the kernel's name, and may be empty.
    pub purpose: &'static str,
    /// The elementwise operations that are fused into the kernel, if the template takes any.
    pub body: Option<Body>,
    /// The work-group size that the GPU variant should have, if not the default.
    pub group: Option<usize>,
    /// The most registers that a work-item may use on NVIDIA's GPUs. With fewer, more work-groups run at once.
    pub registers: Option<usize>,
    /// Further templates, each with its own body, that this template calls as functions: see `stages.rs`.
    pub stages: Vec<KernelKey>,
    /// A template that is put before the main one, and is chosen for each key, such as the reducer of a reduction.
    pub plugin: Option<&'static Template>,
    /// C that a user has written. It is put before the prelude, so that the prelude's macros cannot affect it.
    pub user_code: String,
    /// The macros that are defined for the template: each name, and its value.
    definitions: SmallVec<[(&'static str, MacroValue); 4]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum MacroValue {
    Text(Cow<'static, str>),
    Number(usize),
}

impl KernelKey {
    pub fn new(template: &'static Template, purpose: &'static str, body: Option<Body>) -> Self {
        Self {
            template,
            purpose,
            body,
            group: None,
            registers: None,
            stages: Vec::new(),
            plugin: None,
            user_code: String::new(),
            definitions: SmallVec::new(),
        }
    }

    /// Defines the macro `name` as `text`.
    pub fn define(&mut self, name: &'static str, text: impl Into<Cow<'static, str>>) {
        self.definitions.push((name, MacroValue::Text(text.into())));
    }

    pub fn define_number(&mut self, name: &'static str, number: usize) {
        self.definitions.push((name, MacroValue::Number(number)));
    }

    /// Defines `name` as 1 or 0.
    pub fn define_flag(&mut self, name: &'static str, is_set: bool) {
        self.define_number(name, is_set.into());
    }

    /// The key's own body, and the bodies of its stages.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.body.iter().chain(self.stages.iter().flat_map(|stage| &stage.body))
    }

    /// Whether any C in the program comes from a user.
    pub fn has_user_code(&self) -> bool {
        let mut instructions = self.bodies().flat_map(|body| &body.instructions);
        !self.user_code.is_empty()
            || instructions
                .any(|instruction| matches!(instruction.formula, Formula::UserExpression(_)))
    }

    /// The common prefix of the names of the program's kernels, such as `array_sum_of_subtract_square`.
    pub fn name(&self) -> String {
        let of_stages = self
            .stages
            .iter()
            .flat_map(|stage| stage.operation_names().into_iter().chain([stage.purpose]));
        let mut operations = self.operation_names();
        for name in of_stages {
            if !name.is_empty() && !operations.contains(&name) {
                operations.push(name);
            }
        }
        if operations.len() > MAX_NAMES {
            operations.truncate(MAX_NAMES);
            operations.push("etc");
        }
        let operations = operations.join("_");
        match (self.purpose, operations.as_str()) {
            (purpose, "") if self.body.is_none() => purpose.into(),
            (purpose, _) if self.body.is_none() => format!("{purpose}_{operations}"),
            ("", "") => "array_copy".into(),
            (only, "") | ("", only) => format!("array_{only}"),
            (purpose, _) => format!("array_{purpose}_of_{operations}"),
        }
    }

    fn operation_names(&self) -> Vec<&'static str> {
        self.body.as_ref().map(Body::operation_names).unwrap_or_default()
    }

    /// The templates that make up the program, in order.
    fn templates(&self) -> impl Iterator<Item = &'static Template> {
        let elements = self.body.as_ref().map(|_| &ELEMENTS);
        elements.into_iter().chain(self.plugin).chain([self.template])
    }

    /// The C types and functions that the key's code defines. As a stage, it gets a suffix on each.
    pub(super) fn names(&self) -> Vec<&'static str> {
        let of_templates = self.templates().flat_map(Template::all_names);
        addressing::NAMES.iter().copied().chain(of_templates).collect()
    }

    /// The key's macros, the generated access to its body, and its templates, as C. `number` is the suffix of the
    /// body's function.
    pub(super) fn completed_template(&self, number: usize, group: usize) -> String {
        let mut text = String::new();
        for (name, value) in &self.definitions {
            text += &match value {
                MacroValue::Text(text) => format!("#define {name} {text}\n"),
                MacroValue::Number(number) => format!("#define {name} {number}\n"),
            };
        }
        text.extend(self.body.iter().map(|body| addressing::source(body, number)));
        text.extend(self.templates().map(|template| template.source(group)));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compute::codegen::templates::PLAIN;
    use crate::compute::graph::body::{BodyParameter, BodyValue, Instruction, Role, Spacing};
    use crate::compute::model::dtype::DType;
    use crate::compute::model::methods::{ADD, MULTIPLY};
    use crate::compute::model::operations::{CAST, Operation};

    /// A body that applies each operation in turn to the previous result and the single input array.
    fn chain(operations: &[&'static Operation]) -> Option<Body> {
        let array = BodyParameter { role: Role::Input(Spacing::Dense), dtype: DType::Char };
        let mut body = Body {
            rank: 1,
            parameters: smallvec::smallvec![array],
            instructions: SmallVec::new(),
            results: smallvec::smallvec![BodyValue::Parameter(0)],
        };
        for operation in operations {
            let operands = smallvec::smallvec![body.results[0], BodyValue::Parameter(0)];
            body.results[0] = BodyValue::Instruction(body.instructions.len() as u32);
            body.instructions.push(Instruction {
                formula: (*operation).into(),
                types: DType::Char.into(),
                operands,
            });
        }
        Some(body)
    }

    #[test]
    fn a_kernel_is_named_after_what_it_computes() {
        let body = chain(&[&MULTIPLY.operation, &CAST, &ADD.operation, &MULTIPLY.operation]);
        assert_eq!(KernelKey::new(&PLAIN, "", body.clone()).name(), "array_multiply_add");
        assert_eq!(KernelKey::new(&PLAIN, "sum", body).name(), "array_sum_of_multiply_add");
        assert_eq!(KernelKey::new(&PLAIN, "dot", chain(&[&CAST])).name(), "array_dot");
    }

    #[test]
    fn each_step_wraps_and_rounds_to_its_type() {
        let source =
            KernelKey::new(&PLAIN, "", chain(&[&MULTIPLY.operation, &ADD.operation])).source(1);
        assert!(
            source.contains("char step1 = (char)((uint)((char)step0) + (uint)((char)given0));")
        );
    }
}
