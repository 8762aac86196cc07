//! Users' text on its way into OpenCL C. It is checked or escaped, so that it stays what it was.

use super::prelude::*;
use crate::cl::includes::{self, Include};
use std::path::Path;

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn identifier(name: Value, what: &str) -> Result<String> {
    let text = String::from_utf8_lossy(&values::name(name, what)?).into_owned();
    if !text.chars().all(is_word) || !text.starts_with(|first: char| !first.is_ascii_digit()) {
        raise!(exception_arg_error, "{what} must be a C identifier, not {}", name.inspect());
    }
    Ok(text)
}

/// An input's name in generated code, where `min` or `half` would mean something else.
pub fn renamed(name: &str) -> String {
    format!("in_{name}")
}

/// How the names begin of the functions that ask which work-item is running, or that work-items call together.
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

/// A user's expression, cut into tokens. Each comment has become a space.
pub struct Tokens(Vec<Token>);

enum Token {
    /// The name of one of the inputs.
    Input(String),
    /// Any other identifier or keyword.
    Word(String),
    Integer(String),
    Float(String),
    Other(String),
}

impl Tokens {
    /// Refuses text that is not one expression. `inputs` are the names of its inputs.
    pub fn read(text: &str, inputs: &[&str]) -> Result<Self> {
        let mut tokens = Vec::new();
        let mut rest = text;
        let mut depth = 0usize;
        let mut follows_dot = false;
        while let Some(first) = rest.chars().next() {
            let numeric = rest
                .strip_prefix('.')
                .unwrap_or(rest)
                .starts_with(|digit: char| digit.is_ascii_digit());
            let length = match first {
                _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                _ if rest.starts_with("/*") => rest[2..].find("*/").map_or(0, |end| end + 4),
                _ if numeric => number_length(rest),
                '\'' => character_length(rest),
                _ if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
                ';' | '{' | '}' | '#' | '\\' | '\0' => 0,
                ')' if depth == 0 => 0,
                _ => first.len_utf8(),
            };
            if length == 0 {
                raise!(
                    exception_arg_error,
                    "{text:?} is not one OpenCL C expression: it has a stray {first:?}"
                );
            }
            let token;
            (token, rest) = rest.split_at(length);
            depth = depth + usize::from(token == "(") - usize::from(token == ")");
            let is_called = rest.trim_start().starts_with('(');
            if is_called && WORK_ITEM_FUNCTIONS.iter().any(|start| token.starts_with(start)) {
                raise!(
                    exception_arg_error,
                    "an expression cannot call {token}, since one work-item computes many elements. For \
                     each element's place, add an input such as i: gpu.arange(x.size)"
                );
            }
            let is_comment = token.starts_with("//") || token.starts_with("/*");
            tokens.push(match token.to_string() {
                _ if is_comment => Token::Other(" ".into()),
                number if numeric && is_float_literal(token) => Token::Float(number),
                number if numeric => Token::Integer(number),
                name if inputs.contains(&token) && !is_called && !follows_dot => Token::Input(name),
                word if is_word(first) => Token::Word(word),
                other => Token::Other(other),
            });
            if !is_comment && !first.is_whitespace() {
                follows_dot = token == ".";
            }
        }
        let tokens = Self(tokens);
        if tokens.to_c(false).trim().is_empty() {
            raise!(exception_arg_error, "the expression is empty");
        }
        Ok(tokens)
    }

    /// The expression with its inputs renamed. Unless `doubles`, each float literal is made a float: in C
    /// it is a double, which many GPUs lack or are slow at.
    pub fn to_c(&self, doubles: bool) -> String {
        let has_no_suffix =
            |number: &str| number.ends_with(|last: char| last.is_ascii_digit() || last == '.');
        let spell = |token: &Token| match token {
            Token::Input(name) => renamed(name),
            Token::Float(number) if !doubles && has_no_suffix(number) => format!("{number}f"),
            Token::Word(text) | Token::Integer(text) | Token::Float(text) | Token::Other(text) => {
                text.clone()
            }
        };
        self.0.iter().map(spell).collect()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|token| match token {
            Token::Word(word) => Some(word.as_str()),
            _ => None,
        })
    }

    /// Whether it holds a float literal, type or constant.
    pub fn has_floats(&self) -> bool {
        self.0.iter().any(|token| matches!(token, Token::Float(_)))
            || self.words().any(|word| FLOAT_WORDS.iter().any(|start| word.starts_with(start)))
    }

    /// The types that it names in casts and conversions, or gives to an integer literal.
    pub fn named_types(&self) -> Vec<Scalar> {
        let in_words = self.words().flat_map(|word| word.split('_')).filter_map(Scalar::named);
        let in_literals = self.0.iter().filter_map(|token| match token {
            Token::Integer(number) if is_long_literal(number) => Some(Scalar::Long),
            Token::Word(word) if LONG_WORDS.contains(&word.as_str()) => Some(Scalar::Long),
            _ => None,
        });
        in_words.chain(in_literals).collect()
    }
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
    let most_digits = if is_hexadecimal(number) { "0xffffffff".len() } else { "999999999".len() };
    number.contains(['l', 'L']) || number.trim_end_matches(['u', 'U']).len() > most_digits
}

/// Words that can make a value of 64 bits without naming `long`.
const LONG_WORDS: [&str; 5] = ["LONG_MAX", "LONG_MIN", "ULONG_MAX", "size_t", "upsample"];

/// How the types, conversions and constants begin that make an expression over integers a float.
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

/// The length of the character literal at the start of `text`, or 0 if it is not closed.
fn character_length(text: &str) -> usize {
    let skip = if text[1..].starts_with('\\') { 3 } else { 2 };
    let rest = text.get(skip..).unwrap_or_default();
    rest.find(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|end| rest[*end..].starts_with('\''))
        .map_or(0, |end| skip + end + 1)
}

/// The length of the preprocessing number at the start of `text`.
fn number_length(text: &str) -> usize {
    let mut before = ' ';
    let ends = |letter: char| {
        let signs_exponent = "+-".contains(letter) && "eEpP".contains(before);
        before = letter;
        !(is_word(letter) || letter == '.' || signs_exponent)
    };
    text.find(ends).unwrap_or(text.len())
}

/// `#define` lines. They go into the source, since drivers split options at spaces.
pub fn definitions(defines: Value) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    let Some(defines) = given(defines) else { return Ok(lines) };
    if magnus::RHash::from_value(defines).is_none() {
        raise!(exception_type_error, "defines: must be a Hash, not {}", values::describe(defines));
    }
    for pair in defines.funcall::<_, _, RArray>(id!("to_a"), ())? {
        let (name, meaning) = <(Value, Value)>::try_convert(pair)?;
        let name = identifier(name, "a define's name")?;
        let text = meaning_of(meaning)?;
        let leaks = text.iter().any(|byte| b"\n\r\0".contains(byte))
            || [&b"\\"[..], b"??/"].iter().any(|splice| text.trim_ascii_end().ends_with(splice))
            || text
                .windows(2)
                .rposition(|pair| pair == b"/*")
                .is_some_and(|open| !text[open + 2..].windows(2).any(|pair| pair == b"*/"));
        if leaks {
            raise!(
                exception_arg_error,
                "the define {name} must stay on one line, with no open comment: {}",
                meaning.inspect()
            );
        }
        lines.extend([b"#define ", name.as_bytes(), b" ", &text, b"\n"].concat());
    }
    Ok(lines)
}

fn meaning_of(meaning: Value) -> Result<Vec<u8>> {
    let text = match plain_number(meaning)? {
        Some(Number::Float(float)) if float.is_nan() => "NAN".into(),
        Some(Number::Float(float)) => format!("{float:?}").replace("inf", "INFINITY"),
        Some(Number::Int(whole)) => whole.to_string(),
        None if meaning.is_nil() => String::new(),
        None if !meaning.to_bool() || meaning.is_kind_of(ruby().class_true_class()) => {
            u8::from(meaning.to_bool()).to_string()
        }
        None => return values::name(meaning, "a define's value"),
    };
    Ok(if text.starts_with('-') { format!("({text})") } else { text }.into_bytes())
}

/// A file's source, and an option for the compiler, with which its includes resolve beside it.
pub struct Located {
    pub source: Vec<u8>,
    pub option: String,
}

/// Gives each header that lies beside `file` its full path. An `-I` option serves only where a macro
/// names the header, since drivers disagree on how to quote a space in it.
pub fn resolve_includes(source: &[u8], file: &Path) -> Result<Located> {
    let folder = file.parent().unwrap_or(file);
    let mut located = Located { source: Vec::new(), option: String::new() };
    let mut copied = 0;
    for include in includes::find(source) {
        match (include, as_option(folder)) {
            (Include::Named(name), _) => {
                let header = folder.join(includes::path_in(source, &name));
                if header.is_file() {
                    located.source.extend(&source[copied..name.start]);
                    located.source.extend(header_name(&header)?);
                    copied = name.end;
                }
            }
            (Include::ByMacro, Some(folder)) => located.option = format!("-I {folder} "),
            // The compiler looks beside a file that it has opened itself.
            (Include::ByMacro, None) => {
                let source = [b"#include ", &header_name(file)?[..], b"\n"].concat();
                return Ok(Located { source, option: String::new() });
            }
        }
    }
    located.source.extend(&source[copied..]);
    Ok(located)
}

/// The folder's name, if every driver reads that as one word of an option string.
fn as_option(folder: &Path) -> Option<&str> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+:".contains(letter);
    folder.to_str().filter(|name| name.chars().all(is_plain))
}

/// A path as `#include` takes it, which is with no escapes.
fn header_name(path: &Path) -> Result<Vec<u8>> {
    let bytes = path.as_os_str().as_encoded_bytes();
    for [open, close] in [*b"\"\"", *b"<>"] {
        if !bytes.iter().any(|byte| [close, b'\n', b'\r'].contains(byte)) {
            return Ok([&[open], bytes, &[close]].concat());
        }
    }
    raise!(
        exception_arg_error,
        "#include cannot name {path:?}: rename its folder to one without quotes or line ends"
    )
}
