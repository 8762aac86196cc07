//! The structure of a fused computation: its parameters and its instructions, but no lengths or numbers.
//!
//! A kernel sees its elements as rows and columns. The columns are the last axis, and the rows are all others.

use crate::compute::model::{DType, Generator, Operation};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    /// The number of axes, at least 1.
    pub rank: usize,
    pub parameters: SmallVec<[Parameter; 8]>,
    pub instructions: SmallVec<[Instruction; 4]>,
    /// They go to its outputs in turn, if it has any.
    pub results: SmallVec<[Slot; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub role: Role,
    pub dtype: DType,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// An array that gives each element one value.
    Input(Spacing),
    /// An array that a map writes.
    Output(Spacing),
    /// The index that strides give each element, with no memory behind it.
    Iota(Spacing),
    /// A stream of random numbers, which is read as if it were an array.
    Draws(&'static Generator, Spacing),
    Number,
    /// A pointer to a whole buffer, which an operation indexes.
    Table,
}

/// How an array's elements lie along a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spacing {
    Dense,
    /// One element serves the whole row.
    Single,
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
    /// `None` for a parameter that is the same for every element.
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

/// One operation, whose result is rounded to its type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub formula: Formula,
    pub types: Types,
    pub operands: SmallVec<[Slot; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Types {
    /// The type that the operands are converted to.
    pub work: DType,
    pub result: DType,
}

impl From<DType> for Types {
    fn from(dtype: DType) -> Self {
        Self { work: dtype, result: dtype }
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Parameter(u32),
    Instruction(u32),
}

#[derive(Clone)]
pub enum Formula {
    Builtin(&'static Operation),
    UserExpression(Arc<UserExpression>),
}

/// A user's expression.
#[derive(PartialEq, Eq, Hash)]
pub struct UserExpression {
    /// Its part of a kernel's name.
    pub name: &'static str,
    /// What it calls each operand.
    pub names: Vec<String>,
    pub text: String,
    /// What it calls, each of which a program has once.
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
    pub fn type_of(&self, slot: Slot) -> DType {
        match slot {
            Slot::Parameter(index) => self.parameters[index as usize].dtype,
            Slot::Instruction(index) => self.instructions[index as usize].types.result,
        }
    }

    /// Whether it has an operation of ours that takes longer than reading its result.
    pub fn is_costly(&self) -> bool {
        let is_costly = |formula: &Formula| matches!(formula, Formula::Builtin(operation) if operation.is_costly);
        self.instructions.iter().any(|instruction| is_costly(&instruction.formula))
    }

    /// Every type that it holds or works in, some more than once.
    pub fn types(&self) -> impl Iterator<Item = DType> {
        let of_instructions = self
            .instructions
            .iter()
            .flat_map(|instruction| [instruction.types.work, instruction.types.result]);
        self.parameters.iter().map(|parameter| parameter.dtype).chain(of_instructions)
    }

    /// The names of its operations, each once, in the order in which they are done.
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

/// One argument of a kernel that reads a body. The numbers are those of a parameter and an axis.
#[derive(Clone, Copy)]
pub enum Argument {
    Columns,
    IsAligned,
    Length(usize),
    /// A number, or a pointer.
    Data(usize),
    First(usize),
    Stride(usize, usize),
}

/// The one list by which a kernel's parameters are both declared and bound.
pub fn each_argument(
    rank: usize,
    roles: impl Iterator<Item = Role>,
    mut take: impl FnMut(Argument),
) {
    take(Argument::Columns);
    take(Argument::IsAligned);
    (1..rank - 1).for_each(|axis| take(Argument::Length(axis)));
    for (index, role) in roles.enumerate() {
        if !matches!(role, Role::Iota(_)) {
            take(Argument::Data(index));
        }
        if let Some(spacing) = role.spacing() {
            take(Argument::First(index));
            (0..rank - usize::from(spacing != Spacing::Strided))
                .for_each(|axis| take(Argument::Stride(index, axis)));
        }
    }
}
