//! Creates `OpenCL::Image` objects, and lists the supported image formats.

use crate::api::convert::{self, arguments, bit_flags, number, number_or_error, number_or_zero};
use crate::cl::base::{Handle, Object};
use crate::cl::memory::{ImageRequest, ImageShape, Mem, image};
use crate::cl::objects::Context;
use crate::runtime::{HostMemory, This, foreign, initial_memory, objects};
use crate::tables::constants::CL_MEM_READ_WRITE;
use crate::tables::errors::CL_INVALID_IMAGE_SIZE;
use crate::vm::base::id;
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::Access;
use crate::vm::{self, Result, methods, nil, object, values};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;
use zerocopy::FromBytes;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_image" => create_image / 5,
        "_create_image_1d" => create_image_1d / any,
        "_create_image_2d" => create_image_2d / any,
        "_create_image_3d" => create_image_3d / any,
        "_supported_image_formats" => supported_image_formats / 2,
    );
    Ok(())
}

/// The arguments that all the `create_image*` methods share.
struct ImageOptions {
    format: Value,
    flags: Value,
    host_ptr: Value,
    properties: Value,
}

impl ImageOptions {
    fn create(
        self,
        context: &Arc<Context>,
        shape: ImageShape,
        source: Option<Arc<Mem>>,
    ) -> Result<Value> {
        let request = ImageRequest {
            context,
            format: read_struct(self.format, "ImageFormat")?,
            shape,
            source,
            flags: bit_flags(self.flags, "flags")?,
            properties: &convert::properties(self.properties)?,
        };
        initial_memory::create_image(&request, self.host_ptr).map(objects::wrap_mem)
    }
}

/// Reads a C struct from an instance of the Ruby `class`, or from a pointer, which programs for opencl_ruby_ffi may
/// pass.
fn read_struct<T: FromBytes>(argument: Value, class: &str) -> Result<T> {
    if !argument.is_kind_of(vm::class(class)?) && !ffi::is_pointer(argument)? {
        return Err(objects::mismatch(format!("OpenCL::{class}"), argument));
    }
    Ok(HostMemory::take(argument, Access::Read)?.read_as()?)
}

/// The shape of an image of one to three `lengths`.
fn read_shape(lengths: &[Value], row_pitch: Value, slice_pitch: Value) -> Result<ImageShape> {
    let mut size = [0; 3];
    for (length, given) in size.iter_mut().zip(lengths) {
        *length = number_or_error(CL_INVALID_IMAGE_SIZE, *given, "the image's size")?;
    }
    Ok(ImageShape {
        row_pitch: number_or_zero(row_pitch, "row_pitch")?,
        slice_pitch: number_or_zero(slice_pitch, "slice_pitch")?,
        ..ImageShape::plain(size, lengths.len())
    })
}

/// The buffer or image that an image descriptor names. An `ImageDesc` remembers the Mem object that it was given. If it
/// was given only an address, that is adopted as a foreign handle.
fn source_of(desc: Value, shape: &ImageShape) -> Result<Option<Arc<Mem>>> {
    let kept = objects::try_get::<Mem>(object::attribute(desc, id!("@source")))?;
    if shape.source_address == 0 {
        return Ok(None);
    }
    match kept.filter(|mem| mem.address() == shape.source_address) {
        Some(mem) => Ok(Some(mem)),
        None => {
            Ok(Some(Mem::describe(Handle::foreign(foreign::trusted(shape.source_address), true)?)?))
        }
    }
}

/// `create_image(format, desc, flags:, host_ptr:, properties:)`
fn create_image(
    This(context): This<Context>,
    format: Value,
    desc: Value,
    flags: Value,
    host_ptr: Value,
    properties: Value,
) -> Result<Value> {
    let shape = read_struct(desc, "ImageDesc")?;
    let source = source_of(desc, &shape)?;
    ImageOptions { format, flags, host_ptr, properties }.create(&context, shape, source)
}

/// `create_image_1d(format, width, flags:, host_ptr:, properties:)`
fn create_image_1d(This(context): This<Context>, args: &[Value]) -> Result<Value> {
    let [format, width, flags, host_ptr, properties] = arguments(args, 5)?;
    let shape = read_shape(&[width], nil(), nil())?;
    ImageOptions { format, flags, host_ptr, properties }.create(&context, shape, None)
}

/// `create_image_2d(format, width, height, flags:, host_ptr:, properties:, row_pitch:)`
fn create_image_2d(This(context): This<Context>, args: &[Value]) -> Result<Value> {
    let [format, width, height, flags, host_ptr, properties, row_pitch] = arguments(args, 7)?;
    let shape = read_shape(&[width, height], row_pitch, nil())?;
    ImageOptions { format, flags, host_ptr, properties }.create(&context, shape, None)
}

/// `create_image_3d(format, width, height, depth, flags:, host_ptr:, properties:, row_pitch:, slice_pitch:)`
fn create_image_3d(This(context): This<Context>, args: &[Value]) -> Result<Value> {
    let [format, width, height, depth, flags, host_ptr, properties, row_pitch, slice_pitch] =
        arguments(args, 9)?;
    let shape = read_shape(&[width, height, depth], row_pitch, slice_pitch)?;
    ImageOptions { format, flags, host_ptr, properties }.create(&context, shape, None)
}

/// `supported_image_formats(image_type, flags:)`
fn supported_image_formats(
    This(context): This<Context>,
    image_type: Value,
    flags: Value,
) -> Result<Value> {
    let kind = number(image_type, "the image type")?;
    let flags = match bit_flags(flags, "flags")? {
        0 => CL_MEM_READ_WRITE,
        flags => flags,
    };
    let class = vm::class("ImageFormat")?;
    values::array(image::supported_formats(&context, kind, flags)?, |format| {
        class.funcall::<_, _, Value>(id!("new"), (format.order, format.channel_type))
    })
}
