//! Ruby objects that own one Rust value, held in the object's data pointer with nothing between.

use super::{AsRawValue, RClass, Result, Value, from_raw, ruby};
use rb_sys::{VALUE, rb_data_type_t};
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

/// A value that fits in a non-null pointer. Dropping it must not touch Ruby: the collector does that.
pub trait Payload: Sized + Send + 'static {
    fn class() -> &'static Class;
    fn into_pointer(self) -> *mut c_void;
    /// # Safety
    /// `pointer` came from [`Self::into_pointer`], and at most one value made from it is dropped.
    unsafe fn from_pointer(pointer: *mut c_void) -> Self;
}

/// A type that Ruby objects share through an `Arc`, so that a call keeps it even if it is released.
pub trait Shared: Send + Sync + 'static {
    fn class() -> &'static Class;
}

/// Makes types [`Shared`].
macro_rules! shared {
    ($($type:ty),*) => {$(
        impl $crate::vm::object::Shared for $type {
            #[inline]
            fn class() -> &'static $crate::vm::object::Class {
                static CLASS: $crate::vm::object::Class = $crate::vm::object::Class::new();
                &CLASS
            }
        }
    )*};
}
pub(crate) use shared;

impl<T: Shared> Payload for Arc<T> {
    #[inline]
    fn class() -> &'static Class {
        T::class()
    }

    #[inline]
    fn into_pointer(self) -> *mut c_void {
        Arc::into_raw(self).cast_mut().cast()
    }

    #[inline]
    unsafe fn from_pointer(pointer: *mut c_void) -> Self {
        // SAFETY: the caller's contract is that of `Arc::from_raw`.
        unsafe { Arc::from_raw(pointer.cast()) }
    }
}

/// The Ruby class and data type of a payload, filled in by [`define`].
pub struct Class {
    data_type: AtomicPtr<rb_data_type_t>,
    class: AtomicUsize,
}

impl Class {
    pub const fn new() -> Self {
        Self { data_type: AtomicPtr::new(std::ptr::null_mut()), class: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn get(&self) -> Value {
        from_raw(self.class.load(Relaxed) as VALUE)
    }
}

pub fn data_type(name: &'static CStr) -> rb_data_type_t {
    // SAFETY: all zeros is a data type with no functions, parent or flags.
    let mut data_type: rb_data_type_t = unsafe { std::mem::zeroed() };
    data_type.wrap_struct_name = name.as_ptr();
    data_type
}

/// Defines the class at `path` under `OpenCL`, whose instances hold a `P` or are empty.
pub fn define<P: Payload>(path: &str) -> Result<RClass> {
    unsafe extern "C" fn free<P: Payload>(pointer: *mut c_void) {
        // SAFETY: Ruby calls this once, and only for a non-null pointer, which `wrap` or `replace` stored.
        drop(unsafe { P::from_pointer(pointer) });
    }
    unsafe extern "C" fn allocate<P: Payload>(class: VALUE) -> VALUE {
        empty::<P>(from_raw(class)).as_raw()
    }

    let class = super::define_class(path, ruby().class_object())?;
    ruby().gc_register_mark_object(class);
    let mut data_type = data_type(c"opencl_rust");
    data_type.function.dfree = Some(free::<P>);
    // No payload refers to a Ruby object, so none needs a write barrier.
    data_type.flags = rb_sys::rbimpl_typeddata_flags::RUBY_TYPED_FREE_IMMEDIATELY as VALUE
        | rb_sys::rbimpl_typeddata_flags::RUBY_TYPED_WB_PROTECTED as VALUE;
    P::class().data_type.store(Box::into_raw(Box::new(data_type)), Relaxed);
    P::class().class.store(class.as_raw() as usize, Relaxed);
    // SAFETY: `class` is a class, and the allocator makes instances of whichever subclass it is given.
    unsafe { rb_sys::rb_define_alloc_func(class.as_raw(), Some(allocate::<P>)) };
    Ok(class)
}

#[inline]
fn make<P: Payload>(class: Value, pointer: *mut c_void) -> Value {
    // SAFETY: `define` has stored a data type that lives for ever and frees a `P`.
    from_raw(unsafe {
        rb_sys::rb_data_typed_object_wrap(
            class.as_raw(),
            pointer,
            P::class().data_type.load(Relaxed),
        )
    })
}

pub fn empty<P: Payload>(class: Value) -> Value {
    make::<P>(class, std::ptr::null_mut())
}

#[inline]
pub fn wrap<P: Payload>(payload: P) -> Value {
    wrap_as(P::class().get(), payload)
}

/// `class` is the payload's own or a subclass.
#[inline]
pub fn wrap_as<P: Payload>(class: Value, payload: P) -> Value {
    make::<P>(class, payload.into_pointer())
}

/// Where an object of any C extension keeps its data pointer.
///
/// # Safety
/// `value` is a `T_DATA` whose data is not embedded.
#[inline]
pub unsafe fn data_slot(value: Value) -> *mut *mut c_void {
    // SAFETY: in RData and RTypedData alike, from Ruby 3.1 to 4.0, `data` is the third word after RBasic.
    unsafe { (value.as_raw() as *mut rb_sys::RBasic).add(1).cast::<*mut c_void>().add(2) }
}

#[inline(always)]
fn slot<P: Payload>(value: Value) -> Option<*mut *mut c_void> {
    let raw = value.as_raw();
    // SAFETY: each test makes the next valid: a heap object, a T_DATA, a typed one, one of ours.
    unsafe {
        let ours = !rb_sys::SPECIAL_CONST_P(raw)
            && rb_sys::RB_BUILTIN_TYPE(raw) == rb_sys::ruby_value_type::RUBY_T_DATA
            && rb_sys::RTYPEDDATA_P(raw)
            && std::ptr::eq(rb_sys::RTYPEDDATA_TYPE(raw), P::class().data_type.load(Relaxed));
        ours.then(|| data_slot(value))
    }
}

/// What an object turned out to be.
pub enum Found<T> {
    Holding(T),
    Empty,
    Other,
}

/// Shows the payload to `look`, which must not run Ruby code.
#[inline(always)]
pub fn peek<P: Payload, T>(value: Value, look: impl FnOnce(&P) -> T) -> Found<T> {
    // SAFETY: the slot is that of a live object of ours.
    match slot::<P>(value).map(|slot| unsafe { *slot }) {
        None => Found::Other,
        Some(pointer) if pointer.is_null() => Found::Empty,
        Some(pointer) => {
            // SAFETY: the object owns the payload, so this copy is never dropped.
            let payload = ManuallyDrop::new(unsafe { P::from_pointer(pointer) });
            Found::Holding(look(&payload))
        }
    }
}

/// Puts `payload` into an object of its class, and returns what was there.
pub fn replace<P: Payload>(value: Value, payload: Option<P>) -> Option<P> {
    let slot = slot::<P>(value)?;
    // SAFETY: the slot is that of a live object of ours, whose ownership of the old payload ends here.
    unsafe {
        let old = slot.replace(payload.map_or(std::ptr::null_mut(), P::into_pointer));
        (!old.is_null()).then(|| P::from_pointer(old))
    }
}

/// Reads an instance variable. One whose name has no `@` is invisible to Ruby code.
#[inline]
pub fn attribute(object: Value, name: magnus::value::Id) -> Value {
    // SAFETY: this accepts any value, and gives nil for a variable that is not set.
    from_raw(unsafe { rb_sys::rb_attr_get(object.as_raw(), magnus::rb_sys::AsRawId::as_raw(name)) })
}

pub fn set_attribute(object: Value, name: magnus::value::Id, value: Value) -> Result<()> {
    let name = magnus::rb_sys::AsRawId::as_raw(name);
    // SAFETY: `protect` catches the FrozenError.
    super::protect(|| unsafe { rb_sys::rb_ivar_set(object.as_raw(), name, value.as_raw()) })
        .map(drop)
}
