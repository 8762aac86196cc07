//! Operations on single elements, as OpenCL C.
//!
//! | In the C | Stands for |
//! |---|---|
//! | `$a`, `$b`, `$c` and so on | The operands, converted to the type that the operation works in |
//! | `$0` to `$9` | The operands as they are |
//! | `$W`, `$U`, `$P` | The type that it works in, the type in which that wraps, and the type of its parts |
//! | `$T` | The result's type |
//! | `$F` | The operation's name |

use crate::compute::model::{DType, dtype};
use std::hash::{Hash, Hasher};

/// Its C for each kind of type is empty where it does not take that kind.
pub struct Operation {
    /// Its part of a kernel's name. A step that means nothing to the user has none.
    pub name: &'static str,
    complex: &'static str,
    floats: &'static str,
    signed: &'static str,
    unsigned: &'static str,
    /// Functions that its C calls.
    pub helper: &'static str,
    /// Whether computing it again takes longer than reading its result.
    pub is_costly: bool,
    /// Whether it depends on the work-item, and so must be computed in the kernel that reads it.
    pub is_pinned: bool,
    /// Whether it looks for a bad value, and sets a flag. A plan tells if it has seen every element.
    pub is_check: bool,
}

/// A function that gives the random number at any place of a stream, so that a kernel reads draws as it reads an array.
pub struct Generator {
    /// Of its C function, which takes the stream and a place. With `4` after it, it gives four from a multiple of 4 on.
    pub name: &'static str,
    pub dtype: DType,
    /// The C that defines both functions.
    pub helper: &'static str,
}

impl PartialEq for Generator {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Generator {}

impl Hash for Generator {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Operation {
    pub const fn new(name: &'static str, code: &'static str) -> Self {
        Self {
            name,
            complex: code,
            floats: code,
            signed: code,
            unsigned: code,
            helper: "",
            is_costly: false,
            is_pinned: false,
            is_check: false,
        }
    }

    /// One that takes no complex numbers, unless [`Self::complex`] follows.
    pub const fn real(name: &'static str, code: &'static str) -> Self {
        Self::new(name, code).complex("")
    }

    pub const fn complex(self, complex: &'static str) -> Self {
        Self { complex, ..self }
    }

    pub const fn floats(self, floats: &'static str) -> Self {
        Self { floats, ..self }
    }

    pub const fn signed(self, signed: &'static str) -> Self {
        Self { signed, ..self }
    }

    pub const fn helper(self, helper: &'static str) -> Self {
        Self { helper, ..self }
    }

    pub const fn costly(self) -> Self {
        Self { is_costly: true, ..self }
    }

    pub const fn pinned(self) -> Self {
        Self { is_pinned: true, ..self }
    }

    pub const fn check(self) -> Self {
        Self { is_check: true, ..self }
    }

    /// Its OpenCL C when it works in `dtype`.
    pub fn code(&self, dtype: DType) -> &'static str {
        if dtype.is_complex() {
            self.complex
        } else if dtype.is_float() {
            self.floats
        } else if dtype::is_signed(dtype) {
            self.signed
        } else {
            self.unsigned
        }
    }
}

/// C's own conversion. A real number becomes the real part of a complex one.
pub static CAST: Operation = Operation::new("", "$a");
pub static COPY: Operation = Operation::new("", "$0");
pub static FILL: Operation = Operation::new("fill", "$a");

/// A float is cut towards 0 and saturates, and NaN gives 0.
pub const FLOAT_TO_INTEGER: &str = "$0 != $0 ? 0 : convert_$T_sat($0)";
pub static SATURATE: Operation = Operation::new("", FLOAT_TO_INTEGER);
/// `$b` where `$0` is set, and `$c` elsewhere.
pub static CHOOSE: Operation = Operation::new("", "$0 ? $b : $c");
pub static IS_ZERO: Operation = Operation::new("", "$0 == 0");
pub static NONZERO: Operation = Operation::new("", "$a != 0").complex("$a.x != 0 || $a.y != 0");
/// Element `$1` of table `$0`.
static LOOK_UP: Operation = Operation::new("", "$0[$1]");
static LOOK_UP_HALF: Operation = Operation::new("", "vload_half($1, $0)");

/// Reads element `$1` of table `$0`, which holds `dtype`.
pub fn look_up(dtype: DType) -> &'static Operation {
    if dtype == DType::Half { &LOOK_UP_HALF } else { &LOOK_UP }
}
