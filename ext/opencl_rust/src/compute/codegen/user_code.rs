//! A user's expression or function body, with the preamble that it calls.
//!
//! What a preamble defines gets a prefix from the hash of its text. So its names meet neither ours, nor those of another
//! preamble whose map shares the kernel.

use crate::compute::codegen::tokens::{self, Form, Tokens};
use crate::compute::model::{Checked, DType};
use std::hash::BuildHasher;

pub struct UserCode {
    pub form: Form,
    pub tokens: Tokens,
    preamble: Option<Tokens>,
}

/// C that has been made of a [`UserCode`].
pub struct Written {
    /// What must come first, each once in a program.
    pub definitions: Vec<String>,
    /// Its value, of the renamed inputs.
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

    /// The types that its text or its preamble names.
    pub fn named_types(&self) -> Vec<DType> {
        self.preamble.iter().chain([&self.tokens]).flat_map(Tokens::named_types).collect()
    }

    /// `inputs` has the name and the type of each. A body gives the type `result`. See [`Tokens::to_c`] for `doubles`.
    pub fn write(mut self, inputs: &[(&str, &str)], result: &str, doubles: bool) -> Written {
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
                inputs.iter().zip(&names).map(|((_, kind), name)| format!("{kind} {name}")),
            );
            definitions.push(format!(
                "static {result} {name}({}) {{\n#line 1 \"body\"\n{text}\n}}\n",
                declared.join(", ")
            ));
            text = format!("{name}({})", names.join(", "));
        }
        let expression = format!("({text}\n)");
        definitions.insert(0, tokens::helpers(&(definitions.concat() + &expression)).into());
        Written { definitions, expression }
    }
}
