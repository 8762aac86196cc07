//! Users' names, defines and includes on their way into OpenCL C. Each is checked, so that it stays what it was.

use crate::api::argument::numbers::plain_number;
use crate::cl::base::Number;
use crate::cl::program::{Include, includes};
use crate::compute::codegen::tokens;
use crate::vm::base::{id, raise};
use crate::vm::values::{self, given};
use crate::vm::{Result, ruby};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::path::Path;

pub fn identifier(name: Value, what: &str) -> Result<String> {
    let text = String::from_utf8_lossy(&values::name(name, what)?).into_owned();
    if !tokens::is_identifier(&text) {
        raise!(exception_arg_error, "{what} must be a C identifier, not {}", name.inspect());
    }
    Ok(text)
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
        _ if meaning.is_nil() => String::new(),
        _ if !meaning.to_bool() || meaning.is_kind_of(ruby().class_true_class()) => {
            u8::from(meaning.to_bool()).to_string()
        }
        _ => return values::name(meaning, "a define's value"),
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
