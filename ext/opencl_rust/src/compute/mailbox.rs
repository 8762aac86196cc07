//! Small results, such as the partials of a sum, read through pinned memory.
//!
//! Into ordinary memory, a GPU's read is quick only if it blocks, so it must first wait for the kernel
//! where interrupts are answered. Into pinned memory it is quick when queued straight behind the kernel.

use super::prelude::*;
use crate::cl::commands::buffers;
use crate::cl::region::Region;
use crate::cl::staging::{self, Mode};
use crate::runtime::unlocked::without_gvl;
use std::sync::Mutex;

const SIZE: usize = 16 << 10;

/// Empty before the first read, and while a thread is using the memory.
#[derive(Default)]
pub struct Mailbox(Mutex<Option<Arc<Region>>>);

/// The bytes of `span`, or `None` if they are to be read in the ordinary way.
pub fn fetch(engine: &Engine, span: Span) -> Result<Option<Vec<u8>>> {
    let (context, size) = (&engine.queue.context, span.size);
    let suits = !engine.serial && !context.platform.is_simulator() && (1..=SIZE).contains(&size);
    if !suits || staging::mode() == Mode::Off {
        return Ok(None);
    }
    cl::library::open()?;
    let kept = lock(&engine.mailbox.0).take();
    let region = match kept {
        Some(region) => Some(region),
        None => without_gvl(&Region::pinned(context, SIZE))?.ok(),
    };
    let Some(region) = region else { return Ok(None) };
    span.mem.use_on(&engine.queue)?;
    // After an interrupt the command keeps the memory, and the next read takes new.
    let submission = engine.submission()?.blocking(true).with_pinned(&region);
    submission.submit(&buffers::queued_read(&span))?;
    span.mem.first_write.must_not_have_failed()?;
    // SAFETY: the read has ended, it fits the region, and nothing else has the region.
    let bytes = unsafe { std::slice::from_raw_parts(region.address as *const u8, size) }.to_vec();
    *lock(&engine.mailbox.0) = Some(region);
    Ok(Some(bytes))
}
