//! Operations on single elements, as snippets of OpenCL C. `codegen/value.rs` fills in these placeholders:
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `$a`, `$b`, `$c` and so on | The operands, converted to the operation's working type |
//! | `$0` to `$9` | The operands in their own types |
//! | `$W` | The working type |
//! | `$U` | The unsigned type in which integer arithmetic in `$W` wraps; for floats, `$W` |
//! | `$P` | The type of the real and imaginary parts of `$W`; for real numbers, `$W` |
//! | `$T` | The result's type |
//! | `$F` | The operation's name |
//!
//! An operand that is a table is a pointer to a whole buffer, which the snippet indexes itself.

use crate::compute::model::{DType, dtype};
use std::hash::{Hash, Hasher};

/// An elementwise operation, with one C expression for each kind of working type. The expression is empty for a kind
/// that the operation does not take.
pub struct Operation {
    /// What the operation contributes to a kernel's name. Empty for an internal step that means nothing to the user.
    pub name: &'static str,
    complex: &'static str,
    floats: &'static str,
    signed: &'static str,
    unsigned: &'static str,
    /// C definitions of the functions that the expressions call.
    pub helper: &'static str,
    /// Whether recomputing the operation takes longer than loading a stored result.
    pub is_costly: bool,
    /// Whether the operation must be fused into the kernel that reads it, because it writes to a table or because its
    /// result depends on the work-item. A map of its own would choose other work-items, and may repeat an element.
    pub is_pinned: bool,
    /// Whether the operation looks for a bad value and sets an error flag. Plans record when a kernel has run such a
    /// check over every element.
    pub is_check: bool,
}

/// A counter-based random number generator. It gives the number at any index of a stream, so a kernel reads random
/// draws as it reads an array.
pub struct Generator {
    /// The name of the C function, which takes the stream and an index. The function with `4` after that name gives
    /// four numbers, from an index that is a multiple of 4.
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
    /// An operation with the same `code` for every type. The methods below override the code for one kind of type.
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

    /// An operation that takes no complex numbers, unless [`Self::complex`] adds code for them.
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

    /// The operation's C expression for the working type `dtype`.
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

/// Converts as a cast in C does. A real number becomes the real part of a complex number.
pub static CAST: Operation = Operation::new("", "$a");
pub static COPY: Operation = Operation::new("", "$0");
pub static FILL: Operation = Operation::new("fill", "$a");

/// Converts a float to an integer: it truncates towards 0 and saturates, and NaN gives 0.
pub const FLOAT_TO_INTEGER: &str = "$0 != $0 ? 0 : convert_$T_sat($0)";
pub static SATURATE: Operation = Operation::new("", FLOAT_TO_INTEGER);
/// NumPy's `where`: `$b` where `$0` is true, and `$c` elsewhere.
pub static CHOOSE: Operation = Operation::new("", "$0 ? $b : $c");
pub static IS_ZERO: Operation = Operation::new("", "$0 == 0");
pub static NONZERO: Operation = Operation::new("", "$a != 0").complex("$a.x != 0 || $a.y != 0");
/// Loads element `$1` of the table `$0`.
static LOOK_UP: Operation = Operation::new("", "$0[$1]");
static LOOK_UP_HALF: Operation = Operation::new("", "vload_half($1, $0)");

/// The operation that loads element `$1` of the table `$0`, whose elements have type `dtype`.
pub fn look_up(dtype: DType) -> &'static Operation {
    if dtype == DType::Half { &LOOK_UP_HALF } else { &LOOK_UP }
}
