//! Reads nested Arrays of numbers, or of true and false.

use crate::cl::scalar::Number;
use crate::compute::model::shape;
use crate::compute::model::shape::Shape;
use crate::compute::ruby::read;
use crate::vm::base::{Result, raise};
use crate::vm::values;
use magnus::prelude::*;
use magnus::{RArray, Value};

pub struct Nested {
    list: RArray,
    pub shape: Shape,
    /// Whether it begins with true or false, and so holds nothing else.
    pub is_mask: bool,
}

impl Nested {
    /// The first row of each level gives the shape.
    pub fn new(list: RArray) -> Result<Self> {
        let mut shape = Shape::new();
        let mut first = list.as_value();
        while let Some(row) = RArray::from_value(first).filter(|_| shape.len() <= shape::MOST_AXES)
        {
            shape.push(row.len());
            first = values::element(row, 0);
        }
        shape::check(&shape)?;
        Ok(Self { list, shape, is_mask: read::truth(first).is_some() })
    }

    /// Visits the elements in order, with 1 for true and 0 for false.
    pub fn each_number(&self, mut visit: impl FnMut(Number) -> Result<()>) -> Result<()> {
        if !self.is_mask {
            return walk(self.list, &self.shape, &mut |item| {
                visit(read::number(item, "an element")?)
            });
        }
        walk(self.list, &self.shape, &mut |item| match read::truth(item) {
            Some(truth) => visit(Number::Int(truth.into())),
            None => raise!(
                exception_type_error,
                "a mask holds only true and false, not {}",
                values::describe(item)
            ),
        })
    }
}

fn walk(list: RArray, shape: &[usize], visit: &mut impl FnMut(Value) -> Result<()>) -> Result<()> {
    let Some((count, inner)) = shape.split_first() else { return Ok(()) };
    if list.len() != *count {
        raise!(
            exception_arg_error,
            "the Array is ragged: a row has {} elements where the first has {count}",
            list.len()
        );
    }
    for item in (0..*count).map(|index| values::element(list, index)) {
        match (RArray::from_value(item), inner.is_empty()) {
            (None, true) => visit(item)?,
            (Some(row), false) => walk(row, inner, visit)?,
            _ => raise!(
                exception_arg_error,
                "the Array is ragged: it mixes numbers and rows, at {}",
                values::describe(item)
            ),
        }
    }
    Ok(())
}
