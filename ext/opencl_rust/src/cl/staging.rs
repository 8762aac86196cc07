//! Large transfers through pinned memory.
//!
//! From ordinary memory a discrete device's driver reaches a fraction of the link's speed, because one
//! thread copies everything through its own pinned buffer. Here several threads each copy pieces
//! through two pinned slots, so that copying on the host overlaps the link's work.

use super::handle::{MemKind, QueueKind};
use super::queue::{self, enqueue, submit};
use super::{Context, Device, Event, Handle, Mem, Object, Raw, Result, lock, reaper, region};
use crate::tables::constants::*;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

const SLOT: usize = 2 << 20;
const SLOTS_PER_THREAD: usize = 2;
/// With the two above, this bounds a context's pinned memory at 64 MiB.
const MOST_THREADS: usize = 16;
const SMALLEST_PIECE: usize = 1 << 20;

/// Below these sizes the driver's own path is as fast.
const SMALLEST_WRITE: usize = 16 << 20;
const SMALLEST_NON_BLOCKING_WRITE: usize = 4 << 20;
const SMALLEST_READ: usize = 32 << 20;

/// A quarter of the cores is left to the driver's threads and the user's.
static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (cores - cores / 4).min(MOST_THREADS)
});

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Auto,
    Off,
    /// On every device and at every size.
    Always,
}

pub const MODES: [(&str, Mode); 3] =
    [("auto", Mode::Auto), ("off", Mode::Off), ("always", Mode::Always)];

static MODE: AtomicU8 = AtomicU8::new(Mode::Auto as u8);

pub fn mode() -> (&'static str, Mode) {
    MODES[usize::from(MODE.load(Relaxed)) % MODES.len()]
}

pub fn set_mode(mode: Mode) {
    MODE.store(mode as u8, Relaxed);
}

/// A copy between a buffer and host memory, which whoever makes it keeps in place until it ends.
#[derive(Clone)]
pub struct Transfer {
    pub mem: Arc<Mem>,
    pub offset: usize,
    pub host: usize,
    pub size: usize,
    pub to_device: bool,
}

impl Transfer {
    /// Enqueues the driver's own transfer of the same bytes.
    #[inline]
    pub fn enqueue(&self, slots: &queue::Slots) -> Result<()> {
        self.enqueue_part(slots, 0, self.size, self.host)
    }

    /// Enqueues the transfer of `size` bytes from `start`, to or from `host`.
    #[inline]
    pub fn enqueue_part(
        &self,
        slots: &queue::Slots,
        start: usize,
        size: usize,
        host: usize,
    ) -> Result<()> {
        let (mem, offset, host) = (self.mem.raw(), self.offset + start, host as Raw);
        match self.to_device {
            true => enqueue!(
                slots,
                clEnqueueWriteBuffer(mem, slots.blocking.into(), offset, size, host)
            ),
            false => {
                enqueue!(slots, clEnqueueReadBuffer(mem, slots.blocking.into(), offset, size, host))
            }
        }
    }
}

/// Whether staging a transfer of `size` bytes on `device`, for a buffer with `flags`, is worth it.
#[inline]
pub fn pays(device: &Device, flags: u64, size: usize, to_device: bool, blocking: bool) -> bool {
    let barred =
        MEM_HOST_NO_ACCESS | if to_device { MEM_HOST_READ_ONLY } else { MEM_HOST_WRITE_ONLY };
    let smallest = match (to_device, blocking) {
        (true, true) => SMALLEST_WRITE,
        (true, false) => SMALLEST_NON_BLOCKING_WRITE,
        (false, _) => SMALLEST_READ,
    };
    flags & (barred | MEM_USE_HOST_PTR | MEM_ALLOC_HOST_PTR) == 0
        && match mode().1 {
            Mode::Off => false,
            Mode::Always => size > 1,
            Mode::Auto => size >= smallest && !device.unified && *THREADS >= 3,
        }
}

/// A context's staging memory, taken on first need.
#[derive(Default)]
pub struct Stage {
    pinned: Mutex<Option<Pinned>>,
    /// A queue of our own for each device that has been staged to.
    queues: Mutex<Vec<(usize, Arc<Handle<QueueKind>>)>>,
}

/// Not a `Region`, which holds its context: the context owns this, and so would never be freed.
struct Pinned {
    mem: Handle<MemKind>,
    queue: Arc<Handle<QueueKind>>,
    address: usize,
}

impl Drop for Stage {
    fn drop(&mut self) {
        if let Ok(pinned) = self.pinned.get_mut()
            && let Some(Pinned { mem, queue, address }) = pinned.take()
        {
            reaper::MEMORY.run(move || drop(region::unmap(queue.raw(), mem.raw(), address as Raw)));
        }
    }
}

/// The context's own queue on `device`. Only commands that wait for nothing go on it.
pub fn private_queue(context: &Context, device: &Device) -> Result<Arc<Handle<QueueKind>>> {
    let mut queues = lock(&context.stage.queues);
    if let Some((_, queue)) = queues.iter().find(|(owner, _)| *owner == device.raw() as usize) {
        return Ok(queue.clone());
    }
    let queue = Arc::new(queue::create(context, device, 0, None)?);
    queues.push((device.raw() as usize, queue.clone()));
    Ok(queue)
}

/// Does the whole transfer now, and blocks until it is done.
pub fn run(transfer: &Transfer, device: &Device) -> Result<()> {
    let context = &transfer.mem.context;
    let queue = private_queue(context, device)?;
    let mut pinned = lock(&context.stage.pinned);
    if pinned.is_none() {
        *pinned = pin(context, &queue).ok();
    }
    let Some(pinned) = &*pinned else {
        // Pinned memory is scarce. Without it the transfer is only slower.
        return submit(queue.raw(), &[], |slots| transfer.enqueue(slots))?.synchronize();
    };
    let piece = (transfer.size / (*THREADS * 4)).next_multiple_of(4096).clamp(SMALLEST_PIECE, SLOT);
    let crew = Crew { transfer, queue: &queue, piece, next: AtomicUsize::new(0) };
    let slots = |member: usize| pinned.address + member * SLOTS_PER_THREAD * SLOT;
    std::thread::scope(|scope| {
        let hire = |member| {
            let (crew, slots) = (&crew, slots(member));
            std::thread::Builder::new().spawn_scoped(scope, move || crew.work(slots)).ok()
        };
        let helpers: Vec<_> =
            (1..transfer.size.div_ceil(piece).min(*THREADS)).filter_map(hire).collect();
        let own = crew.work(slots(0));
        let outcomes =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|_| panicked()));
        outcomes.fold(own, Result::and)
    })
}

/// The outcome of a copying thread that has panicked, and so left its bytes unmoved.
pub fn panicked() -> Result<()> {
    refuse!(OUT_OF_RESOURCES, "a thread of a staged transfer ended before its work did")
}

fn pin(context: &Context, queue: &Arc<Handle<QueueKind>>) -> Result<Pinned> {
    let size = *THREADS * SLOTS_PER_THREAD * SLOT;
    let mem = Handle::adopt(create!(clCreateBuffer(
        context.raw(),
        MEM_ALLOC_HOST_PTR,
        size,
        std::ptr::null_mut()
    ))?)?;
    let address = region::map(queue.raw(), mem.raw(), size)? as usize;
    Ok(Pinned { mem, queue: queue.clone(), address })
}

/// The threads of one transfer. Each takes the next piece until none is left.
struct Crew<'a> {
    transfer: &'a Transfer,
    queue: &'a Handle<QueueKind>,
    piece: usize,
    next: AtomicUsize,
}

/// A piece that the device is moving to or from a slot.
struct Moving {
    event: Event,
    slot: usize,
    start: usize,
    size: usize,
}

impl Crew<'_> {
    fn work(&self, slots: usize) -> Result<()> {
        let mut moving = VecDeque::with_capacity(SLOTS_PER_THREAD);
        let outcome = self.take_pieces(slots, &mut moving);
        // Even after a failure, no slot may be in use once the transfer has ended.
        moving.into_iter().map(|piece| self.land(piece)).fold(outcome, Result::and)
    }

    fn take_pieces(&self, slots: usize, moving: &mut VecDeque<Moving>) -> Result<()> {
        let transfer = self.transfer;
        for slot in (0..SLOTS_PER_THREAD).map(|index| slots + index * SLOT).cycle() {
            if moving.len() == SLOTS_PER_THREAD
                && let Some(oldest) = moving.pop_front()
            {
                self.land(oldest)?;
            }
            let start = self.next.fetch_add(self.piece, Relaxed);
            if start >= transfer.size {
                break;
            }
            let size = self.piece.min(transfer.size - start);
            if transfer.to_device {
                // SAFETY: the piece lies in the leased host memory, and fits this thread's idle slot.
                unsafe {
                    std::ptr::copy_nonoverlapping(
                        (transfer.host + start) as *const u8,
                        slot as *mut u8,
                        size,
                    )
                };
            }
            let event = submit(self.queue.raw(), &[], |slots| {
                transfer.enqueue_part(slots, start, size, slot)
            })?;
            moving.push_back(Moving { event, slot, start, size });
            call!(clFlush(self.queue.raw()))?;
        }
        Ok(())
    }

    fn land(&self, Moving { event, slot, start, size }: Moving) -> Result<()> {
        event.synchronize()?;
        if !self.transfer.to_device {
            // SAFETY: the device has filled the slot, and only this thread writes this piece of the lease.
            unsafe {
                copy_past_caches(slot as *const u8, (self.transfer.host + start) as *mut u8, size)
            };
        }
        Ok(())
    }
}

/// Copies without first reading the destination into the cache, as memcpy does for a piece this small.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
unsafe fn copy_past_caches(from: *const u8, to: *mut u8, size: usize) {
    let head = to.align_offset(64).min(size);
    let end = if cfg!(target_arch = "x86_64") { head + (size - head) / 64 * 64 } else { head };
    // SAFETY: the three parts cover `size` bytes, and the middle one is aligned as its stores require.
    unsafe {
        std::ptr::copy_nonoverlapping(from, to, head);
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
            for at in (head..end).step_by(16) {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
            _mm_sfence();
        }
        std::ptr::copy_nonoverlapping(from.add(end), to.add(end), size - end);
    }
}
