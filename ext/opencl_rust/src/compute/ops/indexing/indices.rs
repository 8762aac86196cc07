//! Brings lists of indices to the device, and sees that they lie inside their axes.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Elements, Engine, Term, apply, map, transfer};
use crate::compute::error::Result;
use crate::compute::model::fault::{FaultKind, Refusal, fault};
use crate::compute::model::{DType, Operation, run};
use crate::compute::ops::indexing::{List, out_of_range};
use crate::compute::ops::reduce;
use crate::compute::ops::scan::select;

/// Whether index `$0` lies outside an axis of length `$1`.
static IS_OUTSIDE: Operation = Operation::new("", "($0 < 0 ? $1 + (ulong)$0 : (ulong)$0) >= $1");

pub const BAD_INDEX: Refusal =
    Refusal { kind: FaultKind::Index, message: "an index is out of range for its axis" };

/// Indices along an axis of `length`.
#[derive(Clone)]
pub struct Indices {
    pub elements: Elements,
    pub length: usize,
    /// Whether they are known to lie inside it.
    pub is_checked: bool,
}

impl Indices {
    pub fn new(engine: &Engine, list: List, length: usize) -> Result<Self> {
        let checked = |elements| Ok(Self { elements, length, is_checked: true });
        match list {
            List::OnHost { shape, .. } if shape.contains(&0) => {
                checked(Dense::new(engine, &shape, DType::Long)?.elements)
            }
            List::OnHost { shape, indices } => {
                let mut bytes = Vec::with_capacity(8 * indices.len());
                for index in indices {
                    let Some(place) = run::place(index, length) else {
                        return out_of_range(index, length);
                    };
                    bytes.extend((place as i64).to_ne_bytes());
                }
                checked(
                    transfer::passing_table(engine, &bytes, DType::Long)?.part(0, &shape).elements,
                )
            }
            List::OnDevice(indices) if indices.size() == 0 => {
                checked(Dense::new(engine, indices.shape(), DType::Long)?.elements)
            }
            List::OnDevice(indices) if indices.is_mask() => {
                fault!(Type, "indices must be integers, not a mask; use x[mask] or mask.where")
            }
            List::OnDevice(indices) if indices.dtype().is_float() => {
                fault!(Type, "indices must be integers, not :{}", indices.dtype().name())
            }
            List::OnDevice(indices) => {
                let elements = indices.elements()?;
                let is_checked = elements.value.indexes(length);
                Ok(Self { elements, length, is_checked })
            }
            List::Mask(mask) if mask.shape() != [length] => fault!(
                Index,
                "a mask of the shape {:?} cannot index an axis of size {length}. A mask has the length of one \
                 axis, or stands alone and has the shape of its array",
                mask.shape()
            ),
            List::Mask(mask) => checked(select::places(&mask)?.computed()?),
        }
    }

    pub fn outside(&self, engine: &Engine) -> Result<Term> {
        let operands = [Term::Elements(self.elements.clone()), Term::count(self.length)?];
        apply(engine, &IS_OUTSIDE, DType::UChar, operands)
    }

    /// Notes that a check has found none outside.
    pub fn note_inside(&self) {
        let Elements { value, layout, dtype } = &self.elements;
        value.note_checked(layout, *dtype, self.length);
    }

    /// Raises for the first that lies outside. It waits, unless they have been checked.
    pub fn must_lie_inside(&self, engine: &Engine) -> Result<()> {
        if self.is_checked {
            return Ok(());
        }
        let Some(first) = reduce::whole::first_true(engine, self.outside(engine)?)? else {
            self.note_inside();
            return Ok(());
        };
        let culprit = map::densify(engine, self.elements.clone())?.part(first, &[1]);
        let index = transfer::numbers(engine, &culprit)?.into_iter().find_map(Number::whole);
        out_of_range(index.unwrap_or_default(), self.length)
    }
}
