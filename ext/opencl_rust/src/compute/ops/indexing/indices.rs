//! Brings lists of indices to the device, and sees that they lie inside their axes.

use crate::cl::base::Number;
use crate::compute::exec::{Dense, Elements, Engine, Term, apply, map, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Operation, run};
use crate::compute::ops::indexing::{List, out_of_range};
use crate::compute::ops::reduce;
use crate::compute::ops::scan::select;
use crate::vm::Result;

/// Whether index `$0` lies outside an axis of length `$1`.
static IS_OUTSIDE: Operation = Operation::new("", "($0 < 0 ? $1 + (ulong)$0 : (ulong)$0) >= $1");
/// Gives `$0`, and sets the flag `$2` if `$1` is true.
static WATCH: Operation = Operation::new("", "($1 ? ($2[0] = 1) : 0), $0");

/// Indices along an axis of `length`.
#[derive(Clone)]
pub struct Indices {
    pub elements: Elements,
    pub length: usize,
    /// Whether they are known to lie inside it.
    is_checked: bool,
}

impl Indices {
    pub fn new(engine: &Engine, list: List, length: usize) -> Result<Self> {
        let checked = |elements| Ok(Self { elements, length, is_checked: true });
        match list {
            List::OnHost { shape, .. } if shape.contains(&0) => {
                checked(Dense::new(engine, &shape, DType::Long)?.elements)
            }
            List::OnHost { shape, places } => {
                let mut bytes = Vec::with_capacity(8 * places.len());
                for index in places {
                    let Some(place) = run::place(index, length) else {
                        return out_of_range(index, length);
                    };
                    bytes.extend((place as i64).to_ne_bytes());
                }
                checked(Dense::table(engine, &bytes, DType::Long)?.part(0, &shape).elements)
            }
            List::OnDevice(places) if places.size() == 0 => {
                checked(Dense::new(engine, places.shape(), DType::Long)?.elements)
            }
            List::OnDevice(places) if places.is_mask() => {
                fault!(Type, "indices must be integers, not a mask; use x[mask] or mask.where")
            }
            List::OnDevice(places) if places.dtype().is_float() => {
                fault!(Type, "indices must be integers, not :{}", places.dtype().name())
            }
            List::OnDevice(places) => {
                Ok(Self { elements: places.computed()?, length, is_checked: false })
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

    fn outside(&self, engine: &Engine) -> Result<Term> {
        let operands = [Term::Elements(self.elements.clone()), Term::count(self.length)?];
        apply(engine, &IS_OUTSIDE, DType::UChar, operands)
    }

    /// Raises for the first that lies outside. It waits, unless they have been checked.
    pub fn must_lie_inside(&self, engine: &Engine) -> Result<()> {
        if self.is_checked {
            return Ok(());
        }
        let Some(first) = reduce::whole::first_true(engine, self.outside(engine)?)? else {
            return Ok(());
        };
        let culprit = map::densify(engine, self.elements.clone())?.part(first, &[1]);
        let index = transfer::numbers(engine, &culprit)?.into_iter().find_map(Number::whole);
        out_of_range(index.unwrap_or_default(), self.length)
    }
}

/// Checks indices in the kernel that reads by them, which saves a pass. That kernel holds them inside their axes.
#[derive(Default)]
pub struct IndexCheck {
    /// One byte, which is set if an index lies outside.
    flag: Option<Dense>,
    watched: Vec<Indices>,
}

impl IndexCheck {
    /// The indices, for that kernel.
    pub fn over(&mut self, engine: &Engine, places: Indices) -> Result<Term> {
        let term = Term::Elements(places.elements.clone());
        if places.is_checked {
            return Ok(term);
        }
        let flag = match self.flag.take() {
            Some(flag) => flag,
            None => map::evaluate(engine, &Term::integer(DType::UChar, 0)?, &[1], "fill")?,
        };
        let operands = [term, places.outside(engine)?, Term::Table(flag.elements.clone())];
        let watched = apply(engine, &WATCH, places.elements.dtype, operands)?;
        self.flag = Some(flag);
        self.watched.push(places);
        Ok(watched)
    }

    /// Waits for the kernel, and raises if it met an index outside.
    pub fn finish(&self, engine: &Engine) -> Result<()> {
        match &self.flag {
            Some(flag) if transfer::bytes(engine, flag)? != [0] => self.check_now(engine),
            _ => Ok(()),
        }
    }

    /// Checks the indices without that kernel.
    pub fn check_now(&self, engine: &Engine) -> Result<()> {
        self.watched.iter().try_for_each(|places| places.must_lie_inside(engine))
    }
}
