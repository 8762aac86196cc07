//! Objects that extensions define: Intel's accelerators and `cl_khr_semaphore`'s semaphores. Their functions are looked
//! up through the context's platform.

use crate::cl::base::library::{self, extension};
use crate::cl::base::{ForeignAddress, HasRaw, Info, InfoGetter, Raw, Result, error, refuse};
use crate::cl::objects::{Context, Feature, Properties};
use crate::tables::errors::CL_INVALID_VALUE;
use std::marker::PhantomData;
use std::sync::Arc;

/// A kind of extension object: the extension that defines it, and the names of its retain, release and info functions.
pub trait ExtensionKind: Send + Sync + 'static {
    const EXTENSION: Feature;
    const RETAIN: &'static str;
    const RELEASE: &'static str;
    const INFO: &'static str;
}

pub enum Accelerators {}
pub type Accelerator = ExtensionObject<Accelerators>;

impl ExtensionKind for Accelerators {
    const EXTENSION: Feature = Feature::Extension("cl_intel_accelerator");
    const RETAIN: &'static str = "clRetainAcceleratorINTEL";
    const RELEASE: &'static str = "clReleaseAcceleratorINTEL";
    const INFO: &'static str = "clGetAcceleratorInfoINTEL";
}

pub enum Semaphores {}
pub type Semaphore = ExtensionObject<Semaphores>;

impl ExtensionKind for Semaphores {
    const EXTENSION: Feature = Feature::Extension("cl_khr_semaphore");
    const RETAIN: &'static str = "clRetainSemaphoreKHR";
    const RELEASE: &'static str = "clReleaseSemaphoreKHR";
    const INFO: &'static str = "clGetSemaphoreInfoKHR";
}

/// One owned reference to an extension object, released on drop.
pub struct ExtensionObject<F: ExtensionKind> {
    pub context: Arc<Context>,
    address: usize,
    kind: PhantomData<F>,
}

impl<F: ExtensionKind> ExtensionObject<F> {
    /// Wraps another library's handle. With `retain` this adds a reference; otherwise it takes over the caller's.
    pub fn foreign(
        context: &Arc<Context>,
        address: ForeignAddress,
        retain: bool,
    ) -> Result<Arc<Self>> {
        context.require(F::EXTENSION)?;
        // SAFETY: the caller of `ForeignAddress::new` has vouched for the address.
        unsafe {
            if retain && !address.is_null() {
                change_count(context, F::RETAIN, address.raw())?;
            }
            Self::adopt(context, address.raw())
        }
    }

    /// # Safety
    /// `raw` is null, or an object of this kind to which the caller owns a reference.
    unsafe fn adopt(context: &Arc<Context>, raw: Raw) -> Result<Arc<Self>> {
        if raw.is_null() {
            refuse!(CL_INVALID_VALUE, "the handle is NULL");
        }
        Ok(Arc::new(Self { context: context.clone(), address: raw as usize, kind: PhantomData }))
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        type Function = unsafe extern "system" fn(usize, u32, usize, Raw, *mut usize) -> i32;
        Info::new(param, move |capacity, into, length| {
            let address = self.context.platform.function(F::INFO)?;
            // SAFETY: every kind's info function has this type, and `Info` passes the size of its memory.
            let status = unsafe {
                std::mem::transmute::<usize, Function>(address)(
                    self.address,
                    param,
                    capacity,
                    into,
                    length,
                )
            };
            error::check(status, F::INFO)
        })
    }
}

impl Accelerator {
    pub fn create(context: &Arc<Context>, kind: u32, descriptor: &[u8]) -> Result<Arc<Self>> {
        context.require(Accelerators::EXTENSION)?;
        // SAFETY: the context is live, the descriptor goes with its size, and the new object is ours.
        unsafe {
            let made = extension!(context.platform, clCreateAcceleratorINTEL(
                context.raw() => Raw, kind => u32, descriptor.len() => usize, descriptor.as_ptr() => *const u8,
            ) creates)?;
            Self::adopt(context, made)
        }
    }
}

impl Semaphore {
    pub fn create(context: &Arc<Context>, properties: &Properties) -> Result<Arc<Self>> {
        context.require(Semaphores::EXTENSION)?;
        // SAFETY: the context is live, the list is closed, and the new object is ours.
        unsafe {
            let made = extension!(context.platform, clCreateSemaphoreWithPropertiesKHR(
                context.raw() => Raw, properties.as_ptr() => *const u64,
            ) creates)?;
            Self::adopt(context, made)
        }
    }
}

/// Calls the retain or release function called `function` on `raw`.
///
/// # Safety
/// `raw` is a live object of the kind that `function` takes.
unsafe fn change_count(context: &Context, function: &'static str, raw: Raw) -> Result<()> {
    let address = context.platform.function(function)?;
    // SAFETY: every retain and release function has this type.
    let status = unsafe {
        std::mem::transmute::<usize, unsafe extern "system" fn(Raw) -> i32>(address)(raw)
    };
    error::check(status, function)
}

impl<F: ExtensionKind> Drop for ExtensionObject<F> {
    fn drop(&mut self) {
        if !library::is_abandoned() {
            // SAFETY: this object owns one reference.
            drop(unsafe { change_count(&self.context, F::RELEASE, self.address as Raw) });
        }
    }
}
