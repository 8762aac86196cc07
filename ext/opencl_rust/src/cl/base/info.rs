//! The `clGet*Info` protocol, for every function that follows it.

use crate::cl::base::{Handle, Kind, Object, Raw, Result, handle, refuse};
use crate::tables::errors::CL_OUT_OF_HOST_MEMORY;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use zerocopy::FromBytes;

/// Asks the driver one question: `(capacity, destination, length out)`.
pub trait Ask: Fn(usize, *mut c_void, *mut usize) -> Result<()> {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()> + ?Sized> Ask for F {}

/// One query of one object, ready to be read as whichever type its answer has.
pub struct Info<F> {
    pub(in crate::cl) param: u32,
    ask: F,
}

/// The [`Info`] for a function, its leading arguments and the query: `ask!(clGetDeviceInfo(raw); param)`.
/// It must stand in an `unsafe` block, which vouches for those arguments for as long as it lives.
macro_rules! ask {
    ($name:ident($($arg:expr),*); $param:expr) => {
        $crate::cl::base::info::Info::new($param, move |capacity, into, length| {
            $crate::cl::base::library::call!($name($($arg,)* $param, capacity, into, length))
        })
    };
}
pub(in crate::cl) use ask;

impl<F: Ask> Info<F> {
    #[inline]
    pub(in crate::cl) fn new(param: u32, ask: F) -> Self {
        Self { param, ask }
    }

    /// The same query under one type, so that the code which reads it exists once.
    pub fn erased(&self) -> Info<&dyn Ask> {
        Info { param: self.param, ask: &self.ask }
    }

    #[inline]
    pub fn one<T: FromBytes>(&self) -> Result<T> {
        let mut value = T::new_zeroed();
        (self.ask)(size_of::<T>(), (&raw mut value).cast(), null_mut())?;
        Ok(value)
    }

    pub fn many<T: FromBytes>(&self) -> Result<Vec<T>> {
        let mut length = 0;
        (self.ask)(0, null_mut(), &raw mut length)?;
        let mut values = zeroed::<T>(length.div_ceil(size_of::<T>()))?;
        if length > 0 {
            (self.ask)(length, values.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(values)
    }

    /// An answer of a known size, such as a struct.
    pub fn sized(&self, size: usize) -> Result<Vec<u8>> {
        let mut bytes = zeroed::<u8>(size)?;
        (self.ask)(size, bytes.as_mut_ptr().cast(), null_mut())?;
        Ok(bytes)
    }

    /// A C string's bytes, without the NUL.
    pub fn c_string(&self) -> Result<Vec<u8>> {
        let mut bytes = self.many::<u8>()?;
        bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
        Ok(bytes)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.c_string()?).into_owned())
    }

    /// # Safety
    /// The query's answer is a handle of this kind.
    pub(in crate::cl) unsafe fn object<T: Object>(&self) -> Result<Arc<T>> {
        // SAFETY: the object that was asked keeps the one that it names alive.
        unsafe { handle::find(self.one()?) }
    }

    /// # Safety
    /// The query's answer is a list of handles of this kind.
    pub(in crate::cl) unsafe fn objects<T: Object>(&self) -> Result<Vec<Arc<T>>> {
        // SAFETY: the object that was asked keeps those that it names alive.
        self.many()?.into_iter().map(|address| unsafe { handle::find(address) }).collect()
    }

    /// The answer of a query that fills several buffers, given an array of their addresses.
    ///
    /// # Safety
    /// `sizes` are those that the driver has reported for this query.
    pub(in crate::cl) unsafe fn blobs(&self, sizes: &[usize]) -> Result<Vec<Vec<u8>>> {
        let mut blobs = sizes.iter().map(|size| zeroed::<u8>(*size)).collect::<Result<Vec<_>>>()?;
        let mut addresses: Vec<_> = blobs.iter_mut().map(|blob| blob.as_mut_ptr()).collect();
        if sizes.iter().any(|size| *size > 0) {
            (self.ask)(size_of_val(&addresses[..]), addresses.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(blobs)
    }
}

/// A vector of a length that a driver or a caller chose, without the abort of a failed `vec!`.
pub fn zeroed<T: FromBytes>(length: usize) -> Result<Vec<T>> {
    match T::new_vec_zeroed(length) {
        Ok(values) => Ok(values),
        Err(_) => refuse!(CL_OUT_OF_HOST_MEMORY, "no room on the host for {length} values"),
    }
}

/// The answer of a function that takes `(entries, list, count out)`, as `clGetDeviceIDs` does.
pub(in crate::cl) fn counted<T: FromBytes>(
    ask: impl Fn(u32, *mut T, *mut u32) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    ask(0, null_mut(), &raw mut count)?;
    let mut items = zeroed::<T>(count as usize)?;
    if count > 0 {
        ask(count, items.as_mut_ptr(), null_mut())?;
    }
    Ok(items)
}

/// [`counted`] for a function that creates objects.
///
/// # Safety
/// The function gives the caller a reference to each, and they are of this kind.
pub(in crate::cl) unsafe fn created<K: Kind>(
    create: impl Fn(u32, *mut Raw, *mut u32) -> Result<()>,
) -> Result<Vec<Handle<K>>> {
    let addresses = counted(|room, into: *mut usize, count| create(room, into.cast(), count))?;
    // SAFETY: by the caller's contract. All are adopted before any error is returned, so none leaks.
    let handles: Vec<_> =
        addresses.into_iter().map(|address| unsafe { Handle::adopt(address as Raw) }).collect();
    handles.into_iter().collect()
}
