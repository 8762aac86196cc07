//! Prepares a user's names, `defines:` and `#include`s for OpenCL C source. Names and defines are checked, so that none
//! can change the meaning of the code around it.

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

/// Reads a String or Symbol that must be a C identifier. `what` names it in an error.
pub fn identifier(name: Value, what: &str) -> Result<String> {
    let text = String::from_utf8_lossy(&values::name(name, what)?).into_owned();
    if !tokens::is_identifier(&text) {
        raise!(exception_arg_error, "{what} must be a C identifier, not {}", name.inspect());
    }
    Ok(text)
}

/// The `#define` lines for the Hash `defines`. They go into the source and not into `-D` options, since drivers split
/// options at spaces.
pub fn definitions(defines: Value) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    let Some(defines) = given(defines) else { return Ok(lines) };
    if magnus::RHash::from_value(defines).is_none() {
        raise!(exception_type_error, "defines: must be a Hash, not {}", values::describe(defines));
    }
    for pair in defines.funcall::<_, _, RArray>(id!("to_a"), ())? {
        let (name, value) = <(Value, Value)>::try_convert(pair)?;
        let name = identifier(name, "a define's name")?;
        let text = define_text(value)?;
        // A line end, a trailing backslash (or its trigraph) or an unclosed comment would reach into the next line.
        let spills_over = text.iter().any(|byte| b"\n\r\0".contains(byte))
            || [&b"\\"[..], b"??/"].iter().any(|splice| text.trim_ascii_end().ends_with(splice))
            || text
                .windows(2)
                .rposition(|pair| pair == b"/*")
                .is_some_and(|open| !text[open + 2..].windows(2).any(|pair| pair == b"*/"));
        if spills_over {
            raise!(
                exception_arg_error,
                "the define {name} must stay on one line, with no open comment: {}",
                value.inspect()
            );
        }
        lines.extend([b"#define ", name.as_bytes(), b" ", &text, b"\n"].concat());
    }
    Ok(lines)
}

/// The C text for the value of a define. True and false are 1 and 0, nil is empty, and a negative number gets
/// parentheses.
fn define_text(value: Value) -> Result<Vec<u8>> {
    let text = match plain_number(value)? {
        Some(Number::Float(float)) if float.is_nan() => "NAN".into(),
        Some(Number::Float(float)) => format!("{float:?}").replace("inf", "INFINITY"),
        Some(Number::Int(whole)) => whole.to_string(),
        _ if value.is_nil() => String::new(),
        _ if !value.to_bool() || value.is_kind_of(ruby().class_true_class()) => {
            u8::from(value.to_bool()).to_string()
        }
        _ => return values::name(value, "a define's value"),
    };
    Ok(if text.starts_with('-') { format!("({text})") } else { text }.into_bytes())
}

/// A file's source and a compiler option, which together make its `#include`s find the headers beside the file.
pub struct ResolvedSource {
    pub source: Vec<u8>,
    pub option: String,
}

/// Rewrites each `#include` of a header that lies beside `file` to the header's full path. An `-I` option is used only
/// where a macro names the header, since drivers disagree on how to quote a space in that option.
pub fn resolve_includes(source: &[u8], file: &Path) -> Result<ResolvedSource> {
    let folder = file.parent().unwrap_or(file);
    let mut resolved = ResolvedSource { source: Vec::new(), option: String::new() };
    let mut copied = 0;
    for include in includes::find(source) {
        match (include, as_option(folder)) {
            (Include::Named(name), _) => {
                let header = folder.join(includes::path_in(source, &name));
                if header.is_file() {
                    resolved.source.extend(&source[copied..name.start]);
                    resolved.source.extend(header_name(&header)?);
                    copied = name.end;
                }
            }
            (Include::ByMacro, Some(folder)) => resolved.option = format!("-I {folder} "),
            // The folder cannot go into an option, so the source becomes an `#include` of the file itself. The compiler
            // looks for headers beside any file that it has opened.
            (Include::ByMacro, None) => {
                let source = [b"#include ", &header_name(file)?[..], b"\n"].concat();
                return Ok(ResolvedSource { source, option: String::new() });
            }
        }
    }
    resolved.source.extend(&source[copied..]);
    Ok(resolved)
}

/// The folder's path, if every driver would read it as one word of an option string.
fn as_option(folder: &Path) -> Option<&str> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+:".contains(letter);
    folder.to_str().filter(|name| name.chars().all(is_plain))
}

/// Quotes a path for `#include`, in `""` or `<>`. A header's name cannot contain escapes.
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
