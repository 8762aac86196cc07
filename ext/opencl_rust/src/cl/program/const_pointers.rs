//! Whether a kernel may write through a pointer that it declares `const`, as C allows after a cast.
//!
//! That takes two things, which show in the source's tokens. The pointer itself must go somewhere, and not only the
//! elements that it points to. And the source must have a way to write through a pointer that came from elsewhere. In
//!
//! ```c
//! kernel void mark(global const int *v, global const int *w) { ((global int *)v)[0] = w[0]; }
//! ```
//!
//! `v` has both, and `w` only the second. Wherever the tokens leave a doubt, the pointer counts as written.

use crate::cl::base::lock;
use crate::cl::program::{Kind, Param, Program, Type, source};
use crate::tables::constants::CL_KERNEL_ARG_ADDRESS_CONSTANT;

/// How the names of the built-in functions begin that write through a pointer. They take a `const` one with a warning.
const WRITING_FUNCTIONS: [&str; 10] = [
    "atomic_",
    "atom_",
    "vstore",
    "async_work_group",
    "fract",
    "frexp",
    "lgamma_r",
    "modf",
    "remquo",
    "sincos",
];

/// The words that keep a pointer's type from writing global memory.
const HARMLESS: [&str; 7] =
    ["const", "constant", "__constant", "local", "__local", "private", "__private"];

impl Program {
    /// Whether its kernels only read through `param`, which is declared so.
    #[inline]
    pub fn keeps_const(&self, param: &Param) -> bool {
        *param.keeps_const.get_or_init(|| {
            param.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                || self.all_text().is_some_and(|text| !may_write(&text, param))
        })
    }

    /// Its sources, their headers and the macros in their options. `None` if some of that is not at hand.
    #[cold]
    fn all_text(&self) -> Option<Vec<u8>> {
        let recipes = lock(&self.state).recipes.clone();
        let mut all = Vec::new();
        for recipe in &recipes {
            let options = recipe
                .options
                .as_bytes()
                .iter()
                .map(|byte| if *byte == b'"' { b' ' } else { *byte });
            all.extend(options.chain([b'\n']).chain(recipe.unchanged_text()?).chain([b'\n']));
        }
        (!recipes.is_empty()).then_some(all)
    }
}

fn may_write(text: &[u8], param: &Param) -> bool {
    let words = Words::of(text);
    // An element that is a row, or a struct with one, is itself a pointer.
    let has_plain_elements =
        matches!(param.resolved.get(), Some(Type::Numeric(_))) && !param.type_name.contains('[');
    words.has_way_to_write() && (!has_plain_elements || words.lets_out(&param.name))
}

/// A source's tokens.
struct Words<'a> {
    texts: Vec<&'a str>,
    /// For each token, the word before the innermost parenthesis around it.
    callers: Vec<&'a str>,
    /// For each token, whether it stands in the parameters of a kernel.
    in_signature: Vec<bool>,
}

impl<'a> Words<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut words = Self { texts: Vec::new(), callers: Vec::new(), in_signature: Vec::new() };
        let mut open = Vec::new();
        let mut is_in_head = false;
        for token in source::without_blanks(text).iter().filter(|token| token.kind != Kind::Literal)
        {
            let word = str::from_utf8(token.text).unwrap_or_default();
            match word {
                "(" => open.push(words.texts.last().copied().unwrap_or_default()),
                ")" => drop(open.pop()),
                "kernel" | "__kernel" => is_in_head = true,
                "{" | ";" | "#" => is_in_head = false,
                _ => {}
            }
            words.texts.push(word);
            words.callers.push(open.last().copied().unwrap_or_default());
            words.in_signature.push(is_in_head && !open.is_empty());
        }
        words
    }

    /// The indices of the tokens outside the kernels' parameters.
    fn in_bodies(&self) -> impl Iterator<Item = usize> {
        (0..self.texts.len()).filter(|index| !self.in_signature[*index])
    }

    fn has_way_to_write(&self) -> bool {
        self.in_bodies().any(|index| match self.texts[index..] {
            // Since OpenCL C 2.0, a cast need not name its address space.
            ["global" | "__global", ..] | ["*", ")", ..] => !self.is_in_harmless_type(index),
            [word, "(", ..] => WRITING_FUNCTIONS.iter().any(|start| word.starts_with(start)),
            _ => false,
        })
    }

    /// Whether the words next to `index`, up to the nearest signs, name what a pointer cannot write.
    fn is_in_harmless_type(&self, index: usize) -> bool {
        let is_word =
            |word: &&&str| word.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let before = self.texts[..index].iter().rev().take_while(is_word);
        let after = self.texts[index..].iter().take_while(is_word);
        before.chain(after).any(|word| HARMLESS.contains(word))
    }

    /// Whether the pointer called `name` is used in any way but to read an element.
    fn lets_out(&self, name: &str) -> bool {
        let is_let_out = |index: usize| {
            let before = self.texts[..index].iter().rev().find(|word| **word != "(");
            let is_element = self.texts.get(index + 1) == Some(&"[") && before != Some(&"&");
            !is_element && !self.callers[index].starts_with("vload")
        };
        // A macro may have put the name together.
        !self.texts.contains(&name)
            || self.in_bodies().filter(|index| self.texts[*index] == name).any(is_let_out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_write_v(before: &str, body: &str) -> bool {
        let text =
            format!("{before}\nkernel void k(global const int *v, global int *out) {{ {body} }}");
        let words = Words::of(text.as_bytes());
        words.has_way_to_write() && words.lets_out("v")
    }

    #[test]
    fn finds_the_ways_round_const() {
        assert!(may_write_v("", "((global int *)v)[0] = 1;"));
        assert!(may_write_v("", "*(int *)&(v[1]) = 1;"));
        assert!(may_write_v("", "global int *const w = v; w[0] = 1;"));
        assert!(may_write_v("", "atomic_inc(v + 1);"));
        assert!(may_write_v("typedef __global int *ints;", "((ints)v)[0] = 1;"));
        assert!(may_write_v("#define MUT(p) ((global int *)(ulong)(p))", "MUT(v)[0] = 1;"));
        assert!(may_write_v("void set(global int *p) { *p = 1; }", "set(v);"));
    }

    #[test]
    fn trusts_a_pointer_that_is_only_read() {
        assert!(!may_write_v("", "atomic_inc(out + v[0]);"));
        assert!(!may_write_v("", "vstore4(vload4(0, v + 4), 0, out);"));
        assert!(!may_write_v(
            "",
            "global const int *row = v + 8; out[0] = ((int4 const global *)row)->x;"
        ));
        assert!(!may_write_v(
            "int get(const global int *p) { return *p; }",
            "*out = get(v); // (global int *)v"
        ));
    }
}
