//! Kernel arguments that refer to an object of the driver: memory, samplers, queues and accelerators.

use crate::api::argument::site::{POINTER_SIZE, ParamSite};
use crate::cl::base::scalar::Scalar;
use crate::cl::base::{Numeric, refuse};
use crate::cl::memory::{ElementType, Mem, MemClass, image};
use crate::cl::objects::{Accelerator, Sampler};
use crate::cl::program::{Arg, BufferView, ParamKind, Type};
use crate::cl::queue::Queue;
use crate::runtime::{BufferLike, Usage, arrays, host, memory, objects};
use crate::tables::constants::{CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_MEM_OBJECT_IMAGE1D_BUFFER};
use crate::tables::errors::{CL_INVALID_ARG_SIZE, CL_INVALID_OPERATION};
use crate::vm::base::raise;
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::{self, Access};
use crate::vm::{Result, nil};
use magnus::Value;
use std::sync::Arc;

/// The argument for nil: local memory of `size` bytes, or a NULL pointer.
pub fn convert_nil(site: &ParamSite, size: Option<usize>) -> Result<Arg> {
    match (site.param.kind, size) {
        (ParamKind::Pointer, Some(POINTER_SIZE)) => Ok(Arg::Null),
        (ParamKind::Local, Some(0)) if site.kernel.context.platform.version < (3, 1) => {
            refuse!(
                CL_INVALID_ARG_SIZE,
                "{}: the size of local memory must be positive",
                site.place()
            )
        }
        (ParamKind::Local | ParamKind::Unknown, Some(size)) => Ok(Arg::Local(size)),
        _ => site.wrong_kind(nil()),
    }
}

/// Converts a value that is an object of the driver, or lies in the memory of such an object. Returns `None` for any
/// other value.
pub fn convert(site: &ParamSite, value: Value) -> Result<Option<Arg>> {
    let usage = match site.param.kind {
        ParamKind::Pointer if !site.param.read_only => Usage::Writes,
        ParamKind::Pointer if site.program.keeps_const(site.param) => site.const_usage,
        _ => Usage::Unknown,
    };
    if let Some(found) = arrays::get().export(value, usage)? {
        return convert_exported_array(site, value, found).map(Some);
    }
    if let Some(mem) = objects::try_get::<Mem>(value)? {
        must_take_mem(site, value, &mem)?;
        return Ok(Some(Arg::Mem(mem)));
    }
    if let Some(sampler) = objects::try_get::<Sampler>(value)? {
        must_take_sampler(site, value)?;
        return Ok(Some(Arg::Sampler(sampler)));
    }
    if let Some(queue) = objects::try_get::<Queue>(value)? {
        site.must_take(ParamKind::Queue, value)?;
        return Ok(Some(Arg::Queue(queue)));
    }
    if let Some(accelerator) = objects::try_get::<Accelerator>(value)? {
        return Ok(Some(Arg::Accelerator(accelerator)));
    }
    match host::region_of(value)? {
        Some(region) if region.is_shared_memory() && site.may_take(ParamKind::Pointer) => {
            site.must_be_in_context(&region.context)?;
            if usage == Usage::Writes {
                lease::must_allow(value, Access::Write)?;
            }
            Ok(Some(Arg::Shared { address: ffi::address(value)?, region: Arc::downgrade(&region) }))
        }
        _ => Ok(None),
    }
}

/// Raises unless the parameter takes this kind of memory object, and the object is of the kernel's context.
#[inline]
pub fn must_take_mem(site: &ParamSite, value: Value, mem: &Mem) -> Result<()> {
    let takes = match mem.class {
        MemClass::Buffer => ParamKind::Pointer,
        MemClass::Image => ParamKind::Image,
        MemClass::Pipe => ParamKind::Pipe,
    };
    site.must_take(takes, value)?;
    if site.param.kind == ParamKind::Image {
        must_take_image(site, mem)?;
    }
    site.must_be_in_context(&mem.context)
}

/// Raises unless the image has the type that the parameter declares, such as `image2d_t`. Drivers accept an image of
/// any type, and the kernel would then read the wrong pixels.
#[cold]
fn must_take_image(site: &ParamSite, image: &Mem) -> Result<()> {
    let kind = image.image_kind()?;
    // The name of a typedef does not tell the image type, so such a parameter goes unchecked.
    if image::kind_in_c(&site.param.base_type).is_some_and(|declared| declared != kind) {
        raise!(
            exception_type_error,
            "{} takes an image of its own kind, and this is an {}",
            site.place(),
            image::type_in_c(kind)
        );
    }
    let platform = &site.kernel.context.platform;
    if kind == CL_MEM_OBJECT_IMAGE1D_BUFFER
        && site.param.access != CL_KERNEL_ARG_ACCESS_READ_ONLY
        && platform.quirks.crashes_writing_buffer_images
    {
        refuse!(
            CL_INVALID_OPERATION,
            "{}: {} crashes when a kernel writes an image that lies over a buffer. Write the buffer itself",
            site.place(),
            platform.name
        );
    }
    Ok(())
}

fn must_take_sampler(site: &ParamSite, value: Value) -> Result<()> {
    if site.may_take(ParamKind::Sampler) {
        return Ok(());
    }
    if site.param.kind != ParamKind::Value || site.declared()? != Type::Sampler {
        return site.wrong_kind(value);
    }
    let platform = &site.kernel.context.platform;
    if platform.quirks.mistakes_sampler_typedefs {
        raise!(
            exception_type_error,
            "{}: {} cannot pass a Sampler through a typedef; declare the parameter as sampler_t",
            site.place(),
            platform.name
        );
    }
    Ok(())
}

/// Converts an exported DeviceArray or StructArray, which may begin anywhere in its buffer. It is passed as that
/// buffer, as a sub-buffer, or as a view that is resolved at the launch. A strided array comes with a mirror: a dense
/// copy that stands in for it.
fn convert_exported_array(site: &ParamSite, value: Value, exported: BufferLike) -> Result<Arg> {
    let BufferLike { span, mirror, frozen } = exported;
    // Only a Kernel object keeps its arguments, and so needs the flag. A launch by name is over before the array can be
    // frozen.
    let frozen = frozen.filter(|_| site.const_usage == Usage::Keeps);
    site.must_take(ParamKind::Pointer, value)?;
    if let (Some(elements), Type::Numeric(declared)) = (span.elements, site.declared()?) {
        must_point_to(site, elements, declared)?;
    }
    site.must_be_in_context(&span.mem.context)?;
    if mirror.is_some() {
        return Ok(Arg::View(Arc::new(BufferView { span, buffer: None, mirror, frozen })));
    }
    if span.size == 0 || (span.size == span.mem.size && frozen.is_none()) {
        return Ok(Arg::Mem(span.mem));
    }
    let buffer = if span.offset == 0 {
        Some(span.mem.clone())
    } else if span.offset.is_multiple_of(span.mem.alignment()) {
        Some(Arc::new(memory::retrying(|| span.mem.sub_buffer(0, span.offset, span.size))?))
    } else {
        None
    };
    Ok(Arg::View(Arc::new(BufferView { span, buffer, mirror: None, frozen })))
}

/// Refuses an array whose elements the kernel would misread: numbers of another type, or rows of 3 for a pointer to
/// vectors of 3, which are padded to 4.
fn must_point_to(site: &ParamSite, elements: ElementType, declared: Numeric) -> Result<()> {
    let given = elements.scalar;
    let wanted = declared.scalar;
    let are_interchangeable = given.size() == wanted.size() && given.max(wanted) <= Scalar::Half;
    if given != wanted && !are_interchangeable {
        let advice = if wanted.size() == 1 {
            "pass its buffer if the kernel wants its bytes, or convert its numbers with astype"
        } else {
            "see astype"
        };
        raise!(
            exception_type_error,
            "{} takes an array of :{}, not of :{}; {advice}",
            site.place(),
            wanted.name(),
            given.name()
        );
    }
    if declared.width == 3 && elements.row_length == Some(3) {
        raise!(
            exception_type_error,
            "{}: each {declared} takes the room of 4 numbers, and the array has rows of 3. Give rows of 4, \
             or declare a {} pointer and use vload3",
            site.place(),
            wanted.name()
        );
    }
    Ok(())
}
