//! Reading, writing and copying 2D and 3D boxes of buffers.

use crate::cl::base::{Direction, Explain, HasRaw, Result, refuse};
use crate::cl::commands::RecordableStep;
use crate::cl::memory::{RectLayout, Span, Triple};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label};
use crate::tables::constants::CL_FALSE;
use crate::tables::errors::CL_INVALID_VALUE;
use std::fmt;

/// A box and its position in two memories, in the order of the C arguments: the buffer or the source comes first.
#[derive(Clone, Copy)]
struct Boxes {
    region: Triple,
    first: BoxSide,
    second: BoxSide,
}

/// The box's position in one memory, and that memory's name for error messages.
#[derive(Clone, Copy)]
struct BoxSide {
    name: &'static str,
    layout: RectLayout,
}

impl fmt::Display for Boxes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { region, first, second } = self;
        write!(
            f,
            "region {region:?}; {} {}; {} {}",
            first.name, first.layout, second.name, second.layout
        )
    }
}

impl Boxes {
    /// Checks one side against the `length` of its memory, and returns the offset just past the box's last byte.
    fn extent(&self, side: BoxSide, length: Option<usize>) -> Result<usize> {
        let name = side.name;
        let extent = match side.layout.extent(self.region) {
            Ok(extent) => extent,
            Err(reason) => refuse!(CL_INVALID_VALUE, "{self}: in the {name}, {reason}"),
        };
        if let Some(length) = length.filter(|length| extent > *length) {
            refuse!(
                CL_INVALID_VALUE,
                "{self}: the {name} is too small, with {length} bytes where {extent} are needed"
            );
        }
        Ok(extent)
    }

    /// Checks one side against `span`, and gives its layout from the start of the span's buffer.
    fn layout_in(&self, side: BoxSide, span: &Span) -> Result<RectLayout> {
        self.extent(side, Some(span.size))?;
        let mut layout = side.layout;
        layout.origin[0] += span.offset;
        Ok(layout)
    }

    fn bytes(&self) -> usize {
        self.region.iter().product()
    }
}

/// Calls `clEnqueueReadBufferRect`, `clEnqueueWriteBufferRect` or `clEnqueueCopyBufferRect`. All three take two
/// origins, the region and four pitches, between the arguments `$before` and `$after`.
macro_rules! enqueue_boxes {
    ($target:expr, $name:ident($($before:expr),*; $one:expr, $other:expr, $region:expr $(; $after:expr)?)) => {
        enqueue!($target, $name(
            $($before,)* $one.origin.as_ptr(), $other.origin.as_ptr(), $region.as_ptr(),
            $one.row_pitch, $one.slice_pitch, $other.row_pitch, $other.slice_pitch $(, $after)?
        ))
    };
}

/// Moves a box of `region` between `span` and the command's host memory.
pub fn transfer(
    span: Span,
    in_buffer: RectLayout,
    in_host: RectLayout,
    region: Triple,
    direction: Direction,
) -> Result<impl Command> {
    span.mem.context.platform.require((1, 1), "a rectangular transfer")?;
    let boxes = Boxes {
        region,
        first: BoxSide { name: "buffer", layout: in_buffer },
        second: BoxSide { name: "host memory", layout: in_host },
    };
    let in_buffer = boxes.layout_in(boxes.first, &span)?;
    let name =
        if direction == Direction::ToDevice { "write_buffer_rect" } else { "read_buffer_rect" };
    Ok(command(Label::with_host_bytes(name, boxes.bytes()), move |target| {
        let memory = target.host(0)?;
        let host = memory.for_transfer(direction, boxes.extent(boxes.second, memory.length())?)?;
        let buffer = span.mem.raw();
        // SAFETY: the buffer is live, and the box lies inside both it and the target's host memory.
        let outcome = unsafe {
            match direction {
                Direction::ToDevice => {
                    enqueue_boxes!(target, clEnqueueWriteBufferRect(buffer, CL_FALSE; in_buffer, in_host, region; host))
                }
                Direction::ToHost => {
                    enqueue_boxes!(target, clEnqueueReadBufferRect(buffer, CL_FALSE; in_buffer, in_host, region; host))
                }
            }
        };
        outcome.explain(|| boxes.to_string())
    }))
}

/// Copies a box of `region` from one buffer to another.
pub fn copy(
    from: Span,
    in_source: RectLayout,
    to: Span,
    in_destination: RectLayout,
    region: Triple,
) -> Result<RecordableStep> {
    from.mem.context.platform.require((1, 1), "a rectangular transfer")?;
    let boxes = Boxes {
        region,
        first: BoxSide { name: "source", layout: in_source },
        second: BoxSide { name: "destination", layout: in_destination },
    };
    let source = boxes.layout_in(boxes.first, &from)?;
    let destination = boxes.layout_in(boxes.second, &to)?;
    Ok(RecordableStep::other(command(
        Label::with_bytes("copy_buffer_rect", boxes.bytes()),
        move |target| {
            // SAFETY: both buffers are live, and the box lies inside each.
            unsafe { enqueue_boxes!(target, clEnqueueCopyBufferRect(from.mem.raw(), to.mem.raw(); source, destination, region)) }
            .explain(|| boxes.to_string())
        },
    )))
}
