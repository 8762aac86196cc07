//! Reading, writing, copying and filling images.

use crate::cl::base::{Direction, Explain, HasRaw, Result, refuse};
use crate::cl::commands::RecordableStep;
use crate::cl::memory::{Span, Window, image};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label};
use crate::tables::constants::CL_FALSE;
use crate::tables::errors::CL_IMAGE_FORMAT_MISMATCH;

/// The bytes between rows and between slices in host memory. 0 means tightly packed.
#[derive(Clone, Copy, Default)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

/// Moves the pixels of `window` to or from the command's host memory.
pub fn transfer(window: &Window, pitches: Pitches, direction: Direction) -> impl Command {
    let name = if direction == Direction::ToDevice { "write_image" } else { "read_image" };
    command(Label::with_host_bytes(name, window.bytes()), move |target| {
        let Pitches { row, slice } = pitches;
        let detail = || format!("{window}, row pitch {row}, slice pitch {slice}");
        let extent = window.geometry.extent(window.region, row, slice)?;
        let host = target
            .host(0)?
            .for_transfer(direction, extent)
            .map_err(|error| error.with_prefix(&detail()))?;
        let is_spaced_by_rows =
            image::is_spaced_by_rows(&window.image.context, window.geometry.kind);
        let [row, slice] = if is_spaced_by_rows { [row.max(slice), 0] } else { [row, slice] };
        let image = window.image.raw();
        let origin = window.origin.as_ptr();
        let region = window.region.as_ptr();
        // SAFETY: the window lies inside its live image, and the target's host memory has its extent.
        let outcome = unsafe {
            match direction {
                Direction::ToDevice => enqueue!(
                    target,
                    clEnqueueWriteImage(image, CL_FALSE, origin, region, row, slice, host)
                ),
                Direction::ToHost => enqueue!(
                    target,
                    clEnqueueReadImage(image, CL_FALSE, origin, region, row, slice, host)
                ),
            }
        };
        outcome.explain(detail)
    })
}

/// Fills `window` with a colour of up to four 32-bit values.
pub fn fill(window: Window, color: &[u8]) -> Result<RecordableStep> {
    window.image.context.platform.require((1, 2), "clEnqueueFillImage")?;
    // Drivers read the colour as a vector, so it must be aligned as one.
    let color =
        u128::from_ne_bytes(std::array::from_fn(|index| color.get(index).copied().unwrap_or(0)));
    Ok(RecordableStep::other(command(
        Label::with_bytes("fill_image", window.bytes()),
        move |target| {
            let Window { image, origin, region, .. } = &window;
            // SAFETY: the window lies inside its live image, and the driver copies the colour's 16 bytes.
            unsafe {
                enqueue!(
                    target,
                    clEnqueueFillImage(
                        image.raw(),
                        (&raw const color).cast(),
                        origin.as_ptr(),
                        region.as_ptr()
                    )
                )
            }
            .explain(|| window.to_string())
        },
    )))
}

/// Copies as much as both windows hold.
pub fn copy(mut from: Window, to: Window) -> Result<RecordableStep> {
    from.region = std::array::from_fn(|axis| from.region[axis].min(to.region[axis]));
    if from.geometry.pixel_bytes != to.geometry.pixel_bytes {
        refuse!(
            CL_IMAGE_FORMAT_MISMATCH,
            "the images have pixels of {} and {} bytes",
            from.geometry.pixel_bytes,
            to.geometry.pixel_bytes
        );
    }
    Ok(RecordableStep::other(command(
        Label::with_bytes("copy_image", from.bytes()),
        move |target| {
            // SAFETY: both images are live, and the region lies inside each from its origin.
            let outcome = unsafe {
                enqueue!(
                    target,
                    clEnqueueCopyImage(
                        from.image.raw(),
                        to.image.raw(),
                        from.origin.as_ptr(),
                        to.origin.as_ptr(),
                        from.region.as_ptr()
                    )
                )
            };
            outcome.explain(|| from.to_string())
        },
    )))
}

/// Copies `window` into `buffer`, from `offset` on.
pub fn copy_to_buffer(window: Window, buffer: Span, offset: usize) -> Result<RecordableStep> {
    let span = buffer.part(offset, Some(window.bytes()), "the copy")?;
    Ok(RecordableStep::other(command(
        Label::with_bytes("copy_image_to_buffer", span.size),
        move |target| {
            let Window { image, origin, region, .. } = &window;
            // SAFETY: both objects are live, the window lies inside the image, and the span inside the buffer.
            let outcome = unsafe {
                enqueue!(
                    target,
                    clEnqueueCopyImageToBuffer(
                        image.raw(),
                        span.mem.raw(),
                        origin.as_ptr(),
                        region.as_ptr(),
                        span.offset
                    )
                )
            };
            outcome.explain(|| window.to_string())
        },
    )))
}

/// Copies the bytes of `buffer` from `offset` on into `window`.
pub fn copy_from_buffer(buffer: Span, offset: usize, window: Window) -> Result<RecordableStep> {
    let span = buffer.part(offset, Some(window.bytes()), "the copy")?;
    Ok(RecordableStep::other(command(
        Label::with_bytes("copy_buffer_to_image", span.size),
        move |target| {
            let Window { image, origin, region, .. } = &window;
            // SAFETY: both objects are live, the window lies inside the image, and the span inside the buffer.
            let outcome = unsafe {
                enqueue!(
                    target,
                    clEnqueueCopyBufferToImage(
                        span.mem.raw(),
                        image.raw(),
                        span.offset,
                        origin.as_ptr(),
                        region.as_ptr()
                    )
                )
            };
            outcome.explain(|| window.to_string())
        },
    )))
}
