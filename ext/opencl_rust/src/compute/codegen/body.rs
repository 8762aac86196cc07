//! The structure of a fused computation: its parameters and its steps, but no lengths or numbers.
//!
//! A kernel sees its elements as rows and columns. The columns are the last axis, and the rows are all others.

use crate::cl::base::scalar::Scalar;
use crate::compute::model::operations::Operation;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Body {
    /// The number of axes, at least 1.
    pub rank: usize,
    pub parameters: SmallVec<[Parameter; 8]>,
    pub steps: SmallVec<[Step; 4]>,
    pub result: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub role: Role,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// An array that gives each element one value.
    Input(Spacing),
    /// The array that a map writes.
    Output(Spacing),
    /// The place that strides give each element, with no memory behind it.
    Place,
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
            Self::Input(spacing) | Self::Output(spacing) => Some(spacing),
            Self::Place => Some(Spacing::Strided),
            Self::Number | Self::Table => None,
        }
    }
}

/// One operation, whose result is rounded to its type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub formula: Formula,
    pub types: Types,
    pub operands: SmallVec<[Slot; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Types {
    /// The type that the operands are converted to.
    pub work: Scalar,
    pub result: Scalar,
}

impl From<Scalar> for Types {
    fn from(scalar: Scalar) -> Self {
        Self { work: scalar, result: scalar }
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Parameter(u32),
    Step(u32),
}

#[derive(Clone)]
pub enum Formula {
    Builtin(&'static Operation),
    Written(Arc<Written>),
}

/// A user's expression.
#[derive(PartialEq, Eq, Hash)]
pub struct Written {
    /// What it calls each operand.
    pub names: Vec<String>,
    pub text: String,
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
            (Self::Written(one), Self::Written(other)) => one == other,
            _ => false,
        }
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Builtin(operation) => std::ptr::hash(*operation, state),
            Self::Written(written) => written.hash(state),
        }
    }
}

impl Body {
    pub fn type_of(&self, slot: Slot) -> Scalar {
        match slot {
            Slot::Parameter(index) => self.parameters[index as usize].scalar,
            Slot::Step(index) => self.steps[index as usize].types.result,
        }
    }

    /// Every type that it holds or works in, some more than once.
    pub fn types(&self) -> impl Iterator<Item = Scalar> {
        let of_steps = self.steps.iter().flat_map(|step| [step.types.work, step.types.result]);
        self.parameters.iter().map(|parameter| parameter.scalar).chain(of_steps)
    }

    /// The names of its operations, each once, in the order in which they are done.
    pub fn operation_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for step in &self.steps {
            if let Formula::Builtin(operation) = step.formula
                && !operation.name.is_empty()
                && !names.contains(&operation.name)
            {
                names.push(operation.name);
            }
        }
        names
    }
}
