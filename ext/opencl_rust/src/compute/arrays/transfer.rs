//! Transfers of elements between host and device. A read waits for the elements, and first raises any deferred error
//! that they depend on.

use crate::cl::base::{Direction, Number};
use crate::cl::memory::Span;
use crate::compute::arrays::array::Array;
use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::{checks, download};
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::runtime::HostMemory;
use crate::runtime::transfer::transfer;
use crate::vm::host_memory::lease::Access;
use crate::vm::values;
use std::rc::Rc;

/// Uploads `host` into `dense`, which is new and not empty.
pub fn write(engine: &Engine, dense: &Dense, host: HostMemory, is_blocking: bool) -> Result<()> {
    let span = dense.span();
    span.mem.use_on(&engine.queue)?;
    span.mem.note_write(&engine.queue);
    let submission = engine.submission()?.blocking(is_blocking);
    let event = transfer(submission, &span, host, Direction::ToDevice)?.event;
    Ok(span.mem.first_write.note(event.as_ref(), &engine.queue)?)
}

/// [`Dense::table`] for a table that is used once. On a GPU it uploads into a pooled buffer, which is quicker than
/// having the driver create one.
pub fn temporary_table(engine: &Engine, bytes: &[u8], dtype: DType) -> Result<Dense> {
    if engine.queue.device.is_cpu() {
        return Dense::table(engine, bytes, dtype);
    }
    let table = Dense::new(engine, &[bytes.len() / dtype.size()], dtype)?;
    write(engine, &table, HostMemory::take(values::binary(bytes), Access::Read)?, false)?;
    table.block.is_being_written.set(false);
    Ok(table)
}

/// Uploads `numbers` as a one-dimensional array of `dtype`, by [`temporary_table`].
pub fn list(engine: &Rc<Engine>, numbers: &[Number], dtype: DType) -> Result<Array> {
    let mut bytes = vec![0; numbers.len() * dtype.size()];
    for (number, element) in numbers.iter().zip(bytes.chunks_exact_mut(dtype.size())) {
        dtype::encode(dtype, *number, element)?;
    }
    let dense = if bytes.is_empty() {
        Dense::new(engine, &[0], dtype)?
    } else {
        temporary_table(engine, &bytes, dtype)?
    };
    Ok(Array::new(engine, dense))
}

/// Reads `span`, which is not empty and is part of a classic Buffer, so that it has no deferred checks.
pub fn read_span(engine: &Engine, span: &Span, host: HostMemory) -> Result<()> {
    download::into_host(engine, span, host)
}

/// Reads `dense`, which is not empty, into the host memory `host`.
pub fn read_into(engine: &Engine, dense: &Dense, host: HostMemory) -> Result<()> {
    checks::must_be_cleared(engine, &dense.block.deferred_checks())?;
    download::into_host(engine, &dense.span(), host)
}

pub fn bytes(engine: &Engine, dense: &Dense) -> Result<Vec<u8>> {
    checks::must_be_cleared(engine, &dense.block.deferred_checks())?;
    download::bytes(engine, dense.span())
}

pub fn numbers(engine: &Engine, dense: &Dense) -> Result<Vec<Number>> {
    let dtype = dense.dtype();
    let bytes = bytes(engine, dense)?;
    Ok(bytes.chunks_exact(dtype.size()).filter_map(|element| dtype.decode(element)).collect())
}
