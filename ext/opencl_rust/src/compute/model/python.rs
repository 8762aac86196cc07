//! Parses the few Python literals that an `.npy` header is made of, from left to right and with no recursion.

use crate::compute::model::Checked;
use crate::compute::model::fault::fault;

/// A parser, which holds the text that has not been consumed yet.
pub struct Literals<'a>(pub &'a [u8]);

impl<'a> Literals<'a> {
    /// Consumes `token` if it comes next after any white space, and returns whether it did.
    pub fn accept(&mut self, token: &str) -> bool {
        let rest = self.0.trim_ascii_start().strip_prefix(token.as_bytes());
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    /// Consumes `token`, or fails.
    pub fn require(&mut self, token: &str) -> Checked<()> {
        if self.accept(token) { Ok(()) } else { self.refuse(token) }
    }

    /// Fails unless only white space is left.
    pub fn must_end(&self) -> Checked<()> {
        if self.0.trim_ascii_start().is_empty() { Ok(()) } else { self.refuse("its end") }
    }

    /// Fails with a message that says what was `expected`, and what was found.
    fn refuse<T>(&self, expected: &str) -> Checked<T> {
        let rest = self.0.trim_ascii();
        let found = rest[..rest.len().min(20)].escape_ascii();
        fault!(Argument, "the .npy header cannot be read: expected {expected} at \"{found}\"")
    }

    /// Calls `read` for each item of a comma-separated list that ends with the token `close`. Returns whether there was
    /// a comma.
    pub fn each_item(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<bool> {
        let mut has_comma = false;
        while !self.accept(close) {
            read(self)?;
            if !self.accept(",") {
                return self.require(close).map(|()| has_comma);
            }
            has_comma = true;
        }
        Ok(has_comma)
    }

    /// Parses a string literal with no escapes. Python 2 may put a `u` before the quote.
    pub fn string(&mut self) -> Checked<&'a [u8]> {
        self.accept("u");
        if let [quote @ (b'\'' | b'"'), rest @ ..] = self.0.trim_ascii_start()
            && let Some(length) = rest.iter().position(|byte| byte == quote)
        {
            self.0 = &rest[length + 1..];
            return Ok(&rest[..length]);
        }
        self.refuse("a string")
    }

    /// Parses `True` or `False`.
    pub fn boolean(&mut self) -> Checked<bool> {
        if self.accept("True") {
            return Ok(true);
        }
        if self.accept("False") { Ok(false) } else { self.refuse("True or False") }
    }

    /// Parses a tuple of non-negative integers.
    pub fn integer_tuple(&mut self) -> Checked<Vec<usize>> {
        let mut counts = Vec::new();
        self.require("(")?;
        let has_comma =
            self.each_item(")", |parser| parser.integer().map(|count| counts.push(count)))?;
        if counts.len() == 1 && !has_comma {
            return self.refuse("a tuple, which has a comma, to end");
        }
        Ok(counts)
    }

    /// Parses a non-negative integer, which saturates at `usize::MAX`. Python 2 may put an `L` after the digits.
    fn integer(&mut self) -> Checked<usize> {
        let rest = self.0.trim_ascii_start();
        let (digits, rest) =
            rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        if digits.is_empty() {
            return self.refuse("a size");
        }
        self.0 = rest;
        self.accept("L");
        let append = |count: usize, digit: &u8| {
            count.saturating_mul(10).saturating_add((digit - b'0').into())
        };
        Ok(digits.iter().fold(0, append))
    }
}
