//! Brings elements to the device, or to the host, which waits for them.

use crate::cl::base::{Direction, Number, library};
use crate::cl::commands::Step;
use crate::cl::memory::Span;
use crate::cl::program::Bytes;
use crate::compute::exec::{Alarm, Dense, Elements, Engine, Flag, Scope, alarm, map};
use crate::compute::model::DType;
use crate::runtime::Host;
use crate::runtime::transfer::{SmallRead, transfer};
use crate::vm::host_memory::lease::Access;
use crate::vm::{Result, values};

/// Gives `dense`, which is new and not empty, its elements.
pub fn write(engine: &Engine, dense: &Dense, host: Host, is_blocking: bool) -> Result<()> {
    let span = dense.span();
    span.mem.use_on(&engine.queue)?;
    span.mem.note_write(&engine.queue);
    let submission = engine.submission()?.blocking(is_blocking);
    let event = transfer(submission, &span, host, Direction::ToDevice)?.event;
    Ok(span.mem.first_write.note(event.as_ref(), &engine.queue)?)
}

/// [`Dense::table`] for one use. Outside a recording it spares a GPU's driver the making of a buffer.
pub fn passing_table(engine: &Engine, bytes: &[u8], dtype: DType) -> Result<Dense> {
    if engine.is_recording() || engine.queue.device.is_cpu() {
        return Dense::table(engine, bytes, dtype);
    }
    let table = Dense::new(engine, &[bytes.len() / dtype.size()], dtype)?;
    write(engine, &table, Host::take(values::binary(bytes), Access::Read)?, false)?;
    Ok(table)
}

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
    let bytes = end_reading(engine, dense, begin_reading(engine, dense)?)?;
    must_have_no_alarm(engine)?;
    Ok(bytes)
}

/// `None` if `dense` is to be read in the ordinary way.
fn begin_reading<'a>(engine: &'a Engine, dense: &Dense) -> Result<Option<SmallRead<'a>>> {
    library::open()?;
    if engine.is_serial() || dense.size() == 0 {
        return Ok(None);
    }
    SmallRead::begin(engine.submission()?, dense.span())
}

fn end_reading(engine: &Engine, dense: &Dense, begun: Option<SmallRead>) -> Result<Vec<u8>> {
    let span = match begun {
        Some(read) => return read.bytes(),
        None if dense.size() == 0 => return Ok(Vec::new()),
        None => dense.span(),
    };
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
    Ok(take_flag_before(engine, byte, || Ok(()))?.0)
}

/// [`take_flag`], and the outcome of `work`. What that enqueues keeps the device busy while the host waits.
pub fn take_flag_before<T>(
    engine: &Engine,
    byte: Elements,
    work: impl FnOnce() -> Result<T>,
) -> Result<(bool, T)> {
    let byte = map::densify(engine, byte)?;
    let begun = begin_reading(engine, &byte)?;
    let outcome = work()?;
    let is_set = end_reading(engine, &byte, begun)? != [0];
    if is_set {
        engine
            .submission()?
            .perform(Step::Fill { span: byte.span(), pattern: Bytes::from_slice(&[0]) })?;
    } else {
        alarm::spare(engine, byte.elements);
    }
    Ok((is_set, outcome))
}

pub fn numbers(engine: &Engine, dense: &Dense) -> Result<Vec<Number>> {
    let dtype = dense.dtype();
    let bytes = bytes(engine, dense)?;
    Ok(bytes.chunks_exact(dtype.size()).filter_map(|element| dtype.decode(element)).collect())
}
