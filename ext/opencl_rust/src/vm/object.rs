//! Typed-data Ruby objects that own one Rust value, the "payload". The payload is stored directly in the object's data
//! pointer, with no extra box. An object can also be empty, as it is after `release`.

use crate::vm::base::{from_raw, protect};
use crate::vm::{Result, define, ruby};
use magnus::rb_sys::{AsRawId, AsRawValue};
use magnus::value::Id;
use magnus::{RClass, Value};
use rb_sys::rbimpl_typeddata_flags::{RUBY_TYPED_FREE_IMMEDIATELY, RUBY_TYPED_WB_PROTECTED};
use rb_sys::{VALUE, rb_data_type_t};
use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A value that fits in a non-null pointer. Its `Drop` must not touch Ruby, since the garbage collector runs it.
pub trait Payload: Sized + Send + 'static {
    fn class() -> &'static PayloadClass;
    fn into_pointer(self) -> NonNull<c_void>;
    /// # Safety
    /// `pointer` came from [`Self::into_pointer`], and at most one value made from it is dropped.
    unsafe fn from_pointer(pointer: NonNull<c_void>) -> Self;

    /// Drops the payload for the garbage collector, which may run on a thread of any Ractor.
    #[inline]
    fn free(self) {}
}

/// A type that Ruby objects hold through an `Arc`, so that a running call keeps the value even if the object is
/// released.
pub trait Shared: Send + Sync + 'static {
    fn class() -> &'static PayloadClass;
}

/// Makes types [`Shared`].
macro_rules! shared {
    ($($type:ty),*) => {$(
        impl $crate::vm::object::Shared for $type {
            #[inline]
            fn class() -> &'static $crate::vm::object::PayloadClass {
                static CLASS: $crate::vm::object::PayloadClass = $crate::vm::object::PayloadClass::new();
                &CLASS
            }
        }
    )*};
}
pub(crate) use shared;

impl<T: Shared> Payload for Arc<T> {
    #[inline]
    fn class() -> &'static PayloadClass {
        T::class()
    }

    #[inline]
    fn into_pointer(self) -> NonNull<c_void> {
        // SAFETY: the pointer of an `Arc` is never null.
        unsafe { NonNull::new_unchecked(Arc::into_raw(self).cast_mut().cast()) }
    }

    #[inline]
    unsafe fn from_pointer(pointer: NonNull<c_void>) -> Self {
        // SAFETY: the caller's contract is that of `Arc::from_raw`.
        unsafe { Arc::from_raw(pointer.as_ptr().cast()) }
    }
}

/// The Ruby class and data type of a payload, filled in by [`define()`] as the extension loads.
pub struct PayloadClass {
    data_type: AtomicPtr<rb_data_type_t>,
    class: AtomicUsize,
}

impl PayloadClass {
    pub const fn new() -> Self {
        Self { data_type: AtomicPtr::new(null_mut()), class: AtomicUsize::new(0) }
    }

    /// The class; `false` until it has been defined.
    #[inline]
    pub fn get(&self) -> Value {
        // SAFETY: this is 0, which is `false`, or a class that `define` has pinned for good.
        unsafe { from_raw(self.class.load(Relaxed) as VALUE) }
    }
}

/// An `rb_data_type_t` called `name`, with no functions or flags.
pub(super) fn data_type(name: &'static CStr) -> rb_data_type_t {
    // SAFETY: all zeros is a data type with no functions, parent or flags.
    let mut data_type: rb_data_type_t = unsafe { std::mem::zeroed() };
    data_type.wrap_struct_name = name.as_ptr();
    data_type
}

/// Defines the class at `path` under `OpenCL`, whose instances hold a `P` or are empty.
pub fn define<P: Payload>(path: &str) -> Result<RClass> {
    unsafe extern "C" fn free<P: Payload>(pointer: *mut c_void) {
        let Some(pointer) = NonNull::new(pointer) else { return };
        // SAFETY: Ruby calls this once, with the pointer that `make` or `replace` stored.
        unsafe { P::from_pointer(pointer) }.free();
    }
    unsafe extern "C" fn allocate<P: Payload>(class: VALUE) -> VALUE {
        // SAFETY: Ruby passes the class that is being instantiated.
        unsafe { make::<P>(class, None) }.as_raw()
    }

    let class = define::define_class(path, ruby().class_object())?;
    ruby().gc_register_mark_object(class);
    let mut data_type = data_type(c"opencl_rust");
    data_type.function.dfree = Some(free::<P>);
    // No payload refers to a Ruby object, so none needs a write barrier.
    data_type.flags = RUBY_TYPED_FREE_IMMEDIATELY as VALUE | RUBY_TYPED_WB_PROTECTED as VALUE;
    P::class().data_type.store(Box::into_raw(Box::new(data_type)), Relaxed);
    P::class().class.store(class.as_raw() as usize, Relaxed);
    // SAFETY: `class` is a class, and the allocator makes instances of whichever subclass it is given.
    unsafe { rb_sys::rb_define_alloc_func(class.as_raw(), Some(allocate::<P>)) };
    Ok(class)
}

/// Allocates an instance of `class` that holds `payload`, or is empty.
///
/// # Safety
/// `class` is a class.
#[inline]
unsafe fn make<P: Payload>(class: VALUE, payload: Option<P>) -> Value {
    let pointer = payload.map_or(null_mut(), |payload| payload.into_pointer().as_ptr());
    // SAFETY: every payload's class is defined as the extension loads, with a data type that frees a `P`.
    unsafe {
        from_raw(rb_sys::rb_data_typed_object_wrap(
            class,
            pointer,
            P::class().data_type.load(Relaxed),
        ))
    }
}

/// An object of the payload's class that holds nothing.
pub fn empty<P: Payload>() -> Value {
    // SAFETY: this is the payload's own class.
    unsafe { make::<P>(P::class().get().as_raw(), None) }
}

/// Creates an object of the payload's class that holds `payload`.
#[inline]
pub fn wrap<P: Payload>(payload: P) -> Value {
    // SAFETY: this is the payload's own class.
    unsafe { make(P::class().get().as_raw(), Some(payload)) }
}

/// [`wrap`] for a subclass of the payload's own class.
#[inline]
pub fn wrap_as<P: Payload>(class: RClass, payload: P) -> Value {
    // SAFETY: an `RClass` is a class.
    unsafe { make(class.as_raw(), Some(payload)) }
}

/// Where an object of any C extension keeps its data pointer.
///
/// # Safety
/// `value` is a `T_DATA` whose data is not embedded.
#[inline]
pub(super) unsafe fn data_slot(value: Value) -> *mut *mut c_void {
    // SAFETY: in RData and RTypedData alike, `data` is the third word after RBasic, as `layout.rs` checks.
    unsafe { (value.as_raw() as *mut rb_sys::RBasic).add(1).cast::<*mut c_void>().add(2) }
}

/// The data slot of `value`, if it is of the payload's type.
#[inline]
fn slot<P: Payload>(value: Value) -> Option<*mut *mut c_void> {
    let raw = value.as_raw();
    // SAFETY: each test makes the next valid: a heap object, a T_DATA, a typed one, one of ours.
    unsafe {
        let is_ours = !rb_sys::SPECIAL_CONST_P(raw)
            && rb_sys::RB_BUILTIN_TYPE(raw) == rb_sys::ruby_value_type::RUBY_T_DATA
            && rb_sys::RTYPEDDATA_P(raw)
            && std::ptr::eq(rb_sys::RTYPEDDATA_TYPE(raw), P::class().data_type.load(Relaxed));
        is_ours.then(|| data_slot(value))
    }
}

/// The result of looking for a payload in a Ruby object.
pub enum PayloadLookup<T> {
    Holding(T),
    /// The object is of the payload's class, but has been released or never initialized.
    Empty,
    /// The object is of another class.
    Other,
}

/// A copy of the payload that is never dropped, since the object still owns it.
///
/// # Safety
/// The copy is used only until Ruby code next runs, which could release the object.
#[inline]
unsafe fn borrow<P: Payload>(value: Value) -> PayloadLookup<ManuallyDrop<P>> {
    let Some(slot) = slot::<P>(value) else { return PayloadLookup::Other };
    // SAFETY: the slot is that of a live object of ours, so it is null or holds a payload.
    unsafe {
        NonNull::new(*slot).map_or(PayloadLookup::Empty, |pointer| {
            PayloadLookup::Holding(ManuallyDrop::new(P::from_pointer(pointer)))
        })
    }
}

/// Calls `look` with the payload of `value`, without changing its reference count.
#[inline]
pub fn peek<P: Payload, T>(value: Value, look: impl FnOnce(&P) -> T + Send) -> PayloadLookup<T> {
    // SAFETY: `look` is `Send`, so it holds no Ruby value through which it could release the object.
    match unsafe { borrow::<P>(value) } {
        PayloadLookup::Holding(payload) => PayloadLookup::Holding(look(&payload)),
        PayloadLookup::Empty => PayloadLookup::Empty,
        PayloadLookup::Other => PayloadLookup::Other,
    }
}

/// [`peek`] at two objects at once. `None` unless both hold their payloads.
#[inline]
pub fn peek_both<P: Payload, Q: Payload, T>(
    one: Value,
    other: Value,
    look: impl FnOnce(&P, &Q) -> T + Send,
) -> Option<T> {
    // SAFETY: `look` is `Send`, so it holds no Ruby value through which it could release either object.
    match unsafe { (borrow::<P>(one), borrow::<Q>(other)) } {
        (PayloadLookup::Holding(one), PayloadLookup::Holding(other)) => Some(look(&one, &other)),
        _ => None,
    }
}

/// Puts `payload` into an object of its class, and returns what was there.
pub fn replace<P: Payload>(value: Value, payload: Option<P>) -> Option<P> {
    let slot = slot::<P>(value)?;
    let pointer = payload.map_or(null_mut(), |payload| payload.into_pointer().as_ptr());
    // SAFETY: the slot is that of a live object of ours, whose ownership of the old payload ends here.
    unsafe { NonNull::new(slot.replace(pointer)).map(|old| P::from_pointer(old)) }
}

/// Reads an instance variable. A variable whose name has no `@` is invisible to Ruby code.
#[inline]
pub fn attribute(object: Value, name: Id) -> Value {
    // SAFETY: this accepts any value, and gives nil for a variable that is not set.
    unsafe { from_raw(rb_sys::rb_attr_get(object.as_raw(), name.as_raw())) }
}

pub fn set_attribute(object: Value, name: Id, value: Value) -> Result<()> {
    // SAFETY: this accepts any object, and returns the value.
    unsafe { protect(|| rb_sys::rb_ivar_set(object.as_raw(), name.as_raw(), value.as_raw())) }
        .map(drop)
}
