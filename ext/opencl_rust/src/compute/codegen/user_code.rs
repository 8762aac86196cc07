//! A user's C expression or function body, with the preamble of definitions that it calls.
//!
//! Each name that a preamble defines gets a prefix made from the hash of the preamble. So the name clashes neither with
//! generated code, nor with another preamble that is fused into the same kernel.

use crate::compute::codegen::tokens::{self, Form, Tokens};
use crate::compute::model::{Checked, DType};
use std::hash::BuildHasher;

pub struct UserCode {
    pub form: Form,
    pub tokens: Tokens,
    preamble: Option<Tokens>,
}

/// The C that is generated from a [`UserCode`].
pub struct GeneratedCode {
    /// The definitions that must come before `expression`. A program includes each distinct definition once.
    pub definitions: Vec<String>,
    /// The C expression for the value, in terms of the renamed inputs.
    pub expression: String,
}

fn prefix_for(text: &impl std::hash::Hash) -> String {
    format!("user{:x}_", rustc_hash::FxBuildHasher.hash_one(text))
}

impl UserCode {
    pub fn read(text: &str, inputs: &[&str]) -> Checked<Self> {
        let form = Form::of(text);
        Ok(Self { form, tokens: Tokens::read(text, form, inputs)?, preamble: None })
    }

    pub fn set_preamble(&mut self, text: &str) -> Checked<()> {
        self.preamble = Some(Tokens::read(text, Form::Preamble, &[])?);
        Ok(())
    }

    pub fn has_a_preamble(&self) -> bool {
        self.preamble.is_some()
    }

    /// The types that the text or the preamble names.
    pub fn named_types(&self) -> Vec<DType> {
        self.preamble.iter().chain([&self.tokens]).flat_map(Tokens::named_types).collect()
    }

    /// Generates the C. `inputs` has the name and C type of each input, and `result` is the C type that a function body
    /// returns. See [`Tokens::to_c`] for `doubles`.
    pub fn write(mut self, inputs: &[(&str, &str)], result: &str, doubles: bool) -> GeneratedCode {
        let mut definitions = Vec::new();
        if let Some(mut preamble) = self.preamble {
            let (prefix, names) = (prefix_for(&preamble.to_c(doubles)), preamble.defined_names());
            [&mut preamble, &mut self.tokens]
                .into_iter()
                .for_each(|tokens| tokens.add_prefix(&prefix, &names));
            definitions.push(format!("#line 1 \"preamble\"\n{}\n", preamble.to_c(doubles)));
        }
        let mut text = self.tokens.to_c(doubles);
        if self.form == Form::Body {
            let name = prefix_for(&(&text, inputs, result)) + "body";
            let names = Vec::from_iter(inputs.iter().map(|(name, _)| tokens::renamed(name)));
            let declared = Vec::from_iter(
                inputs.iter().zip(&names).map(|((_, c_type), name)| format!("{c_type} {name}")),
            );
            definitions.push(format!(
                "static {result} {name}({}) {{\n#line 1 \"body\"\n{text}\n}}\n",
                declared.join(", ")
            ));
            text = format!("{name}({})", names.join(", "));
        }
        let expression = format!("({text}\n)");
        definitions.insert(0, tokens::helpers(&(definitions.concat() + &expression)).into());
        GeneratedCode { definitions, expression }
    }
}
