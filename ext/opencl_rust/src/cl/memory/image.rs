//! Making images, and the boxes of pixels that commands work on.

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::MemKind;
use crate::cl::base::library::{call, checked, create};
use crate::cl::base::{
    Blocking, Explain, Handle, HasRaw, HostBytes, Object, Raw, Result, info, refuse,
};
use crate::cl::memory::{ImageGeometry, Mem, MemClass, Triple, geometry};
use crate::cl::objects::{Context, Feature, Properties};
use crate::cl::queue::Queue;
use crate::tables::constants::{
    CL_IMAGE_ARRAY_SIZE, CL_IMAGE_DEPTH, CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_FORMAT, CL_IMAGE_HEIGHT,
    CL_IMAGE_WIDTH, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,
    CL_MEM_OBJECT_IMAGE3D, CL_MEM_TYPE,
};
use crate::tables::errors::{
    CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE,
    CL_INVALID_VALUE,
};
use opencl3::types::{cl_image_desc, cl_image_format};
use std::fmt;
use std::sync::Arc;
use zerocopy::FromBytes;

/// Vendors' channel orders and types begin at this value. Their pixel sizes are unknown to the binding.
const FIRST_VENDOR_VALUE: u32 = 0x4000;

/// A `cl_image_format`.
#[derive(Clone, Copy, FromBytes)]
#[repr(C)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}

/// A `cl_image_desc`, in a form that can be read from any bytes.
#[derive(Clone, Copy, Default, FromBytes)]
#[repr(C)]
pub struct ImageShape {
    pub kind: u32,
    pub size: Triple,
    pub layers: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    /// The handle of the buffer or image whose storage the image uses, or 0.
    pub source_address: usize,
}

const _: () = assert!(size_of::<ImageShape>() == size_of::<cl_image_desc>());
const _: () = assert!(size_of::<ImageFormat>() == size_of::<cl_image_format>());

impl ImageShape {
    /// An image of one, two or three dimensions, with its pixels tightly packed.
    pub fn plain(size: Triple, rank: usize) -> Self {
        let kind = match rank {
            2 => CL_MEM_OBJECT_IMAGE2D,
            3 => CL_MEM_OBJECT_IMAGE3D,
            _ => CL_MEM_OBJECT_IMAGE1D,
        };
        Self { kind, size, ..Self::default() }
    }
}

fn is_image_type(kind: u32) -> bool {
    (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind)
}

/// The prefix of each image kind's type name in OpenCL C, as in `image2d_array_depth_t`.
const TYPES_IN_C: [(&str, u32); 6] = [
    ("image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY),
    ("image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER),
    ("image1d", CL_MEM_OBJECT_IMAGE1D),
    ("image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY),
    ("image2d", CL_MEM_OBJECT_IMAGE2D),
    ("image3d", CL_MEM_OBJECT_IMAGE3D),
];

/// The kind of image that a type of OpenCL C takes.
pub fn kind_in_c(type_name: &str) -> Option<u32> {
    let is_named = |start: &str| {
        let rest = type_name.strip_prefix(start);
        matches!(rest, Some("_t" | "_depth_t" | "_msaa_t" | "_msaa_depth_t"))
    };
    TYPES_IN_C.iter().find(|(start, _)| is_named(start)).map(|(_, kind)| *kind)
}

/// The type of OpenCL C that takes this kind of image.
pub fn type_in_c(kind: u32) -> String {
    let start = TYPES_IN_C.iter().find(|(_, own)| *own == kind).map_or("image", |(start, _)| start);
    format!("{start}_t")
}

impl Mem {
    /// A `MEM_OBJECT_IMAGE*` constant.
    pub fn image_kind(&self) -> Result<u32> {
        self.handle().info(CL_MEM_TYPE).one()
    }
}

/// Whether the driver spaces the layers of this kind of image by the row pitch instead of the slice pitch.
pub(in crate::cl) fn is_spaced_by_rows(context: &Context, kind: u32) -> bool {
    kind == CL_MEM_OBJECT_IMAGE1D_ARRAY && context.platform.quirks.spaces_1d_arrays_by_rows
}

/// The arguments for creating an image.
pub struct ImageRequest<'a> {
    pub context: &'a Arc<Context>,
    pub format: ImageFormat,
    pub shape: ImageShape,
    /// The buffer or image whose storage the new image uses.
    pub source: Option<Arc<Mem>>,
    pub flags: u64,
    pub properties: &'a Properties,
}

impl ImageRequest<'_> {
    /// Rejects arguments that drivers crash on, and returns the image's size in bytes.
    pub fn check(&self, has_host_memory: bool) -> Result<usize> {
        let Self { context, shape, .. } = *self;
        context.require(Feature::Images)?;
        if !is_image_type(shape.kind) {
            refuse!(CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is not a type of image", shape.kind);
        }
        if shape.samples != 0 {
            refuse!(CL_INVALID_IMAGE_DESCRIPTOR, "num_samples must be 0, not {}", shape.samples);
        }
        if shape.mip_levels > 0 {
            context.require(Feature::Extension("cl_khr_mipmap_image"))?;
        }
        let geometry = self.geometry(has_host_memory)?;
        let size = geometry.storage(shape.row_pitch, shape.slice_pitch);
        if geometry.size.contains(&0) || size > isize::MAX as usize {
            refuse!(CL_INVALID_IMAGE_SIZE, "an image cannot have the size {:?}", geometry.size);
        }
        let extent = geometry.extent(geometry.size, shape.row_pitch, shape.slice_pitch);
        extent.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
        match &self.source {
            Some(source) if source.class == MemClass::Buffer && source.size < size => {
                refuse!(
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "the image needs {size} bytes, and its buffer holds {}",
                    source.size
                )
            }
            Some(source) => context.must_own(&source.context, "the image's buffer")?,
            None if shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER => {
                refuse!(CL_INVALID_IMAGE_DESCRIPTOR, "an IMAGE1D_BUFFER needs a buffer")
            }
            None => {}
        }
        Ok(size)
    }

    /// The image's geometry. A vendor's format is accepted with a pixel size of 1, unless there is host memory, whose
    /// length could then not be checked.
    fn geometry(&self, has_host_memory: bool) -> Result<ImageGeometry> {
        let ImageFormat { order, channel_type } = self.format;
        let pixel_bytes = geometry::pixel_size(order, channel_type);
        if pixel_bytes.is_none()
            && (has_host_memory || order.max(channel_type) < FIRST_VENDOR_VALUE)
        {
            refuse!(
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "channel order {order:#x} and type {channel_type:#x} are no format of known size"
            );
        }
        Ok(ImageGeometry::new(
            self.shape.kind,
            self.shape.size,
            self.shape.layers,
            pixel_bytes.unwrap_or(1),
        ))
    }

    /// Creates the image, with `memory` as its `host_ptr`.
    ///
    /// # Safety
    /// With `USE_HOST_PTR`, `memory` stays in place until the driver has destroyed the image.
    pub unsafe fn create(&self, memory: Option<HostBytes>) -> impl Blocking<Result<Mem>> {
        blocking(move || {
            let size = self.check(memory.is_some())?;
            let host = HostBytes::for_new_object(memory, self.flags, size)?;
            // SAFETY: `host` has the image's bytes for as long as the flags need them.
            let handle = unsafe { self.call_driver(host) }.explain(|| self.to_string())?;
            let mut image = Mem::inspect(handle)?;
            image.size = image.size.max(size);
            image.parent = self.source.clone();
            if let Some(source) = &self.source {
                source.expose();
            }
            Ok(image)
        })
    }

    /// # Safety
    /// `host` is null, or has the image's bytes for as long as the flags need them.
    unsafe fn call_driver(&self, host: Raw) -> Result<Handle<MemKind>> {
        let Self { context, flags, properties, .. } = *self;
        let source_address = self.source.as_ref().map_or(0, |source| source.address());
        let mut shape = ImageShape { source_address, ..self.shape };
        if is_spaced_by_rows(context, shape.kind) {
            shape.row_pitch = shape.row_pitch.max(shape.slice_pitch);
        }
        let ImageShape { size: [width, height, depth], row_pitch, slice_pitch, .. } = shape;
        let description = (&raw const shape).cast::<cl_image_desc>();
        let format = (&raw const self.format).cast::<cl_image_format>().cast_mut();
        let version = context.platform.version;
        if ![CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D].contains(&shape.kind) {
            context.platform.require((1, 2), "this type of image")?;
        }
        let context = context.raw();
        // SAFETY: the objects are live, both structs have C's layout, the list is closed, the platform has
        // the function that is chosen, and the new image is ours.
        unsafe {
            Handle::adopt(if version >= (3, 0) && !properties.is_empty() {
                let create = opencl3::memory::create_image_with_properties;
                checked!(
                    clCreateImageWithProperties,
                    create(context, properties.as_ptr(), flags, format, description, host)
                )
            } else if version >= (1, 2) {
                checked!(
                    clCreateImage,
                    opencl3::memory::create_image(context, flags, format, description, host)
                )
            } else if shape.kind == CL_MEM_OBJECT_IMAGE2D {
                create!(clCreateImage2D(context, flags, format, width, height, row_pitch, host))
            } else {
                create!(clCreateImage3D(
                    context,
                    flags,
                    format,
                    width,
                    height,
                    depth,
                    row_pitch,
                    slice_pitch,
                    host
                ))
            }?)
        }
    }
}

impl fmt::Display for ImageRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ImageShape { kind, size, layers, row_pitch, slice_pitch, .. } = self.shape;
        let ImageFormat { order, channel_type } = self.format;
        write!(
            f,
            "size {:?}, row pitch {row_pitch}, slice pitch {slice_pitch}, channel order {order:#x}, \
             channel type {channel_type:#x}, flags {:#x}",
            ImageGeometry::new(kind, size, layers, 1).size,
            self.flags
        )
    }
}

pub fn supported_formats(context: &Context, kind: u32, flags: u64) -> Result<Vec<ImageFormat>> {
    if !is_image_type(kind) {
        refuse!(CL_INVALID_VALUE, "{kind:#x} is not a type of image");
    }
    // SAFETY: the context is live, and `query_list` passes the length of the list that it gives.
    info::query_list(|capacity, into: *mut ImageFormat, count| unsafe {
        call!(clGetSupportedImageFormats(context.raw(), flags, kind, capacity, into.cast(), count))
    })
}

/// A box of pixels that lies inside its image.
pub struct Window {
    pub(in crate::cl) image: Arc<Mem>,
    pub(in crate::cl) geometry: ImageGeometry,
    pub(in crate::cl) origin: Triple,
    pub(in crate::cl) region: Triple,
}

impl Window {
    /// The `region` from `origin`, or else the rest of the image, for a command on `queue`.
    pub fn new(
        queue: &Queue,
        image: Arc<Mem>,
        origin: Triple,
        region: Option<Triple>,
    ) -> Result<Self> {
        image.use_on(queue)?;
        let geometry = geometry_of(&image)?;
        let region = geometry.window(origin, region)?;
        Ok(Self { image, geometry, origin, region })
    }

    /// The window's size in bytes when tightly packed.
    pub fn bytes(&self) -> usize {
        self.region.iter().product::<usize>() * self.geometry.pixel_bytes
    }

    pub fn format(&self) -> Result<ImageFormat> {
        self.image.image_info(CL_IMAGE_FORMAT).one()
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "origin {:?}, region {:?}, image size {:?}",
            self.origin, self.region, self.geometry.size
        )
    }
}

fn geometry_of(image: &Mem) -> Result<ImageGeometry> {
    let length = |param| image.image_info(param).one::<usize>();
    let kind = image.image_kind()?;
    let is_layered = [CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY].contains(&kind);
    let layers = if is_layered { length(CL_IMAGE_ARRAY_SIZE)? } else { 1 };
    let size = [length(CL_IMAGE_WIDTH)?, length(CL_IMAGE_HEIGHT)?, length(CL_IMAGE_DEPTH)?];
    Ok(ImageGeometry::new(kind, size, layers, length(CL_IMAGE_ELEMENT_SIZE)?))
}
