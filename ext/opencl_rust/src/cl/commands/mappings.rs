//! Mapping buffers and images into the host's address space.

use crate::cl::base::library::create;
use crate::cl::base::{Explain, HasRaw, HostBytes, refuse};
use crate::cl::commands::Pitches;
use crate::cl::memory::{Backing, Mem, Region, Span, Window};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label};
use crate::tables::constants::CL_FALSE;
use crate::tables::errors::CL_INVALID_VALUE;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

/// The result of a map command. The mapped bytes are valid once the command has ended.
pub struct Mapped {
    /// The mapped memory, which keeps the memory object alive.
    pub region: Arc<Region>,
    pub pitches: Pitches,
}

/// Maps `span`, and puts the mapping into `result`.
pub fn map_buffer(span: &Span, flags: u64, result: &OnceLock<Mapped>) -> impl Command {
    command(Label::with_host_bytes("map_buffer", span.size), move |target| {
        let Span { mem, offset, size, .. } = span;
        if *size == 0 {
            refuse!(CL_INVALID_VALUE, "the mapping has a size of 0");
        }
        let mut address = null_mut();
        // SAFETY: the buffer is live, and the span lies inside it.
        let enqueued = unsafe {
            target.call(|queue, count, waits, event| {
                address = create!(clEnqueueMapBuffer(
                    queue,
                    mem.raw(),
                    CL_FALSE,
                    flags,
                    *offset,
                    *size,
                    count,
                    waits,
                    event
                ))?;
                Ok(())
            })
        };
        let enqueued =
            enqueued.explain(|| format!("offset {offset}, size {size}, map flags {flags:#x}"))?;
        // SAFETY: the driver has just mapped that many bytes there.
        let region =
            unsafe { Region::new(&mem.context, address, *size, Backing::Mapping(mem.clone())) };
        result.get_or_init(|| Mapped { region, pitches: Pitches::default() });
        Ok(enqueued)
    })
}

/// Maps `window`, and puts the mapping into `result`.
pub fn map_image(window: &Window, flags: u64, result: &OnceLock<Mapped>) -> impl Command {
    command(Label::with_host_bytes("map_image", window.bytes()), move |target| {
        let Window { image, origin, region, geometry } = window;
        let mut address = null_mut();
        let mut pitches = Pitches::default();
        // SAFETY: the window lies inside its live image, and both pitch pointers are valid.
        let enqueued = unsafe {
            target.call(|queue, count, waits, event| {
                address = create!(clEnqueueMapImage(
                    queue,
                    image.raw(),
                    CL_FALSE,
                    flags,
                    origin.as_ptr(),
                    region.as_ptr(),
                    &raw mut pitches.row,
                    &raw mut pitches.slice,
                    count,
                    waits,
                    event
                ))?;
                Ok(())
            })
        };
        let enqueued = enqueued.explain(|| window.to_string())?;
        let size = geometry.extent(*region, pitches.row, pitches.slice)?;
        // SAFETY: the driver has just mapped the window there, with these pitches.
        let region =
            unsafe { Region::new(&image.context, address, size, Backing::Mapping(image.clone())) };
        result.get_or_init(|| Mapped { region, pitches });
        Ok(enqueued)
    })
}

/// Ends the mapping of `mem` that begins at `pointer`.
pub fn unmap(mem: &Mem, pointer: HostBytes) -> impl Command {
    command(Label::named("unmap_mem_object"), move |target| {
        let address = pointer.source(0)?;
        // SAFETY: the object is live, and the driver looks the address up among its mappings.
        unsafe { enqueue!(target, clEnqueueUnmapMemObject(mem.raw(), address)) }
            .explain(|| "the pointer must come from mapping this object".into())
    })
}
