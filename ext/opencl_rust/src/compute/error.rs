//! The error type of operations on arrays. `ruby/errors.rs` turns an `Error` into a Ruby exception.

use crate::compute::model::Fault;
use crate::runtime::errors;
use crate::{cl, vm};

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    /// The caller's mistake, such as shapes that do not match.
    Fault(Fault),
    /// A failure of the driver, or a limit of the device.
    Driver(cl::Error),
    /// A Ruby exception that a build, a launch or a wait has already made: an interrupt, or a failure of the driver.
    Raised(vm::Error),
}

impl Error {
    /// Whether the error becomes an `OpenCL::Error` in Ruby. After such an error, a fallback form of the kernel
    /// (portable, or with smaller work-groups) may still succeed.
    pub fn is_from_driver(&self) -> bool {
        match self {
            Self::Fault(_) => false,
            Self::Driver(_) => true,
            Self::Raised(raised) => errors::is_ours(raised),
        }
    }

    /// Whether the error is a failure of the driver with the OpenCL status `code`.
    pub fn has_code(&self, code: i32) -> bool {
        match self {
            Self::Fault(_) => false,
            Self::Driver(failure) => failure.code() == code,
            Self::Raised(raised) => errors::has_code(raised, code),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<cl::Error> for Error {
    fn from(failure: cl::Error) -> Self {
        Self::Driver(failure)
    }
}

impl From<vm::Error> for Error {
    fn from(raised: vm::Error) -> Self {
        Self::Raised(raised)
    }
}
