//! Writes into an array that exists. Each write is one launch, so an interrupt leaves it done or undone.

use crate::compute::arrays::array::Loan;
use crate::compute::arrays::mirror::footprint;
use crate::compute::arrays::writes::write_later;
use crate::compute::arrays::{Array, Dense, Elements, Engine, Term, apply, checks, map};
use crate::compute::error::Result;
use crate::compute::model::operations::CHOOSE;
use crate::compute::model::{DType, Operation, shape};
use crate::compute::ops::indexing::indices::{BAD_INDEX, Indices};
use crate::compute::ops::indexing::{Listed, Selection, gather};
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::ops::scan::select;

static STORE: Operation = Operation::new("", "$1 >= 0 ? ($0[$1] = $2) : $2");
static STORE_HALF: Operation =
    Operation::new("", "$1 >= 0 ? (vstore_half_rte($2, $1, $0), $2) : $2");
/// Address `$0`, or if `$1` is true, a negative one.
static SKIP: Operation = Operation::new("", "$1 ? -1L : $0");

/// Elements that are about to be written. It is made before its operands are read, so that an operand in the
/// same storage is not taken for pending work, which would cost a copy of all of that.
pub struct Target<'a> {
    engine: &'a Engine,
    loan: Loan,
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        self.loan.block.is_being_written.set(false);
    }
}

impl<'a> Target<'a> {
    pub fn new(array: &'a Array) -> Result<Self> {
        array.engine.must_not_be_recording()?;
        let loan = array.lend()?;
        loan.block.is_being_written.set(true);
        Ok(Self { engine: &array.engine, loan })
    }

    /// `elements`, or a copy of them if writing the target could change them.
    fn apart(&self, elements: Elements) -> Result<Elements> {
        let Loan { elements: own, mem, .. } = &self.loan;
        let overlaps = elements.value == own.value
            && footprint(&elements, mem).may_overlap(&footprint(own, mem));
        if !overlaps {
            return Ok(elements);
        }
        let term = Term::Elements(elements);
        Ok(map::evaluate(self.engine, &term, term.shape(), "")?.elements)
    }

    /// An operand for [`Self::write`]. An element may be written over by the work-item that has just read it.
    pub fn operand(&self, array: &Array) -> Result<Term> {
        let elements = array.elements()?;
        let is_in_step = elements.layout == self.loan.elements.layout
            && elements.dtype == self.loan.elements.dtype;
        Ok(Term::Elements(if is_in_step { elements } else { self.apart(elements)? }))
    }

    /// `term` has the target's type.
    pub fn write(&self, term: Term, purpose: &'static str) -> Result<()> {
        let layout = &self.loan.elements.layout;
        shape::must_stretch(term.shape(), &layout.shape)?;
        let block = &self.loan.block;
        let doubts = term.elements().map(|elements| elements.value.doubts()).unwrap_or_default();
        map::write(self.engine, &term, block, layout, purpose)?;
        // Nothing is left of the old elements then, nor of their doubts.
        if layout.size() * self.loan.elements.dtype.size() == block.size {
            block.set_doubts(doubts);
        }
        Ok(())
    }

    /// The target's buffer, for an operation that writes at addresses.
    pub(super) fn table(&self) -> Term {
        Term::Table(self.loan.elements.clone())
    }

    /// Has `write` use the addresses of what is `listed`, once each is known to be right, which may wait. In a scope, a
    /// wrong one is negative instead.
    pub(super) fn at(&self, listed: Listed, write: impl FnOnce(Term) -> Result<()>) -> Result<()> {
        let engine = self.engine;
        let mut lists = Vec::new();
        let addresses = gather::addresses(engine, listed, |mut indices| {
            indices.elements = self.apart(indices.elements)?;
            lists.extend((!indices.is_checked).then(|| indices.clone()));
            Ok(Term::Elements(indices.elements))
        })?;
        if lists.is_empty()
            || !engine.is_in_a_scope()
            || checks::must_not_wait(engine)
            || addresses.shape().contains(&0)
        {
            lists.iter().try_for_each(|indices| indices.must_lie_inside(engine))?;
            return write(addresses);
        }
        let skip = |addresses, indices: &Indices| {
            let is_outside = checks::begin_for_write(engine, indices.outside(engine)?, BAD_INDEX)?;
            apply(engine, &SKIP, DType::Long, [addresses, is_outside])
        };
        write(lists.iter().try_fold(addresses, skip)?)
    }

    /// `value` as `dtype`, for writes at `addresses`.
    pub(super) fn value_for(
        &self,
        addresses: &Term,
        value: &Operand,
        dtype: DType,
    ) -> Result<Term> {
        let value = match value {
            Operand::Array(array) => {
                Term::Elements(self.apart(trimmed(array, addresses.shape()).elements()?)?)
            }
            number => number.term(dtype)?,
        };
        shape::must_stretch(value.shape(), addresses.shape())?;
        convert(self.engine, value, dtype)
    }

    /// Writes `value` at `addresses` in the target's buffer.
    fn scatter(&self, addresses: Term, value: &Operand) -> Result<()> {
        let dtype = self.loan.elements.dtype;
        let value = self.value_for(&addresses, value, dtype)?;
        let store = if dtype == DType::Half { &STORE_HALF } else { &STORE };
        let stores = apply(self.engine, store, dtype, [self.table(), addresses, value])?;
        map::scatter(self.engine, &stores, "scatter")
    }
}

/// A new array with each of the `values`, which are no halves, at its own flat address. Those name each element once.
pub fn placed(values: &Array, addresses: &Array) -> Result<Array> {
    let engine = &values.engine;
    let out = Dense::new(engine, values.shape(), values.dtype())?;
    let operands = [Term::Table(out.elements.clone()), addresses.term()?, values.term()?];
    map::scatter(engine, &apply(engine, &STORE, values.dtype(), operands)?, "scatter")?;
    Ok(Array::new(engine, out))
}

/// Without the leading axes of length 1 that `target` has no room for, as NumPy assigns it.
fn trimmed(source: &Array, target: &[usize]) -> Array {
    let mut layout = source.layout.clone();
    while layout.shape.len() > target.len() && layout.shape[0] == 1 {
        layout.shape.remove(0);
        layout.strides.remove(0);
    }
    source.view(layout)
}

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
                    convert(engine, trimmed(source, view.shape()).term()?, dtype)
                }
                number => number.term(dtype),
            };
            if write_later(&view, values)? {
                return Ok(());
            }
            let target = Target::new(&view)?;
            match value {
                Operand::Array(source) => {
                    let values = target.operand(&trimmed(source, view.shape()))?;
                    target.write(convert(engine, values, dtype)?, "assign")
                }
                number => target.write(number.term(dtype)?, "fill"),
            }
        }
        (Selection::Masked(mask), Operand::Number(number)) => {
            let number = Term::number(dtype, *number)?;
            if write_later(array, || {
                apply(engine, &CHOOSE, dtype, [mask.term()?, number.clone(), array.term()?])
            })? {
                return Ok(());
            }
            let target = Target::new(array)?;
            let operands = [target.operand(&mask)?, number, target.operand(array)?];
            target.write(apply(engine, &CHOOSE, dtype, operands)?, "fill_where")
        }
        (Selection::Masked(mask), source) => {
            let every_address = Term::Iota(array.layout.clone());
            let every_address =
                Array::new(engine, map::evaluate(engine, &every_address, array.shape(), "arange")?);
            let addresses = select::select(&every_address, &mask)?;
            Target::new(array)?.scatter(addresses.term()?, source)
        }
        (Selection::Listed(listed), value) => {
            let target = Target::new(array)?;
            target.at(listed, |addresses| target.scatter(addresses, value))
        }
    }
}
