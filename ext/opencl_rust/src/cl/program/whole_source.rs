//! A source together with its headers, to tell whether building it again would give the same code.
//!
//! The texts are compared rather than the files' modification times, since a timestamp is coarser than a quick build,
//! and copying a file can preserve it.

use crate::cl::program::{NamedHeader, Recipe, build_options, includes};
use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The source and every header that it may include, concatenated. `None` if the headers cannot be determined.
pub fn text(source: &[u8], headers: Option<&[NamedHeader]>, options: &CStr) -> Option<Vec<u8>> {
    let options = options.to_string_lossy();
    if !build_options::paths(&options, "-include").is_empty() {
        return None;
    }
    let mut text = source.to_vec();
    for header in headers.into_iter().flatten() {
        text.push(b'\n');
        text.extend(header.program.source_text().ok()?);
    }
    for header in includes::headers(&text, &build_options::paths(&options, "-I"))? {
        text.push(b'\n');
        text.extend(header.text);
    }
    Some(text)
}

impl Recipe {
    /// The recipe's source and headers, concatenated. `None` if building it again might give different code: a header
    /// file has changed since the build, or the headers cannot be determined.
    pub(super) fn unchanged_text(&self) -> Option<Vec<u8>> {
        let text = text(&self.source, self.headers.as_deref(), &self.options)?;
        (self.digest? == digest(&text)).then_some(text)
    }
}

pub fn digest(text: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
