//! `Compute#image`, `#sampler` and `#read`: short ways to make images and samplers, and to download any memory object.

use crate::api::convert::boolean;
use crate::cl::base::Direction;
use crate::cl::commands::{Pitches, images};
use crate::cl::memory::{ImageFormat, ImageRequest, ImageShape, Mem, MemClass, Window, geometry};
use crate::cl::objects::{Sampler, SamplerSettings};
use crate::compute::arrays::Engine;
use crate::compute::model::{DType, shape};
use crate::compute::ruby::wrapper::try_array;
use crate::compute::ruby::{download, read};
use crate::runtime::{HostMemory, Usage, initial_memory, objects, typed_data};
use crate::tables::constants::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE,
    CL_ADDRESS_REPEAT, CL_BGRA, CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_FLOAT, CL_HALF_FLOAT,
    CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_R, CL_RG, CL_RGBA, CL_SIGNED_INT8, CL_SIGNED_INT16,
    CL_SIGNED_INT32, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::{self, Local, Result, methods, natives, object, values};
use magnus::Value;
use magnus::prelude::*;

/// A format's name is a channel order followed by a channel type, as in `:rgba8` or `:r32f`.
const CHANNEL_ORDERS: [(&str, u32); 4] =
    [("rgba", CL_RGBA), ("bgra", CL_BGRA), ("rg", CL_RG), ("r", CL_R)];
const CHANNEL_TYPES: [(&str, u32); 10] = [
    ("8", CL_UNORM_INT8),
    ("16", CL_UNORM_INT16),
    ("16f", CL_HALF_FLOAT),
    ("32f", CL_FLOAT),
    ("8i", CL_SIGNED_INT8),
    ("16i", CL_SIGNED_INT16),
    ("32i", CL_SIGNED_INT32),
    ("8ui", CL_UNSIGNED_INT8),
    ("16ui", CL_UNSIGNED_INT16),
    ("32ui", CL_UNSIGNED_INT32),
];
const ADDRESSING: [(&str, u32); 5] = [
    ("none", CL_ADDRESS_NONE),
    ("clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE),
    ("clamp", CL_ADDRESS_CLAMP),
    ("repeat", CL_ADDRESS_REPEAT),
    ("mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT),
];
const FILTERS: [(&str, u32); 2] = [("nearest", CL_FILTER_NEAREST), ("linear", CL_FILTER_LINEAR)];

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "read" => read_bytes / 1);
    natives!("image" => create_image / 4, "sampler" => create_sampler / 4);
    Ok(())
}

fn lookup(table: &[(&str, u32)], name: &[u8]) -> Option<u32> {
    table.iter().find(|row| row.0.as_bytes() == name).map(|row| row.1)
}

fn names(table: &[(&str, u32)]) -> String {
    table.iter().map(|row| row.0).collect::<Vec<_>>().join(", ")
}

/// The constant that `table` has for the value of the option `key`.
fn read_option(table: &[(&str, u32)], given: Value, key: &str) -> Result<u32> {
    match lookup(table, &values::name(given, key)?) {
        Some(found) => Ok(found),
        None => {
            raise!(exception_arg_error, "{key} is one of {}, not {}", names(table), given.inspect())
        }
    }
}

/// The channel order and the channel type for a name such as `:rgba8`.
fn format(given: Value) -> Result<[u32; 2]> {
    let name = values::name(given, "format:")?;
    let (order, channel) = name.split_at(name.iter().position(u8::is_ascii_digit).unwrap_or(0));
    match lookup(&CHANNEL_ORDERS, order).zip(lookup(&CHANNEL_TYPES, channel)) {
        Some(format) => Ok(format.into()),
        None => raise!(
            exception_arg_error,
            "unknown format {}; one of {} is followed by one of {}, as in :rgba8",
            given.inspect(),
            names(&CHANNEL_ORDERS),
            names(&CHANNEL_TYPES)
        ),
    }
}

/// `image(bytes, shape:, format:)`. The pixels are host memory, a DeviceArray, or nil for zeros.
fn create_image(
    Local(engine): Local<Engine>,
    bytes: Value,
    extents: Value,
    name: Value,
) -> Result<Value> {
    let extents = read::shape(extents)?;
    let [order, channel] = format(name)?;
    if extents.len() > 3 || extents.contains(&0) {
        raise!(exception_arg_error, "an image's shape is 1 to 3 positive sizes, not {extents:?}");
    }
    let size = shape::size(&extents)
        .saturating_mul(geometry::pixel_size(order, channel).unwrap_or_default());
    let format = ImageFormat { order, channel_type: channel };
    let array = try_array(bytes)?;
    let scalar = match &array {
        Some(array) => Some(array.dtype().part()),
        None => typed_data::scalar_of(bytes)?,
    };
    typed_data::must_suit_pixels(scalar, format)?;
    let pixels = match array {
        Some(array) => download::to_binary(array)?,
        None if bytes.is_nil() => {
            engine.array_bytes(&[size], DType::UChar)?;
            values::binary(&[0]).funcall(id!("*"), (size,))?
        }
        None => bytes,
    };
    if let Some(length) =
        HostMemory::take(pixels, Access::ReadNow)?.length().filter(|length| *length != size)
    {
        raise!(
            exception_arg_error,
            "an image of shape {extents:?} and format {} takes {size} bytes, not {length}",
            name.inspect()
        );
    }
    let size = std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(0));
    let request = ImageRequest {
        context: &engine.queue.context,
        format,
        shape: ImageShape::plain(size, extents.len()),
        source: None,
        flags: CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
        properties: &Default::default(),
    };
    initial_memory::create_image(&request, pixels).map(objects::wrap_mem)
}

/// `sampler(address:, filter:, normalized:)`
fn create_sampler(
    Local(engine): Local<Engine>,
    address: Value,
    filter: Value,
    normalized: Value,
) -> Result<Value> {
    let (mode, filter) =
        (read_option(&ADDRESSING, address, "address:")?, read_option(&FILTERS, filter, "filter:")?);
    let normalized = boolean(normalized, "normalized:")?;
    if !normalized && [CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT].contains(&mode) {
        raise!(exception_arg_error, "address: {} needs normalized: true", address.inspect());
    }
    let settings = SamplerSettings {
        normalized,
        addressing: mode,
        filter,
        mip_filter: None,
        lod_min: None,
        lod_max: None,
    };
    Ok(object::wrap(Sampler::create(&engine.queue.context, &settings)?))
}

/// `read(memory)`: downloads the bytes of an image, a buffer or an array into a String.
fn read_bytes(Local(engine): Local<Engine>, given: Value) -> Result<Value> {
    if let Some(array) = try_array(given)? {
        engine.queue.context.must_own(&array.engine.queue.context, "the memory object")?;
        return download::to_binary(array);
    }
    let Some(image) = objects::try_get::<Mem>(given)?.filter(|mem| mem.class == MemClass::Image)
    else {
        let span = objects::buffer(given, &engine.queue, Usage::Reads)?.span;
        return download::read_span(&engine, &span, values::blank_string(span.size)?);
    };
    let window = Window::new(&engine.queue, image, [0; 3], None)?;
    let bytes = values::blank_string(window.bytes())?;
    let host = HostMemory::take(bytes, Access::Write)?;
    let submission = engine.submission()?.blocking(true).with_hosts([host]);
    submission.submit(&images::transfer(&window, Pitches::default(), Direction::ToHost))?;
    engine.queue.must_have_no_failure()?;
    Ok(bytes)
}
