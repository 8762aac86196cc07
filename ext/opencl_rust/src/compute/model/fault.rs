//! Errors in a caller's arguments, as plain values that need neither Ruby nor a driver.

/// A caller's mistake. It is raised in Ruby as the exception class that `kind` names.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

/// The Ruby exception class of a [`Fault`]: `ArgumentError`, `IndexError` and so on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Argument,
    Index,
    Range,
    Type,
    ZeroDivision,
}

/// A fault in the data of an array, such as a bad index or a divisor of 0, which only a kernel can find.
#[derive(Clone, Copy, PartialEq)]
pub struct DataFault {
    pub kind: FaultKind,
    pub message: &'static str,
}

impl DataFault {
    /// The [`Fault`] to raise, with `remark` appended to the message.
    pub fn fault(self, remark: &str) -> Fault {
        Fault { kind: self.kind, message: format!("{}{remark}", self.message) }
    }
}

/// The result of a function that can fail only by a caller's mistake.
pub type Checked<T> = Result<T, Fault>;

/// Returns early with a [`Fault`]: `fault!(Argument, "not {this}")`.
macro_rules! fault {
    ($kind:ident, $($text:tt)+) => {
        return Err($crate::compute::model::fault::Fault {
            kind: $crate::compute::model::fault::FaultKind::$kind,
            message: format!($($text)+),
        }
        .into())
    };
}
pub(in crate::compute) use fault;
