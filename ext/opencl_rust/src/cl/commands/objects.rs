//! Commands on lists of objects: migration, acquiring and releasing OpenGL objects, and semaphores.

use crate::cl::base::Explain;
use crate::cl::base::handle::raw_handles;
use crate::cl::base::library::c_list;
use crate::cl::memory::{Mem, gl};
use crate::cl::objects::{Context, Semaphore};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label};
use std::ptr::null;
use std::sync::Arc;

pub fn migrate(mems: &[Arc<Mem>], flags: u64) -> impl Command {
    command(Label::named("migrate_mem_objects"), move |target| {
        target.platform.require((1, 2), "clEnqueueMigrateMemObjects")?;
        let handles = raw_handles(mems);
        // SAFETY: the objects are live, and their list goes with its length.
        unsafe {
            enqueue!(
                target,
                clEnqueueMigrateMemObjects(handles.len() as u32, c_list(&handles), flags)
            )
        }
        .explain(|| format!("{} objects, flags {flags:#x}", handles.len()))
    })
}

/// Takes shared objects of `context` over from OpenGL.
pub fn acquire_from_gl(context: &Context, mems: &[Arc<Mem>]) -> impl Command {
    command(Label::named("acquire_gl_objects"), |target| {
        gl::require_sharing(context)?;
        let handles = raw_handles(mems);
        // SAFETY: the context can share, the objects are live, and their list goes with its length.
        unsafe {
            enqueue!(target, clEnqueueAcquireGLObjects(handles.len() as u32, c_list(&handles)))
        }
    })
}

/// Hands shared objects of `context` back to OpenGL.
pub fn release_to_gl(context: &Context, mems: &[Arc<Mem>]) -> impl Command {
    command(Label::named("release_gl_objects"), |target| {
        gl::require_sharing(context)?;
        let handles = raw_handles(mems);
        // SAFETY: the context can share, the objects are live, and their list goes with its length.
        unsafe {
            enqueue!(target, clEnqueueReleaseGLObjects(handles.len() as u32, c_list(&handles)))
        }
    })
}

pub fn signal_semaphores(semaphores: &[Arc<Semaphore>]) -> impl Command {
    command(Label::named("signal_semaphores"), |target| {
        let handles: Vec<_> = semaphores.iter().map(|semaphore| semaphore.address()).collect();
        // SAFETY: the semaphores are live, their list goes with its length, and binary ones have no payload.
        unsafe {
            enqueue!(target, extension clEnqueueSignalSemaphoresKHR(
                handles.len() as u32 => u32, c_list(&handles) => *const usize, null() => *const u64,
            ))
        }
    })
}

pub fn wait_for_semaphores(semaphores: &[Arc<Semaphore>]) -> impl Command {
    command(Label::named("wait_semaphores"), |target| {
        let handles: Vec<_> = semaphores.iter().map(|semaphore| semaphore.address()).collect();
        // SAFETY: the semaphores are live, their list goes with its length, and binary ones have no payload.
        unsafe {
            enqueue!(target, extension clEnqueueWaitSemaphoresKHR(
                handles.len() as u32 => u32, c_list(&handles) => *const usize, null() => *const u64,
            ))
        }
    })
}
