//! The error of a failed OpenCL call: its status code, the C function's name, and an explanation.

use crate::tables::errors::{
    self, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use std::fmt;

/// Returns early with an error that the binding itself has detected: `refuse!(CL_INVALID_VALUE, "size {size} is odd")`.
macro_rules! refuse {
    ($code:expr, $($text:tt)+) => {
        return Err($crate::cl::base::error::Error::new($code, format!($($text)+)).into())
    };
}
pub(crate) use refuse;

pub type Result<T> = std::result::Result<T, Error>;

/// An OpenCL error. The details are boxed, so that the `Result` of a successful call stays small.
#[derive(Debug, Clone)]
pub struct Error(Box<ErrorDetails>);

#[derive(Debug, Clone)]
struct ErrorDetails {
    code: i32,
    /// The C function that failed. Empty for an error that the binding itself has detected.
    function: &'static str,
    detail: String,
    may_retry: bool,
}

impl Error {
    /// An error that the binding itself has detected, with the code that a strict driver would return.
    #[cold]
    pub fn new(code: i32, detail: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetails { code, function: "", detail: detail.into(), may_retry: true }))
    }

    /// The failure of one of the driver's functions.
    #[cold]
    pub fn driver(code: i32, function: &'static str) -> Self {
        Self(Box::new(ErrorDetails { code, function, detail: String::new(), may_retry: true }))
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    /// Prefixes the explanation with `values`, the arguments that are relevant to the error.
    pub fn with_prefix(mut self, values: &str) -> Self {
        self.0.detail = format!("{values}: {}", self.0.detail);
        self
    }

    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.detail = reword(&self.0.detail);
        self
    }

    pub fn with_code(mut self, code: i32) -> Self {
        self.0.code = code;
        self
    }

    /// Replaces the explanation, and forbids a retry. For a failure that came after other work was done, which a second
    /// attempt would repeat.
    pub fn without_retry(mut self, detail: String) -> Self {
        self.0.detail = detail;
        self.0.may_retry = false;
        self
    }

    /// Whether freeing memory and trying again may help.
    pub fn is_out_of_memory(&self) -> bool {
        let codes = [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY];
        self.0.may_retry && codes.contains(&self.0.code)
    }

    /// Formats the message, as `INVALID_VALUE (-30) in clFoo: explanation`. The Ruby `method` is named instead if no C
    /// function was called.
    pub fn message(&self, method: &str) -> String {
        let ErrorDetails { code, function, detail, .. } = &*self.0;
        let place = if function.is_empty() { method } else { function };
        let mut text = status_label(*code);
        if !place.is_empty() {
            text += &format!(" in {place}");
        }
        if !detail.is_empty() {
            text += &format!(": {detail}");
        }
        text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(""))
    }
}

/// The name of an error code, such as `INVALID_VALUE`.
pub fn status_name(code: i32) -> Option<&'static str> {
    let row = errors::ALL.iter().find(|row| row.constant.value == i64::from(code))?;
    Some(row.constant.name)
}

/// Formats a status code for a message: `INVALID_VALUE (-30)`.
pub fn status_label(code: i32) -> String {
    format!("{} ({code})", status_name(code).unwrap_or("OpenCL error"))
}

/// Turns the status that `function` returned into a `Result`.
#[inline]
pub fn check(status: i32, function: &'static str) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::driver(status, function)) }
}

pub trait Explain {
    /// Attaches `detail`, usually the call's arguments, to an error that has no explanation yet.
    fn explain(self, detail: impl FnOnce() -> String) -> Self;
}

impl<T> Explain for Result<T> {
    #[inline]
    fn explain(mut self, detail: impl FnOnce() -> String) -> Self {
        if let Err(Error(failure)) = &mut self
            && failure.detail.is_empty()
        {
            failure.detail = detail();
        }
        self
    }
}
