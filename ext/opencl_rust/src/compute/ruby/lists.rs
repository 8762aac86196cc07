//! Reads nested Ruby Arrays of numbers, or of true and false: their shape, the type that they need, and their elements.

use crate::api::argument::numbers::immediate;
use crate::cl::base::Number;
use crate::compute::model::{DType, Shape, dtype, shape};
use crate::compute::ruby::read;
use crate::vm::base::raise;
use crate::vm::{Result, gvl, values};
use magnus::prelude::*;
use magnus::{RArray, Value};

/// How many rows and elements are read between two checks for an interrupt.
const INTERRUPT_INTERVAL: usize = 1 << 16;

/// A nested Ruby Array. That all its rows fit `shape` is checked as the elements are visited.
pub struct NestedList {
    list: RArray,
    pub shape: Shape,
    /// Whether the first element is true or false. All the others must then be true or false too.
    pub is_mask: bool,
    /// Whether nil stands for NaN, as it does when the user has asked for a floating-point type.
    pub nil_is_nan: bool,
}

/// What the numbers of a list need of its element type.
pub struct ListTypes {
    /// The last, in the order of `DType`, of the types that the numbers would each have alone.
    pub dtype: DType,
    /// Whether there is an Integer that a `:float` does not hold exactly.
    pub has_long_integer: bool,
}

impl NestedList {
    /// Takes the shape from the first row at each level of nesting.
    pub fn new(list: RArray) -> Result<Self> {
        let mut shape = Shape::new();
        let mut first = list.as_value();
        while let Some(row) = RArray::from_value(first).filter(|_| shape.len() <= shape::MAX_AXES) {
            shape.push(row.len());
            first = values::element(row, 0);
        }
        shape::check(&shape)?;
        Ok(Self { list, shape, is_mask: read::try_bool(first).is_some(), nil_is_nan: false })
    }

    /// Visits the elements in order, with 1 for true and 0 for false.
    pub fn each_number(&self, mut visit: impl FnMut(Number) -> Result<()>) -> Result<()> {
        self.walk(self.list, &self.shape, &mut 0, &mut visit)
    }

    /// Visits every element, to find the type that the list needs.
    pub fn scan_types(&self) -> Result<ListTypes> {
        let mut widest = None;
        let mut has_float = false;
        let mut has_long_integer = false;
        self.each_number(|number| {
            match number {
                Number::Float(_) => has_float = true,
                _ => {
                    widest = widest.max(Some(dtype::of_number(number)));
                    has_long_integer |=
                        matches!(number, Number::Int(_)) && !dtype::fits_a_float(number);
                }
            }
            Ok(())
        })?;
        let widest = widest.max(has_float.then_some(DType::Float));
        let dtype = if self.is_mask { DType::Bool } else { widest.unwrap_or(DType::Float) };
        Ok(ListTypes { dtype, has_long_integer })
    }

    /// Writes the numbers into `bytes`, as elements of the type `dtype`.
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

    /// Visits the elements of `list`, which must have this `shape`. `seen` counts the rows and elements since the last
    /// check for an interrupt.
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
        for start in (0..*count).step_by(INTERRUPT_INTERVAL) {
            let chunk = start..(start + INTERRUPT_INTERVAL).min(*count);
            *seen += chunk.len();
            if *seen >= INTERRUPT_INTERVAL {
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
                    RArray::from_value(item).map_or_else(|| raise_ragged(item), Ok)?,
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

    /// The slow path for an element: anything but a Fixnum or a Float, and every element of a mask.
    #[inline(never)]
    fn unusual_number(&self, item: Value) -> Result<Number> {
        match read::try_bool(item) {
            _ if RArray::from_value(item).is_some() => raise_ragged(item),
            _ if item.is_nil() && self.nil_is_nan && !self.is_mask => Ok(Number::Float(f64::NAN)),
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

/// Raises for an `item` that is a number where a row belongs, or a row where a number belongs.
fn raise_ragged<T>(item: Value) -> Result<T> {
    raise!(
        exception_arg_error,
        "the Array is ragged: it mixes numbers and rows, at {}",
        values::describe(item)
    )
}
