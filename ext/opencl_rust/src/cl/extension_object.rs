//! Objects of extensions, whose functions come from their context's platform.

use super::device::Feature;
use super::{Context, Raw, Result, library, status};
use std::marker::PhantomData;
use std::sync::Arc;

/// The extension that defines a kind of object, and its three functions.
pub trait Family: Send + Sync + 'static {
    const EXTENSION: Feature;
    const RETAIN: &'static str;
    const RELEASE: &'static str;
    const INFO: &'static str;
}

macro_rules! families {
    ($($family:ident $alias:ident: $extension:literal $retain:ident $release:ident $info:ident;)*) => {$(
        pub enum $family {}
        pub type $alias = ExtensionObject<$family>;
        impl Family for $family {
            const EXTENSION: Feature = Feature::Extension($extension);
            const RETAIN: &'static str = stringify!($retain);
            const RELEASE: &'static str = stringify!($release);
            const INFO: &'static str = stringify!($info);
        }
    )*};
}

families! {
    Accelerators Accelerator: "cl_intel_accelerator"
        clRetainAcceleratorINTEL clReleaseAcceleratorINTEL clGetAcceleratorInfoINTEL;
    Semaphores Semaphore: "cl_khr_semaphore"
        clRetainSemaphoreKHR clReleaseSemaphoreKHR clGetSemaphoreInfoKHR;
}

pub struct ExtensionObject<F: Family> {
    pub context: Arc<Context>,
    pub address: usize,
    family: PhantomData<F>,
}

impl<F: Family> ExtensionObject<F> {
    /// Wraps `raw`, with a new reference or with the caller's.
    pub fn new(context: &Arc<Context>, raw: Raw, retain: bool) -> Result<Arc<Self>> {
        context.require(F::EXTENSION)?;
        if raw.is_null() {
            refuse!(INVALID_VALUE, "the handle is NULL");
        }
        if retain {
            count(context, F::RETAIN, raw)?;
        }
        Ok(Arc::new(Self { context: context.clone(), address: raw as usize, family: PhantomData }))
    }

    pub fn info(&self, param: u32, capacity: usize, into: Raw, length: *mut usize) -> Result<()> {
        type Info = extern "system" fn(usize, u32, usize, Raw, *mut usize) -> i32;
        let address = self.context.platform.function(F::INFO)?;
        // SAFETY: the address is not null, and every family's info function has this type.
        let info = unsafe { std::mem::transmute::<usize, Info>(address) };
        status::check(info(self.address, param, capacity, into, length), F::INFO)
    }
}

fn count(context: &Context, function: &'static str, raw: Raw) -> Result<()> {
    let address = context.platform.function(function)?;
    // SAFETY: the address is not null, and every retain and release function has this type.
    let count = unsafe { std::mem::transmute::<usize, extern "system" fn(Raw) -> i32>(address) };
    status::check(count(raw), function)
}

impl<F: Family> Drop for ExtensionObject<F> {
    fn drop(&mut self) {
        if !library::abandoned() {
            drop(count(&self.context, F::RELEASE, self.address as Raw));
        }
    }
}
