//! Assignment to elements of an existing array (`[]=`). Each write is one launch, so an interrupt leaves it either
//! complete or not begun.
//!
//! An *address* is the index of an element in its buffer. A write to a negative address is skipped.

use crate::compute::arrays::array::Export;
use crate::compute::arrays::export::footprint;
use crate::compute::arrays::writes::try_defer_write;
use crate::compute::arrays::{Array, Dense, Elements, Engine, Term, apply, checks, map};
use crate::compute::error::Result;
use crate::compute::model::operations::CHOOSE;
use crate::compute::model::{DType, Operation, shape};
use crate::compute::ops::indexing::indices::{BAD_INDEX, Indices};
use crate::compute::ops::indexing::{AdvancedIndex, Selection, gather};
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::ops::scan::select;

/// Stores `$2` at address `$1` of the buffer `$0`, unless the address is negative.
static STORE: Operation = Operation::new("", "$1 >= 0 ? ($0[$1] = $2) : $2").pinned();
static STORE_HALF: Operation =
    Operation::new("", "$1 >= 0 ? (vstore_half_rte($2, $1, $0), $2) : $2").pinned();
/// The address `$0`, or -1 if `$1` is true, so that the store is skipped.
static SKIP: Operation = Operation::new("", "$1 ? -1L : $0");

/// The elements that are about to be written. Create the target before reading the operands: an operand in the same
/// storage would otherwise count as a pending reader, and the write would have to copy the whole storage.
pub struct WriteTarget<'a> {
    engine: &'a Engine,
    export: Export,
}

impl Drop for WriteTarget<'_> {
    fn drop(&mut self) {
        self.export.block.is_being_written.set(false);
    }
}

impl<'a> WriteTarget<'a> {
    pub fn new(array: &'a Array) -> Result<Self> {
        array.engine.must_not_be_recording()?;
        let export = array.export_for_writing()?;
        export.block.is_being_written.set(true);
        Ok(Self { engine: &array.engine, export })
    }

    /// Returns `elements`, or a copy of them if they may overlap the target.
    fn unaliased(&self, elements: Elements) -> Result<Elements> {
        let Export { elements: target, mem, .. } = &self.export;
        let overlaps = elements.value == target.value
            && footprint(&elements, mem).may_overlap(&footprint(target, mem));
        if !overlaps {
            return Ok(elements);
        }
        let term = Term::Elements(elements);
        Ok(map::evaluate(self.engine, &term, term.shape(), "")?.elements)
    }

    /// Returns `array` as an operand for [`Self::write`]. An operand with the target's layout needs no copy even if it
    /// is the target, since each element is overwritten by the work-item that has just read it.
    pub fn operand(&self, array: &Array) -> Result<Term> {
        let elements = array.elements()?;
        let is_at_same_index = elements.layout == self.export.elements.layout
            && elements.dtype == self.export.elements.dtype;
        Ok(Term::Elements(if is_at_same_index { elements } else { self.unaliased(elements)? }))
    }

    /// Writes `term`, which has the target's type, broadcast to the target's shape. `purpose` names the kernel.
    pub fn write(&self, term: Term, purpose: &'static str) -> Result<()> {
        let layout = &self.export.elements.layout;
        shape::must_broadcast_to(term.shape(), &layout.shape)?;
        let block = &self.export.block;
        let deferred_checks =
            term.elements().map(|elements| elements.value.deferred_checks()).unwrap_or_default();
        map::write(self.engine, &term, block, layout, purpose)?;
        // A write of the whole buffer leaves none of the old elements, so their deferred checks are replaced too.
        if layout.size() * self.export.elements.dtype.size() == block.size {
            block.set_deferred_checks(deferred_checks);
        }
        Ok(())
    }

    /// Returns a pointer to the target's buffer, for an operation that writes at addresses.
    pub(super) fn table(&self) -> Term {
        Term::Table(self.export.elements.clone())
    }

    /// Calls `write` with the addresses of the elements that `index` selects. Outside a scope it first checks the
    /// indices, which may wait. Inside a scope the check is deferred, and a bad index gets a negative address.
    pub(super) fn with_addresses(
        &self,
        index: AdvancedIndex,
        write: impl FnOnce(Term) -> Result<()>,
    ) -> Result<()> {
        let engine = self.engine;
        let mut lists = Vec::new();
        let addresses = gather::addresses(engine, index, |mut indices| {
            indices.elements = self.unaliased(indices.elements)?;
            lists.extend((!indices.is_checked).then(|| indices.clone()));
            Ok(Term::Elements(indices.elements))
        })?;
        if lists.is_empty()
            || !engine.is_in_a_scope()
            || checks::must_not_wait(engine)
            || addresses.shape().contains(&0)
        {
            lists.iter().try_for_each(|indices| indices.must_be_in_range(engine))?;
            return write(addresses);
        }
        let skip = |addresses, indices: &Indices| {
            let is_outside =
                checks::begin_for_write(engine, indices.out_of_range_mask(engine)?, BAD_INDEX)?;
            apply(engine, &SKIP, DType::Long, [addresses, is_outside])
        };
        write(lists.iter().try_fold(addresses, skip)?)
    }

    /// Returns `value` as `dtype`, checked to broadcast to `addresses`, and copied if it overlaps the target.
    pub(super) fn value_for(
        &self,
        addresses: &Term,
        value: &Operand,
        dtype: DType,
    ) -> Result<Term> {
        let value = match value {
            Operand::Array(array) => Term::Elements(
                self.unaliased(trim_leading_axes(array, addresses.shape()).elements()?)?,
            ),
            number => number.term(dtype)?,
        };
        shape::must_broadcast_to(value.shape(), addresses.shape())?;
        convert(self.engine, value, dtype)
    }

    /// Writes `value` at `addresses` in the target's buffer.
    fn scatter(&self, addresses: Term, value: &Operand) -> Result<()> {
        let dtype = self.export.elements.dtype;
        let value = self.value_for(&addresses, value, dtype)?;
        let store = if dtype == DType::Half { &STORE_HALF } else { &STORE };
        let stores = apply(self.engine, store, dtype, [self.table(), addresses, value])?;
        map::scatter(self.engine, &stores, "scatter")
    }
}

/// Scatters `values` into a new array of their shape: `out.flat[addresses] = values`. The addresses must be a
/// permutation, and the values must not be halves.
pub fn scatter_into_new(values: &Array, addresses: &Array) -> Result<Array> {
    let engine = &values.engine;
    let out = Dense::new(engine, values.shape(), values.dtype())?;
    let operands = [Term::Table(out.elements.clone()), addresses.term()?, values.term()?];
    map::scatter(engine, &apply(engine, &STORE, values.dtype(), operands)?, "scatter")?;
    Ok(Array::new(engine, out))
}

/// Returns a view of `source` without the leading axes of length 1 that exceed the rank of `target`, which NumPy also
/// allows in an assignment.
fn trim_leading_axes(source: &Array, target: &[usize]) -> Array {
    let mut layout = source.layout.clone();
    while layout.shape.len() > target.len() && layout.shape[0] == 1 {
        layout.shape.remove(0);
        layout.strides.remove(0);
    }
    source.view(layout)
}

/// `array[selection] = value`. A write to a view, or of a number under a mask, is deferred where possible.
pub fn assign(array: &Array, selection: Selection, value: &Operand) -> Result<()> {
    let engine = &array.engine;
    let dtype = array.dtype();
    match (selection, value) {
        (Selection::View(mut layout), value) => {
            if layout.shape.is_empty() {
                layout.push_axis(1, 1);
            }
            let view = array.view(layout);
            let values = || match value {
                Operand::Array(source) => {
                    convert(engine, trim_leading_axes(source, view.shape()).term()?, dtype)
                }
                number => number.term(dtype),
            };
            if try_defer_write(&view, values)? {
                return Ok(());
            }
            let target = WriteTarget::new(&view)?;
            match value {
                Operand::Array(source) => {
                    let values = target.operand(&trim_leading_axes(source, view.shape()))?;
                    target.write(convert(engine, values, dtype)?, "assign")
                }
                number => target.write(number.term(dtype)?, "fill"),
            }
        }
        (Selection::Masked(mask), Operand::Number(number)) => {
            let number = Term::number(dtype, *number)?;
            if try_defer_write(array, || {
                apply(engine, &CHOOSE, dtype, [mask.term()?, number.clone(), array.term()?])
            })? {
                return Ok(());
            }
            let target = WriteTarget::new(array)?;
            let operands = [target.operand(&mask)?, number, target.operand(array)?];
            target.write(apply(engine, &CHOOSE, dtype, operands)?, "fill_where")
        }
        (Selection::Masked(mask), source) => {
            let every_address = Term::Iota(array.layout.clone());
            let every_address =
                Array::new(engine, map::evaluate(engine, &every_address, array.shape(), "arange")?);
            let addresses = select::select(&every_address, &mask)?;
            WriteTarget::new(array)?.scatter(addresses.term()?, source)
        }
        (Selection::AdvancedIndex(index), value) => {
            let target = WriteTarget::new(array)?;
            target.with_addresses(index, |addresses| target.scatter(addresses, value))
        }
    }
}
