//! A platform: its version, and the functions of its extensions.

use super::handle::{Handle, Kind, Object, Raw};
use super::info::{self, source};
use super::{Driver, Error, Explain, Result, library, lock, signals};
use crate::tables::{constants::*, errors};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

/// An OpenCL version: `(major, minor)`.
pub type Version = (u32, u32);

pub struct Platform {
    address: usize,
    pub name: String,
    pub driver: Driver,
    pub version: Version,
    extensions: String,
    functions: Mutex<FxHashMap<&'static str, usize>>,
}

static PLATFORMS: Mutex<Vec<Arc<Platform>>> = Mutex::new(Vec::new());

/// Platforms are not counted.
impl Kind for Platform {
    const INVALID: i32 = errors::INVALID_PLATFORM;

    fn retain(_: Raw) -> Result<()> {
        Ok(())
    }

    fn release(_: Raw) -> Result<()> {
        Ok(())
    }
}

impl Object for Platform {
    type Kind = Self;

    fn raw(&self) -> Raw {
        self.address as Raw
    }

    fn describe(handle: Handle<Self>) -> Result<Arc<Self>> {
        let text = |param| info::text(source!(clGetPlatformInfo(handle.raw(), param)));
        let name = text(PLATFORM_NAME)?;
        let platform = Arc::new(Self {
            address: handle.raw() as usize,
            driver: Driver::of_platform(&name),
            name,
            version: parse_version(&text(PLATFORM_VERSION)?),
            extensions: text(PLATFORM_EXTENSIONS)?,
            functions: Mutex::default(),
        });
        lock(&PLATFORMS).push(platform.clone());
        Ok(platform)
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        lock(&PLATFORMS).iter().find(|platform| platform.raw() == raw).cloned()
    }
}

impl Platform {
    /// Starts the drivers, the first time.
    pub fn all() -> Result<Vec<Arc<Self>>> {
        let ask = |room, into: *mut usize, count| call!(clGetPlatformIDs(room, into.cast(), count));
        let found = match signals::preserved(|| info::counted(ask)) {
            Ok(found) if found.is_empty() => {
                Err(Error::driver(errors::PLATFORM_NOT_FOUND_KHR, "clGetPlatformIDs"))
            }
            other => other,
        };
        found.explain(no_driver)?.into_iter().map(|address| Self::find(address as Raw)).collect()
    }

    /// Refuses `feature` on a platform older than `version`, whose entry for it may be NULL.
    #[inline]
    pub fn require(&self, version: Version, feature: &str) -> Result<()> {
        if self.version < version {
            let ((major, minor), (has_major, has_minor), name) =
                (version, self.version, &self.name);
            refuse!(
                INVALID_OPERATION,
                "{feature} needs OpenCL {major}.{minor}, and {name} has {has_major}.{has_minor}"
            );
        }
        Ok(())
    }

    pub fn is_simulator(&self) -> bool {
        self.driver == Driver::Oclgrind
    }

    pub fn lists(&self, extension: &str) -> bool {
        self.extensions.split(' ').any(|name| name == extension)
    }

    /// The address of an extension function, or 0.
    pub fn lookup(&self, name: &CStr) -> Result<usize> {
        if self.version < (1, 2) {
            return lookup_anywhere(name);
        }
        invoke!(clGetExtensionFunctionAddressForPlatform(self.raw(), name.as_ptr()))
            .map(|address| address as usize)
    }

    /// The address of an extension function that must be there.
    pub fn function(&self, name: &'static str) -> Result<usize> {
        library::open()?;
        if let Some(address) = lock(&self.functions).get(name) {
            return Ok(*address);
        }
        let address = self.lookup(&CString::new(name).unwrap_or_default())?;
        if address == 0 {
            refuse!(INVALID_OPERATION, "{} has no {name}", self.name);
        }
        lock(&self.functions).insert(name, address);
        Ok(address)
    }
}

/// Asks the loader for an extension function, as OpenCL 1.1 does.
pub fn lookup_anywhere(name: &CStr) -> Result<usize> {
    // cl3 declares this entry without its result, so it is taken from the library itself.
    type Lookup = extern "system" fn(*const std::ffi::c_char) -> usize;
    let library = dlopen2::raw::Library::open(&library::open()?.name).ok();
    // SAFETY: `Lookup` is the function's C type, and the library stays open through our table.
    let lookup = library.and_then(|it| unsafe { it.symbol::<Lookup>(LOOKUP) }.ok());
    lookup.map(|lookup| lookup(name.as_ptr())).ok_or_else(|| library::lacks(LOOKUP))
}

const LOOKUP: &str = "clGetExtensionFunctionAddress";

fn no_driver() -> String {
    let place = match std::env::var("OCL_ICD_VENDORS") {
        Ok(folder) => format!(" in {folder} (OCL_ICD_VENDORS)"),
        Err(_) if cfg!(target_os = "linux") => " in /etc/OpenCL/vendors".into(),
        Err(_) => String::new(),
    };
    format!("the OpenCL loader found no working driver{place}. {}", library::DRIVER_ADVICE)
}

/// Reads `OpenCL <major>.<minor> <anything>`. What cannot be read counts as 1.0.
fn parse_version(text: &str) -> Version {
    let read = || {
        let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    read().unwrap_or((1, 0))
}
