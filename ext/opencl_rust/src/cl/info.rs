//! The `clGet*Info` protocol, for every function that follows it.

use super::{Raw, Result};

/// One query of one object: `(capacity, destination, length out)`.
pub trait Source: Fn(usize, Raw, *mut usize) -> Result<()> {}
impl<F: Fn(usize, Raw, *mut usize) -> Result<()> + ?Sized> Source for F {}

/// The [`Source`] for a function and its leading arguments: `source!(clGetDeviceInfo(raw, param))`.
macro_rules! source {
    ($name:ident($($arg:expr),*)) => {
        &|capacity: usize, into: $crate::cl::Raw, length: *mut usize| {
            call!($name($($arg,)* capacity, into, length))
        }
    };
}
pub(crate) use source;

/// Types for which every bit pattern is a value.
pub trait Plain: Copy + Default {}
impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl<T: Plain, const N: usize> Plain for [T; N] where [T; N]: Default {}

#[inline(always)]
pub fn one<T: Plain>(source: &(impl Source + ?Sized)) -> Result<T> {
    let mut value = T::default();
    source(size_of::<T>(), (&raw mut value).cast(), std::ptr::null_mut())?;
    Ok(value)
}

pub fn handle(source: &(impl Source + ?Sized)) -> Result<Raw> {
    one::<usize>(source).map(|address| address as Raw)
}

pub fn many<T: Plain>(source: &(impl Source + ?Sized)) -> Result<Vec<T>> {
    let mut length = 0;
    source(0, std::ptr::null_mut(), &raw mut length)?;
    let mut values = zeroed::<T>(length.div_ceil(size_of::<T>()))?;
    if length > 0 {
        source(length, values.as_mut_ptr().cast(), std::ptr::null_mut())?;
    }
    Ok(values)
}

/// A vector of a length that a driver or a caller chose, without the abort of a failed `vec!`.
pub fn zeroed<T: Plain>(length: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    if values.try_reserve_exact(length).is_err() {
        refuse!(OUT_OF_HOST_MEMORY, "no room on the host for {length} values");
    }
    values.resize(length, T::default());
    Ok(values)
}

/// A C string's bytes, without the NUL.
pub fn bytes(source: &(impl Source + ?Sized)) -> Result<Vec<u8>> {
    let mut bytes = many::<u8>(source)?;
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    Ok(bytes)
}

pub fn text(source: &(impl Source + ?Sized)) -> Result<String> {
    bytes(source).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The answer of a query that fills buffers of `sizes`, given an array of their addresses.
pub fn blobs(sizes: &[usize], source: &impl Source) -> Result<Vec<Vec<u8>>> {
    let mut blobs = sizes.iter().map(|size| zeroed::<u8>(*size)).collect::<Result<Vec<_>>>()?;
    let mut addresses: Vec<_> = blobs.iter_mut().map(|blob| blob.as_mut_ptr()).collect();
    if sizes.iter().any(|size| *size > 0) {
        source(size_of_val(&addresses[..]), addresses.as_mut_ptr().cast(), std::ptr::null_mut())?;
    }
    Ok(blobs)
}

/// The answer of a function that takes `(entries, list, count out)`, as `clGetDeviceIDs` does.
pub fn counted<T: Plain>(ask: impl Fn(u32, *mut T, *mut u32) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    ask(0, std::ptr::null_mut(), &raw mut count)?;
    let mut items = zeroed::<T>(count as usize)?;
    if count > 0 {
        ask(count, items.as_mut_ptr(), std::ptr::null_mut())?;
    }
    Ok(items)
}
