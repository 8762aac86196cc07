//! Reads the few Python literals that an `.npy` header is made of, from left to right and with no recursion.

use crate::compute::model::Checked;
use crate::compute::model::fault::fault;

/// The text that has not been read yet.
pub struct Literals<'a>(pub &'a [u8]);

impl<'a> Literals<'a> {
    /// Passes over `sign` if that comes next, and says whether it did.
    pub fn takes(&mut self, sign: &str) -> bool {
        let rest = self.0.trim_ascii_start().strip_prefix(sign.as_bytes());
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    pub fn must_take(&mut self, sign: &str) -> Checked<()> {
        if self.takes(sign) { Ok(()) } else { self.refuse(sign) }
    }

    pub fn must_end(&self) -> Checked<()> {
        if self.0.trim_ascii_start().is_empty() { Ok(()) } else { self.refuse("its end") }
    }

    fn refuse<T>(&self, expected: &str) -> Checked<T> {
        let rest = self.0.trim_ascii();
        let found = rest[..rest.len().min(20)].escape_ascii();
        fault!(Argument, "the .npy header cannot be read: expected {expected} at \"{found}\"")
    }

    /// Calls `read` for each item up to the `close` sign. Says whether there was a comma.
    pub fn each_item(
        &mut self,
        close: &str,
        mut read: impl FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<bool> {
        let mut has_comma = false;
        while !self.takes(close) {
            read(self)?;
            if !self.takes(",") {
                return self.must_take(close).map(|()| has_comma);
            }
            has_comma = true;
        }
        Ok(has_comma)
    }

    /// A string with no escapes. Python 2 may put a `u` before it.
    pub fn text(&mut self) -> Checked<&'a [u8]> {
        self.takes("u");
        if let [quote @ (b'\'' | b'"'), rest @ ..] = self.0.trim_ascii_start()
            && let Some(length) = rest.iter().position(|byte| byte == quote)
        {
            self.0 = &rest[length + 1..];
            return Ok(&rest[..length]);
        }
        self.refuse("a string")
    }

    pub fn truth(&mut self) -> Checked<bool> {
        if self.takes("True") {
            return Ok(true);
        }
        if self.takes("False") { Ok(false) } else { self.refuse("True or False") }
    }

    /// A tuple of counts.
    pub fn counts(&mut self) -> Checked<Vec<usize>> {
        let mut counts = Vec::new();
        self.must_take("(")?;
        let has_comma = self.each_item(")", |own| own.count().map(|count| counts.push(count)))?;
        if counts.len() == 1 && !has_comma {
            return self.refuse("a tuple, which has a comma, to end");
        }
        Ok(counts)
    }

    /// One too large for this machine becomes the largest. Python 2 may put an `L` after it.
    fn count(&mut self) -> Checked<usize> {
        let rest = self.0.trim_ascii_start();
        let (digits, rest) =
            rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        if digits.is_empty() {
            return self.refuse("a size");
        }
        self.0 = rest;
        self.takes("L");
        let append = |count: usize, digit: &u8| {
            count.saturating_mul(10).saturating_add((digit - b'0').into())
        };
        Ok(digits.iter().fold(0, append))
    }
}
