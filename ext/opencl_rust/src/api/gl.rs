//! Sharing with OpenGL.

use super::context::context_properties;
use super::prelude::*;
use super::query::enumerated;

use crate::cl::gl::{self, require_sharing};

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "get_gl_context_info_khr" => context_info / 2);
    methods!(vm::class("Context")?;
        "_create_from_gl_buffer" => from_buffer / 2,
        "_create_from_gl_renderbuffer" => from_renderbuffer / 2,
        "_create_from_gl_texture" => from_texture / 4,
        "_create_from_gl_texture_2d" => from_texture_2d / 4,
        "_create_from_gl_texture_3d" => from_texture_3d / 4,
        "create_event_from_glsync_khr" => event_from_sync / 1,
    );
    methods!(vm::class("CommandQueue")?;
        "_enqueue_acquire_gl_objects" => acquire / 2,
        "_enqueue_release_gl_objects" => release / 2,
    );
    methods!(vm::class("Mem")?; "gl_object_type" => object_type / 0, "gl_object_name" => object_name / 0);
    Ok(())
}

fn share(
    context: &Context,
    flag_list: Value,
    name: Value,
    make: impl Fn(u64, u32) -> cl::Result<Raw>,
) -> Result<Value> {
    let (flags, name) = (flags(flag_list, "flags")?, number(name, "the OpenGL name")?);
    require_sharing(context)?;
    let made = memory::quickly(|| {
        make(flags, name).explain(|| {
            format!(
                "OpenGL object {name}, flags {flags:#x}; the object must have its storage, a texture \
                 must be complete, and their OpenGL context must be current"
            )
        })
    })?;
    Ok(objects::wrap_mem(Mem::describe(Handle::adopt(made)?)?))
}

fn from_buffer(This(context): This<Context>, name: Value, flags: Value) -> Result<Value> {
    share(&context, flags, name, |flags, name| {
        create!(clCreateFromGLBuffer(context.raw(), flags, name))
    })
}

fn from_renderbuffer(This(context): This<Context>, name: Value, flags: Value) -> Result<Value> {
    share(&context, flags, name, |flags, name| {
        create!(clCreateFromGLRenderbuffer(context.raw(), flags, name))
    })
}

/// `rank` picks the OpenCL 1.1 function, on a platform that has no other.
fn texture(
    context: &Context,
    rank: Option<u8>,
    [target, name, flags, level]: [Value; 4],
) -> Result<Value> {
    let (raw, target, level) =
        (context.raw(), number(target, "the texture target")?, or_zero(level, "miplevel")?);
    share(context, flags, name, |flags, name| {
        match rank.filter(|_| context.platform.version < (1, 2)) {
            Some(2) => create!(clCreateFromGLTexture2D(raw, flags, target, level, name)),
            Some(_) => create!(clCreateFromGLTexture3D(raw, flags, target, level, name)),
            None => {
                context.platform.require((1, 2), "clCreateFromGLTexture")?;
                create!(clCreateFromGLTexture(raw, flags, target, level, name))
            }
        }
    })
}

fn from_texture(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    level: Value,
) -> Result<Value> {
    texture(&context, None, [target, name, flags, level])
}

fn from_texture_2d(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    level: Value,
) -> Result<Value> {
    texture(&context, Some(2), [target, name, flags, level])
}

fn from_texture_3d(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    level: Value,
) -> Result<Value> {
    texture(&context, Some(3), [target, name, flags, level])
}

fn hand_over(queue: &Queue, mems: Value, waits: Value, acquire: bool) -> Result<Event> {
    let mems = objects::all::<Mem>(mems)?;
    let raws = mems.iter().map(|mem| mem.used_on(queue)).collect::<cl::Result<Vec<_>>>()?;
    require_sharing(&queue.context)?;
    let (count, name) =
        (raws.len() as u32, if acquire { "acquire_gl_objects" } else { "release_gl_objects" });
    Command::after(queue, name, waits)?.submit(|slots| match acquire {
        true => enqueue!(slots, clEnqueueAcquireGLObjects(count, list(&raws))),
        false => enqueue!(slots, clEnqueueReleaseGLObjects(count, list(&raws))),
    })
}

fn acquire(This(queue): This<Queue>, mems: Value, waits: Value) -> Result<Event> {
    hand_over(&queue, mems, waits, true)
}

fn release(This(queue): This<Queue>, mems: Value, waits: Value) -> Result<Event> {
    hand_over(&queue, mems, waits, false)
}

/// The type and the name of the OpenGL object behind `mem`.
fn object_info(mem: &Mem) -> cl::Result<(u32, u32)> {
    require_sharing(&mem.context)?;
    let (mut kind, mut name) = (0, 0);
    call!(clGetGLObjectInfo(mem.raw(), &raw mut kind, &raw mut name))?;
    Ok((kind, name))
}

fn object_type(This(mem): This<Mem>) -> Result<Value> {
    enumerated("GLObjectType", object_info(&mem)?.0.into())
}

fn object_name(This(mem): This<Mem>) -> Result<u32> {
    Ok(object_info(&mem)?.1)
}

fn event_from_sync(This(context): This<Context>, sync: Value) -> Result<Event> {
    let sync = word(sync, "the sync object")?;
    context.require(Feature::Extension(gl::EVENTS))?;
    require_sharing(&context).map_err(|error| error.after(gl::EVENTS.into()))?;
    if sync == 0 {
        refuse!(INVALID_GL_OBJECT, "the sync object is NULL");
    }
    let made = extension!(context.platform, clCreateEventFromGLsyncKHR(context.raw() => Raw, sync => isize) creates)?;
    Ok(Event::adopt(made)?)
}

fn context_info(_: Value, properties: Value, param: Value) -> Result<Value> {
    let (properties, param) = (context_properties(properties)?, number::<u32>(param, "the query")?);
    let named = properties
        .chunks_exact(2)
        .find(|pair| pair[0] == CONTEXT_PLATFORM as isize)
        .map(|pair| pair[1]);
    let has_gl_context = gl::is_named_in(&properties);
    let shares = |platform: &Arc<Platform>| {
        named.is_none_or(|named| named == platform.raw() as isize)
            && Device::of(platform, DEVICE_TYPE_ALL).is_ok_and(|devices| {
                devices.iter().any(|device| gl::may_share(device, has_gl_context))
            })
    };
    let Some(platform) = super::platform::all()?.into_iter().find(shares) else {
        refuse!(
            INVALID_OPERATION,
            "the platform does not support {}, or the properties name no OpenGL context",
            gl::SHARING
        );
    };
    let devices = info::many(&|capacity, into, length| {
        extension!(platform, clGetGLContextInfoKHR(
            list(&properties) => *const isize, param => u32, capacity => usize, into => Raw, length => *mut usize,
        ))
    })
    .explain(|| gl::CONTEXT_ADVICE.into())?;
    values::array(Device::find_all(&devices)?, |device| Ok(object::wrap(device)))
}
