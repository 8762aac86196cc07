//! Users' text on its way into OpenCL C. It is checked or escaped, so that it stays what it was.

use super::prelude::*;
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

/// An expression with its inputs renamed, and whether it holds a float literal. Unless `doubles`, such a
/// literal is made a float: in C it is a double, which many GPUs lack or are slow at.
pub fn rewrite_expression(text: &str, names: &[&str], doubles: bool) -> Result<(String, bool)> {
    let (mut out, mut rest, mut depth, mut has_floats) = (String::new(), text, 0usize, false);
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
        let called_or_member = rest.trim_start().starts_with('(') || out.trim_end().ends_with('.');
        match token {
            _ if token.starts_with("//") || token.starts_with("/*") => out.push(' '),
            _ if names.contains(&token) && !called_or_member => out += &renamed(token),
            _ => out += token,
        }
        let marks: &[char] = if token.starts_with("0x") || token.starts_with("0X") {
            &['p', 'P']
        } else {
            &['.', 'e', 'E']
        };
        if numeric && token.contains(marks) {
            has_floats = true;
            out.extend(
                (!doubles && token.ends_with(|last: char| last.is_ascii_digit() || last == '.'))
                    .then_some('f'),
            );
        }
        has_floats |=
            FLOAT_WORDS.iter().any(|start| token.starts_with(start)) && !names.contains(&token);
    }
    if out.trim().is_empty() {
        raise!(exception_arg_error, "the expression is empty");
    }
    Ok((out, has_floats))
}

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

/// What a line includes, if it is an `#include`: the text after that word.
fn included(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_start()
        .strip_prefix(b"#")?
        .trim_ascii_start()
        .strip_prefix(b"include")
        .map(<[u8]>::trim_ascii_start)
}

pub fn has_includes(source: &[u8]) -> bool {
    source.split(|byte| *byte == b'\n').any(|line| included(line).is_some())
}

/// Gives each included file that lies in `folder` its full path. An `-I` option would not do: drivers
/// disagree on how to quote a space in it.
pub fn resolve_includes(source: &[u8], folder: &Path) -> Result<Vec<u8>> {
    let mut resolved = Vec::new();
    for line in source.split_inclusive(|byte| *byte == b'\n') {
        let beside = included(line).and_then(|text| {
            let close = match text.first()? {
                b'"' => b'"',
                b'<' => b'>',
                _ => return None,
            };
            let end = 1 + text[1..].iter().position(|byte| *byte == close)?;
            let path = folder.join(std::str::from_utf8(&text[1..end]).ok()?);
            path.is_file().then(|| (path, &text[end + 1..]))
        });
        let Some((path, rest)) = beside else {
            resolved.extend(line);
            continue;
        };
        let bytes = path.as_os_str().as_encoded_bytes();
        let marks = [b"\"\"", b"<>"]
            .into_iter()
            .find(|[_, close]| !bytes.iter().any(|byte| [*close, b'\n', b'\r'].contains(byte)));
        let Some([open, close]) = marks else {
            raise!(
                exception_arg_error,
                "#include cannot name {path:?}: rename its folder to one without quotes or line ends"
            );
        };
        resolved.extend([b"#include ", &[*open][..], bytes, &[*close], rest].concat());
    }
    Ok(resolved)
}
