//! Converts the errors of array operations into Ruby exceptions.

use crate::compute::error::Error;
use crate::compute::model::{Fault, FaultKind};
use crate::vm::ruby;

impl From<Error> for magnus::Error {
    #[cold]
    fn from(error: Error) -> Self {
        match error {
            Error::Fault(fault) => fault.into(),
            Error::Driver(failure) => failure.into(),
            Error::Raised(raised) => raised,
        }
    }
}

impl From<Fault> for magnus::Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        let class = match fault.kind {
            FaultKind::Argument => ruby().exception_arg_error(),
            FaultKind::Index => ruby().exception_index_error(),
            FaultKind::Range => ruby().exception_range_error(),
            FaultKind::Type => ruby().exception_type_error(),
            FaultKind::ZeroDivision => ruby().exception_zero_div_error(),
        };
        Self::new(class, fault.message)
    }
}
