//! Large transfers through pinned memory.
//!
//! From pageable memory, a discrete device's driver reaches a fraction of the bus's speed, because one thread copies
//! everything through the driver's pinned buffer. Here the transfer is cut into pieces, and several threads each copy
//! pieces through two pinned slots (double buffering), so that copying on the host overlaps the DMA.
//!
//! ```text
//! one thread's part of a write
//! host:    copy piece 0 to slot A | copy piece 1 to slot B | copy piece 2 to slot A | ...
//! device:                         | write from slot A      | write from slot B      | ...
//! ```

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Direction, Event, Explain, HostBytes, Raw, Result, lock, refuse};
use crate::cl::commands::buffers;
use crate::cl::memory::{Mem, Span};
use crate::cl::objects::Device;
use crate::cl::queue::{EnqueueGuard, EnqueueTarget};
use crate::tables::constants::{
    CL_MEM_ALLOC_HOST_PTR, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
    CL_MEM_USE_HOST_PTR,
};
use crate::tables::errors::CL_OUT_OF_RESOURCES;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::sync::{Arc, LazyLock};

const SLOT_BYTES: usize = 2 << 20;
const SLOTS_PER_THREAD: usize = 2;
/// With the two constants above, this bounds a context's pinned memory at 64 MiB.
const MAX_THREADS: usize = 16;
pub const MIN_PIECE_BYTES: usize = 1 << 20;

/// Below these sizes the driver's own path is as fast.
const MIN_WRITE_BYTES: usize = 16 << 20;
const MIN_NON_BLOCKING_WRITE_BYTES: usize = 4 << 20;
const MIN_READ_BYTES: usize = 16 << 20;

/// The number of copying threads. A quarter of the cores is left to the driver's threads and the user's.
static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores - cores / 4).min(MAX_THREADS)
});

/// The pool of threads that help the calling thread. Starting them for each transfer would cost as much as moving 16
/// MiB.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads((*THREADS - 1).max(1));
    pool.thread_name(|_| "opencl-staging".into()).build().ok()
});

/// When transfers are staged.
#[derive(Clone, Copy, PartialEq)]
pub enum StagingMode {
    /// Where staging is expected to be faster.
    Auto,
    Off,
    /// On every device and at every size.
    Always,
}

impl StagingMode {
    pub const ALL: [Self; 3] = [Self::Auto, Self::Off, Self::Always];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Off => "off",
            Self::Always => "always",
        }
    }
}

static MODE: AtomicU8 = AtomicU8::new(StagingMode::Auto as u8);

pub fn mode() -> StagingMode {
    StagingMode::ALL[usize::from(MODE.load(Relaxed)) % StagingMode::ALL.len()]
}

pub fn set_mode(mode: StagingMode) {
    MODE.store(mode as u8, Relaxed);
}

/// Whether to stage a transfer of `size` bytes on `device`, for a buffer with `flags`.
#[inline]
pub fn should_stage(
    device: &Device,
    flags: u64,
    size: usize,
    direction: Direction,
    is_blocking: bool,
) -> bool {
    let (forbidding_flag, min_bytes) = match direction {
        Direction::ToDevice if is_blocking => (CL_MEM_HOST_READ_ONLY, MIN_WRITE_BYTES),
        Direction::ToDevice => (CL_MEM_HOST_READ_ONLY, MIN_NON_BLOCKING_WRITE_BYTES),
        Direction::ToHost => (CL_MEM_HOST_WRITE_ONLY, MIN_READ_BYTES),
    };
    if flags
        & (forbidding_flag | CL_MEM_HOST_NO_ACCESS | CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)
        != 0
    {
        return false;
    }
    match mode() {
        StagingMode::Off => false,
        StagingMode::Always => size > 1,
        StagingMode::Auto => size >= min_bytes && !device.unified && *THREADS >= 3,
    }
}

/// Writes all of a buffer that no queue has used yet.
pub fn fill_new_buffer(mem: &Arc<Mem>, memory: HostBytes) -> impl Blocking<Result<()>> {
    blocking(move || {
        let span = Span::whole(mem.clone());
        let host = memory.source(span.size)? as usize;
        // SAFETY: `memory` has the span's bytes, and is borrowed until the transfer has ended.
        unsafe { transfer(&span, host, Direction::ToDevice, &mem.context.device) }
    })
}

/// Does a whole blocking transfer without enqueueing a command, on a queue that was idle when its command count was
/// `count_before`. Returns `false`, and does nothing, if another command has been enqueued since.
pub fn transfer_at_once(
    guard: &EnqueueGuard,
    count_before: u64,
    span: &Span,
    memory: HostBytes,
    direction: Direction,
) -> impl Blocking<Result<bool>> {
    blocking(move || {
        let host = memory.for_transfer(direction, span.size)? as usize;
        // SAFETY: `memory` has the span's bytes, and is borrowed until the transfer has ended.
        let copy = || unsafe { transfer(span, host, direction, &guard.queue().device) };
        let outcome = guard.run_exclusively(count_before, || {
            catch_unwind(AssertUnwindSafe(copy)).unwrap_or_else(|_| panicked())
        });
        Ok(outcome.transpose().explain(|| buffers::describe(span))?.is_some())
    })
}

/// Does a whole transfer on the context's internal queue, and blocks until it is done.
///
/// # Safety
/// `host` has as many bytes as `span`, which stay in place, and can be written if they are the destination.
pub(in crate::cl) unsafe fn transfer(
    span: &Span,
    host: usize,
    direction: Direction,
    device: &Device,
) -> Result<()> {
    let context = &span.mem.context;
    let queue = context.private_queue(device)?;
    let target = EnqueueTarget::on(&queue, &context.platform);
    let mut staging_memory = lock(&context.staging_memory);
    if staging_memory.is_none() {
        *staging_memory = context.pin(device, *THREADS * SLOTS_PER_THREAD * SLOT_BYTES).ok();
    }
    let Some(pinned) = &*staging_memory else {
        // Pinned memory is scarce. Without it the transfer is only slower.
        // SAFETY: by the caller's contract, which holds until this has waited.
        let enqueued = unsafe { buffers::enqueue_transfer(&target, span, host as Raw, direction) }?;
        return enqueued.into_event()?.synchronize();
    };
    let piece_size =
        (span.size / (*THREADS * 4)).next_multiple_of(4096).clamp(MIN_PIECE_BYTES, SLOT_BYTES);
    let pieces =
        Pieces { span, host, direction, target, piece_size, next_start: AtomicUsize::new(0) };
    let slots_of = |thread: usize| pinned.address + thread * SLOTS_PER_THREAD * SLOT_BYTES;
    let Some(pool) = &*HELPERS else { return pieces.work(slots_of(0)) };
    let mut outcomes = vec![Ok(()); span.size.div_ceil(piece_size).clamp(1, *THREADS)];
    pool.in_place_scope(|scope| {
        // Thread 0 is the calling thread, so it starts last, after the helpers have been spawned.
        for (thread, outcome) in outcomes.iter_mut().enumerate().rev() {
            let pieces = &pieces;
            let slots = slots_of(thread);
            if thread == 0 {
                *outcome = pieces.work(slots);
            } else {
                scope.spawn(move |_| *outcome = pieces.work(slots));
            }
        }
    });
    outcomes.into_iter().collect()
}

/// The error for a copying thread that has panicked, and so left its bytes unmoved.
pub(super) fn panicked() -> Result<()> {
    refuse!(CL_OUT_OF_RESOURCES, "a thread of a staged transfer ended before its work did")
}

/// The state that the threads of one transfer share. Each thread claims the next piece until none is left.
struct Pieces<'a> {
    span: &'a Span,
    /// The address of the host memory, which [`transfer`]'s caller vouches for.
    host: usize,
    direction: Direction,
    target: EnqueueTarget<'a>,
    piece_size: usize,
    next_start: AtomicUsize,
}

/// A piece that the device is moving to or from a slot.
struct PendingPiece {
    event: Event,
    slot: usize,
    start: usize,
    size: usize,
}

impl Pieces<'_> {
    /// Moves pieces through the slots at the address `slots`, which no other thread uses.
    fn work(&self, slots: usize) -> Result<()> {
        let mut pending = VecDeque::with_capacity(SLOTS_PER_THREAD);
        let outcome = self.start_pieces(slots, &mut pending);
        // Even after a failure, no slot may be in use once the transfer has ended.
        pending.into_iter().map(|piece| self.finish(piece)).fold(outcome, Result::and)
    }

    /// Claims and enqueues pieces until none is left, waiting for a slot's previous piece before reusing the slot.
    fn start_pieces(&self, slots: usize, pending: &mut VecDeque<PendingPiece>) -> Result<()> {
        for slot in (0..SLOTS_PER_THREAD).map(|index| slots + index * SLOT_BYTES).cycle() {
            if pending.len() == SLOTS_PER_THREAD
                && let Some(oldest) = pending.pop_front()
            {
                self.finish(oldest)?;
            }
            let start = self.next_start.fetch_add(self.piece_size, Relaxed);
            if start >= self.span.size {
                break;
            }
            let size = self.piece_size.min(self.span.size - start);
            let piece = Span { offset: self.span.offset + start, size, ..self.span.clone() };
            // SAFETY: the piece lies in the host memory, and fits the slot, which is idle until `finish`.
            let enqueued = unsafe {
                if self.direction == Direction::ToDevice {
                    std::ptr::copy_nonoverlapping(
                        (self.host + start) as *const u8,
                        slot as *mut u8,
                        size,
                    );
                }
                buffers::enqueue_transfer(&self.target, &piece, slot as Raw, self.direction)
            }?;
            pending.push_back(PendingPiece { event: enqueued.into_event()?, slot, start, size });
            self.target.queue.flush().run()?;
        }
        Ok(())
    }

    /// Waits for the device, and for a read copies the piece out of its slot.
    fn finish(&self, PendingPiece { event, slot, start, size }: PendingPiece) -> Result<()> {
        event.synchronize()?;
        if self.direction == Direction::ToHost {
            // SAFETY: the device has filled the slot, and only this thread writes this piece of the host memory.
            unsafe { copy_non_temporal(slot as *const u8, (self.host + start) as *mut u8, size) };
        }
        Ok(())
    }
}

/// Copies with non-temporal stores on x86-64. For a piece this small, memcpy would first read the destination into the
/// cache.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
unsafe fn copy_non_temporal(from: *const u8, to: *mut u8, size: usize) {
    let head = to.align_offset(64).min(size);
    let end = if cfg!(target_arch = "x86_64") { head + (size - head) / 64 * 64 } else { head };
    // SAFETY: the three parts cover `size` bytes, and the middle one is aligned as its stores require.
    unsafe {
        std::ptr::copy_nonoverlapping(from, to, head);
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
            for offset in (head..end).step_by(16) {
                _mm_stream_si128(to.add(offset).cast(), _mm_loadu_si128(from.add(offset).cast()));
            }
            _mm_sfence();
        }
        std::ptr::copy_nonoverlapping(from.add(end), to.add(end), size - end);
    }
}
