//! `cl_platform_id`: listing platforms, checking their version, and looking up extension functions.

use crate::cl::base::blocking::blocking;
use crate::cl::base::info::{self, ask};
use crate::cl::base::library::{self, call, checked, invoke};
use crate::cl::base::quirks::Quirks;
use crate::cl::base::{
    Blocking, Error, Explain, Handle, HandleKind, HasRaw, Info, InfoGetter, Object, Raw, Result,
    handle, lock, refuse, signals,
};
use crate::tables::constants::{CL_PLATFORM_EXTENSIONS, CL_PLATFORM_NAME, CL_PLATFORM_VERSION};
use crate::tables::errors::{CL_INVALID_OPERATION, CL_INVALID_PLATFORM, CL_PLATFORM_NOT_FOUND_KHR};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, Mutex};

/// An OpenCL version: `(major, minor)`.
pub type Version = (u32, u32);

pub struct Platform {
    handle: Handle<Platform>,
    pub name: String,
    pub quirks: Quirks,
    pub version: Version,
    extensions: String,
    /// The addresses of the extension functions that have been looked up.
    functions: Mutex<FxHashMap<&'static str, usize>>,
}

static PLATFORMS: Mutex<Vec<Arc<Platform>>> = Mutex::new(Vec::new());

/// Platforms have no reference count.
impl HandleKind for Platform {
    const INVALID: i32 = CL_INVALID_PLATFORM;

    unsafe fn retain(_: Raw) -> Result<()> {
        Ok(())
    }

    unsafe fn release(_: Raw) -> Result<()> {
        Ok(())
    }
}

impl Handle<Platform> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetPlatformInfo(self.raw()); param) }
    }
}

impl Object for Platform {
    type Kind = Self;

    fn handle(&self) -> &Handle<Self> {
        &self.handle
    }

    fn describe(handle: Handle<Self>) -> Result<Arc<Self>> {
        let name = handle.info(CL_PLATFORM_NAME).text()?;
        let version_text = handle.info(CL_PLATFORM_VERSION).text()?;
        let version = parse_version(&version_text);
        let extensions = handle.info(CL_PLATFORM_EXTENSIONS).text()?;
        let quirks = Quirks::of_platform(&name, &version_text);
        let functions = Mutex::default();
        let platform = Arc::new(Self { handle, name, quirks, version, extensions, functions });
        lock(&PLATFORMS).push(platform.clone());
        Ok(platform)
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        lock(&PLATFORMS).iter().find(|platform| platform.address() == address).cloned()
    }
}

/// Runs a call that may initialize a driver, under a global lock and with the signal handlers preserved. Not every
/// driver can initialize on two threads at once, and some replace the process's signal handlers.
pub(super) fn with_startup_lock<T>(call: impl FnOnce() -> T) -> T {
    static STARTING: Mutex<()> = Mutex::new(());
    let _lock = lock(&STARTING);
    signals::preserved(call)
}

impl Platform {
    /// Every platform. The first call starts the drivers.
    pub fn all() -> impl Blocking<Result<Vec<Arc<Self>>>> {
        blocking(|| with_startup_lock(Self::list_all))
    }

    fn list_all() -> Result<Vec<Arc<Self>>> {
        // SAFETY: `query_list` passes the length of the list that it gives.
        let ask = |capacity, into: *mut usize, count| unsafe {
            call!(clGetPlatformIDs(capacity, into.cast(), count))
        };
        let mut found = info::query_list(ask);
        if found.as_ref().is_ok_and(Vec::is_empty) {
            found = Err(Error::driver(CL_PLATFORM_NOT_FOUND_KHR, "clGetPlatformIDs"));
        }
        // SAFETY: the loader has just listed these platforms.
        found
            .explain(no_driver)?
            .into_iter()
            .map(|address| unsafe { handle::find(address) })
            .collect()
    }

    /// Fails, naming `feature`, if the platform is older than `version`. The entry point may be NULL on such a
    /// platform.
    #[inline]
    pub fn require(&self, version: Version, feature: &str) -> Result<()> {
        if self.version < version {
            let (major, minor) = version;
            let (own_major, own_minor) = self.version;
            refuse!(
                CL_INVALID_OPERATION,
                "{feature} needs OpenCL {major}.{minor}, and {} has {own_major}.{own_minor}",
                self.name
            );
        }
        Ok(())
    }

    /// Whether `extension` is in `CL_PLATFORM_EXTENSIONS`.
    pub fn lists(&self, extension: &str) -> bool {
        self.extensions.split(' ').any(|name| name == extension)
    }

    /// The address of an extension function, or 0.
    pub fn function_address(&self, name: &CStr) -> Result<usize> {
        if self.version < (1, 2) {
            return any_function_address(name);
        }
        // SAFETY: the platform is live, and the name is a C string.
        let address =
            unsafe { invoke!(clGetExtensionFunctionAddressForPlatform(self.raw(), name.as_ptr())) };
        Ok(address? as usize)
    }

    /// The address of an extension function, cached. Fails if the platform lacks the function.
    pub(in crate::cl) fn function(&self, name: &'static str) -> Result<usize> {
        library::open()?;
        if let Some(address) = lock(&self.functions).get(name) {
            return Ok(*address);
        }
        let address = self.function_address(&CString::new(name).unwrap_or_default())?;
        if address == 0 {
            refuse!(CL_INVALID_OPERATION, "{} has no {name}", self.name);
        }
        lock(&self.functions).insert(name, address);
        Ok(address)
    }

    pub fn unload_compiler(&self) -> impl Blocking<Result<()>> {
        blocking(|| {
            self.require((1, 2), "clUnloadPlatformCompiler")?;
            // SAFETY: the platform is live.
            unsafe {
                checked!(
                    clUnloadPlatformCompiler,
                    opencl3::program::unload_platform_compiler(self.raw())
                )
            }
        })
    }
}

/// Calls `clUnloadCompiler`, and ignores its status: the call is only a hint, and loaders have no platform to forward
/// it to.
pub fn unload_every_compiler() -> Result<()> {
    // SAFETY: the function takes nothing.
    unsafe { invoke!(clUnloadCompiler()) }.map(drop)
}

/// Asks the loader for an extension function, as OpenCL 1.1 does. Gives 0 if there is none.
pub fn any_function_address(name: &CStr) -> Result<usize> {
    // cl3 declares this entry without its result, so it is taken from the library itself.
    const LOOKUP: &str = "clGetExtensionFunctionAddress";
    type Lookup = unsafe extern "system" fn(*const c_char) -> usize;

    let library = dlopen2::raw::Library::open(&library::open()?.name)
        .map_err(|_| library::missing_function(LOOKUP))?;
    // SAFETY: `Lookup` is the function's C type, and the name is a C string.
    unsafe {
        let lookup =
            library.symbol::<Lookup>(LOOKUP).map_err(|_| library::missing_function(LOOKUP))?;
        Ok(lookup(name.as_ptr()))
    }
}

/// The explanation for a loader that reports no platform.
fn no_driver() -> String {
    let place = match std::env::var("OCL_ICD_VENDORS") {
        Ok(folder) => format!(" in {folder} (OCL_ICD_VENDORS)"),
        Err(_) if cfg!(target_os = "linux") => " in /etc/OpenCL/vendors".into(),
        Err(_) => String::new(),
    };
    format!("the OpenCL loader found no working driver{place}. {}", library::DRIVER_ADVICE)
}

/// Parses `OpenCL <major>.<minor> <anything>`. Text that cannot be parsed counts as 1.0.
fn parse_version(text: &str) -> Version {
    let read = || {
        let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    read().unwrap_or((1, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions() {
        assert_eq!(parse_version("OpenCL 3.0 CUDA 13.0.97"), (3, 0));
        assert_eq!(parse_version("OpenCL 1.2"), (1, 2));
        assert_eq!(parse_version("OpenCL three"), (1, 0));
    }
}
