//! What identifies one of our programs.

use crate::compute::codegen::addressing;
use crate::compute::codegen::templates::{Template, template};
use crate::compute::graph::{Body, Formula};
use smallvec::SmallVec;
use std::borrow::Cow;

/// A kernel is named after this many of its operations at most.
const MOST_NAMES: usize = 6;

template!(ELEMENTS = "elements.cl";
    names: &["locate", "element", "four_in_row", "aligned_four", "four_from", "load_run"]);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KernelKey {
    pub template: &'static Template,
    /// What the kernel does with its body's values, such as `sum`. It may be empty.
    pub purpose: &'static str,
    pub body: Option<Body>,
    /// The work-items that a work-group of the GPU shape should have, where that is not the usual number.
    pub group: Option<usize>,
    /// The most registers that a work-item may have on NVIDIA's GPUs. With fewer, more work-groups run at once.
    pub registers: Option<usize>,
    /// Parts with bodies of their own, which the template calls in place of having one: see `stages.rs`.
    pub stages: Vec<KernelKey>,
    /// What the template is built on and does not choose itself, such as a reducer.
    pub plugin: Option<&'static Template>,
    /// A user's C, which comes before all macros of ours.
    pub users_text: String,
    /// The template's own macros: a name, and its meaning.
    definitions: SmallVec<[(&'static str, Meaning); 4]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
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
            users_text: String::new(),
            definitions: SmallVec::new(),
        }
    }

    pub fn define(&mut self, name: &'static str, meaning: impl Into<Cow<'static, str>>) {
        self.definitions.push((name, Meaning::Text(meaning.into())));
    }

    pub fn define_number(&mut self, name: &'static str, number: usize) {
        self.definitions.push((name, Meaning::Number(number)));
    }

    /// Defines `name` as 1 or 0.
    pub fn define_flag(&mut self, name: &'static str, is_set: bool) {
        self.define_number(name, is_set.into());
    }

    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.body.iter().chain(self.stages.iter().flat_map(|stage| &stage.body))
    }

    pub fn has_users_text(&self) -> bool {
        let mut instructions = self.bodies().flat_map(|body| &body.instructions);
        !self.users_text.is_empty()
            || instructions
                .any(|instruction| matches!(instruction.formula, Formula::UserExpression(_)))
    }

    /// What the names of its kernels begin with, such as `array_sum_of_subtract_square`.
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
        if operations.len() > MOST_NAMES {
            operations.truncate(MOST_NAMES);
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

    /// Its templates, in their order.
    fn templates(&self) -> impl Iterator<Item = &'static Template> {
        let elements = self.body.as_ref().map(|_| &ELEMENTS);
        elements.into_iter().chain(self.plugin).chain([self.template])
    }

    /// The types and functions that it defines, if it is a stage.
    pub(super) fn names(&self) -> Vec<&'static str> {
        let of_templates = self.templates().flat_map(Template::all_names);
        addressing::NAMES.iter().copied().chain(of_templates).collect()
    }

    /// Its templates after its definitions. `number` is that of its body's function.
    pub(super) fn completed_template(&self, number: usize, group: usize) -> String {
        let mut text = String::new();
        for (name, meaning) in &self.definitions {
            text += &match meaning {
                Meaning::Text(text) => format!("#define {name} {text}\n"),
                Meaning::Number(number) => format!("#define {name} {number}\n"),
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
    use crate::compute::graph::body::{Instruction, Parameter, Role, Slot, Spacing};
    use crate::compute::model::dtype::DType;
    use crate::compute::model::methods::{ADD, MULTIPLY};
    use crate::compute::model::operations::{CAST, Operation};

    /// Applies each operation to the last result and the one array.
    fn chain(operations: &[&'static Operation]) -> Option<Body> {
        let array = Parameter { role: Role::Input(Spacing::Dense), dtype: DType::Char };
        let mut body = Body {
            rank: 1,
            parameters: smallvec::smallvec![array],
            instructions: SmallVec::new(),
            results: smallvec::smallvec![Slot::Parameter(0)],
        };
        for operation in operations {
            let operands = smallvec::smallvec![body.results[0], Slot::Parameter(0)];
            body.results[0] = Slot::Instruction(body.instructions.len() as u32);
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
