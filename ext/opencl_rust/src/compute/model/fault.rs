//! A caller's mistake, found without Ruby or a driver.

#[derive(Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

/// Which of Ruby's exceptions it becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Argument,
    Index,
    Range,
    Type,
}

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
