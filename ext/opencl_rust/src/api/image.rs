//! Making an `OpenCL::Image`, and listing the formats that one can have.

use super::buffer::Initial;
use super::prelude::*;
use crate::cl::geometry::{self, Picture, Triple};
use crate::tables::errors;
use opencl3::types::{cl_image_desc, cl_image_format};

/// A `cl_image_desc`, but for its memory object.
#[derive(Clone, Copy, Default, Debug)]
#[repr(C)]
pub struct Shape {
    pub kind: u32,
    pub size: Triple,
    pub layers: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    /// The address in the user's descriptor.
    pub source: usize,
}

impl info::Plain for Shape {}
const _: () = assert!(size_of::<Shape>() == size_of::<cl_image_desc>());

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "_create_image" => create_image / 5,
        "_create_shaped_image" => create_shaped_image / 7,
        "_supported_image_formats" => supported_formats / 2,
    );
    Ok(())
}

/// Reads a struct argument, which old programs may also give as a pointer.
fn record<T: info::Plain>(argument: Value, class: &str) -> Result<T> {
    if !argument.is_kind_of(vm::class(class)?) && !ffi::is_pointer(argument)? {
        return Err(objects::mismatch(format!("OpenCL::{class}"), argument));
    }
    Ok(Host::take(argument, Access::Read)?.read_as()?)
}

fn create_image(
    This(context): This<Context>,
    format: Value,
    desc: Value,
    flag_list: Value,
    memory: Value,
    properties: Value,
) -> Result<Value> {
    let shape: Shape = record(desc, "ImageDesc")?;
    let source = match objects::try_get::<Mem>(object::attribute(desc, id!("@source")))? {
        _ if shape.source == 0 => None,
        Some(mem) if mem.raw() as usize == shape.source => Some(mem),
        _ => Some(Mem::find(shape.source as Raw)?),
    };
    let (format, flags) = (record(format, "ImageFormat")?, flags(flag_list, "flags")?);
    create(&context, format, shape, source, flags, memory, &wide_properties(properties)?)
        .map(objects::wrap_mem)
}

/// `create_image_1d`, `_2d` and `_3d`, told apart by the number of sizes.
#[allow(clippy::too_many_arguments)]
fn create_shaped_image(
    This(context): This<Context>,
    format: Value,
    size: Value,
    flag_list: Value,
    memory: Value,
    properties: Value,
    row_pitch: Value,
    slice_pitch: Value,
) -> Result<Value> {
    let (size, rank) = sizes(errors::INVALID_IMAGE_SIZE, size, 0, "the image's size")?;
    let (row_pitch, slice_pitch) =
        (or_zero(row_pitch, "row_pitch")?, or_zero(slice_pitch, "slice_pitch")?);
    let shape = Shape { row_pitch, slice_pitch, ..Shape::plain(size, rank) };
    let (format, flags) = (record(format, "ImageFormat")?, flags(flag_list, "flags")?);
    create(&context, format, shape, None, flags, memory, &wide_properties(properties)?)
        .map(objects::wrap_mem)
}

impl Shape {
    pub fn plain(size: Triple, rank: usize) -> Self {
        let kind = match rank {
            2 => MEM_OBJECT_IMAGE2D,
            3 => MEM_OBJECT_IMAGE3D,
            _ => MEM_OBJECT_IMAGE1D,
        };
        Self { kind, size, ..Self::default() }
    }
}

pub fn create(
    context: &Arc<Context>,
    [order, channel_type]: [u32; 2],
    shape: Shape,
    source: Option<Arc<Mem>>,
    flags: u64,
    memory: Value,
    properties: &[u64],
) -> Result<Arc<Mem>> {
    context.require(Feature::Images)?;
    if !(MEM_OBJECT_IMAGE2D..=MEM_OBJECT_IMAGE1D_BUFFER).contains(&shape.kind) {
        refuse!(INVALID_IMAGE_DESCRIPTOR, "{:#x} is not a type of image", shape.kind);
    }
    if shape.samples != 0 {
        refuse!(INVALID_IMAGE_DESCRIPTOR, "num_samples must be 0, not {}", shape.samples);
    }
    if shape.mip_levels > 0 {
        context.require(Feature::Extension("cl_khr_mipmap_image"))?;
    }
    let initial = Initial::new(memory, flags)?;
    let pixel = geometry::pixel_size(order, channel_type);
    if pixel.is_none() && (given(memory).is_some() || order < 0x4000 && channel_type < 0x4000) {
        refuse!(
            INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "channel order {order:#x} and type {channel_type:#x} are no format of known size"
        );
    }
    let picture = Picture::new(shape.kind, shape.size, shape.layers, pixel.unwrap_or(1));
    let size = picture.storage(shape.row_pitch, shape.slice_pitch);
    if picture.size.contains(&0) || size > isize::MAX as usize {
        refuse!(INVALID_IMAGE_SIZE, "an image cannot have the size {:?}", picture.size);
    }
    picture
        .extent(picture.size, shape.row_pitch, shape.slice_pitch)
        .map_err(|error| error.recoded(errors::INVALID_IMAGE_DESCRIPTOR))?;
    match &source {
        Some(source) if source.class == MemClass::Buffer && source.size < size => {
            refuse!(
                INVALID_IMAGE_DESCRIPTOR,
                "the image needs {size} bytes, and its buffer holds {}",
                source.size
            )
        }
        Some(source) => {
            context.must_own(&source.context, "the image's buffer").map(|()| source.expose())?
        }
        None if shape.kind == MEM_OBJECT_IMAGE1D_BUFFER => {
            refuse!(INVALID_IMAGE_DESCRIPTOR, "an IMAGE1D_BUFFER needs a buffer")
        }
        None => {}
    }
    let (raw, address, version) = (context.raw(), initial.address(size)?, context.platform.version);
    let format =
        cl_image_format { image_channel_order: order, image_channel_data_type: channel_type };
    initial.create(size, || {
        let (Shape { size: [width, height, depth], row_pitch, slice_pitch, .. }, desc) = (shape, (&raw const shape).cast());
        let made = match shape.kind {
            _ if version >= (3, 0) && !properties.is_empty() => {
                create!(clCreateImageWithProperties(raw, properties.as_ptr(), flags, &format, desc, address))
            }
            _ if version >= (1, 2) => create!(clCreateImage(raw, flags, &format, desc, address)),
            MEM_OBJECT_IMAGE2D => {
                create!(clCreateImage2D(raw, flags, (&raw const format).cast_mut(), width, height, row_pitch, address))
            }
            MEM_OBJECT_IMAGE3D => create!(clCreateImage3D(
                raw, flags, (&raw const format).cast_mut(), width, height, depth, row_pitch, slice_pitch, address
            )),
            _ => context.platform.require((1, 2), "this type of image").map(|()| null_mut()),
        };
        let made = made.explain(|| {
            format!(
                "size {:?}, row pitch {row_pitch}, slice pitch {slice_pitch}, channel order {order:#x}, \
                 channel type {channel_type:#x}, flags {flags:#x}",
                picture.size
            )
        });
        let mut image = Mem::inspect(Handle::adopt(made?)?)?;
        (image.parent, image.size) = (source.clone(), image.size.max(size));
        Ok(image)
    })
}

fn supported_formats(This(context): This<Context>, kind: Value, flag_list: Value) -> Result<Value> {
    let (kind, flags) = (number(kind, "the image type")?, flags(flag_list, "flags")?);
    let flags = if flags == 0 { MEM_READ_WRITE } else { flags };
    if !(MEM_OBJECT_IMAGE2D..=MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind) {
        refuse!(INVALID_VALUE, "{kind:#x} is not a type of image");
    }
    let formats = info::counted(|room, into: *mut [u32; 2], count| {
        call!(clGetSupportedImageFormats(context.raw(), flags, kind, room, into.cast(), count))
    })?;
    let class = vm::class("ImageFormat")?;
    values::array(formats, |[order, channel_type]| {
        class.funcall::<_, _, Value>(id!("new"), (order, channel_type))
    })
}
