//! Type checks that keep a transfer, copy or fill from reinterpreting numbers as another type.
//!
//! Arrays and vectors know their element type. Strings, pointers and Buffers are plain bytes, compatible with any type.

use crate::cl::base::scalar::Scalar;
use crate::cl::memory::{ImageFormat, Span, geometry};
use crate::runtime::{Vector, host_types};
use crate::vm::Result;
use crate::vm::base::raise;
use magnus::Value;

/// The type of the numbers in host memory; for complex numbers, the type of their parts. `None` for plain bytes.
pub fn scalar_of(memory: Value) -> Result<Option<Scalar>> {
    match Vector::by_ancestry(memory) {
        Some(vector) => Ok(Some(vector.numeric().scalar)),
        None => Ok(host_types::element_type(memory)?.map(Scalar::part)),
    }
}

/// Whether two types are compatible. Integers of the same size are, as for a kernel's pointer argument, since NArray
/// has few unsigned types.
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

/// Raises unless `span` and host `memory` have compatible types, for a transfer or for a fill with `memory` as its
/// pattern.
#[inline]
pub fn must_suit_host(span: &Span, memory: Value) -> Result<()> {
    match span.scalar() {
        None => Ok(()),
        own => must_be_alike(own, scalar_of(memory)?, "the host memory"),
    }
}

/// Raises unless the source and destination of a copy have compatible types.
#[inline]
pub fn must_suit_each_other(source: &Span, destination: &Span) -> Result<()> {
    must_be_alike(source.scalar(), destination.scalar(), "the destination")
}

/// Raises unless an array of type `given` can hold pixels of `format`. One integer may hold a whole pixel of integer
/// channels.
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

/// [`must_suit_pixels`] for host memory in the classic API, with two exceptions: an NArray of bytes is commonly used as
/// plain memory, and an NArray of shorts is the only way to hold halves.
pub fn must_suit_host_pixels(memory: Value, format: ImageFormat) -> Result<()> {
    let has_halves = geometry::channel_scalar(format.channel_type) == Some(Scalar::Half);
    let is_plain = |given: &Scalar| given.size() == 1 || (has_halves && given.size() == 2);
    must_suit_pixels(scalar_of(memory)?.filter(|given| !is_plain(given)), format)
}
