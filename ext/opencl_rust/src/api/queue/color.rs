//! Reads the fill colour of `enqueue_fill_image`.

use crate::cl::base::scalar::Scalar;
use crate::cl::memory::{ImageFormat, geometry};
use crate::cl::program::{Bytes, arg};
use crate::runtime::{host, typed_data};
use crate::tables::constants::CL_DEPTH;
use crate::vm::Result;
use crate::vm::base::raise;
use magnus::Value;
use magnus::prelude::*;

/// The size of four doubles.
const MAX_COLOR_BYTES: usize = 32;

/// The colour as the bytes that the driver takes for this `format`. The values of a vector or an NArray are converted
/// to the format's colour type. Any other memory is taken as raw bytes.
pub fn read(color: Value, format: ImageFormat) -> Result<Bytes> {
    let count = if format.order == CL_DEPTH { 1 } else { 4 };
    let wanted = geometry::color_scalar(format.channel_type);
    let given = typed_data::scalar_of(color)?.unwrap_or(wanted);
    let bytes =
        host::small_value(color, Some(count * given.size()), MAX_COLOR_BYTES, "the fill colour")?;
    if given == wanted {
        return Ok(bytes);
    }
    let is_normalized = wanted == Scalar::Float
        && !geometry::channel_scalar(format.channel_type).is_some_and(Scalar::is_float);
    let mut converted = arg::zeroed_bytes(count * wanted.size());
    let numbers = bytes.chunks_exact(given.size()).filter_map(|channel| given.decode(channel));
    for (number, channel) in numbers.zip(converted.chunks_exact_mut(wanted.size())) {
        // A user who passes the integer 128 for a normalized channel means half brightness, and would get full
        // brightness.
        if is_normalized && !given.is_float() && number.to_f64().abs() > 1.0 {
            raise!(
                exception_type_error,
                "this image's channels go up to 1.0, and the fill colour is {}; divide it, and give a Float4",
                color.inspect()
            );
        }
        if wanted.encode(number, channel).is_none() {
            raise!(
                exception_type_error,
                "this image takes a fill colour of :{}, which does not hold {}",
                wanted.name(),
                color.inspect()
            );
        }
    }
    Ok(converted)
}
