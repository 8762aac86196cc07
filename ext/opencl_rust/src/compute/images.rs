//! `Compute#image`, `#sampler` and `#read`.

use super::download;
use super::prelude::*;
use crate::api::{image, sampler};
use crate::cl::geometry::{self, Picture};

/// A format's name is a channel order and then a channel type: `:rgba8`, `:r32f`.
const ORDERS: [(&str, u32); 4] = [("rgba", RGBA), ("bgra", BGRA), ("rg", RG), ("r", R)];
const CHANNELS: [(&str, u32); 10] = [
    ("8", UNORM_INT8),
    ("16", UNORM_INT16),
    ("16f", HALF_FLOAT),
    ("32f", FLOAT),
    ("8i", SIGNED_INT8),
    ("16i", SIGNED_INT16),
    ("32i", SIGNED_INT32),
    ("8ui", UNSIGNED_INT8),
    ("16ui", UNSIGNED_INT16),
    ("32ui", UNSIGNED_INT32),
];
const ADDRESSING: [(&str, u32); 5] = [
    ("none", ADDRESS_NONE),
    ("clamp_to_edge", ADDRESS_CLAMP_TO_EDGE),
    ("clamp", ADDRESS_CLAMP),
    ("repeat", ADDRESS_REPEAT),
    ("mirrored_repeat", ADDRESS_MIRRORED_REPEAT),
];
const FILTERS: [(&str, u32); 2] = [("nearest", FILTER_NEAREST), ("linear", FILTER_LINEAR)];

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "_image" => create_image / 3, "_sampler" => create_sampler / 3, "read" => read / 1);
    Ok(())
}

fn find(table: &[(&str, u32)], name: &[u8]) -> Option<u32> {
    table.iter().find(|row| row.0.as_bytes() == name).map(|row| row.1)
}

fn names(table: &[(&str, u32)]) -> String {
    table.iter().map(|row| row.0).collect::<Vec<_>>().join(", ")
}

fn choose(table: &[(&str, u32)], given: Value, key: &str) -> Result<u32> {
    match find(table, &values::name(given, key)?) {
        Some(found) => Ok(found),
        None => {
            raise!(exception_arg_error, "{key} is one of {}, not {}", names(table), given.inspect())
        }
    }
}

fn format(given: Value) -> Result<[u32; 2]> {
    let name = values::name(given, "format:")?;
    let (order, channel) = name.split_at(name.iter().position(u8::is_ascii_digit).unwrap_or(0));
    match find(&ORDERS, order).zip(find(&CHANNELS, channel)) {
        Some(format) => Ok(format.into()),
        None => raise!(
            exception_arg_error,
            "unknown format {}; one of {} is followed by one of {}, as in :rgba8",
            given.inspect(),
            names(&ORDERS),
            names(&CHANNELS)
        ),
    }
}

fn create_image(
    This(engine): This<Engine>,
    bytes: Value,
    extents: Value,
    name: Value,
) -> Result<Value> {
    let (extents, [order, channel]) = (shape::read(extents)?, format(name)?);
    if extents.len() > 3 || extents.contains(&0) {
        raise!(exception_arg_error, "an image's shape is 1 to 3 positive sizes, not {extents:?}");
    }
    let size = shape::size(&extents)
        .saturating_mul(geometry::pixel_size(order, channel).unwrap_or_default());
    let pixels = match objects::try_get::<Array>(bytes)? {
        Some(array) => download::bytes(&array)?,
        None if bytes.is_nil() => {
            Array::room(&engine, &[size], Scalar::UChar)?;
            values::binary(&[0]).funcall(id!("*"), (size,))?
        }
        None => bytes,
    };
    if let Some(length) =
        Host::take(pixels, Access::ReadNow)?.length().filter(|length| *length != size)
    {
        raise!(
            exception_arg_error,
            "an image of shape {extents:?} and format {} takes {size} bytes, not {length}",
            name.inspect()
        );
    }
    let shape = image::Shape::plain(
        std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(0)),
        extents.len(),
    );
    let flags = MEM_READ_WRITE | MEM_COPY_HOST_PTR;
    image::create(&engine.queue.context, [order, channel], shape, None, flags, pixels, &[])
        .map(objects::wrap_mem)
}

fn create_sampler(
    This(engine): This<Engine>,
    address: Value,
    filter: Value,
    normalized: Value,
) -> Result<Value> {
    let (mode, filter) =
        (choose(&ADDRESSING, address, "address:")?, choose(&FILTERS, filter, "filter:")?);
    let normalized = boolean(normalized, "normalized:")?;
    if normalized == FALSE && [ADDRESS_REPEAT, ADDRESS_MIRRORED_REPEAT].contains(&mode) {
        raise!(exception_arg_error, "address: {} needs normalized: true", address.inspect());
    }
    sampler::create(&engine.queue.context, normalized, mode, filter, &[])
}

/// The bytes of an image, a buffer or an array.
fn read(This(engine): This<Engine>, given: Value) -> Result<Value> {
    let Some(image) = objects::try_get::<Mem>(given)?.filter(|mem| mem.class == MemClass::Image)
    else {
        let span = objects::span(given, &engine.queue)?;
        return download::read_into(&engine, span.clone(), values::blank_string(span.size)?);
    };
    let (raw, picture) = (image.used_on(&engine.queue)?, Picture::of(&image)?);
    let (size, origin) = (picture.storage(0, 0), [0; 3]);
    let bytes = values::blank_string(size)?;
    let host = Host::take(bytes, Access::Write)?;
    let address = host.reach(size)?;
    let command = Command::new(&engine.queue, "read_image", engine.waits()?)
        .blocking(true)
        .carrying(size)
        .holding(host);
    command.submit(|slots| {
        enqueue!(
            slots,
            clEnqueueReadImage(raw, FALSE, origin.as_ptr(), picture.size.as_ptr(), 0, 0, address)
        )
    })?;
    Ok(bytes)
}
