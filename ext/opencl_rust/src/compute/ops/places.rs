//! Brings lists of places to the device, and sees that they lie inside their axes.

use crate::cl::base::scalar::{Number, Scalar};
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::fusion::apply;
use crate::compute::exec::graph::{Elements, Term};
use crate::compute::exec::{map, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::operations::Operation;
use crate::compute::model::run;
use crate::compute::ops::index::{List, out_of_range};
use crate::compute::ops::reduce;
use crate::compute::ops::scan::select;
use crate::vm::base::Result;

/// Whether index `$0` lies outside an axis of length `$1`.
static IS_OUTSIDE: Operation = Operation::new("", "($0 < 0 ? $1 + (ulong)$0 : (ulong)$0) >= $1");
/// Gives `$0`, and sets the flag `$2` if `$1` is true.
static WATCH: Operation = Operation::new("", "($1 ? ($2[0] = 1) : 0), $0");

/// Places along an axis of `length`.
#[derive(Clone)]
pub struct Places {
    pub elements: Elements,
    pub length: usize,
    /// Whether they are known to lie inside it.
    is_checked: bool,
}

impl Places {
    pub fn new(engine: &Engine, list: List, length: usize) -> Result<Self> {
        let checked = |elements| Ok(Self { elements, length, is_checked: true });
        match list {
            List::OnHost { shape, .. } if shape.contains(&0) => {
                checked(Dense::new(engine, &shape, Scalar::Long)?.elements)
            }
            List::OnHost { shape, places } => {
                let mut bytes = Vec::with_capacity(8 * places.len());
                for index in places {
                    let Some(place) = run::place(index, length) else {
                        return out_of_range(index, length);
                    };
                    bytes.extend((place as i64).to_ne_bytes());
                }
                checked(Dense::table(engine, &bytes, Scalar::Long)?.part(0, &shape).elements)
            }
            List::OnDevice(places) if places.size() == 0 => {
                checked(Dense::new(engine, places.shape(), Scalar::Long)?.elements)
            }
            List::OnDevice(places) if places.is_mask() => {
                fault!(Type, "indices must be integers, not a mask; use x[mask] or mask.where")
            }
            List::OnDevice(places) if places.scalar().is_float() => {
                fault!(Type, "indices must be integers, not :{}", places.scalar().name())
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
        apply(engine, &IS_OUTSIDE, Scalar::UChar, operands)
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

/// Checks places in the kernel that reads by them, which saves a pass. That kernel holds them inside their axes.
#[derive(Default)]
pub struct Watch {
    /// One byte, which is set if a place lies outside.
    flag: Option<Dense>,
    watched: Vec<Places>,
}

impl Watch {
    /// The places, for that kernel.
    pub fn over(&mut self, engine: &Engine, places: Places) -> Result<Term> {
        let term = Term::Elements(places.elements.clone());
        if places.is_checked {
            return Ok(term);
        }
        let flag = match self.flag.take() {
            Some(flag) => flag,
            None => map::evaluate(engine, &Term::integer(Scalar::UChar, 0)?, &[1], "fill")?,
        };
        let operands = [term, places.outside(engine)?, Term::Table(flag.elements.clone())];
        let watched = apply(engine, &WATCH, places.elements.scalar, operands)?;
        self.flag = Some(flag);
        self.watched.push(places);
        Ok(watched)
    }

    /// Waits for the kernel, and raises if it met a place outside.
    pub fn finish(&self, engine: &Engine) -> Result<()> {
        match &self.flag {
            Some(flag) if transfer::bytes(engine, flag)? != [0] => self.check_now(engine),
            _ => Ok(()),
        }
    }

    /// Checks the places without that kernel.
    pub fn check_now(&self, engine: &Engine) -> Result<()> {
        self.watched.iter().try_for_each(|places| places.must_lie_inside(engine))
    }
}
