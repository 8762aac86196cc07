//! A lexer that splits OpenCL C into preprocessor tokens.

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    /// Blanks, a comment, or a backslash that joins two lines.
    Space,
    LineEnd,
    Word,
    Number,
    /// A string or character literal. An unterminated literal ends with its line.
    Literal,
    /// Any other single byte.
    Punctuation,
}

#[derive(Clone, Copy)]
pub struct SourceToken<'a> {
    pub kind: TokenKind,
    /// The token's byte offset in the source.
    pub start: usize,
    pub text: &'a [u8],
}

/// Splits `source` into tokens. Every byte belongs to exactly one token.
pub fn tokens(source: &[u8]) -> impl Iterator<Item = SourceToken<'_>> {
    let token_at = |start: usize| {
        let (kind, length) = first_token(source.get(start..)?)?;
        Some(SourceToken { kind, start, text: &source[start..source.len().min(start + length)] })
    };
    std::iter::successors(token_at(0), move |last| token_at(last.start + last.text.len()))
}

/// The tokens of `source`, without spaces, comments and line ends.
pub fn without_blanks(source: &[u8]) -> Vec<SourceToken<'_>> {
    tokens(source)
        .filter(|token| !matches!(token.kind, TokenKind::Space | TokenKind::LineEnd))
        .collect()
}

/// Whether `word` is a token of `source`, outside comments and literals.
pub fn mentions(source: &[u8], word: &str) -> bool {
    tokens(source).any(|token| token.text == word.as_bytes())
}

/// Whether `byte` can be part of an identifier. All non-ASCII bytes can.
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The kind and length of the token that `text` starts with. The length may exceed the text for an unterminated token.
fn first_token(text: &[u8]) -> Option<(TokenKind, usize)> {
    // The length up to the first byte for which `ends` holds, given the byte before it.
    let until = |ends: fn(u8, u8) -> bool| {
        text.windows(2).position(|pair| ends(pair[0], pair[1])).map_or(text.len(), |at| at + 1)
    };
    Some(match text {
        [] => return None,
        [b'\n' | b'\r', ..] => (TokenKind::LineEnd, 1),
        [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] => (TokenKind::Space, 1),
        [b'\\', b'\r', b'\n', ..] => (TokenKind::Space, 3),
        [b'\\', b'\n', ..] => (TokenKind::Space, 2),
        [b'/', b'/', ..] => (
            TokenKind::Space,
            until(|last, byte| !b"\\\r".contains(&last) && b"\n\r".contains(&byte)),
        ),
        [b'/', b'*', body @ ..] => (
            TokenKind::Space,
            body.windows(2).position(|end| end == b"*/").unwrap_or(body.len()) + 4,
        ),
        [quote @ (b'"' | b'\''), ..] => (TokenKind::Literal, literal_length(text, *quote)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let ends = |last, byte| {
                !(is_word(byte)
                    || byte == b'.'
                    || (b"+-".contains(&byte) && b"eEpP".contains(&last)))
            };
            (TokenKind::Number, until(ends))
        }
        [first, ..] if is_word(*first) => (TokenKind::Word, until(|_, byte| !is_word(byte))),
        _ => (TokenKind::Punctuation, 1),
    })
}

fn literal_length(text: &[u8], quote: u8) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at).filter(|byte| !b"\n\r".contains(byte)) {
        at += if *byte == b'\\' { 2 } else { 1 };
        if *byte == quote {
            break;
        }
    }
    at
}
