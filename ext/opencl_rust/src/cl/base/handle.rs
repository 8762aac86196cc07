//! Ownership of the driver's reference-counted objects.

use crate::cl::base::library::{self, checked};
use crate::cl::base::{Error, Raw, Reaper, Result, lock, reaper, release};
use crate::tables::errors::{
    CL_INVALID_COMMAND_QUEUE, CL_INVALID_CONTEXT, CL_INVALID_EVENT, CL_INVALID_KERNEL,
    CL_INVALID_MEM_OBJECT, CL_INVALID_PROGRAM, CL_INVALID_SAMPLER,
};
use opencl3::context::context as cl_context;
use opencl3::{command_queue, event, kernel, memory, program};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, Weak};

/// A kind of OpenCL object (context, event, ...), with its `clRetain*` and `clRelease*` functions.
pub trait HandleKind: 'static {
    /// The error code for an invalid handle of this kind.
    const INVALID: i32;
    /// The background thread that releases objects of this kind, if releasing can block.
    const REAPER: Option<&'static Reaper> = None;

    /// # Safety
    /// `raw` is a live object of this kind.
    unsafe fn retain(raw: *mut c_void) -> Result<()>;

    /// # Safety
    /// The caller owns a reference to `raw`, an object of this kind, and gives it up.
    unsafe fn release(raw: *mut c_void) -> Result<()>;
}

/// Declares a marker type and its [`HandleKind`] implementation for each kind of object.
macro_rules! kinds {
    ($($kind:ident {
        invalid: $invalid:expr,
        reaper: $reaper:expr,
        $retain_name:ident: $retain:path,
        $release_name:ident: $release:path,
    })*) => {$(
        pub enum $kind {}

        impl HandleKind for $kind {
            const INVALID: i32 = $invalid;
            const REAPER: Option<&'static Reaper> = $reaper;

            #[inline]
            unsafe fn retain(raw: Raw) -> Result<()> {
                // SAFETY: the caller's contract is the function's.
                unsafe { checked!($retain_name, $retain(raw)) }
            }

            #[inline]
            unsafe fn release(raw: Raw) -> Result<()> {
                // SAFETY: the caller's contract is the function's.
                unsafe { checked!($release_name, $release(raw)) }
            }
        }
    )*};
}

kinds! {
    ContextKind {
        invalid: CL_INVALID_CONTEXT,
        reaper: Some(&reaper::QUEUES),
        clRetainContext: cl_context::retain_context,
        clReleaseContext: cl_context::release_context,
    }
    EventKind {
        invalid: CL_INVALID_EVENT,
        reaper: None,
        clRetainEvent: event::retain_event,
        clReleaseEvent: event::release_event,
    }
    KernelKind {
        invalid: CL_INVALID_KERNEL,
        reaper: None,
        clRetainKernel: kernel::retain_kernel,
        clReleaseKernel: kernel::release_kernel,
    }
    MemKind {
        invalid: CL_INVALID_MEM_OBJECT,
        reaper: None,
        clRetainMemObject: memory::retain_mem_object,
        clReleaseMemObject: memory::release_mem_object,
    }
    ProgramKind {
        invalid: CL_INVALID_PROGRAM,
        reaper: Some(&reaper::QUEUES),
        clRetainProgram: program::retain_program,
        clReleaseProgram: program::release_program,
    }
    QueueKind {
        invalid: CL_INVALID_COMMAND_QUEUE,
        reaper: Some(&reaper::QUEUES),
        clRetainCommandQueue: command_queue::retain_command_queue,
        clReleaseCommandQueue: command_queue::release_command_queue,
    }
    SamplerKind {
        invalid: CL_INVALID_SAMPLER,
        reaper: None,
        clRetainSampler: cl3::sampler::retain_sampler,
        clReleaseSampler: cl3::sampler::release_sampler,
    }
}

/// The address of an object that other code has created, such as a `cl_mem` passed to `Buffer.new`.
#[derive(Clone, Copy)]
pub struct ForeignAddress(usize);

impl ForeignAddress {
    /// # Safety
    /// `address` is 0, or a valid object of the type that the function receiving this value expects.
    pub unsafe fn new(address: usize) -> Self {
        Self(address)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(in crate::cl) fn raw(self) -> Raw {
        self.0 as Raw
    }
}

/// One owned reference to an OpenCL object, released on drop. A slice of handles has the layout of a C array of
/// handles.
#[repr(transparent)]
pub struct Handle<K: HandleKind>(NonZeroUsize, PhantomData<fn() -> K>);

pub type Event = Handle<EventKind>;

impl<K: HandleKind> Handle<K> {
    /// Takes over a reference, such as the result of a create call.
    ///
    /// # Safety
    /// `raw` is null, or an object of this kind to which the caller owns a reference.
    #[inline]
    pub(in crate::cl) unsafe fn adopt(raw: Raw) -> Result<Self> {
        match NonZeroUsize::new(raw as usize) {
            Some(address) => Ok(Self(address, PhantomData)),
            None => Err(Error::new(K::INVALID, "the handle is NULL")),
        }
    }

    /// Adds a reference to an object, such as the result of a query.
    ///
    /// # Safety
    /// `raw` is null, or a live object of this kind.
    #[inline]
    pub(in crate::cl) unsafe fn retain(raw: Raw) -> Result<Self> {
        // SAFETY: the object is live, and the new reference is the one that is adopted.
        unsafe {
            if !raw.is_null() {
                K::retain(raw)?;
            }
            Self::adopt(raw)
        }
    }

    /// Wraps another library's handle. With `retain` this adds a reference; otherwise it takes over the caller's.
    pub fn foreign(address: ForeignAddress, retain: bool) -> Result<Self> {
        // SAFETY: the caller of `ForeignAddress::new` has vouched for the address.
        unsafe { if retain { Self::retain(address.raw()) } else { Self::adopt(address.raw()) } }
    }

    /// Retains the object, and returns the new reference.
    #[inline]
    pub fn share(&self) -> Result<Self> {
        // SAFETY: our own reference keeps the object alive.
        unsafe { Self::retain(self.raw()) }
    }

    #[inline]
    pub(in crate::cl) fn raw(&self) -> Raw {
        self.0.get() as Raw
    }

    /// The handle's address, which identifies the object among all live objects.
    #[inline]
    pub fn address(&self) -> usize {
        self.0.get()
    }

    /// Returns the address without releasing the object: the caller now owns the reference.
    #[inline]
    pub fn into_address(self) -> NonZeroUsize {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `address` came from [`Self::into_address`], and at most one handle made from it is dropped.
    #[inline]
    pub unsafe fn from_address(address: NonZeroUsize) -> Self {
        Self(address, PhantomData)
    }
}

impl<K: HandleKind> Drop for Handle<K> {
    /// Releases the reference. The status is ignored: this may run inside Ruby's garbage collector, where nobody could
    /// act on an error.
    #[inline]
    fn drop(&mut self) {
        if library::is_abandoned() {
            return;
        }
        let address = self.address();
        // SAFETY: this handle owns one reference, and the closure is called once.
        let release = move || drop(unsafe { K::release(address as Raw) });
        match K::REAPER {
            Some(reaper) => reaper.add(move || release::run_or_defer(release)),
            None if K::INVALID == EventKind::INVALID => release(),
            None => release::run_or_defer(release),
        }
    }
}

/// A driver object together with what the binding knows about it.
pub trait Object: Sized + Send + Sync + 'static {
    type Kind: HandleKind;

    fn handle(&self) -> &Handle<Self::Kind>;

    /// Builds the object for a handle by querying the driver.
    fn describe(handle: Handle<Self::Kind>) -> Result<Arc<Self>>;

    /// Looks up the live object at `address`, for kinds where all Ruby wrappers of a handle must share one object.
    fn known(_address: usize) -> Option<Arc<Self>> {
        None
    }

    /// Records that the raw handle has been given to foreign code, whose use of it the binding cannot track.
    fn expose(&self) {}

    /// The handle's address, which identifies the object among all live objects.
    #[inline]
    fn address(&self) -> usize {
        self.handle().address()
    }
}

/// Access to an object's raw handle, for the `cl` layer only.
pub(in crate::cl) trait HasRaw {
    fn raw(&self) -> Raw;
}

impl<T: Object> HasRaw for T {
    #[inline]
    fn raw(&self) -> Raw {
        self.handle().raw()
    }
}

/// Returns the object for a handle that the driver has reported: the known object, or else a newly described one.
///
/// # Safety
/// `address` is 0, or a live object of this kind.
pub(in crate::cl) unsafe fn find<T: Object>(address: usize) -> Result<Arc<T>> {
    match T::known(address) {
        Some(known) => Ok(known),
        // SAFETY: the caller's contract is that of `retain`.
        None => T::describe(unsafe { Handle::retain(address as Raw) }?),
    }
}

/// The handles of `objects`, as the array that C expects.
pub(in crate::cl) fn raw_handles<T: Object>(objects: &[Arc<T>]) -> Vec<Raw> {
    objects.iter().map(|object| object.raw()).collect()
}

/// Weak references to the live objects of one kind, by handle address.
pub(in crate::cl) struct Registry<T>(Mutex<FxHashMap<usize, Weak<T>>>);

impl<T: Object> Registry<T> {
    pub(in crate::cl) const fn new() -> Self {
        Self(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    pub(in crate::cl) fn get(&self, address: usize) -> Option<Arc<T>> {
        // A forked child may have inherited the lock from a thread that it does not have.
        library::open().ok()?;
        lock(&self.0).get(&address)?.upgrade()
    }

    /// Registers `object`. Entries of dropped objects are purged whenever the table is full.
    pub(in crate::cl) fn add(&self, object: T) -> Arc<T> {
        let object = Arc::new(object);
        let mut live = lock(&self.0);
        if live.len() == live.capacity() {
            live.retain(|_, entry| entry.strong_count() > 0);
            let additional = live.len();
            live.reserve(additional);
        }
        live.insert(object.address(), Arc::downgrade(&object));
        object
    }

    pub(in crate::cl) fn live(&self) -> Vec<Arc<T>> {
        lock(&self.0).values().filter_map(Weak::upgrade).collect()
    }
}
