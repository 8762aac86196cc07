//! Sharing with OpenGL.
//!
//! The extension list does not show whether the sharing functions are safe to call. NVIDIA shares through GLX on
//! devices that do not list `cl_khr_gl_sharing`, and crashes in a context that was not made for OpenGL. PoCL accepts
//! the properties of such a context, and has no sharing at all.

use crate::cl::base::info::ask;
use crate::cl::base::library::{checked, extension};
use crate::cl::base::{
    Event, Explain, ForeignAddress, Handle, HasRaw, Info, InfoGetter, Object, Raw, Result, refuse,
};
use crate::cl::memory::Mem;
use crate::cl::objects::{Context, ContextProperties, Device, Feature};
use crate::tables::errors::{CL_INVALID_GL_OBJECT, CL_INVALID_OPERATION};
use std::sync::Arc;

pub const SHARING: &str = "cl_khr_gl_sharing";
const APPLE_SHARING: &str = "cl_APPLE_gl_sharing";
/// The standard requires OpenGL sharing for this extension, so its presence implies sharing.
const EVENTS: &str = "cl_khr_gl_event";

/// Whether the sharing functions of `device` may be called, given whether there is an OpenGL context.
pub fn may_share(device: &Device, has_gl_context: bool) -> bool {
    let is_listed = device.has_extension(SHARING) || device.has_extension(APPLE_SHARING);
    if has_gl_context {
        is_listed || device.has_extension(EVENTS)
    } else {
        is_listed && !device.platform.quirks.shares_only_with_gl_contexts
    }
}

/// Refuses a context in which OpenGL objects cannot be shared.
pub(in crate::cl) fn require_sharing(context: &Context) -> Result<()> {
    let has_gl_context = context.properties()?.names_gl_context();
    if context.devices.iter().any(|device| may_share(device, has_gl_context)) {
        return Ok(());
    }
    if context.devices.iter().any(|device| may_share(device, true)) {
        refuse!(
            CL_INVALID_OPERATION,
            "{SHARING} needs a context that was made for OpenGL: give create_context the property \
             GL_CONTEXT_KHR, and the display's"
        );
    }
    refuse!(CL_INVALID_OPERATION, "{} does not support {SHARING}", context.device.name)
}

/// The kinds of OpenGL object that can be shared.
#[derive(Clone, Copy)]
pub enum GlKind {
    Buffer,
    Renderbuffer,
    /// On OpenCL 1.1, `rank` chooses between `clCreateFromGLTexture2D` and `clCreateFromGLTexture3D`.
    Texture {
        target: u32,
        level: i32,
        rank: Option<u8>,
    },
}

/// A memory object for the OpenGL object called `name`.
#[allow(deprecated, reason = "older platforms have no other")]
pub fn share(context: &Context, kind: GlKind, name: u32, flags: u64) -> Result<Arc<Mem>> {
    require_sharing(context)?;
    let is_old = context.platform.version < (1, 2);
    let raw = context.raw();
    // SAFETY: the context is live and can share, and its platform has the function that is chosen.
    let made = unsafe {
        match kind {
            GlKind::Buffer => {
                checked!(clCreateFromGLBuffer, cl3::gl::create_from_gl_buffer(raw, flags, name))
            }
            GlKind::Renderbuffer => {
                checked!(
                    clCreateFromGLRenderbuffer,
                    cl3::gl::create_from_gl_render_buffer(raw, flags, name)
                )
            }
            GlKind::Texture { target, level, rank: Some(2) } if is_old => {
                checked!(
                    clCreateFromGLTexture2D,
                    cl3::gl::create_from_gl_texture_2d(raw, flags, target, level, name)
                )
            }
            GlKind::Texture { target, level, rank: Some(_) } if is_old => {
                checked!(
                    clCreateFromGLTexture3D,
                    cl3::gl::create_from_gl_texture_3d(raw, flags, target, level, name)
                )
            }
            GlKind::Texture { target, level, .. } => {
                context.platform.require((1, 2), "clCreateFromGLTexture")?;
                checked!(
                    clCreateFromGLTexture,
                    cl3::gl::create_from_gl_texture(raw, flags, target, level, name)
                )
            }
        }
    };
    let made = made.explain(|| {
        format!(
            "OpenGL object {name}, flags {flags:#x}; the object must have its storage, a texture must be \
             complete, and their OpenGL context must be current"
        )
    })?;
    // SAFETY: the new object is ours.
    Mem::describe(unsafe { Handle::adopt(made) }?)
}

/// The OpenGL object behind a memory object.
pub struct GlObject {
    pub kind: u32,
    pub name: u32,
}

pub fn object_behind(mem: &Mem) -> Result<GlObject> {
    require_sharing(&mem.context)?;
    // SAFETY: the object is live, and its context can share.
    let (kind, name) =
        unsafe { checked!(clGetGLObjectInfo, cl3::gl::get_gl_object_info(mem.raw())) }?;
    Ok(GlObject { kind, name })
}

pub fn texture_info(mem: &Mem, param: u32) -> Result<Info<impl InfoGetter>> {
    require_sharing(&mem.context)?;
    // SAFETY: the object is live, its context can share, and `Info` passes the size of its memory.
    Ok(unsafe { ask!(clGetGLTextureInfo(mem.raw()); param) })
}

/// An event that completes with an OpenGL sync object.
pub fn event_from_sync(context: &Context, sync: ForeignAddress) -> Result<Event> {
    context.require(Feature::Extension(EVENTS))?;
    require_sharing(context).map_err(|error| error.with_prefix(EVENTS))?;
    if sync.is_null() {
        refuse!(CL_INVALID_GL_OBJECT, "the sync object is NULL");
    }
    // SAFETY: the context is live and can share, the sync object is vouched for, and the event is ours.
    unsafe {
        let made = extension!(context.platform, clCreateEventFromGLsyncKHR(context.raw() => Raw, sync.raw() => Raw) creates);
        Event::adopt(made?)
    }
}

/// Queries `clGetGLContextInfoKHR` for the devices of the OpenGL context in `properties`. `device` is any device of the
/// platform for which [`may_share`] holds.
pub fn devices_for(
    device: &Device,
    properties: &ContextProperties,
    param: u32,
) -> Result<Vec<Arc<Device>>> {
    // SAFETY: the list is closed, and `Info` passes the size of the memory that it gives.
    let info = Info::new(param, |capacity, into, length| unsafe {
        extension!(device.platform, clGetGLContextInfoKHR(
            properties.as_ptr() => *const isize, param => u32, capacity => usize, into => Raw, length => *mut usize,
        ))
    });
    // SAFETY: each of this function's queries gives devices.
    unsafe { info.objects() }.explain(|| format!("query {param:#x}{}", properties.advice()))
}
