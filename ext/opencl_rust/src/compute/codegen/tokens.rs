//! Tokenizes and checks C that a user has written, before it is pasted into a generated program. The checks keep the
//! text from escaping its place: it must be one expression, the body of one function, or whole definitions.
//!
//! ```text
//! max(x * 0.5, 0)   becomes   opencl_rust_max(in_x * 0.5f, 0)
//! ```

use crate::cl::base::Numeric;
use crate::cl::program::{TokenKind, source};
use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType};

/// The most tokens in one text. Compilers recurse once for each operator, some on their own threads with small stacks.
const MAX_TOKENS: usize = 4096;

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn is_identifier(text: &str) -> bool {
    text.chars().all(is_word) && text.starts_with(|first: char| !first.is_ascii_digit())
}

/// The name of a user's input in generated code. The prefix avoids a clash with a name such as `min` or `half`.
pub fn renamed(name: &str) -> String {
    format!("in_{name}")
}

/// Prefixes of the OpenCL C functions that ask which work-item is running, or that work-items must call together.
const WORK_ITEM_FUNCTIONS: [&str; 11] = [
    "barrier",
    "get_enqueued_",
    "get_global_",
    "get_group_",
    "get_local_",
    "get_max_sub_group_",
    "get_num_",
    "get_sub_group_",
    "get_work_dim",
    "sub_group_",
    "work_group_",
];

/// The functions that `mixed.cl` overloads for scalars of mixed types.
const MIXED_FUNCTIONS: [&str; 4] = ["abs", "clamp", "max", "min"];

/// The helper definitions that `code`, the C made from a user's text, needs: `mixed.cl` or nothing.
pub fn helpers(code: &str) -> &'static str {
    let is_called = |name: &&str| code.contains(&format!("opencl_rust_{name}"));
    if MIXED_FUNCTIONS.iter().any(is_called) { include_str!("mixed.cl") } else { "" }
}

/// The syntactic form that a user's text must have.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Expression,
    /// The statements of a function.
    Body,
    /// Functions, constants, types and `#define`s.
    Preamble,
}

impl Form {
    /// The form of a text that yields a value: a function body if it has a `return`, and otherwise an expression.
    pub fn of(text: &str) -> Self {
        if source::mentions(text.as_bytes(), "return") { Self::Body } else { Self::Expression }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Expression => "one OpenCL C expression",
            Self::Body => "the body of one OpenCL C function",
            Self::Preamble => "whole definitions in OpenCL C",
        }
    }
}

/// A user's text, cut into tokens. Each comment has become a space.
pub struct Tokens(Vec<UserToken>);

enum UserToken {
    /// The name of one of the inputs.
    Input(String),
    /// Any other identifier or keyword.
    Word(String),
    Integer(String),
    Float(String),
    Other(String),
}

impl UserToken {
    fn text(&self) -> &str {
        let (Self::Input(text)
        | Self::Word(text)
        | Self::Integer(text)
        | Self::Float(text)
        | Self::Other(text)) = self;
        text
    }
}

impl Tokens {
    /// Tokenizes `text`, and fails unless it has this `form`. `inputs` are the names of the user's inputs.
    pub fn read(text: &str, form: Form, inputs: &[&str]) -> Checked<Self> {
        let mut tokens = Vec::new();
        let (mut depth, mut braces) = (0usize, 0usize);
        let mut follows_dot = false;
        let mut count = 0;
        for source::SourceToken { kind, start, text: bytes } in source::tokens(text.as_bytes()) {
            let token = String::from_utf8_lossy(bytes).into_owned();
            let is_open_comment = token.starts_with("/*") && !token[2..].ends_with("*/");
            let is_stray = match (kind, bytes) {
                (TokenKind::Literal, [b'\'', _, .., b'\'']) => false,
                (TokenKind::Literal, _) | (_, [b'\\' | 0, ..]) => true,
                (_, [b';' | b'{']) => form == Form::Expression,
                (_, [b'}']) => braces == 0,
                (_, [b'#', ..]) => {
                    form != Form::Preamble || !text[start + 1..].trim_start().starts_with("define")
                }
                _ => is_open_comment || (token == ")" && depth == 0),
            };
            if is_stray {
                fault!(
                    Argument,
                    "{text:?} is not {}: it has a stray {:?}",
                    form.description(),
                    char::from(bytes[0])
                );
            }
            if matches!(kind, TokenKind::Space | TokenKind::LineEnd) {
                tokens.push(UserToken::Other(if token.starts_with('/') {
                    " ".into()
                } else {
                    token
                }));
                continue;
            }
            count += 1;
            if count > MAX_TOKENS {
                fault!(
                    Argument,
                    "an expression may have {MAX_TOKENS} names, numbers and signs, and this has more; \
                     split it, or write a kernel"
                );
            }
            depth = depth + usize::from(token == "(") - usize::from(token == ")");
            braces = braces + usize::from(token == "{") - usize::from(token == "}");
            let is_called =
                text.as_bytes()[start + bytes.len()..].trim_ascii_start().starts_with(b"(");
            if is_called && WORK_ITEM_FUNCTIONS.iter().any(|start| token.starts_with(start)) {
                fault!(
                    Argument,
                    "an expression cannot call {token}, since one work-item computes many elements. For \
                     each element's index, add an input such as i: gpu.arange(x.size)"
                );
            }
            let is_member = std::mem::replace(&mut follows_dot, token == ".");
            tokens.push(match kind {
                TokenKind::Number if is_float_literal(&token) => UserToken::Float(token),
                TokenKind::Number => UserToken::Integer(token),
                TokenKind::Word if inputs.contains(&&*token) && !is_called && !is_member => {
                    UserToken::Input(token)
                }
                TokenKind::Word => UserToken::Word(token),
                _ => UserToken::Other(token),
            });
        }
        if braces > 0 {
            fault!(Argument, "{text:?} is not {}: a brace is not closed", form.description());
        }
        let tokens = Self(tokens);
        if form != Form::Preamble && tokens.to_c(false).trim().is_empty() {
            fault!(Argument, "the expression is empty");
        }
        Ok(tokens)
    }

    /// The text as C, with its inputs renamed. Unless `doubles`, each floating-point literal gets the suffix `f`: in C
    /// it would be a double, which many GPUs lack or are slow at.
    pub fn to_c(&self, doubles: bool) -> String {
        let has_no_suffix =
            |number: &str| number.ends_with(|last: char| last.is_ascii_digit() || last == '.');
        let has_only_scalars = !self.words().any(names_a_vector);
        let spell = |token: &UserToken| match token {
            UserToken::Input(name) => renamed(name),
            UserToken::Word(name)
                if has_only_scalars && MIXED_FUNCTIONS.contains(&name.as_str()) =>
            {
                format!("opencl_rust_{name}")
            }
            UserToken::Float(number) if !doubles && has_no_suffix(number) => format!("{number}f"),
            UserToken::Word(text)
            | UserToken::Integer(text)
            | UserToken::Float(text)
            | UserToken::Other(text) => text.clone(),
        };
        self.0.iter().map(spell).collect()
    }

    /// The names that a preamble defines: each macro's name, and each name that ends a declarator outside all brackets.
    pub fn defined_names(&self) -> Vec<String> {
        let is_blank = |token: &&UserToken| matches!(token, UserToken::Other(text) if text.trim_matches([' ', '\t']).is_empty());
        let tokens =
            Vec::from_iter(self.0.iter().filter(|token| !is_blank(token)).map(UserToken::text));
        let (mut names, mut depth, mut is_in_a_value, mut is_in_a_macro) =
            (Vec::new(), 0, false, false);
        for (index, (token, classified)) in
            tokens.iter().zip(self.0.iter().filter(|token| !is_blank(token))).enumerate()
        {
            match *token {
                "#" => {
                    names.extend(tokens.get(index + 2).map(|name| name.to_string()));
                    is_in_a_macro = true;
                }
                "\n" | "\r" => is_in_a_macro = false,
                _ if is_in_a_macro => {}
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ if depth > 0 => {}
                "=" | "," | ";" => is_in_a_value = *token == "=",
                _ if is_in_a_value
                    || !matches!(classified, UserToken::Word(_))
                    || token.starts_with("__") => {}
                "struct" | "union" | "enum" => {}
                _ => {
                    let next = tokens[index + 1..].iter().find(|next| !next.trim().is_empty());
                    let ends_a_declarator = next.is_some_and(|next| "([{=,;".contains(next));
                    names.extend(ends_a_declarator.then(|| token.to_string()));
                }
            }
        }
        names
    }

    /// Puts `prefix` before each identifier that is one of `names`, unless it follows a dot as a struct's member.
    pub fn add_prefix(&mut self, prefix: &str, names: &[String]) {
        let mut follows_dot = false;
        for token in &mut self.0 {
            let is_member = std::mem::replace(&mut follows_dot, token.text() == ".");
            if let UserToken::Word(word) = token
                && !is_member
                && names.contains(word)
            {
                word.insert_str(0, prefix);
            }
        }
    }

    /// Whether the text uses the input called `input`.
    pub fn uses_input(&self, input: &str) -> bool {
        self.0.iter().any(|token| matches!(token, UserToken::Input(name) if name == input))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|token| match token {
            UserToken::Word(word) => Some(word.as_str()),
            _ => None,
        })
    }

    /// Whether the text has a floating-point literal, type or constant.
    pub fn has_floats(&self) -> bool {
        self.0.iter().any(|token| matches!(token, UserToken::Float(_)))
            || self.words().any(|word| FLOAT_WORDS.iter().any(|start| word.starts_with(start)))
    }

    /// The types that the text names in casts and conversions, or implies by an integer literal or a constant.
    pub fn named_types(&self) -> Vec<DType> {
        let in_words = self.words().flat_map(|word| word.split('_')).filter_map(DType::named);
        let in_literals = self.0.iter().filter_map(|token| match token {
            UserToken::Integer(number) if is_long_literal(number) => Some(DType::Long),
            UserToken::Integer(number) if is_unsigned_literal(number) => Some(DType::UInt),
            UserToken::Word(word) if UNSIGNED_WORDS.contains(&word.as_str()) => Some(DType::UInt),
            UserToken::Word(word) if LONG_WORDS.contains(&word.as_str()) => Some(DType::Long),
            _ => None,
        });
        in_words.chain(in_literals).collect()
    }
}

/// Whether `word` names a vector type, as `float4` and `convert_int2_sat` do, or is `half`.
fn names_a_vector(word: &str) -> bool {
    let mut types = word.split('_').filter_map(Numeric::parse);
    word == "half" || types.any(|numeric| numeric.width > 1)
}

fn is_hexadecimal(number: &str) -> bool {
    number.starts_with("0x") || number.starts_with("0X")
}

fn is_float_literal(number: &str) -> bool {
    if is_hexadecimal(number) {
        number.contains(['p', 'P'])
    } else {
        number.contains(['.', 'e', 'E'])
    }
}

/// Whether an integer literal may take 64 bits, by its suffix or its number of digits.
fn is_long_literal(number: &str) -> bool {
    let max_digits = if is_hexadecimal(number) { "0xffffffff".len() } else { "999999999".len() };
    number.contains(['l', 'L']) || number.trim_end_matches(['u', 'U']).len() > max_digits
}

/// Whether an integer literal may be unsigned, by its suffix or as eight hexadecimal digits.
fn is_unsigned_literal(number: &str) -> bool {
    number.contains(['u', 'U']) || (is_hexadecimal(number) && number.len() == "0xffffffff".len())
}

/// Words that can make an unsigned value without naming `uint`.
const UNSIGNED_WORDS: [&str; 3] = ["UINT_MAX", "abs_diff", "unsigned"];

/// Words that can make a value of 64 bits without naming `long`.
const LONG_WORDS: [&str; 5] = ["LONG_MAX", "LONG_MIN", "ULONG_MAX", "size_t", "upsample"];

/// Prefixes of the types, conversions and constants that make an expression over integers a floating-point one.
const FLOAT_WORDS: [&str; 10] = [
    "float",
    "double",
    "convert_float",
    "convert_double",
    "as_float",
    "as_double",
    "M_",
    "FLT_",
    "INFINITY",
    "NAN",
];
