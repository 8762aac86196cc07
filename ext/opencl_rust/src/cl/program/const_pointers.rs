//! Whether a kernel may write through a pointer that it declares `const`, as C allows after a cast.
//!
//! A write needs two things, both visible in the source's tokens. The pointer must escape: be used other than to read
//! an element. And the source must contain a way to write through a derived pointer, such as a non-const cast. In
//!
//! ```c
//! kernel void mark(global const int *v, global const int *w) { ((global int *)v)[0] = w[0]; }
//! ```
//!
//! `v` escapes and `w` does not, so only `v` counts as written. The analysis is conservative: wherever the tokens are
//! inconclusive, the pointer counts as written.

use crate::cl::base::lock;
use crate::cl::program::{Param, Program, TokenKind, Type, source};
use crate::tables::constants::CL_KERNEL_ARG_ADDRESS_CONSTANT;

/// Name prefixes of the built-in functions that write through a pointer. They accept a `const` pointer with only a
/// warning.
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

/// The qualifiers with which a pointer type cannot write global memory.
const NON_WRITING_QUALIFIERS: [&str; 7] =
    ["const", "constant", "__constant", "local", "__local", "private", "__private"];

impl Program {
    /// Whether the program's kernels really only read through `param`, which is declared `const` or `constant`.
    #[inline]
    pub fn keeps_const(&self, param: &Param) -> bool {
        *param.keeps_const.get_or_init(|| {
            param.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                || self.all_text().is_some_and(|text| !may_write(&text, param))
        })
    }

    /// The program's sources, headers and options (for their macros), concatenated. `None` if any part is unavailable.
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

/// Whether the source `text` may write through the `const` pointer `param`.
fn may_write(text: &[u8], param: &Param) -> bool {
    let words = TokenList::of(text);
    // Indexing a pointer to arrays, or to structs that contain arrays, can yield another pointer.
    let has_plain_elements =
        matches!(param.resolved.get(), Some(Type::Numeric(_))) && !param.type_name.contains('[');
    words.has_way_to_write() && (!has_plain_elements || words.escapes(&param.name))
}

/// A source's tokens, without blanks and literals, and the context of each.
struct TokenList<'a> {
    texts: Vec<&'a str>,
    /// For each token, the token before the innermost enclosing parenthesis: the function's name, in a call.
    callers: Vec<&'a str>,
    /// For each token, whether it is in a kernel's parameter list.
    in_signature: Vec<bool>,
}

impl<'a> TokenList<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut words = Self { texts: Vec::new(), callers: Vec::new(), in_signature: Vec::new() };
        let mut open = Vec::new();
        let mut is_in_head = false;
        for token in
            source::without_blanks(text).iter().filter(|token| token.kind != TokenKind::Literal)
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

    /// Whether the source has a writable pointer type or a writing built-in outside the kernels' parameter lists.
    fn has_way_to_write(&self) -> bool {
        self.in_bodies().any(|index| match self.texts[index..] {
            // Since OpenCL C 2.0, a cast need not name its address space.
            ["global" | "__global", ..] | ["*", ")", ..] => !self.is_in_non_writing_type(index),
            [word, "(", ..] => WRITING_FUNCTIONS.iter().any(|start| word.starts_with(start)),
            _ => false,
        })
    }

    /// Whether the run of identifiers around token `index` has a qualifier that rules out writes to global memory.
    fn is_in_non_writing_type(&self, index: usize) -> bool {
        let is_word =
            |word: &&&str| word.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let before = self.texts[..index].iter().rev().take_while(is_word);
        let after = self.texts[index..].iter().take_while(is_word);
        before.chain(after).any(|word| NON_WRITING_QUALIFIERS.contains(word))
    }

    /// Whether the pointer called `name` is used in any way other than to read an element.
    fn escapes(&self, name: &str) -> bool {
        let is_escape = |index: usize| {
            let before = self.texts[..index].iter().rev().find(|word| **word != "(");
            let is_element = self.texts.get(index + 1) == Some(&"[") && before != Some(&"&");
            !is_element && !self.callers[index].starts_with("vload")
        };
        // A name that never appears may have been formed by token pasting.
        !self.texts.contains(&name)
            || self.in_bodies().filter(|index| self.texts[*index] == name).any(is_escape)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_write_v(before: &str, body: &str) -> bool {
        let text =
            format!("{before}\nkernel void k(global const int *v, global int *out) {{ {body} }}");
        let words = TokenList::of(text.as_bytes());
        words.has_way_to_write() && words.escapes("v")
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
