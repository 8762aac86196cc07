//! Small results, such as the partials of a sum, read through pinned memory.
//!
//! Into ordinary memory, a GPU's read is quick only if it blocks, so it must first wait for the kernel
//! where interrupts are answered. Into pinned memory it is quick when queued straight behind the kernel.

use crate::cl::commands::buffers;
use crate::cl::mem::Span;
use crate::cl::region::Region;
use crate::cl::staging::{self, Mode};
use crate::cl::sync::lock;
use crate::runtime::submission::Submission;
use crate::runtime::unlocked::without_gvl;
use crate::vm::base::Result;
use std::sync::{Arc, Mutex};

const SIZE: usize = 16 << 10;

/// Empty before the first read, and while a thread is using the memory.
#[derive(Default)]
pub struct Mailbox(Mutex<Option<Arc<Region>>>);

impl Mailbox {
    fn suits(span: &Span) -> bool {
        (1..=SIZE).contains(&span.size)
            && !span.mem.context.platform.is_simulator()
            && staging::mode() != Mode::Off
    }

    /// The bytes of `span`, or `None` if they are to be read in the ordinary way.
    pub fn fetch<'a>(
        &self,
        span: &Span,
        submission: impl FnOnce() -> Result<Submission<'a>>,
    ) -> Result<Option<Vec<u8>>> {
        if !Self::suits(span) {
            return Ok(None);
        }
        let kept = lock(&self.0).take();
        let region = match kept {
            Some(region) => Some(region),
            None => without_gvl(&Region::pinned(&span.mem.context, SIZE))?.ok(),
        };
        let Some(region) = region else { return Ok(None) };
        let submission = submission()?;
        span.mem.use_on(submission.queue)?;
        // After an interrupt the command keeps the memory, and the next read takes new.
        submission.blocking(true).with_pinned(&region).submit(&buffers::queued_read(span))?;
        span.mem.must_be_sound()?;
        // SAFETY: the read has ended, it fits the region, and nothing else has the region.
        let bytes =
            unsafe { std::slice::from_raw_parts(region.address as *const u8, span.size) }.to_vec();
        *lock(&self.0) = Some(region);
        Ok(Some(bytes))
    }
}
