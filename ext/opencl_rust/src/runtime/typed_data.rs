//! Keeps a command from taking the bits of numbers as numbers of another type.
//!
//! Arrays and vectors know their type. Strings, pointers and Buffers are plain bytes, and go with anything.

use crate::cl::base::scalar::Scalar;
use crate::cl::memory::{ImageFormat, Span, geometry};
use crate::runtime::{Vector, host_types};
use crate::vm::Result;
use crate::vm::base::raise;
use magnus::Value;

/// The type of the numbers in host memory, or of their parts. `None` for plain bytes.
pub fn scalar_of(memory: Value) -> Result<Option<Scalar>> {
    match Vector::by_ancestry(memory) {
        Some(vector) => Ok(Some(vector.numeric().scalar)),
        None => Ok(host_types::element_type(memory)?.map(Scalar::part)),
    }
}

/// Integers of one size go together, as for a kernel's pointer, since NArray has few unsigned types.
fn are_alike(one: Scalar, other: Scalar) -> bool {
    one == other || (one.size() == other.size() && !one.is_float() && !other.is_float())
}

fn must_be_alike(array: Option<Scalar>, other: Option<Scalar>, what: &str) -> Result<()> {
    match array.zip(other) {
        Some((array, other)) if !are_alike(array, other) => raise!(
            exception_type_error,
            "the array holds :{} and {what} :{}, and this command moves bits. Convert the numbers with \
             x.astype(:{}), or pass x.buffer for the bits",
            array.name(),
            other.name(),
            other.name()
        ),
        _ => Ok(()),
    }
}

/// For a transfer between `span` and host `memory`, or a fill with that as its pattern.
#[inline]
pub fn must_suit_host(span: &Span, memory: Value) -> Result<()> {
    match span.scalar() {
        None => Ok(()),
        own => must_be_alike(own, scalar_of(memory)?, "the host memory"),
    }
}

/// For a copy.
#[inline]
pub fn must_suit_each_other(source: &Span, destination: &Span) -> Result<()> {
    must_be_alike(source.scalar(), destination.scalar(), "the destination")
}

/// For pixels that come from an array of `given`, or go to one. One integer may stand for a whole pixel of integers.
pub fn must_suit_pixels(given: Option<Scalar>, format: ImageFormat) -> Result<()> {
    let Some((given, channel)) = given.zip(geometry::channel_scalar(format.channel_type)) else {
        return Ok(());
    };
    let is_whole_pixel = !given.is_float()
        && !channel.is_float()
        && geometry::pixel_size(format.order, format.channel_type) == Some(given.size());
    if !are_alike(given, channel) && !is_whole_pixel {
        raise!(
            exception_type_error,
            "the image's channels are stored as :{0}, and the array holds :{1}. Convert the numbers with \
             x.astype(:{0}), or pass x.to_binary for the bits",
            channel.name(),
            given.name()
        );
    }
    Ok(())
}

/// [`must_suit_pixels`] for host memory in the classic API. There an NArray of bytes is the usual plain memory, and one
/// of shorts the only way to hold halves.
pub fn must_suit_host_pixels(memory: Value, format: ImageFormat) -> Result<()> {
    let has_halves = geometry::channel_scalar(format.channel_type) == Some(Scalar::Half);
    let is_plain = |given: &Scalar| given.size() == 1 || (has_halves && given.size() == 2);
    must_suit_pixels(scalar_of(memory)?.filter(|given| !is_plain(given)), format)
}
