//! `Compute#reduce` and `#scan`, with a user's associative operator on `a` and `b`. The operator need not be
//! commutative, so both use the scan kernels, which keep the elements in order.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, Engine, Term};
use crate::compute::codegen::tokens::renamed;
use crate::compute::codegen::user_code::{GeneratedCode, UserCode};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, dtype, shape};
use crate::compute::ops::elementwise::creation;
use crate::compute::ops::operand::{convert, converted};
use crate::compute::ops::reduce::reducer::Reducer;
use crate::compute::ops::reduce::{Axes, Reduced};
use crate::compute::ops::scan::scanner::Scanner;

/// A user's operator and its identity, as OpenCL C.
pub struct UserOperator {
    /// The definitions of `opencl_rust_join` and `opencl_rust_identity`, which `reducers/ordered.cl` calls.
    text: String,
    identity: Number,
    /// The type that holds values between those calls. It has at least 32 bits, since Rusticl loses bytes in structs.
    work: DType,
}

impl UserOperator {
    /// Writes the operator's C for elements of `element_type`, which is the type of `a`, `b` and the
    /// result.
    pub fn new(code: UserCode, identity: Number, element_type: DType) -> Result<Self> {
        dtype::must_be_real("an operator", element_type)?;
        let work = dtype::compute_type(element_type).max(DType::Int);
        let kind = if element_type == DType::Bool { "bool" } else { dtype::c_type(element_type) };
        let uses_doubles =
            element_type == DType::Double || code.named_types().contains(&DType::Double);
        let GeneratedCode { definitions, expression } =
            code.write(&[("a", kind), ("b", kind)], kind, uses_doubles);
        let mut bytes = [0; 16];
        dtype::encode(element_type, identity, &mut bytes)?;
        dtype::encode(work, element_type.decode(&bytes).unwrap_or(identity), &mut bytes)?;
        let (bits, wide, [a, b]) =
            (u128::from_le_bytes(bytes) as u64, work.name(), ["a", "b"].map(renamed));
        let text = format!(
            "{}static {wide} opencl_rust_identity(void) {{ return as_{wide}(({}){bits}ul); }}\n\
             static {wide} opencl_rust_join({kind} {a}, {kind} {b}) {{ return ({kind})(\n#line 1 \"operator\"\n{expression}); }}\n",
            definitions.concat(),
            dtype::c_bits_type(work),
        );
        Ok(Self { text, identity, work })
    }

    fn scanner<'a>(&'a self, engine: &'a Engine, name: &'static str) -> Scanner<'a> {
        Scanner {
            engine,
            name,
            reducer: Reducer::Ordered,
            is_monotonic: false,
            users_text: &self.text,
        }
    }

    /// Returns the array's elements as the working type. They are computed into a buffer first, since fusing a user's
    /// pending map could define the same helper functions twice.
    fn values(&self, array: &Array) -> Result<Term> {
        convert(&array.engine, Term::Elements(array.computed()?), self.work)
    }

    /// Returns the inclusive scan along `axis`, or without an axis, through all elements in row-major order.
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

    /// Reduces along `axes`. Several axes are traversed in row-major order.
    pub fn reduce(&self, array: &Array, axes: &Axes) -> Result<Reduced> {
        let listed = axes.resolve(array.rank());
        let shape = axes.result_shape(array.shape());
        let totals = match array.size() {
            0 => {
                creation::full(&array.engine, &[shape::size(&shape)], self.identity, array.dtype())?
            }
            _ => self.totals(array, &listed)?.cast(array.dtype())?,
        };
        Ok(if shape.is_empty() {
            Reduced::Number(Some(totals.item()?))
        } else {
            Reduced::Array(totals.reshape(&shape)?)
        })
    }

    /// Reduces the `listed` axes of an array that is not empty. Each pass replaces runs of elements by their totals,
    /// until one total is left for each result.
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
