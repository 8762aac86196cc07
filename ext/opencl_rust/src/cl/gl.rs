//! Whether it is safe to ask a driver to share objects with OpenGL.
//!
//! The extension list does not settle it. NVIDIA shares through GLX on devices that do not list
//! `cl_khr_gl_sharing`, and crashes in a context that was not made for OpenGL. PoCL accepts the
//! properties of such a context, and has no sharing at all.

use super::info::{self, source};
use super::{Context, Device, Driver, Object, Result};
use crate::tables::constants::{CGL_SHAREGROUP_KHR, CONTEXT_PROPERTIES, GL_CONTEXT_KHR};

pub const SHARING: &str = "cl_khr_gl_sharing";
const APPLE_SHARING: &str = "cl_APPLE_gl_sharing";
/// The standard makes sharing a condition of this extension.
pub const EVENTS: &str = "cl_khr_gl_event";

/// Why a driver may refuse a context, or a query, whose properties name an OpenGL context.
pub const CONTEXT_ADVICE: &str = "the OpenGL context must be current, and must run on the same \
    device. On Linux, NVIDIA shares with GLX contexts and not with EGL ones";

/// Whether a context's property list names an OpenGL context.
pub fn is_named_in(properties: &[isize]) -> bool {
    let keys = [GL_CONTEXT_KHR as isize, CGL_SHAREGROUP_KHR as isize];
    properties
        .chunks_exact(2)
        .take_while(|pair| pair[0] != 0)
        .any(|pair| keys.contains(&pair[0]) && pair[1] != 0)
}

/// Whether the sharing functions of `device` may be called, given whether there is an OpenGL context.
pub fn may_share(device: &Device, has_gl_context: bool) -> bool {
    let is_listed = device.has_extension(SHARING) || device.has_extension(APPLE_SHARING);
    if has_gl_context {
        is_listed || device.has_extension(EVENTS)
    } else {
        is_listed && device.platform.driver != Driver::Nvidia
    }
}

/// Refuses a context in which OpenGL objects cannot be shared.
pub fn require_sharing(context: &Context) -> Result<()> {
    let properties = info::many(source!(clGetContextInfo(context.raw(), CONTEXT_PROPERTIES)))?;
    let has_gl_context = is_named_in(&properties);
    if context.devices.iter().any(|device| may_share(device, has_gl_context)) {
        return Ok(());
    }
    if context.devices.iter().any(|device| may_share(device, true)) {
        refuse!(
            INVALID_OPERATION,
            "{SHARING} needs a context that was made for OpenGL: give create_context the property \
             GL_CONTEXT_KHR, and the display's"
        );
    }
    refuse!(INVALID_OPERATION, "{} does not support {SHARING}", context.device.name)
}
