//! Converts between OpenCL objects and the Ruby objects that wrap them.

use crate::cl;
use crate::cl::base::handle::EventKind;
use crate::cl::base::{Event, HandleKind, Object};
use crate::cl::memory::{Mem, MemClass, Region, Span};
use crate::cl::objects::{Accelerator, Context, Device, Platform, Sampler, Semaphore};
use crate::cl::program::{Kernel, Program};
use crate::cl::queue::{Enqueued, LazyEvent, Queue};
use crate::runtime::{BufferLike, Usage, arrays};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::base::id;
use crate::vm::local::Confined;
use crate::vm::object::{self, shared};
use crate::vm::values::{self, given};
use crate::vm::{self, Local, Payload, PayloadLookup, Result, Shared, nil, ruby};
use magnus::prelude::*;
use magnus::value::Opaque;
use magnus::{IntoValue, RClass, Ruby, TryConvert, Value};
use std::fmt;
use std::sync::{Arc, OnceLock};

shared!(
    Accelerator,
    Context,
    Device,
    Kernel,
    Mem,
    Platform,
    Program,
    LazyEvent,
    Queue,
    Region,
    Sampler,
    Semaphore
);

/// A type whose Ruby objects can be emptied by `release`.
pub trait Releasable: Shared {
    /// The error code for using an object that has been released.
    const INVALID: i32 = CL_INVALID_VALUE;
}

macro_rules! releasable {
    ($($type:ty),*) => {
        $(impl Releasable for $type {
            const INVALID: i32 = <<$type as Object>::Kind as HandleKind>::INVALID;
        })*
    };
}
releasable!(Context, Device, Kernel, Mem, Platform, Program, Queue, Sampler);
impl Releasable for Accelerator {}
impl Releasable for Semaphore {}

/// Applies `take` to the payload of `value`. Returns `None` for an object of another class, and fails with the code
/// `invalid` for a released object.
#[inline]
fn find<P: Payload, T>(
    value: Value,
    invalid: i32,
    take: impl FnOnce(&P) -> T + Send,
) -> Result<Option<T>> {
    match object::peek(value, take) {
        PayloadLookup::Holding(taken) => Ok(Some(taken)),
        PayloadLookup::Other => Ok(None),
        PayloadLookup::Empty => Err(released(value, invalid)),
    }
}

/// The error for using `value` after `release`.
#[cold]
pub fn released(value: Value, code: i32) -> magnus::Error {
    cl::Error::new(code, format!("this {} has been released", value.class())).into()
}

/// The TypeError for a `value` that is not of the `expected` class.
#[cold]
pub fn mismatch(expected: impl fmt::Display, value: Value) -> magnus::Error {
    magnus::Error::new(
        ruby().exception_type_error(),
        format!("expected an {expected}, got {}", values::describe(value)),
    )
}

/// The object that `value` wraps, or `None` if it is of another class.
#[inline]
pub fn try_get<T: Releasable>(value: Value) -> Result<Option<Arc<T>>> {
    find(value, T::INVALID, Arc::clone)
}

/// The object that `value` wraps.
#[inline]
pub fn get<T: Releasable>(value: Value) -> Result<Arc<T>> {
    with(value, Arc::clone)
}

/// Calls `look` with the object that `value` wraps. Unlike [`get`], this does not change the reference count.
#[inline]
pub fn with<T: Releasable, R>(value: Value, look: impl FnOnce(&Arc<T>) -> R + Send) -> Result<R> {
    find(value, T::INVALID, look)?.ok_or_else(|| mismatch(T::class().get(), value))
}

/// Unwraps one object, or nested Arrays of objects.
pub fn all<T: Releasable>(value: Value) -> Result<Vec<Arc<T>>> {
    values::leaves(value, get)
}

/// Wraps each object, and returns an Array of the wrappers.
pub fn wrap_all<T: Shared>(objects: Vec<Arc<T>>) -> Result<Value> {
    values::array(objects, |each| Ok(object::wrap(each)))
}

/// Reads a method's receiver or argument as a shared object.
pub struct This<T>(pub Arc<T>);

impl<T: Releasable> TryConvert for This<T> {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        get(value).map(Self)
    }
}

/// Reads a method's receiver or argument as an object of the main Ractor.
impl<T: Confined> TryConvert for Local<T> {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        let found = find(value, CL_INVALID_VALUE, |held: &Self| Self(held.0.clone()))?;
        found.ok_or_else(|| mismatch(T::class().get(), value))
    }
}

/// The lazy event that an Event object holds, unshared so that it can be used.
#[inline]
pub fn lazy_event(value: Value) -> Result<Arc<LazyEvent>> {
    unshare_lazy_event(value);
    find(value, EventKind::INVALID, Arc::<LazyEvent>::clone)?
        .ok_or_else(|| mismatch("OpenCL::Event", value))
}

/// Unused Event objects share one `LazyEvent`. This gives `value`, which is about to be used, a private copy.
#[inline]
pub fn unshare_lazy_event(value: Value) {
    if let PayloadLookup::Holding(Some(own)) =
        object::peek(value, |held: &Arc<LazyEvent>| held.unshared())
    {
        object::replace(value, Some(Arc::new(own)));
    }
}

pub fn wrap_event(event: Event) -> Value {
    object::wrap(Arc::new(LazyEvent::Event(event)))
}

/// Calls `look` with an event that ends no sooner than the command of the Event object `value`.
#[inline]
pub fn with_event<R>(value: Value, look: impl FnOnce(&Event) -> cl::Result<R> + Send) -> Result<R> {
    Ok(look(lazy_event(value)?.event()?)?)
}

#[inline]
pub fn event(value: Value) -> Result<Event> {
    with_event(value, Event::share)
}

/// A command's Event, or nil if it was recorded.
impl IntoValue for Enqueued {
    #[inline]
    fn into_value_with(self, _: &Ruby) -> Value {
        if let Some(lazy_event) = self.lazy_event {
            return object::wrap(lazy_event);
        }
        let Some(event) = self.event.map(wrap_event) else { return nil() };
        if let Some(first) = self.earlier_parts.into_iter().next() {
            // Only a frozen object refuses an attribute, and this one is new.
            drop(object::set_attribute(event, id!("first"), wrap_event(first)));
        }
        event
    }
}

/// The Event object that starts a command's profiling span: that of its first driver command, or else `event` itself.
pub fn first_part(event: Value) -> Value {
    given(object::attribute(event, id!("first"))).unwrap_or(event)
}

struct MemClasses {
    buffer: Opaque<RClass>,
    image: Opaque<RClass>,
    pipe: Opaque<RClass>,
}

static MEM_CLASSES: OnceLock<MemClasses> = OnceLock::new();

pub fn define_mem_classes() -> Result<()> {
    let define = |name| -> Result<Opaque<RClass>> {
        let class = vm::define_class(name, vm::class("Mem")?)?;
        ruby().gc_register_mark_object(class);
        Ok(class.into())
    };
    let classes =
        MemClasses { buffer: define("Buffer")?, image: define("Image")?, pipe: define("Pipe")? };
    MEM_CLASSES.get_or_init(|| classes);
    Ok(())
}

#[inline]
fn ruby_class(class: MemClass) -> RClass {
    let Some(classes) = MEM_CLASSES.get() else { return ruby().class_object() };
    ruby().get_inner(match class {
        MemClass::Buffer => classes.buffer,
        MemClass::Image => classes.image,
        MemClass::Pipe => classes.pipe,
    })
}

/// Wraps `mem` as a Buffer, an Image or a Pipe, according to its class.
#[inline]
pub fn wrap_mem(mem: Arc<Mem>) -> Value {
    object::wrap_as(ruby_class(mem.class), mem)
}

/// Unwraps a memory object that must be of `class`, whichever Ruby class wraps it.
#[inline]
pub fn mem(value: Value, class: MemClass) -> Result<Arc<Mem>> {
    try_get::<Mem>(value)?
        .filter(|mem| mem.class == class)
        .ok_or_else(|| mismatch(ruby_class(class), value))
}

/// Reads a Buffer, or an array in place of one, and records its use by a command on `queue`.
#[inline]
pub fn buffer(value: Value, queue: &Queue, usage: Usage) -> Result<BufferLike> {
    let found = match arrays::get().export(value, usage)? {
        Some(found) => found,
        None => BufferLike {
            span: Span::whole(mem(value, MemClass::Buffer)?),
            mirror: None,
            frozen: None,
        },
    };
    match &found.mirror {
        Some(mirror) => mirror.use_on(queue)?,
        None => found.span.mem.use_on(queue)?,
    }
    if usage == Usage::Writes {
        found.mirror.as_ref().map_or(&found.span.mem, |mirror| &mirror.original).note_write(queue);
    }
    Ok(found)
}

/// Reads any memory object, or the buffer behind an array, and records its use by a command on `queue`.
pub fn any_mem(value: Value, queue: &Queue) -> Result<Arc<Mem>> {
    let found = match arrays::get().export(value, Usage::Keeps)? {
        Some(BufferLike { mirror: Some(mirror), .. }) => mirror.original.clone(),
        Some(BufferLike { span, .. }) => span.mem,
        None => get(value)?,
    };
    found.use_on(queue)?;
    Ok(found)
}
