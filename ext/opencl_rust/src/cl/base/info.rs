//! The calling convention that all `clGet*Info` functions share: query the size, then fetch the value.

use crate::cl::base::{Handle, HandleKind, Object, Raw, Result, handle, refuse};
use crate::tables::errors::CL_OUT_OF_HOST_MEMORY;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use zerocopy::FromBytes;

/// A `clGet*Info` call with its object and `param_name` bound. The remaining arguments are
/// `(param_value_size, param_value, param_value_size_ret)`.
pub trait InfoGetter: Fn(usize, *mut c_void, *mut usize) -> Result<()> {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()> + ?Sized> InfoGetter for F {}

/// One query of one object. The methods run the query and read its result as a particular type.
pub struct Info<F> {
    pub(in crate::cl) param: u32,
    ask: F,
}

/// Builds an [`Info`] from a function, its leading arguments and the query: `ask!(clGetDeviceInfo(raw); param)`. The
/// macro must be used in an `unsafe` block, which vouches for the leading arguments for as long as the `Info` lives.
macro_rules! ask {
    ($name:ident($($arg:expr),*); $param:expr) => {
        $crate::cl::base::info::Info::new($param, move |capacity, into, length| {
            $crate::cl::base::library::call!($name($($arg,)* $param, capacity, into, length))
        })
    };
}
pub(in crate::cl) use ask;

impl<F: InfoGetter> Info<F> {
    #[inline]
    pub(in crate::cl) fn new(param: u32, ask: F) -> Self {
        Self { param, ask }
    }

    /// Erases the closure's type, so that code which reads the result is compiled only once.
    pub fn erased(&self) -> Info<&dyn InfoGetter> {
        Info { param: self.param, ask: &self.ask }
    }

    /// Reads the result as a single value.
    #[inline]
    pub fn one<T: FromBytes>(&self) -> Result<T> {
        let mut value = T::new_zeroed();
        (self.ask)(size_of::<T>(), (&raw mut value).cast(), null_mut())?;
        Ok(value)
    }

    /// Reads the result as an array of whatever length the driver reports.
    pub fn many<T: FromBytes>(&self) -> Result<Vec<T>> {
        let mut length = 0;
        (self.ask)(0, null_mut(), &raw mut length)?;
        let mut values = zeroed::<T>(length.div_ceil(size_of::<T>()))?;
        if length > 0 {
            (self.ask)(length, values.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(values)
    }

    /// Reads a result of known size, such as a struct, as bytes.
    pub fn sized(&self, size: usize) -> Result<Vec<u8>> {
        let mut bytes = zeroed::<u8>(size)?;
        (self.ask)(size, bytes.as_mut_ptr().cast(), null_mut())?;
        Ok(bytes)
    }

    /// Reads the result as a C string, and returns its bytes without the NUL.
    pub fn c_string(&self) -> Result<Vec<u8>> {
        let mut bytes = self.many::<u8>()?;
        bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
        Ok(bytes)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.c_string()?).into_owned())
    }

    /// Reads the result as a handle, and returns its object.
    ///
    /// # Safety
    /// The query's answer is a handle of this kind.
    pub(in crate::cl) unsafe fn object<T: Object>(&self) -> Result<Arc<T>> {
        // SAFETY: the queried object keeps the object that it reports alive.
        unsafe { handle::find(self.one()?) }
    }

    /// Reads the result as an array of handles, and returns their objects.
    ///
    /// # Safety
    /// The query's answer is a list of handles of this kind.
    pub(in crate::cl) unsafe fn objects<T: Object>(&self) -> Result<Vec<Arc<T>>> {
        // SAFETY: the queried object keeps the objects that it reports alive.
        self.many()?.into_iter().map(|address| unsafe { handle::find(address) }).collect()
    }

    /// Reads a query such as `CL_PROGRAM_BINARIES`, which takes an array of pointers and fills the buffer behind each.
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

/// Allocates a zeroed vector whose length a driver or a caller chose. It returns an error where `vec!` would abort.
pub fn zeroed<T: FromBytes>(length: usize) -> Result<Vec<T>> {
    match T::new_vec_zeroed(length) {
        Ok(values) => Ok(values),
        Err(_) => refuse!(CL_OUT_OF_HOST_MEMORY, "no room on the host for {length} values"),
    }
}

/// Returns the list from a function that takes `(num_entries, list, num_entries_ret)`, as `clGetDeviceIDs` does. The
/// function is called once for the count, and once for the items.
pub(in crate::cl) fn query_list<T: FromBytes>(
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

/// [`query_list`] for a function that creates objects, such as `clCreateSubDevices`.
///
/// # Safety
/// `create` gives the caller a reference to each object, and the objects are of kind `K`.
pub(in crate::cl) unsafe fn create_list<K: HandleKind>(
    create: impl Fn(u32, *mut Raw, *mut u32) -> Result<()>,
) -> Result<Vec<Handle<K>>> {
    let addresses =
        query_list(|capacity, into: *mut usize, count| create(capacity, into.cast(), count))?;
    // SAFETY: by the caller's contract. All are adopted before any error is returned, so none leaks.
    let handles: Vec<_> =
        addresses.into_iter().map(|address| unsafe { Handle::adopt(address as Raw) }).collect();
    handles.into_iter().collect()
}
