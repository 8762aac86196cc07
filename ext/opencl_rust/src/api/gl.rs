//! Sharing buffers, textures and sync objects with OpenGL (`cl_khr_gl_sharing` and `cl_khr_gl_event`).

use crate::api::convert::{self, bit_flags, enum_instance, number, number_or_zero};
use crate::api::{context, platform};
use crate::cl::base::{Object, refuse};
use crate::cl::commands;
use crate::cl::memory::{GlKind, Mem, gl};
use crate::cl::objects::Context;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{Submission, This, foreign, memory, objects};
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::{self, Result, methods};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "get_gl_context_info_khr" => get_gl_context_info_khr / 2);
    methods!(vm::class("Context")?;
        "_create_from_gl_buffer" => create_from_gl_buffer / 2,
        "_create_from_gl_renderbuffer" => create_from_gl_renderbuffer / 2,
        "_create_from_gl_texture" => create_from_gl_texture / 4,
        "_create_from_gl_texture_2d" => create_from_gl_texture_2d / 4,
        "_create_from_gl_texture_3d" => create_from_gl_texture_3d / 4,
        "create_event_from_glsync_khr" => create_event_from_glsync_khr / 1,
    );
    methods!(vm::class("CommandQueue")?;
        "_enqueue_acquire_gl_objects" => enqueue_acquire_gl_objects / 2,
        "_enqueue_release_gl_objects" => enqueue_release_gl_objects / 2,
    );
    methods!(vm::class("Mem")?; "gl_object_type" => gl_object_type / 0, "gl_object_name" => gl_object_name / 0);
    Ok(())
}

/// Creates a memory object from the OpenGL object with this `name`.
fn share(context: &Context, kind: GlKind, name: Value, flags: Value) -> Result<Value> {
    let flags = bit_flags(flags, "flags")?;
    let name = number(name, "the OpenGL name")?;
    memory::retrying(|| gl::share(context, kind, name, flags)).map(objects::wrap_mem)
}

fn texture(target: Value, miplevel: Value, rank: Option<u8>) -> Result<GlKind> {
    Ok(GlKind::Texture {
        target: number(target, "the texture target")?,
        level: number_or_zero(miplevel, "miplevel")?,
        rank,
    })
}

/// `create_from_gl_buffer(name, flags:)`
fn create_from_gl_buffer(This(context): This<Context>, name: Value, flags: Value) -> Result<Value> {
    share(&context, GlKind::Buffer, name, flags)
}

/// `create_from_gl_renderbuffer(name, flags:)`
fn create_from_gl_renderbuffer(
    This(context): This<Context>,
    name: Value,
    flags: Value,
) -> Result<Value> {
    share(&context, GlKind::Renderbuffer, name, flags)
}

/// `create_from_gl_texture(target, name, flags:, miplevel:)`
fn create_from_gl_texture(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    miplevel: Value,
) -> Result<Value> {
    share(&context, texture(target, miplevel, None)?, name, flags)
}

/// `create_from_gl_texture_2d(target, name, flags:, miplevel:)`
fn create_from_gl_texture_2d(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    miplevel: Value,
) -> Result<Value> {
    share(&context, texture(target, miplevel, Some(2))?, name, flags)
}

/// `create_from_gl_texture_3d(target, name, flags:, miplevel:)`
fn create_from_gl_texture_3d(
    This(context): This<Context>,
    target: Value,
    name: Value,
    flags: Value,
    miplevel: Value,
) -> Result<Value> {
    share(&context, texture(target, miplevel, Some(3))?, name, flags)
}

fn read_mems(queue: &Queue, given: Value) -> Result<Vec<Arc<Mem>>> {
    let mems = objects::all::<Mem>(given)?;
    mems.iter().try_for_each(|mem| mem.use_on(queue))?;
    Ok(mems)
}

/// `enqueue_acquire_gl_objects(mems, event_wait_list:)`
fn enqueue_acquire_gl_objects(
    This(queue): This<Queue>,
    mems: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let mems = read_mems(&queue, mems)?;
    Submission::after(&queue, event_wait_list)?
        .submit(&commands::objects::acquire_from_gl(&queue.context, &mems))
}

/// `enqueue_release_gl_objects(mems, event_wait_list:)`
fn enqueue_release_gl_objects(
    This(queue): This<Queue>,
    mems: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let mems = read_mems(&queue, mems)?;
    Submission::after(&queue, event_wait_list)?
        .submit(&commands::objects::release_to_gl(&queue.context, &mems))
}

fn gl_object_type(This(mem): This<Mem>) -> Result<Value> {
    enum_instance("GLObjectType", gl::object_behind(&mem)?.kind.into())
}

fn gl_object_name(This(mem): This<Mem>) -> Result<u32> {
    Ok(gl::object_behind(&mem)?.name)
}

fn create_event_from_glsync_khr(This(context): This<Context>, sync: Value) -> Result<Value> {
    let sync = foreign::trusted(convert::word(sync, "the sync object")? as usize);
    Ok(objects::wrap_event(gl::event_from_sync(&context, sync)?))
}

/// Asks the first platform that fits the properties, and has a device that can share with OpenGL.
fn get_gl_context_info_khr(_: Value, properties: Value, query: Value) -> Result<Value> {
    let properties = context::read_properties(properties)?;
    let query = number(query, "the query")?;
    for candidate in platform::all()? {
        if properties.platform().is_some_and(|named| named != candidate.address()) {
            continue;
        }
        let devices = platform::usable_devices(&candidate)?;
        if let Some(device) =
            devices.iter().find(|device| gl::may_share(device, properties.names_gl_context()))
        {
            return objects::wrap_all(gl::devices_for(device, &properties, query)?);
        }
    }
    refuse!(
        CL_INVALID_OPERATION,
        "the platform does not support {}, or the properties name no OpenGL context",
        gl::SHARING
    )
}
