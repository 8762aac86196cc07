//! `Compute#reduce` and `#scan`: a user's associative operator on `a` and `b`, which keeps their order.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term};
use crate::compute::codegen::tokens::renamed;
use crate::compute::codegen::user_code::{UserCode, Written};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, Shape, dtype, shape};
use crate::compute::ops::elementwise::makers;
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::reducer::Reducer;
use crate::compute::ops::reduce::{Axes, Reduced};
use crate::compute::ops::scan::scanner::Scanner;

pub struct UserOperator {
    /// The C of `opencl_rust_join` and `opencl_rust_identity`, which `ordered.cl` calls.
    text: String,
    identity: Number,
    /// The type that values travel in between those calls. Rusticl loses bytes in structs.
    work: DType,
}

impl UserOperator {
    /// For elements of type `own`, which `a`, `b` and the result have too.
    pub fn new(code: UserCode, identity: Number, own: DType) -> Result<Self> {
        dtype::must_be_real("an operator", own)?;
        let work = dtype::computed(own).max(DType::Int);
        let kind = if own == DType::Bool { "bool" } else { dtype::in_c(own) };
        let uses_doubles = own == DType::Double || code.named_types().contains(&DType::Double);
        let Written { definitions, expression } =
            code.write(&[("a", kind), ("b", kind)], kind, uses_doubles);
        let mut bytes = [0; 16];
        dtype::encode(own, identity, &mut bytes)?;
        dtype::encode(work, own.decode(&bytes).unwrap_or(identity), &mut bytes)?;
        let (bits, wide, [a, b]) =
            (u128::from_le_bytes(bytes) as u64, work.name(), ["a", "b"].map(renamed));
        let text = format!(
            "{}static {wide} opencl_rust_identity(void) {{ return as_{wide}(({}){bits}ul); }}\n\
             static {wide} opencl_rust_join({kind} {a}, {kind} {b}) {{ return ({kind})(\n#line 1 \"operator\"\n{expression}); }}\n",
            definitions.concat(),
            dtype::bits_in_c(work),
        );
        Ok(Self { text, identity, work })
    }

    fn scanner<'a>(&'a self, engine: &'a Engine, name: &'static str) -> Scanner<'a> {
        Scanner {
            engine,
            name,
            reducer: Reducer::Ordered,
            keeps_rising: false,
            users_text: &self.text,
        }
    }

    /// The array's elements as the working type, in a buffer. A user's map could else bring its helpers in a second time.
    fn values(&self, array: &Array) -> Result<Term> {
        convert(&array.engine, Term::Elements(array.computed()?), self.work)
    }

    /// Along `axis`, or else through all elements.
    pub fn scan(&self, array: &Array, axis: Option<usize>) -> Result<Array> {
        let (engine, shape) = (&array.engine, array.shape());
        let out = Dense::new(engine, shape, self.work)?;
        if array.size() > 0 {
            let extent = Extent::along(shape, axis.map_or(0..shape.len(), |axis| axis..axis + 1));
            let values = self.values(array)?;
            engine.retrying(|| self.scanner(engine, "scan").scan(&values, extent, &out))?;
        }
        Ok(Array::new(engine, converted(engine, out, array.dtype())?))
    }

    /// Several axes are gone through in row-major order.
    pub fn reduce(&self, array: &Array, axes: &Axes) -> Result<Reduced> {
        let listed = axes.of(array.rank());
        let length_left = |(axis, length): (usize, &usize)| {
            if listed.contains(&axis) { axes.are_kept.then_some(1) } else { Some(*length) }
        };
        let shape = Shape::from_iter(array.shape().iter().enumerate().filter_map(length_left));
        let totals = match array.size() {
            0 => makers::full(&array.engine, &[shape::size(&shape)], self.identity, array.dtype())?,
            _ => self.totals(array, &listed)?.cast(array.dtype())?,
        };
        Ok(if shape.is_empty() {
            Reduced::Number(Some(totals.item()?))
        } else {
            Reduced::Array(totals.reshape(&shape)?)
        })
    }

    /// Each pass leaves the totals of runs, until the axis has one.
    fn totals(&self, array: &Array, listed: &[usize]) -> Result<Array> {
        let (engine, rank) = (&array.engine, array.rank());
        let (array, axes) = match listed {
            [first, .., last] if last - first >= listed.len() => {
                (array.permute(&shape::order_ending_in(listed, rank)), rank - listed.len()..rank)
            }
            _ => (
                array.clone(),
                listed.first().map_or(0..rank, |first| *first..first + listed.len()),
            ),
        };
        let (mut values, mut extent) = (self.values(&array)?, Extent::along(array.shape(), axes));
        loop {
            let totals =
                engine.retrying(|| self.scanner(engine, "reduce").total_runs(&values, extent))?;
            extent.length = totals.size() / extent.lanes();
            if extent.length == 1 {
                return Ok(Array::new(engine, totals));
            }
            values = totals.term();
        }
    }
}
