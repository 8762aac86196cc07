//! What can go wrong in an operation on arrays. `ruby/errors.rs` makes an exception of it.

use crate::compute::model::Fault;
use crate::runtime::errors;
use crate::{cl, vm};

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    /// The caller's mistake.
    Fault(Fault),
    /// A failure of the driver, or a limit of the device.
    Driver(cl::Error),
    /// What a build, a launch or a wait has raised already: an interrupt, or a failure of the driver.
    Raised(vm::Error),
}

impl Error {
    /// Whether it is to be an `OpenCL::Error`. Another form of a kernel may then succeed.
    pub fn is_from_driver(&self) -> bool {
        match self {
            Self::Fault(_) => false,
            Self::Driver(_) => true,
            Self::Raised(raised) => errors::is_ours(raised),
        }
    }

    /// Whether it is the driver's failure with this status code.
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
