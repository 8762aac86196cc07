//! Uploads lists of indices to the device, and checks that they are in range.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Elements, Engine, Term, apply, map, transfer};
use crate::compute::error::Result;
use crate::compute::model::fault::{DataFault, FaultKind, fault};
use crate::compute::model::{DType, Operation, run};
use crate::compute::ops::indexing::{IndexList, out_of_range};
use crate::compute::ops::reduce;
use crate::compute::ops::scan::select;

/// Whether the index `$0`, which may count from the end, is out of range for an axis of length `$1`.
static IS_OUTSIDE: Operation = Operation::new("", "($0 < 0 ? $1 + (ulong)$0 : (ulong)$0) >= $1");

pub const BAD_INDEX: DataFault =
    DataFault { kind: FaultKind::Index, message: "an index is out of range for its axis" };

/// Indices on the device, for an axis of `length`.
#[derive(Clone)]
pub struct Indices {
    pub elements: Elements,
    pub length: usize,
    /// Whether all the indices are known to be in range.
    pub is_checked: bool,
}

impl Indices {
    /// Puts `list` on the device. Indices from the host are checked at once, and a mask becomes the indices where it is
    /// set.
    pub fn new(engine: &Engine, list: IndexList, length: usize) -> Result<Self> {
        let checked = |elements| Ok(Self { elements, length, is_checked: true });
        match list {
            IndexList::OnHost { shape, .. } if shape.contains(&0) => {
                checked(Dense::new(engine, &shape, DType::Long)?.elements)
            }
            IndexList::OnHost { shape, indices } => {
                let mut bytes = Vec::with_capacity(8 * indices.len());
                for index in indices {
                    let Some(position) = run::resolve_index(index, length) else {
                        return out_of_range(index, length);
                    };
                    bytes.extend((position as i64).to_ne_bytes());
                }
                checked(
                    transfer::temporary_table(engine, &bytes, DType::Long)?
                        .part(0, &shape)
                        .elements,
                )
            }
            IndexList::OnDevice(indices) if indices.size() == 0 => {
                checked(Dense::new(engine, indices.shape(), DType::Long)?.elements)
            }
            IndexList::OnDevice(indices) if indices.is_mask() => {
                fault!(Type, "indices must be integers, not a mask; use x[mask] or mask.where")
            }
            IndexList::OnDevice(indices) if indices.dtype().is_float() => {
                fault!(Type, "indices must be integers, not :{}", indices.dtype().name())
            }
            IndexList::OnDevice(indices) => {
                let elements = indices.elements()?;
                let is_checked = elements.value.is_valid_index_for(length);
                Ok(Self { elements, length, is_checked })
            }
            IndexList::Mask(mask) if mask.shape() != [length] => fault!(
                Index,
                "a mask of the shape {:?} cannot index an axis of size {length}. A mask has the length of one \
                 axis, or stands alone and has the shape of its array",
                mask.shape()
            ),
            IndexList::Mask(mask) => checked(select::nonzero_indices(&mask)?.computed()?),
        }
    }

    /// Returns a term that is 1 for each index that is out of range, and 0 for the others.
    pub fn out_of_range_mask(&self, engine: &Engine) -> Result<Term> {
        let operands = [Term::Elements(self.elements.clone()), Term::count(self.length)?];
        apply(engine, &IS_OUTSIDE, DType::UChar, operands)
    }

    /// Records that a check has found every index in range, so that the same indices are not checked again.
    pub fn mark_checked(&self) {
        let Elements { value, layout, dtype } = &self.elements;
        value.note_checked(layout, *dtype, self.length);
    }

    /// Raises for the first index that is out of range. This waits for the device, unless the indices have already been
    /// checked.
    pub fn must_be_in_range(&self, engine: &Engine) -> Result<()> {
        if self.is_checked {
            return Ok(());
        }
        let Some(first) = reduce::whole::first_true(engine, self.out_of_range_mask(engine)?)?
        else {
            self.mark_checked();
            return Ok(());
        };
        let culprit = map::densify(engine, self.elements.clone())?.part(first, &[1]);
        let index = transfer::numbers(engine, &culprit)?.into_iter().find_map(Number::whole);
        out_of_range(index.unwrap_or_default(), self.length)
    }
}
