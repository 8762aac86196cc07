//! Brings elements to the host, and waits for them.

use crate::cl::base::{Direction, Number, library};
use crate::cl::commands::Step;
use crate::cl::memory::Span;
use crate::cl::program::Bytes;
use crate::compute::exec::{Alarm, Dense, Elements, Engine, Flag, Scope, alarm, map};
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
    must_be_silent(engine, &engine.alarm, ", in a replay or in work that waited for an event")?;
    Scope::all_current(engine).iter().try_for_each(|scope| scope.must_have_met_no_bad_value())
}

/// `remark` ends the message.
pub(super) fn must_be_silent(engine: &Engine, flags: &Alarm, remark: &str) -> Result<()> {
    let mut first = None;
    for Flag { refusal, byte } in flags.take_due() {
        if take_flag(engine, byte)? {
            first.get_or_insert(refusal);
        }
    }
    first.map_or(Ok(()), |refusal| Err(refusal.fault(remark).into()))
}

/// Waits for a byte, says whether it was set, and clears it.
pub fn take_flag(engine: &Engine, byte: Elements) -> Result<bool> {
    let byte = map::densify(engine, byte)?;
    let is_set = unchecked_bytes(engine, &byte)? != [0];
    if is_set {
        engine
            .submission()?
            .perform(Step::Fill { span: byte.span(), pattern: Bytes::from_slice(&[0]) })?;
    } else {
        alarm::spare(engine, byte.elements);
    }
    Ok(is_set)
}

pub fn numbers(engine: &Engine, dense: &Dense) -> Result<Vec<Number>> {
    let dtype = dense.dtype();
    let bytes = bytes(engine, dense)?;
    Ok(bytes.chunks_exact(dtype.size()).filter_map(|element| dtype.decode(element)).collect())
}
