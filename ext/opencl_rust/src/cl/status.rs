//! A failed call, and the words that explain it.

use crate::tables::errors;
use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Boxed, so that the `Result` of a call that works stays small.
#[derive(Debug, Clone)]
pub struct Error(Box<Failure>);

#[derive(Debug, Clone)]
struct Failure {
    code: i32,
    call: &'static str,
    detail: String,
    /// Whether trying again could do harm.
    settled: bool,
}

impl Error {
    /// A refusal of our own, under the code that a careful driver would give.
    #[cold]
    pub fn new(code: i32, detail: impl Into<String>) -> Self {
        Self(Box::new(Failure { code, call: "", detail: detail.into(), settled: false }))
    }

    #[cold]
    pub fn driver(code: i32, call: &'static str) -> Self {
        Self(Box::new(Failure { code, call, detail: String::new(), settled: false }))
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    /// Puts the values that matter before the explanation.
    pub fn after(mut self, values: String) -> Self {
        self.0.detail = format!("{values}: {}", self.0.detail);
        self
    }

    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.detail = reword(&self.0.detail);
        self
    }

    pub fn recoded(mut self, code: i32) -> Self {
        self.0.code = code;
        self
    }

    /// Explains a failure that came after other work was done, and so must not be retried.
    pub fn settled(mut self, detail: String) -> Self {
        (self.0.detail, self.0.settled) = (detail, true);
        self
    }

    /// Whether freeing memory and trying again may help.
    pub fn is_out_of_memory(&self) -> bool {
        use errors::*;
        !self.0.settled
            && matches!(
                self.0.code,
                MEM_OBJECT_ALLOCATION_FAILURE | OUT_OF_RESOURCES | OUT_OF_HOST_MEMORY
            )
    }

    /// The message. `method` stands in for the C function when none was reached.
    pub fn message(&self, method: &str) -> String {
        let Failure { code, call, detail, .. } = &*self.0;
        let call = if call.is_empty() { method } else { call };
        let mut text = label(*code);
        for (joint, part) in [(" in ", call), (": ", detail)] {
            if !part.is_empty() {
                text.extend([joint, part]);
            }
        }
        text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(""))
    }
}

pub fn name(code: i32) -> Option<&'static str> {
    errors::ALL.iter().find(|row| row.0 == code).map(|row| row.1)
}

/// A status as people read it: `INVALID_VALUE (-30)`.
pub fn label(code: i32) -> String {
    format!("{} ({code})", name(code).unwrap_or("OpenCL error"))
}

#[inline(always)]
pub fn check(status: i32, call: &'static str) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::driver(status, call)) }
}

pub trait Explain {
    /// Adds the values that matter to a failure that has no explanation yet.
    fn explain(self, detail: impl FnOnce() -> String) -> Self;
}

impl<T> Explain for Result<T> {
    #[inline(always)]
    fn explain(mut self, detail: impl FnOnce() -> String) -> Self {
        if let Err(Error(failure)) = &mut self
            && failure.detail.is_empty()
        {
            failure.detail = detail();
        }
        self
    }
}
