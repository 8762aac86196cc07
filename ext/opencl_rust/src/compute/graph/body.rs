//! The body of a fused kernel: its parameters and a list of instructions in SSA form, but no lengths, buffers or scalar
//! values. Equal bodies share one compiled program.
//!
//! A kernel sees its elements as rows and columns. The columns are the last axis, and the rows are all other axes.
//!
//! ```text
//! (x + y) * 2, for a matrix x and a column y:
//!
//! parameters     0: Input(Dense)   1: Input(Single)   2: Number   3: Output(Dense)
//! instructions   0: add(Parameter(0), Parameter(1))   1: multiply(Instruction(0), Parameter(2))
//! results        Instruction(1)
//! ```

use crate::compute::model::{DType, Generator, Operation};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    /// The number of axes, at least 1.
    pub rank: usize,
    pub parameters: SmallVec<[BodyParameter; 8]>,
    pub instructions: SmallVec<[Instruction; 4]>,
    /// The values that the body yields. If there are output parameters, the nth result is stored to the nth output.
    pub results: SmallVec<[BodyValue; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BodyParameter {
    pub role: Role,
    pub dtype: DType,
}

/// What a parameter is to the kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// An array, from which one value is loaded for each element.
    Input(Spacing),
    /// An array that an elementwise kernel stores a result to.
    Output(Spacing),
    /// An index computed from an offset and strides, with no memory behind it, as for `arange`.
    Iota(Spacing),
    /// A stream of random numbers, which is indexed as if it were an array.
    Draws(&'static Generator, Spacing),
    /// A scalar, passed by value.
    Number,
    /// A pointer to a whole buffer, which an operation indexes itself, as a gather does.
    Table,
}

/// The class of an array's stride along a row. Kernels are specialized for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spacing {
    /// Stride 1.
    Dense,
    /// Stride 0: one element is broadcast along the row.
    Single,
    /// Any other stride, which the kernel takes as an argument.
    Strided,
}

impl Spacing {
    pub fn of(stride: isize) -> Self {
        match stride {
            0 => Self::Single,
            1 => Self::Dense,
            _ => Self::Strided,
        }
    }
}

impl Role {
    /// The class of the parameter's last stride. `None` for a scalar or a table, which has no strides.
    pub fn spacing(self) -> Option<Spacing> {
        match self {
            Self::Input(spacing)
            | Self::Output(spacing)
            | Self::Iota(spacing)
            | Self::Draws(_, spacing) => Some(spacing),
            Self::Number | Self::Table => None,
        }
    }
}

/// One elementwise operation of a body. Its result is rounded to the result type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub formula: Formula,
    pub types: Types,
    pub operands: SmallVec<[BodyValue; 4]>,
}

/// The types of an elementwise operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Types {
    /// The working type, which the operands are converted to.
    pub work: DType,
    pub result: DType,
}

impl From<DType> for Types {
    fn from(dtype: DType) -> Self {
        Self { work: dtype, result: dtype }
    }
}

/// A value inside a body: a parameter or the result of an instruction, by its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BodyValue {
    Parameter(u32),
    Instruction(u32),
}

/// What an elementwise operation computes. Built-in operations are compared by address.
#[derive(Clone)]
pub enum Formula {
    Builtin(&'static Operation),
    UserExpression(Arc<UserExpression>),
}

/// An elementwise expression that a user has written in OpenCL C.
#[derive(PartialEq, Eq, Hash)]
pub struct UserExpression {
    /// What the expression contributes to a kernel's name.
    pub name: &'static str,
    /// The C name of each operand in `text`.
    pub names: Vec<String>,
    pub text: String,
    /// C definitions that `text` needs. A program includes each distinct definition once.
    pub definitions: Vec<String>,
}

impl From<&'static Operation> for Formula {
    fn from(operation: &'static Operation) -> Self {
        Self::Builtin(operation)
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Builtin(one), Self::Builtin(other)) => std::ptr::eq(*one, *other),
            (Self::UserExpression(one), Self::UserExpression(other)) => one == other,
            _ => false,
        }
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Builtin(operation) => std::ptr::hash(*operation, state),
            Self::UserExpression(expression) => expression.hash(state),
        }
    }
}

impl Body {
    pub fn type_of(&self, slot: BodyValue) -> DType {
        match slot {
            BodyValue::Parameter(index) => self.parameters[index as usize].dtype,
            BodyValue::Instruction(index) => self.instructions[index as usize].types.result,
        }
    }

    /// Whether any built-in operation of the body takes longer than loading its result would.
    pub fn is_costly(&self) -> bool {
        let is_costly = |formula: &Formula| matches!(formula, Formula::Builtin(operation) if operation.is_costly);
        self.instructions.iter().any(|instruction| is_costly(&instruction.formula))
    }

    /// Every type that the body loads, stores or works in, with duplicates.
    pub fn types(&self) -> impl Iterator<Item = DType> {
        let of_instructions = self
            .instructions
            .iter()
            .flat_map(|instruction| [instruction.types.work, instruction.types.result]);
        self.parameters.iter().map(|parameter| parameter.dtype).chain(of_instructions)
    }

    /// The distinct names of the body's operations, in the order of execution.
    pub fn operation_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for instruction in &self.instructions {
            let name = match &instruction.formula {
                Formula::Builtin(operation) => operation.name,
                Formula::UserExpression(expression) => expression.name,
            };
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// One of the kernel arguments through which a body gets its data. Each field is the index of a parameter or an axis.
#[derive(Clone, Copy)]
pub enum BodyArgument {
    /// The length of the last axis.
    Columns,
    /// Whether every row can be loaded and stored as vectors of four.
    IsAligned,
    /// The length of an axis between the first and the last.
    Length(usize),
    /// A parameter's pointer, scalar or random stream.
    Data(usize),
    /// The offset of a parameter's first element.
    First(usize),
    /// A parameter's stride along an axis.
    Stride(usize, usize),
}

/// Calls `take` for each kernel argument of a body, in order. The C declarations and the host's bindings are both made
/// from this list, so they cannot disagree.
pub fn each_argument(
    rank: usize,
    roles: impl Iterator<Item = Role>,
    mut take: impl FnMut(BodyArgument),
) {
    take(BodyArgument::Columns);
    take(BodyArgument::IsAligned);
    (1..rank - 1).for_each(|axis| take(BodyArgument::Length(axis)));
    for (index, role) in roles.enumerate() {
        if !matches!(role, Role::Iota(_)) {
            take(BodyArgument::Data(index));
        }
        if let Some(spacing) = role.spacing() {
            take(BodyArgument::First(index));
            (0..rank - usize::from(spacing != Spacing::Strided))
                .for_each(|axis| take(BodyArgument::Stride(index, axis)));
        }
    }
}
