//! Reading, writing, copying and filling images.

use super::buffers::access;
use crate::api::prelude::*;
use crate::cl::geometry::{Picture, Triple};
use crate::cl::recording::Step;

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_image" => read / any,
        "_enqueue_write_image" => write / any,
        "_enqueue_fill_image" => fill / 5,
        "_enqueue_copy_image" => copy / 6,
        "_enqueue_copy_image_to_buffer" => copy_to_buffer / 6,
        "_enqueue_copy_buffer_to_image" => copy_from_buffer / 6,
    );
    Ok(())
}

/// A box of pixels that lies inside its image.
pub struct Window {
    pub image: Arc<Mem>,
    pub picture: Picture,
    pub origin: Triple,
    pub region: Triple,
}

impl Window {
    pub fn new(queue: &Queue, image: Value, corner: Value, size: Value) -> Result<Self> {
        let (image, origin) = (objects::mem(image, MemClass::Image)?, origin(corner, "origin")?);
        image.used_on(queue)?;
        let picture = Picture::of(&image)?;
        Ok(Self {
            region: picture.window(origin, optional(size, region)?)?,
            image,
            picture,
            origin,
        })
    }

    /// Its size when tightly packed.
    pub fn bytes(&self) -> usize {
        self.region.iter().product::<usize>() * self.picture.pixel
    }

    /// The image, the origin and the region, as C takes them.
    pub fn raw(&self) -> (Raw, *const usize, *const usize) {
        (self.image.raw(), self.origin.as_ptr(), self.region.as_ptr())
    }

    pub fn describe(&self) -> String {
        format!(
            "origin {:?}, region {:?}, image size {:?}",
            self.origin, self.region, self.picture.size
        )
    }
}

fn transfer(queue: &Queue, args: &[Value], to_device: bool) -> Result<Event> {
    let [image, memory, blocking, corner, size, row_pitch, slice_pitch, waits] =
        arguments(args, 8)?;
    let window = Window::new(queue, image, corner, size)?;
    let (row_pitch, slice_pitch) =
        (or_zero(row_pitch, "the row pitch")?, or_zero(slice_pitch, "the slice pitch")?);
    let command =
        Command::after(queue, if to_device { "write_image" } else { "read_image" }, waits)?;
    let host = Host::take(memory, access(to_device, blocking.to_bool()))?;
    let detail =
        || format!("{}, row pitch {row_pitch}, slice pitch {slice_pitch}", window.describe());
    let address = host
        .reach(window.picture.extent(window.region, row_pitch, slice_pitch)?)
        .map_err(|error| error.after(detail()))?;
    let (image, origin, region) = window.raw();
    command.blocking(blocking.to_bool()).carrying(window.bytes()).holding(host).submit(|slots| {
        let outcome = match to_device {
            true => enqueue!(
                slots,
                clEnqueueWriteImage(image, FALSE, origin, region, row_pitch, slice_pitch, address)
            ),
            false => enqueue!(
                slots,
                clEnqueueReadImage(image, FALSE, origin, region, row_pitch, slice_pitch, address)
            ),
        };
        outcome.explain(detail)
    })
}

fn read(This(queue): This<Queue>, args: &[Value]) -> Result<Event> {
    transfer(&queue, args, false)
}

fn write(This(queue): This<Queue>, args: &[Value]) -> Result<Event> {
    transfer(&queue, args, true)
}

/// Enqueues, or records, a command on a window.
fn perform(
    queue: &Queue,
    name: &str,
    waits: Value,
    window: Window,
    command: impl Fn(&cl::queue::Slots, &Window) -> cl::Result<()> + Send + Sync + 'static,
) -> Result<Option<Event>> {
    let prepared = Command::after(queue, name, waits)?.moving(window.bytes());
    prepared.perform(
        Step::other(move |slots| command(slots, &window).explain(|| window.describe())),
        String::new,
    )
}

fn fill(
    This(queue): This<Queue>,
    image: Value,
    color: Value,
    corner: Value,
    size: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let window = Window::new(&queue, image, corner, size)?;
    queue.context.platform.require((1, 2), "clEnqueueFillImage")?;
    // A depth is one float; any other colour is four 32-bit values.
    let [order, _] =
        info::one::<[u32; 2]>(source!(clGetImageInfo(window.image.raw(), IMAGE_FORMAT)))?;
    let mut color =
        host::small_value(color, Some(if order == DEPTH { 4 } else { 16 }), 16, "the fill colour")?;
    color.resize(16, 0);
    perform(&queue, "fill_image", waits, window, move |slots, window| {
        let (image, origin, region) = window.raw();
        let aligned = u128::from_ne_bytes(color.first_chunk().copied().unwrap_or_default());
        enqueue!(slots, clEnqueueFillImage(image, (&raw const aligned).cast(), origin, region))
    })
}

fn copy(
    This(queue): This<Queue>,
    from: Value,
    to: Value,
    from_corner: Value,
    to_corner: Value,
    size: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let (mut from, to) =
        (Window::new(&queue, from, from_corner, size)?, Window::new(&queue, to, to_corner, size)?);
    from.region = std::array::from_fn(|axis| from.region[axis].min(to.region[axis]));
    if from.picture.pixel != to.picture.pixel {
        refuse!(
            IMAGE_FORMAT_MISMATCH,
            "the images have pixels of {} and {} bytes",
            from.picture.pixel,
            to.picture.pixel
        );
    }
    perform(&queue, "copy_image", waits, from, move |slots, from| {
        let ((source, origin, region), (destination, target, _)) = (from.raw(), to.raw());
        enqueue!(slots, clEnqueueCopyImage(source, destination, origin, target, region))
    })
}

fn copy_to_buffer(
    This(queue): This<Queue>,
    image: Value,
    buffer: Value,
    corner: Value,
    size: Value,
    offset: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let window = Window::new(&queue, image, corner, size)?;
    let span = objects::span(buffer, &queue)?.part(
        or_zero(offset, "dst_offset")?,
        Some(window.bytes()),
        "the copy",
    )?;
    perform(&queue, "copy_image_to_buffer", waits, window, move |slots, window| {
        let (image, origin, region) = window.raw();
        enqueue!(
            slots,
            clEnqueueCopyImageToBuffer(image, span.mem.raw(), origin, region, span.offset)
        )
    })
}

fn copy_from_buffer(
    This(queue): This<Queue>,
    buffer: Value,
    image: Value,
    corner: Value,
    size: Value,
    offset: Value,
    waits: Value,
) -> Result<Option<Event>> {
    let window = Window::new(&queue, image, corner, size)?;
    let span = objects::span(buffer, &queue)?.part(
        or_zero(offset, "src_offset")?,
        Some(window.bytes()),
        "the copy",
    )?;
    perform(&queue, "copy_buffer_to_image", waits, window, move |slots, window| {
        let (image, origin, region) = window.raw();
        enqueue!(
            slots,
            clEnqueueCopyBufferToImage(span.mem.raw(), image, span.offset, origin, region)
        )
    })
}
