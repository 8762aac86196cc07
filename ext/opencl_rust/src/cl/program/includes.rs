//! Finds the `#include` lines of OpenCL C, and the files that they name.

use crate::cl::program::source;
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

/// The source's `#include` lines, in order.
pub fn find(text: &[u8]) -> Vec<Include> {
    // A byte order mark would join the first word.
    let skipped = text.len() - text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).len();
    let tokens: Vec<_> = source::tokens(&text[skipped..])
        .filter(|token| token.kind != source::TokenKind::Space)
        .collect();
    let include = |line: &[source::SourceToken]| {
        let [hash, word, first, ..] = line else { return None };
        let last = match (hash.text, word.text, first.text) {
            (b"#", b"include", b"<") => line.iter().find(|token| token.text == b">")?,
            (b"#", b"include", [b'"', .., b'"']) => first,
            (b"#", b"include", [b'"', ..]) => return None,
            (b"#", b"include", _) => return Some(Include::ByMacro),
            _ => return None,
        };
        Some(Include::Named(skipped + first.start..skipped + last.start + last.text.len()))
    };
    tokens.split(|token| token.kind == source::TokenKind::LineEnd).filter_map(include).collect()
}

/// Extracts the path from the range of an [`Include::Named`], without its quotes or angle brackets.
pub fn path_in(source: &[u8], name: &Range<usize>) -> PathBuf {
    String::from_utf8_lossy(&source[name.start + 1..name.end - 1]).into_owned().into()
}

pub struct Header {
    pub path: PathBuf,
    pub text: Vec<u8>,
}

/// Reads every file that `source` may include, at any depth, searching the including header's folder and `folders`.
/// Returns `None` if a macro names a header, or a header cannot be read.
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
