//! Finds the `#include` lines of OpenCL C, and the files that they name.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq)]
pub enum Include {
    /// Where the header's name lies in the source, with its quotes or angle brackets.
    Named(Range<usize>),
    /// A macro gives the name, so only the compiler knows it.
    ByMacro,
}

/// The source with a space for each byte of a comment or of a line splice. Offsets stay the same.
pub fn without_comments(source: &[u8]) -> Vec<u8> {
    let mut clean = source.to_vec();
    for at in 0..clean.len() {
        let splices = [&b"\\\n"[..], b"\\\r\n"];
        if let Some(splice) = splices.iter().find(|splice| clean[at..].starts_with(splice)) {
            clean[at..at + splice.len()].fill(b' ');
        }
    }
    let mut at = 0;
    while at < clean.len() {
        let rest = &mut clean[at..];
        let comment = comment_length(rest);
        rest[..comment].fill(b' ');
        at += comment.max(literal_length(rest)).max(1);
    }
    clean
}

/// Whether `word` occurs anywhere in `source`.
pub fn mentions(source: &[u8], word: &str) -> bool {
    !word.is_empty() && source.windows(word.len()).any(|window| window == word.as_bytes())
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The length of the comment that `text` begins with, or 0.
fn comment_length(text: &[u8]) -> usize {
    let length = match text {
        [b'/', b'/', ..] => text.iter().position(is_line_end),
        [b'/', b'*', body @ ..] => body.windows(2).position(|end| end == b"*/").map(|end| end + 4),
        _ => Some(0),
    };
    length.unwrap_or(text.len())
}

/// The length of the string or character literal that `text` begins with, or 0. An open one ends with
/// its line.
fn literal_length(text: &[u8]) -> usize {
    let Some(quote @ (b'"' | b'\'')) = text.first() else { return 0 };
    let mut at = 1;
    while let Some(byte) = text.get(at).filter(|byte| !is_line_end(byte)) {
        at += if *byte == b'\\' { 2 } else { 1 };
        if byte == quote {
            break;
        }
    }
    at.min(text.len())
}

/// The source's `#include` lines, in order.
pub fn find(source: &[u8]) -> Vec<Include> {
    let mut found = Vec::new();
    let mut line_end = 0;
    for line in without_comments(source).split_inclusive(is_line_end) {
        line_end += line.len();
        let Some(target) = target_of(line) else { continue };
        let close = match target.first() {
            Some(b'"') => b'"',
            Some(b'<') => b'>',
            _ => {
                found.push(Include::ByMacro);
                continue;
            }
        };
        let start = line_end - target.len();
        let name_length = target[1..].iter().position(|byte| *byte == close);
        found.extend(name_length.map(|length| Include::Named(start..start + length + 2)));
    }
    found
}

/// What follows `#include`, if the line is such a directive.
fn target_of(line: &[u8]) -> Option<&[u8]> {
    let directive = line.trim_ascii_start().strip_prefix(b"#")?;
    Some(directive.trim_ascii_start().strip_prefix(b"include")?.trim_ascii_start())
}

/// The path in the name of an [`Include::Named`].
pub fn path_in(source: &[u8], name: &Range<usize>) -> PathBuf {
    String::from_utf8_lossy(&source[name.start + 1..name.end - 1]).into_owned().into()
}

pub struct Header {
    pub path: PathBuf,
    pub text: Vec<u8>,
}

/// Every file that `source` may include, at any depth, looking beside each header and in `folders`.
/// `None` if a macro names one.
pub fn headers(source: &[u8], folders: &[PathBuf]) -> Option<Vec<Header>> {
    let mut found = vec![Header { path: PathBuf::new(), text: source.to_vec() }];
    let mut seen = BTreeSet::new();
    let mut next = 0;
    while let Some(includer) = found.get(next) {
        let beside = includer.path.parent().unwrap_or(Path::new(""));
        let mut candidates = Vec::new();
        for include in find(&includer.text) {
            let Include::Named(name) = include else { return None };
            let name = path_in(&includer.text, &name);
            candidates.push(beside.join(&name));
            candidates.extend(folders.iter().map(|folder| folder.join(&name)));
        }
        for path in candidates.iter().filter_map(|path| path.canonicalize().ok()) {
            if path.is_file() && seen.insert(path.clone()) {
                found.push(Header { text: std::fs::read(&path).ok()?, path });
            }
        }
        next += 1;
    }
    Some(found.split_off(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(source: &str) -> Vec<&str> {
        let name = |include| match include {
            Include::Named(name) => &source[name],
            Include::ByMacro => "a macro",
        };
        find(source.as_bytes()).into_iter().map(name).collect()
    }

    #[test]
    fn looks_past_comments_and_splices() {
        let source = "/* a\n b */ # /* c */ include \\\r\n \"one.h\" // d\r\n#include<two.h>";
        assert_eq!(names(source), ["\"one.h\"", "<two.h>"]);
    }

    #[test]
    fn passes_over_what_only_looks_like_an_include() {
        let source = "// \\\n#include \"a\"\n/*\n#include \"b\"\n*/ int x; #include \"c\"\n";
        assert!(names(source).is_empty());
    }

    #[test]
    fn sees_no_comment_inside_a_literal() {
        assert_eq!(names("f(\"\\\"/*\", '\"');\n#include \"a//b.h\"\n"), ["\"a//b.h\""]);
    }

    #[test]
    fn knows_that_it_cannot_follow_a_macro() {
        assert_eq!(names("#include NAME\n"), ["a macro"]);
        assert!(headers(b"#include NAME\n", &[]).is_none());
    }
}
