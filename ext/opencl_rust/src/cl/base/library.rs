//! Loads the OpenCL library on first use. A process forked after that is refused all access to the library.
//!
//! The macros here are the only way to call the driver, and each must be used in an `unsafe` block. The opencl3 and cl3
//! crates declare many functions safe that do dereference the handles and pointers passed to them.

use crate::cl::base::{Error, Result, refuse, signals};
use crate::tables::errors::{CL_INVALID_OPERATION, CL_PLATFORM_NOT_FOUND_KHR};
use cl3::OpenClRuntime;
use opencl3::error_codes::DLOPEN_FUNCTION_NOT_AVAILABLE;
use std::ffi::{OsString, c_void};
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A raw OpenCL handle, or another C pointer.
pub(in crate::cl) type Raw = *mut c_void;

/// Calls one of opencl3's wrapper functions. `$name` is the underlying C function, for the error message.
macro_rules! checked {
    ($name:ident, $call:expr) => {
        $crate::cl::base::library::table().and_then(|_| {
            $call.map_err(|status| $crate::cl::base::library::failure(status, stringify!($name)))
        })
    };
}

/// Calls an entry of cl3's function table, and returns its result unchecked. Fails if the library lacks the function.
macro_rules! invoke {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::cl::base::library::table().and_then(|table| {
            table.$name($($arg),*).ok_or_else(|| $crate::cl::base::library::missing_function(stringify!($name)))
        })
    };
}

/// Calls a function that returns a status code, and checks the status.
macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::cl::base::library::invoke!($name($($arg),*))
            .and_then(|status| $crate::cl::base::error::check(status, stringify!($name)))
    };
}

/// Calls a function that returns a pointer and has a final `errcode_ret` parameter, and checks the status.
macro_rules! create {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::cl::base::library::invoke!($name($($arg,)* &raw mut status))
            .and_then(|made| $crate::cl::base::error::check(status, stringify!($name)).map(|()| made))
    }};
}

/// Calls a platform's extension function. Each argument carries its C type, as `cl.xml` declares it. With `creates`,
/// the function returns a pointer and has a final `errcode_ret` parameter.
macro_rules! extension {
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        $crate::cl::base::library::extension!($platform, $name($($arg => $type),*) -> i32)
            .and_then(|status| $crate::cl::base::error::check(status, stringify!($name)))
    };
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?) creates) => {{
        let mut status = 0;
        $crate::cl::base::library::extension!(
            $platform, $name($($arg => $type,)* &raw mut status => *mut i32) -> $crate::cl::base::library::Raw
        )
        .and_then(|made| $crate::cl::base::error::check(status, stringify!($name)).map(|()| made))
    }};
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?) -> $result:ty) => {
        $platform.function(stringify!($name)).map(|address| {
            type Function = unsafe extern "system" fn($($type),*) -> $result;
            std::mem::transmute::<usize, Function>(address)($($arg),*)
        })
    };
}

pub(in crate::cl) use {call, checked, create, extension, invoke};

const APPLE_FRAMEWORK: &str = "/System/Library/Frameworks/OpenCL.framework/OpenCL";

/// The libraries to try, in order, when the user has chosen none.
const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_os = "macos") {
    // A loader that a package manager has brought in may have no driver, and never has Apple's.
    &[APPLE_FRAMEWORK, "libOpenCL.dylib"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

/// The environment variable that tells cl3 which library to open. cl3 reads it once, as UTF-8 names separated by
/// semicolons.
const CL3_VARIABLE: &str = "OPENCL_DYLIB_PATH";

pub const DRIVER_ADVICE: &str = "Install your GPU vendor's OpenCL driver, or PoCL for the CPU \
    (Debian and Ubuntu: apt install pocl-opencl-icd). `opencl-rust doctor` looks for the cause.";

pub struct Library {
    table: &'static OpenClRuntime,
    /// The name or path that the library was opened by.
    pub name: OsString,
    /// Why the library named by `LIBOPENCL_SO` could not be opened, if a system library was used instead.
    pub override_error: Option<String>,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();
static FORKED: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

/// Returns the library, loading it on first use. This fails in a forked child, so callers also use it as a fork check.
#[inline]
pub fn open() -> Result<&'static Library> {
    match LIBRARY.get() {
        Some(library) if !FORKED.load(Relaxed) => Ok(library),
        _ => load(),
    }
}

#[cfg(target_os = "macos")]
pub(super) fn is_apple_framework() -> bool {
    LIBRARY.get().is_some_and(|library| library.name == APPLE_FRAMEWORK)
}

/// cl3's function table.
///
/// # Safety
/// Each function that is called gets live handles, and memory that is as long and lasts as long as the
/// standard says for that function.
#[inline]
pub(in crate::cl) unsafe fn table() -> Result<&'static OpenClRuntime> {
    open().map(|library| library.table)
}

#[cold]
fn load() -> Result<&'static Library> {
    if FORKED.load(Relaxed) {
        refuse!(
            CL_INVALID_OPERATION,
            "this process was forked after its parent began to use OpenCL, and drivers do not survive \
             a fork. Make the first OpenCL call after forking, or use Process.spawn"
        );
    }
    let chosen = std::env::var_os("LIBOPENCL_SO").filter(|name| !name.is_empty());
    let mut names = Vec::from_iter(chosen.clone().or_else(preloaded));
    names.extend(SYSTEM_NAMES.iter().map(OsString::from));
    let mut failures = Vec::new();
    for name in names {
        match signals::preserved(|| load_through_cl3(&name)) {
            Ok(table) => {
                let override_error = chosen.and(failures.into_iter().next());
                watch_forks();
                return Ok(LIBRARY.get_or_init(|| Library { table, name, override_error }));
            }
            Err(reason) => failures.push(format!("{} ({reason})", name.display())),
        }
    }
    refuse!(
        CL_PLATFORM_NOT_FOUND_KHR,
        "no OpenCL library could be opened. Tried {}. Install the loader (Debian and Ubuntu: apt \
         install ocl-icd-libopencl1), or set LIBOPENCL_SO to its path. {DRIVER_ADVICE}",
        failures.join(", ")
    )
}

/// Makes `name` the library that opencl3's functions call.
fn load_through_cl3(name: &OsString) -> std::result::Result<&'static OpenClRuntime, String> {
    // cl3 silently skips a library that fails to open, and never tries again. So check that it opens first.
    let _opened = dlopen2::raw::Library::open(name).map_err(|error| error.to_string())?;
    if name.to_str().is_none_or(|name| name.contains(';')) {
        return Err("its path must be UTF-8, with no semicolon".into());
    }
    let before = std::env::var_os(CL3_VARIABLE);
    let is_default = before.is_none() && cfg!(not(target_os = "macos")) && name == SYSTEM_NAMES[0];
    if !is_default {
        // SAFETY: the first call is made with the GVL held, as Ruby's own changes to ENV are.
        unsafe { std::env::set_var(CL3_VARIABLE, name) };
    }
    let table = cl3::load_library();
    match before {
        _ if is_default => {}
        // SAFETY: as above.
        Some(value) => unsafe { std::env::set_var(CL3_VARIABLE, value) },
        // SAFETY: as above.
        None => unsafe { std::env::remove_var(CL3_VARIABLE) },
    }
    table.as_ref().map_err(|error| error.to_string())
}

/// The path of a library that replaces OpenCL through `LD_PRELOAD`, as the `oclgrind` tool's does.
fn preloaded() -> Option<OsString> {
    std::env::var_os("LD_PRELOAD")?;
    let process = dlopen2::raw::Library::open_self().ok()?;
    // SAFETY: the symbol is only looked up, and so is the file that its address lies in.
    unsafe {
        let address = process.symbol::<*const ()>("clGetPlatformIDs").ok()?;
        Some(dlopen2::raw::AddressInfoObtainer::new().obtain(address).ok()?.dll_path.into())
    }
}

/// Registers a handler that sets [`FORKED`] in the child of any later fork.
fn watch_forks() {
    #[cfg(unix)]
    {
        extern "C" fn in_child() {
            FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, and Ruby never unloads an extension.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// Converts a status from one of opencl3's wrapper functions to an error.
#[cold]
pub(in crate::cl) fn failure(status: i32, function: &'static str) -> Error {
    if status == DLOPEN_FUNCTION_NOT_AVAILABLE {
        missing_function(function)
    } else {
        Error::driver(status, function)
    }
}

#[cold]
pub(in crate::cl) fn missing_function(function: &str) -> Error {
    Error::new(CL_INVALID_OPERATION, format!("the OpenCL library has no {function}"))
}

/// The address of `items` for C. OpenCL requires NULL for an empty list.
#[inline]
pub(in crate::cl) fn c_list<T>(items: &[T]) -> *const T {
    if items.is_empty() { null() } else { items.as_ptr() }
}

/// Whether handles must be left alone: in a forked child, and once the process has begun to exit.
#[inline]
pub fn is_abandoned() -> bool {
    FORKED.load(Relaxed) || EXITING.load(Relaxed)
}

/// Marks the process as exiting: from here on no handle is released.
pub fn abandon() {
    EXITING.store(true, Relaxed);
}
