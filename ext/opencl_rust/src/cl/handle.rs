//! Ownership of the driver's reference-counted objects.

use super::{Error, Result, gates, library, lock, reaper};
use crate::tables::errors;
use rustc_hash::FxHashMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, Weak};

pub type Raw = *mut std::ffi::c_void;

/// How one kind of object is counted.
pub trait Kind: 'static {
    /// The code for a bad handle of this kind.
    const INVALID: i32;
    /// Where to release it, if that can block.
    const LANE: Option<&'static reaper::Lane> = None;
    /// Whether releasing it is defined while a command waits for a user event.
    const IS_EVENT: bool = Self::INVALID == errors::INVALID_EVENT;
    fn retain(raw: Raw) -> Result<()>;
    fn release(raw: Raw) -> Result<()>;
}

macro_rules! kinds {
    ($($kind:ident: $invalid:ident, $retain:ident, $release:ident $(, $lane:ident)?;)*) => {$(
        pub enum $kind {}
        impl Kind for $kind {
            const INVALID: i32 = errors::$invalid;
            $(const LANE: Option<&'static reaper::Lane> = Some(&reaper::$lane);)?
            #[inline]
            fn retain(raw: Raw) -> Result<()> {
                call!($retain(raw))
            }
            #[inline]
            fn release(raw: Raw) -> Result<()> {
                call!($release(raw))
            }
        }
    )*};
}

kinds! {
    ContextKind: INVALID_CONTEXT, clRetainContext, clReleaseContext, QUEUES;
    EventKind: INVALID_EVENT, clRetainEvent, clReleaseEvent;
    KernelKind: INVALID_KERNEL, clRetainKernel, clReleaseKernel;
    MemKind: INVALID_MEM_OBJECT, clRetainMemObject, clReleaseMemObject;
    ProgramKind: INVALID_PROGRAM, clRetainProgram, clReleaseProgram, QUEUES;
    QueueKind: INVALID_COMMAND_QUEUE, clRetainCommandQueue, clReleaseCommandQueue, QUEUES;
    SamplerKind: INVALID_SAMPLER, clRetainSampler, clReleaseSampler;
}

/// One reference to a driver object. A slice of handles is the array that C expects.
#[repr(transparent)]
pub struct Handle<K: Kind>(std::num::NonZeroUsize, PhantomData<fn() -> K>);

impl<K: Kind> Handle<K> {
    /// Takes over a reference that the caller owns, such as the result of a create call.
    #[inline]
    pub fn adopt(raw: Raw) -> Result<Self> {
        match std::num::NonZeroUsize::new(raw as usize) {
            Some(address) => Ok(Self(address, PhantomData)),
            None => Err(Error::new(K::INVALID, "the handle is NULL")),
        }
    }

    /// Adds a reference to a live object, such as the result of a query.
    #[inline]
    pub fn retain(raw: Raw) -> Result<Self> {
        if !raw.is_null() {
            K::retain(raw)?;
        }
        Self::adopt(raw)
    }

    #[inline]
    pub fn share(&self) -> Result<Self> {
        Self::retain(self.raw())
    }

    #[inline]
    pub fn raw(&self) -> Raw {
        self.0.get() as Raw
    }

    /// Gives the reference to the caller.
    #[inline]
    pub fn into_raw(self) -> Raw {
        std::mem::ManuallyDrop::new(self).raw()
    }
}

impl<K: Kind> Drop for Handle<K> {
    /// The status is ignored: this runs inside the collector, where nobody could act on it.
    #[inline]
    fn drop(&mut self) {
        let address = self.0.get();
        let release = move || drop(K::release(address as Raw));
        match K::LANE {
            _ if library::abandoned() => {}
            Some(lane) => lane.run(move || gates::release_when_defined(release)),
            None if K::IS_EVENT => release(),
            None => gates::release_when_defined(release),
        }
    }
}

/// A driver object together with what the binding knows about it.
pub trait Object: Sized + Send + Sync + 'static {
    type Kind: Kind;

    fn raw(&self) -> Raw;

    /// Learns about a handle by asking the driver.
    fn describe(handle: Handle<Self::Kind>) -> Result<Arc<Self>>;

    /// The living description of `raw`, for kinds whose wrappers must all share one.
    fn known(_raw: Raw) -> Option<Arc<Self>> {
        None
    }

    /// Notes that code we cannot see has the raw handle.
    fn expose(&self) {}

    /// The object behind a handle that a query returned.
    fn find(raw: Raw) -> Result<Arc<Self>> {
        Self::known(raw).map_or_else(|| Self::describe(Handle::retain(raw)?), Ok)
    }
}

/// The living objects of one kind, by address. It keeps none alive.
pub struct Registry<T>(Mutex<FxHashMap<usize, Weak<T>>>);

impl<T: Object> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(FxHashMap::with_hasher(rustc_hash::FxBuildHasher)))
    }

    pub fn get(&self, raw: Raw) -> Option<Arc<T>> {
        // A forked child may have inherited the lock from a thread that it does not have.
        library::open().ok()?;
        lock(&self.0).get(&(raw as usize))?.upgrade()
    }

    pub fn add(&self, object: T) -> Arc<T> {
        let object = Arc::new(object);
        let mut living = lock(&self.0);
        if living.len() == living.capacity() {
            living.retain(|_, entry| entry.strong_count() > 0);
            let room = living.len();
            living.reserve(room);
        }
        living.insert(object.raw() as usize, Arc::downgrade(&object));
        object
    }

    pub fn living(&self) -> Vec<Arc<T>> {
        lock(&self.0).values().filter_map(Weak::upgrade).collect()
    }
}

/// A sampler: a handle and nothing more.
pub struct Sampler(pub Handle<SamplerKind>);

impl Object for Sampler {
    type Kind = SamplerKind;

    fn raw(&self) -> Raw {
        self.0.raw()
    }

    fn describe(handle: Handle<SamplerKind>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(handle)))
    }
}
