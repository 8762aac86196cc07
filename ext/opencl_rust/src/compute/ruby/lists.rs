//! Reads nested Arrays of numbers, or of true and false.

use crate::api::argument::numbers::immediate;
use crate::cl::base::Number;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ruby::read;
use crate::vm::base::raise;
use crate::vm::{Result, gvl, values};
use magnus::prelude::*;
use magnus::{RArray, Value};

/// So many rows and elements are read between two looks for an interrupt.
const CHUNK: usize = 1 << 16;

pub struct Nested {
    list: RArray,
    pub shape: Shape,
    /// Whether it begins with true or false, and so holds nothing else.
    pub is_mask: bool,
    /// Whether nil stands for NaN, as it does in a list that is given a type of floats.
    pub has_gaps: bool,
}

pub struct Survey {
    /// The latest of the types that the numbers have on their own.
    pub dtype: DType,
    /// Whether there is an Integer that a `:float` does not hold.
    pub has_long_integer: bool,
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
        Ok(Self { list, shape, is_mask: read::truth(first).is_some(), has_gaps: false })
    }

    /// Visits the elements in order, with 1 for true and 0 for false.
    pub fn each_number(&self, mut visit: impl FnMut(Number) -> Result<()>) -> Result<()> {
        self.walk(self.list, &self.shape, &mut 0, &mut visit)
    }

    /// What its numbers need.
    pub fn survey(&self) -> Result<Survey> {
        let mut widest = None;
        let mut has_float = false;
        let mut has_long_integer = false;
        self.each_number(|number| {
            match number {
                Number::Float(_) => has_float = true,
                _ => {
                    widest = widest.max(Some(dtype::natural(number)));
                    has_long_integer |=
                        matches!(number, Number::Int(_)) && !dtype::suits_a_float(number);
                }
            }
            Ok(())
        })?;
        let widest = widest.max(has_float.then_some(DType::Float));
        let dtype = if self.is_mask { DType::Bool } else { widest.unwrap_or(DType::Float) };
        Ok(Survey { dtype, has_long_integer })
    }

    /// Writes its numbers as elements of type `dtype`.
    pub fn encode(&self, dtype: DType, bytes: &mut [u8]) -> Result<()> {
        let mut elements = bytes.chunks_exact_mut(dtype.size());
        self.each_number(|number| {
            let element = elements.next().unwrap_or_default();
            match (dtype, number, element.first_chunk_mut()) {
                (DType::Float, Number::Float(float), Some(slot)) if (float as f32).is_finite() => {
                    *slot = (float as f32).to_ne_bytes()
                }
                _ => dtype::encode(dtype, number, element)?,
            }
            Ok(())
        })
    }

    /// `seen` counts the rows and elements since the last look for an interrupt.
    fn walk(
        &self,
        list: RArray,
        shape: &[usize],
        seen: &mut usize,
        visit: &mut impl FnMut(Number) -> Result<()>,
    ) -> Result<()> {
        let Some((count, inner)) = shape.split_first() else { return Ok(()) };
        if list.len() != *count {
            raise!(
                exception_arg_error,
                "the Array is ragged: a row has {} elements where the first has {count}",
                list.len()
            );
        }
        for start in (0..*count).step_by(CHUNK) {
            let chunk = start..(start + CHUNK).min(*count);
            *seen += chunk.len();
            if *seen >= CHUNK {
                *seen = 0;
                gvl::check_interrupts()?;
            }
            let items = chunk.map(|index| values::element(list, index));
            if inner.is_empty() {
                self.visit_row(items, visit)?;
                continue;
            }
            for item in items {
                self.walk(
                    RArray::from_value(item).map_or_else(|| mixed(item), Ok)?,
                    inner,
                    seen,
                    visit,
                )?;
            }
        }
        Ok(())
    }

    fn visit_row(
        &self,
        items: impl Iterator<Item = Value>,
        visit: &mut impl FnMut(Number) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            match immediate(item) {
                Some(number) if !self.is_mask => visit(number)?,
                _ => visit(self.unusual_number(item)?)?,
            }
        }
        Ok(())
    }

    /// An element that is no small Integer and no Float, or one of a mask.
    #[inline(never)]
    fn unusual_number(&self, item: Value) -> Result<Number> {
        match read::truth(item) {
            _ if RArray::from_value(item).is_some() => mixed(item),
            _ if item.is_nil() && self.has_gaps && !self.is_mask => Ok(Number::Float(f64::NAN)),
            _ if item.is_nil() && !self.is_mask => raise!(
                exception_type_error,
                "an element must be a number, not nil. In gpu.array(list, :float), nil is NaN"
            ),
            _ if !self.is_mask => read::number(item, "an element"),
            Some(truth) => Ok(Number::Int(truth.into())),
            None => raise!(
                exception_type_error,
                "a mask holds only true and false, not {}",
                values::describe(item)
            ),
        }
    }
}

fn mixed<T>(item: Value) -> Result<T> {
    raise!(
        exception_arg_error,
        "the Array is ragged: it mixes numbers and rows, at {}",
        values::describe(item)
    )
}
