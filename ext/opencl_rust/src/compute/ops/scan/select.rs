//! Stream compaction: the elements, or the indices, where a mask is set. The host waits for the first pass, whose
//! counts give the size of the result.

use crate::cl::base::Number;
use crate::compute::arrays::{Array, Dense, flush, transfer};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Extent, dtype};
use crate::compute::ops::operand::nonzero;
use crate::compute::ops::reduce::reducer::{Operator, Reducer};
use crate::compute::ops::scan::rows::{CHUNKS, RowScan};
use crate::compute::programs::ulong_arg;

template!(SELECT; includes: &[&CHUNKS], suffixes: &["", "_totals"],
    cpu: include_str!("select_cpu.cl"), gpu: include_str!("select_gpu.cl"));

/// Returns the elements of `array` where `mask` is not zero, as a flat array.
pub fn select(array: &Array, mask: &Array) -> Result<Array> {
    if mask.shape() != array.shape() {
        fault!(
            Argument,
            "the shapes {:?} and {:?} do not match: a mask has its array's",
            array.shape(),
            mask.shape()
        );
    }
    let source = array.dense()?;
    mask.engine.retrying(|| compact(mask, Some(&source), array.dtype()))
}

/// Returns the flat indices where `mask` is not zero, like NumPy's `flatnonzero`.
pub fn nonzero_indices(mask: &Array) -> Result<Array> {
    mask.engine.retrying(|| compact(mask, None, dtype::index_type(mask.size())))
}

/// Returns the elements of `source` where `mask` is set, or without a source, their indices. The result has `dtype`.
fn compact(mask: &Array, source: Option<&Dense>, dtype: DType) -> Result<Array> {
    let engine = &mask.engine;
    if mask.size() == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], dtype)?));
    }
    let counter = dtype::wrapping_type(dtype::index_type(mask.size()));
    let flags = nonzero(engine, mask.term()?, counter)?;
    let lowered = flush::reading(engine, &flags)?;
    let purpose = if source.is_some() { "select" } else { "where" };
    let mut key = KernelKey::new(&SELECT, purpose, Some(lowered.body()));
    Reducer::Plain(Operator::SUM).plug_into(&mut key, engine, counter, counter);
    key.define("BITS", dtype::c_bits_type(dtype));
    key.define("SELECT(index)", if source.is_some() { "source[offset + index]" } else { "index" });
    let extent = Extent { outer: 1, length: mask.size(), inner: 1 };
    let scan = RowScan::new(engine, lowered, engine.compiler.compile(key)?, extent, (1, counter))?;
    let counts = transfer::numbers(engine, scan.total_chunks()?)?;
    let kept: i128 = counts.into_iter().filter_map(Number::whole).sum();
    let out = Dense::new(engine, &[kept as usize], dtype)?;
    let source = source.unwrap_or(&out);
    scan.finish([out.arg(), ulong_arg(out.size()), source.arg(), ulong_arg(source.offset())])?;
    Ok(Array::new(engine, out))
}
