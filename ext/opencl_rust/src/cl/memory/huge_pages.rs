//! Large buffers for a CPU's driver, in memory for which Linux is asked to use huge pages.
//!
//! The first write to each new page causes a page fault. With pages of 4 KiB, filling a new array takes several times
//! as long as computing it, and a walk down the columns of a matrix misses the TLB at each step.

use crate::cl::base::{Blocking, HostBytes, Raw, Result};
use crate::cl::memory::{BufferRequest, Mem};
use crate::cl::objects::{Context, Properties};
use crate::tables::constants::{CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::Arc;

const HUGE_PAGE: usize = 2 << 20;

/// An allocation aligned to a huge page, freed on drop.
struct Pages {
    start: NonNull<u8>,
    layout: Layout,
}

impl Pages {
    /// Allocates `size` bytes, which must not be 0, and advises Linux to back them with huge pages.
    fn new(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size, HUGE_PAGE).ok()?;
        // SAFETY: the size is not 0.
        let start = NonNull::new(unsafe { std::alloc::alloc(layout) })?;
        #[cfg(target_os = "linux")]
        // SAFETY: the range is ours, and this advice changes none of its bytes. A refusal costs only speed.
        unsafe {
            libc::madvise(start.as_ptr().cast(), size, libc::MADV_HUGEPAGE);
        }
        Some(Self { start, layout })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` has allocated it with this layout.
        unsafe { std::alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

extern "C" fn free_pages(_: Raw, pages: Raw) {
    // SAFETY: `buffer` has made this pointer from a Box, and the driver calls this once.
    drop(unsafe { Box::from_raw(pages.cast::<Pages>()) });
}

/// Creates a buffer as [`Mem::buffer`] does, but in huge pages if it is large and the driver computes in host memory.
pub fn buffer(context: &Arc<Context>, size: usize) -> Result<Mem> {
    let is_served = cfg!(target_os = "linux")
        && size >= HUGE_PAGE
        && context.platform.quirks.computes_in_host_memory
        && context.devices.iter().all(|device| device.is_cpu());
    let Some(pages) = is_served.then(|| Pages::new(size)).flatten() else {
        return Mem::buffer(context, size);
    };
    let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
    let request = BufferRequest { context, flags, size, properties: &Properties::default() };
    // SAFETY: the pages have `size` bytes, and are freed only once the driver has destroyed the buffer.
    let mut buffer = unsafe {
        request.create(Some(HostBytes::new(pages.start.as_ptr() as usize, Some(size), true)))
    }
    .run()?;
    // If the driver takes no callback, the pages are never freed, since it may still use them.
    buffer.set_destructor(free_pages, Box::into_raw(Box::new(pages)) as usize)?;
    // The pages are not the user's memory, so hide `USE_HOST_PTR`: its special handling does not apply.
    (buffer.flags, buffer.host_address) = (CL_MEM_READ_WRITE, 0);
    Ok(buffer)
}
