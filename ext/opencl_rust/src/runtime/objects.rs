//! The driver's objects as Ruby objects, and back.

use crate::cl::extension_object::{Accelerator, Semaphore};
use crate::cl::handle::{EventKind, Kind, Sampler};
use crate::cl::mem::{Class as MemClass, Span};
use crate::cl::region::Region;
use crate::cl::{self, Context, Device, Event, Kernel, Mem, Platform, Program, Queue};
use crate::tables::errors;
use crate::vm::object::{self, Class, Found, Payload, Shared, shared};
use crate::vm::{self, *};
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

shared!(
    Accelerator,
    Context,
    Device,
    Kernel,
    Mem,
    Platform,
    Program,
    Queue,
    Region,
    Sampler,
    Semaphore
);

/// An Event object holds the `cl_event` itself, so that a command allocates nothing else.
impl Payload for Event {
    #[inline]
    fn class() -> &'static Class {
        static CLASS: Class = Class::new();
        &CLASS
    }

    #[inline]
    fn into_pointer(self) -> *mut c_void {
        self.into_raw()
    }

    #[inline]
    unsafe fn from_pointer(pointer: *mut c_void) -> Self {
        // SAFETY: a handle is a transparent non-null address, and this is one that it gave.
        unsafe { std::mem::transmute(pointer) }
    }
}

/// The code for the use of an object that is no longer there.
pub trait Releasable: Shared {
    const INVALID: i32 = errors::INVALID_VALUE;
}

macro_rules! releasable {
    ($($type:ty),*) => {
        $(impl Releasable for $type {
            const INVALID: i32 = <<$type as cl::Object>::Kind as Kind>::INVALID;
        })*
    };
}
releasable!(Context, Device, Kernel, Mem, Platform, Program, Queue, Sampler);
impl Releasable for Accelerator {}
impl Releasable for Semaphore {}

/// The payload of `value` as `take` copies it, or `None` if the object is of another class.
#[inline(always)]
fn find<P: Payload, T>(
    value: Value,
    invalid: i32,
    take: impl FnOnce(&P) -> T,
) -> Result<Option<T>> {
    match object::peek(value, take) {
        Found::Holding(taken) => Ok(Some(taken)),
        Found::Other => Ok(None),
        Found::Empty => Err(released(value, invalid)),
    }
}

#[cold]
pub fn released(value: Value, code: i32) -> magnus::Error {
    cl::Error::new(code, format!("this {} has been released", value.class())).into()
}

#[cold]
pub fn mismatch(expected: impl std::fmt::Display, value: Value) -> magnus::Error {
    magnus::Error::new(
        ruby().exception_type_error(),
        format!("expected an {expected}, got {}", values::describe(value)),
    )
}

#[inline(always)]
pub fn try_get<T: Releasable>(value: Value) -> Result<Option<Arc<T>>> {
    find(value, T::INVALID, Arc::clone)
}

#[inline(always)]
pub fn get<T: Releasable>(value: Value) -> Result<Arc<T>> {
    try_get(value)?.ok_or_else(|| mismatch(T::class().get(), value))
}

/// Shows the object to `look`, which must not run Ruby code. It saves counting a reference.
#[inline]
pub fn with<T: Releasable, R>(value: Value, look: impl FnOnce(&Arc<T>) -> R) -> Result<R> {
    find(value, T::INVALID, look)?.ok_or_else(|| mismatch(T::class().get(), value))
}

/// One object, or nested Arrays of them.
pub fn all<T: Releasable>(value: Value) -> Result<Vec<Arc<T>>> {
    values::leaves(value, get)
}

#[inline]
pub fn with_event<R>(value: Value, look: impl FnOnce(&Event) -> cl::Result<R>) -> Result<R> {
    Ok(find(value, EventKind::INVALID, look)?.ok_or_else(|| mismatch("OpenCL::Event", value))??)
}

#[inline]
pub fn event(value: Value) -> Result<Event> {
    with_event(value, Event::share)
}

impl IntoValue for Event {
    #[inline]
    fn into_value_with(self, _: &magnus::Ruby) -> Value {
        object::wrap(self)
    }
}

/// Reads a method's receiver or argument as a shared object.
pub struct This<T>(pub Arc<T>);

impl<T: Releasable> TryConvert for This<T> {
    #[inline]
    fn try_convert(value: Value) -> Result<Self> {
        get(value).map(Self)
    }
}

/// The Ruby classes of memory objects, in the order of [`MemClass`].
static MEM_CLASSES: OnceLock<[magnus::value::Opaque<RClass>; 3]> = OnceLock::new();

pub fn define_mem_classes() -> Result<()> {
    let mem = vm::class("Mem")?;
    let define =
        |name| vm::define_class(name, mem).inspect(|class| ruby().gc_register_mark_object(*class));
    let [buffer, image, pipe] = [define("Buffer")?, define("Image")?, define("Pipe")?];
    MEM_CLASSES.get_or_init(|| [buffer.into(), image.into(), pipe.into()]);
    Ok(())
}

#[inline]
fn mem_class(class: MemClass) -> Value {
    MEM_CLASSES
        .get()
        .map_or_else(|| Mem::class().get(), |all| ruby().get_inner(all[class as usize]).as_value())
}

#[inline]
pub fn wrap_mem(mem: Arc<Mem>) -> Value {
    object::wrap_as(mem_class(mem.class), mem)
}

/// A memory object of one class, whichever Ruby class wraps it.
#[inline]
pub fn mem(value: Value, class: MemClass) -> Result<Arc<Mem>> {
    try_get::<Mem>(value)?
        .filter(|mem| mem.class == class)
        .ok_or_else(|| mismatch(mem_class(class), value))
}

/// Finds the bytes of a value that stands in for a Buffer. A higher layer supplies it.
pub static STAND_IN: OnceLock<StandIn> = OnceLock::new();
type StandIn = fn(Value) -> Result<Option<Span>>;

#[inline]
pub fn stand_in(value: Value) -> Result<Option<Span>> {
    STAND_IN.get().map_or(Ok(None), |find| find(value))
}

/// The bytes of a Buffer or its stand-in, for a command on `queue`.
#[inline]
pub fn span(value: Value, queue: &Queue) -> Result<Span> {
    let span = match stand_in(value)? {
        Some(span) => span,
        None => Span::whole(mem(value, MemClass::Buffer)?),
    };
    span.mem.used_on(queue)?;
    Ok(span)
}
