//! Reading, writing and copying 2D and 3D boxes of buffers.

use super::buffers::access;
use crate::api::prelude::*;
use crate::cl::geometry::{Layout, Triple};
use crate::cl::recording::Step;

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_read_buffer_rect" => read / any,
        "_enqueue_write_buffer_rect" => write / any,
        "_enqueue_copy_buffer_rect" => copy / any,
    );
    Ok(())
}

/// One box in two memories.
#[derive(Clone, Copy)]
struct Boxes {
    region: Triple,
    names: [&'static str; 2],
    layouts: [Layout; 2],
}

impl std::fmt::Display for Boxes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { region, names: [first, second], layouts: [one, other] } = self;
        write!(f, "region {region:?}; {first} {one}; {second} {other}")
    }
}

impl Boxes {
    /// `places` holds an origin, a row pitch and a slice pitch for each memory.
    fn new(
        queue: &Queue,
        size: Value,
        names: [&'static str; 2],
        places: [Value; 6],
    ) -> Result<Self> {
        queue.context.platform.require((1, 1), "a rectangular transfer")?;
        let layout = |side: usize| -> Result<Layout> {
            let name = |part| format!("the {} {part}", names[side]);
            Ok(Layout {
                origin: origin(places[3 * side], &name("origin"))?,
                row_pitch: or_zero(places[3 * side + 1], &name("row pitch"))?,
                slice_pitch: or_zero(places[3 * side + 2], &name("slice pitch"))?,
            })
        };
        Ok(Self { region: region(size)?, names, layouts: [layout(0)?, layout(1)?] })
    }

    /// Checks one side against the `length` of its memory, and returns the bytes that it reaches.
    fn fit(&self, side: usize, length: Option<usize>) -> cl::Result<usize> {
        let name = self.names[side];
        match (self.layouts[side].extent(self.region), length) {
            (Err(reason), _) => refuse!(INVALID_VALUE, "{self}: in the {name}, {reason}"),
            (Ok(extent), Some(length)) if extent > length => {
                refuse!(
                    INVALID_VALUE,
                    "{self}: the {name} is too small, with {length} bytes where {extent} are needed"
                )
            }
            (Ok(extent), _) => Ok(extent),
        }
    }

    /// Checks one side against `span`, and moves its origin to where the span begins.
    fn place(mut self, side: usize, span: &Span) -> cl::Result<Self> {
        self.fit(side, Some(span.size))?;
        self.layouts[side].origin[0] += span.offset;
        Ok(self)
    }

    fn bytes(&self) -> usize {
        self.region.iter().product()
    }
}

/// Calls one of the three functions, which all take two origins, the region and four pitches.
macro_rules! enqueue_boxes {
    ($slots:expr, $name:ident($($before:expr),*; $boxes:expr $(; $after:expr)?)) => {{
        let Boxes { region, layouts: [one, other], .. } = &$boxes;
        let outcome = enqueue!($slots, $name(
            $($before,)* one.origin.as_ptr(), other.origin.as_ptr(), region.as_ptr(),
            one.row_pitch, one.slice_pitch, other.row_pitch, other.slice_pitch $(, $after)?
        ));
        outcome.explain(|| $boxes.to_string())
    }};
}

fn transfer(queue: &Queue, args: &[Value], to_device: bool) -> Result<Event> {
    let [buffer, memory, size, blocking, places @ .., waits] = arguments::<11>(args, 11)?;
    let span = objects::span(buffer, queue)?;
    let boxes = Boxes::new(queue, size, ["buffer", "host memory"], places)?.place(0, &span)?;
    let command = Command::after(
        queue,
        if to_device { "write_buffer_rect" } else { "read_buffer_rect" },
        waits,
    )?;
    let host = Host::take(memory, access(to_device, blocking.to_bool()))?;
    let (mem, address) = (span.mem.raw(), host.reach(boxes.fit(1, host.length())?)?);
    command.blocking(blocking.to_bool()).carrying(boxes.bytes()).holding(host).submit(|slots| {
        match to_device {
            true => enqueue_boxes!(slots, clEnqueueWriteBufferRect(mem, FALSE; boxes; address)),
            false => enqueue_boxes!(slots, clEnqueueReadBufferRect(mem, FALSE; boxes; address)),
        }
    })
}

fn read(This(queue): This<Queue>, args: &[Value]) -> Result<Event> {
    transfer(&queue, args, false)
}

fn write(This(queue): This<Queue>, args: &[Value]) -> Result<Event> {
    transfer(&queue, args, true)
}

fn copy(This(queue): This<Queue>, args: &[Value]) -> Result<Option<Event>> {
    let [from, to, size, places @ .., waits] = arguments::<10>(args, 10)?;
    let (from, to) = (objects::span(from, &queue)?, objects::span(to, &queue)?);
    let boxes = Boxes::new(&queue, size, ["source", "destination"], places)?
        .place(0, &from)?
        .place(1, &to)?;
    let step = Step::other(
        move |slots| enqueue_boxes!(slots, clEnqueueCopyBufferRect(from.mem.raw(), to.mem.raw(); boxes)),
    );
    Command::after(&queue, "copy_buffer_rect", waits)?
        .moving(boxes.bytes())
        .perform(step, String::new)
}
