//! Makes a compiler's messages name the user's source file, and count lines from that file's first.

use crate::cl::objects::Platform;

/// Whether a byte of a file name must be escaped in a string literal. Intel's compiler ends the literal even at `\"`,
/// so every such byte is written in octal.
fn is_special(byte: u8) -> bool {
    byte < b' ' || b"\"?\\".contains(&byte)
}

fn octal(byte: u8) -> String {
    format!("\\{byte:03o}")
}

/// A `#line` directive that makes the next line the first of `file`.
pub fn line_directive(file: &[u8]) -> Vec<u8> {
    let escape = |&byte: &u8| if is_special(byte) { octal(byte).into_bytes() } else { vec![byte] };
    [b"#line 1 \"".to_vec(), file.iter().flat_map(escape).collect(), b"\"\n".to_vec()].concat()
}

/// Rewrites the locations in a compiler's `log` as the first [`line_directive`] of `source` asks. NVIDIA's compiler and
/// Oclgrind ignore the directive, and Intel's shows the file name still escaped.
pub fn relocated(log: &str, source: &[u8], platform: &Platform) -> String {
    let source = String::from_utf8_lossy(source);
    let directive = source.lines().zip(1..).find_map(|(line, number)| {
        Some((line.strip_prefix("#line 1 \"")?.strip_suffix('"')?, number))
    });
    let Some((escaped, skipped)) = directive else { return log.into() };
    // Of the special bytes, the backslash is restored last, so that no escape is decoded twice.
    let file =
        (0..=u8::MAX).filter(|byte| is_special(*byte)).fold(escaped.to_string(), |file, byte| {
            file.replace(&octal(byte), &char::from(byte).to_string())
        });
    let nameless = if platform.quirks.is_simulator { "input.cl:" } else { "<kernel>:" };
    let log = log.replace(escaped, &file);
    let mut pieces = log.split(nameless);
    let first = pieces.next().unwrap_or_default().to_string();
    pieces.fold(first, |log, piece| {
        let location = piece.split_once(':').and_then(|(line, rest)| {
            Some((line.parse::<usize>().ok().filter(|line| *line > skipped)?, rest))
        });
        log + &location.map_or(format!("{nameless}{piece}"), |(line, rest)| {
            format!("{file}:{}:{rest}", line - skipped)
        })
    })
}
