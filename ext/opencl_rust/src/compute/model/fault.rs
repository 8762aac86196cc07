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
    ZeroDivision,
}

/// A fault that lies in the values of an array, which only a kernel can find.
#[derive(Clone, Copy, PartialEq)]
pub struct Refusal {
    pub kind: FaultKind,
    pub message: &'static str,
}

impl Refusal {
    /// Its fault, with `remark` after the message.
    pub fn fault(self, remark: &str) -> Fault {
        Fault { kind: self.kind, message: format!("{}{remark}", self.message) }
    }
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
