//! Brings elements to the host, and waits for them.

use crate::cl::base::{Direction, Number, library};
use crate::cl::commands::Step;
use crate::cl::memory::Span;
use crate::cl::program::Bytes;
use crate::compute::exec::{Dense, Engine, Flag, map};
use crate::runtime::Host;
use crate::runtime::transfer::{read_back, transfer};
use crate::vm::host_memory::lease::Access;
use crate::vm::{Result, values};

/// Reads `span`, which is not empty.
pub fn read_into(engine: &Engine, span: &Span, host: Host) -> Result<()> {
    read_unchecked(engine, span, host)?;
    must_have_no_alarm(engine)
}

fn read_unchecked(engine: &Engine, span: &Span, host: Host) -> Result<()> {
    span.mem.use_on(&engine.queue)?;
    transfer(engine.submission()?.blocking(true), span, host, Direction::ToHost)?;
    Ok(span.mem.must_be_sound()?)
}

pub fn bytes(engine: &Engine, dense: &Dense) -> Result<Vec<u8>> {
    let bytes = unchecked_bytes(engine, dense)?;
    must_have_no_alarm(engine)?;
    Ok(bytes)
}

fn unchecked_bytes(engine: &Engine, dense: &Dense) -> Result<Vec<u8>> {
    library::open()?;
    let span = dense.span();
    if span.size == 0 {
        return Ok(Vec::new());
    }
    if !engine.is_serial()
        && let Some(small) = read_back(engine.submission()?, &span)?
    {
        return Ok(small);
    }
    let string = values::blank_string(span.size)?;
    read_unchecked(engine, &span, Host::take(string, Access::Write)?)?;
    values::bytes(string, "the elements")
}

/// Raises, once, for a bad value that a kernel has met since the last look.
pub fn must_have_no_alarm(engine: &Engine) -> Result<()> {
    if engine.is_recording() {
        return Ok(());
    }
    for Flag { refusal, byte } in engine.alarm.take_due() {
        let byte = map::densify(engine, byte)?;
        if unchecked_bytes(engine, &byte)? != [0] {
            let clear = Step::Fill { span: byte.span(), pattern: Bytes::from_slice(&[0]) };
            engine.submission()?.perform(clear)?;
            return Err(refusal.fault(", in a replay or in work that waited for an event").into());
        }
    }
    Ok(())
}

pub fn numbers(engine: &Engine, dense: &Dense) -> Result<Vec<Number>> {
    let dtype = dense.dtype();
    let bytes = bytes(engine, dense)?;
    Ok(bytes.chunks_exact(dtype.size()).filter_map(|element| dtype.decode(element)).collect())
}
