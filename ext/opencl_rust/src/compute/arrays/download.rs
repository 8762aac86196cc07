//! Copies the bytes of a buffer to the host, and waits for them. Deferred errors are not raised here, but in
//! `transfer.rs`.

use crate::cl::base::{Direction, library};
use crate::cl::memory::Span;
use crate::compute::error::Result;
use crate::compute::programs::Launcher;
use crate::runtime::HostMemory;
use crate::runtime::transfer::{SmallRead, transfer};
use crate::vm::host_memory::lease::Access;
use crate::vm::values;

/// Reads `span`, which is not empty, into the host memory `host`.
pub fn into_host(launcher: &Launcher, span: &Span, host: HostMemory) -> Result<()> {
    span.mem.use_on(&launcher.queue)?;
    transfer(launcher.submission()?.blocking(true), span, host, Direction::ToHost)?;
    Ok(span.mem.must_be_valid()?)
}

/// Reads `span` into a new vector.
pub fn bytes(launcher: &Launcher, span: Span) -> Result<Vec<u8>> {
    Ok(bytes_before(launcher, span, || Ok(()))?.0)
}

/// [`bytes`], with the result of `work`. `work` runs before the wait, so that what it enqueues keeps the device busy
/// meanwhile.
pub fn bytes_before<T>(
    launcher: &Launcher,
    span: Span,
    work: impl FnOnce() -> Result<T>,
) -> Result<(Vec<u8>, T)> {
    library::open()?;
    if span.size == 0 {
        return Ok((Vec::new(), work()?));
    }
    if !launcher.is_cpu_variant()
        && let Some(read) = SmallRead::begin(launcher.submission()?, span.clone())?
    {
        let outcome = work()?;
        return Ok((read.bytes()?, outcome));
    }
    let outcome = work()?;
    let string = values::blank_string(span.size)?;
    into_host(launcher, &span, HostMemory::take(string, Access::Write)?)?;
    Ok((values::bytes(string, "the elements")?, outcome))
}
