//! The OpenCL library: opened on first use, and closed to a process forked after that.
//!
//! The macros here are the only way to the driver. cl3 declares its entries safe, yet they follow the
//! pointers they are given. So every caller passes handles that it owns, and memory whose length it
//! has checked and that it keeps in place for as long as the call or the command uses it.

use super::{Error, Result, signals};
use crate::tables::errors::{INVALID_OPERATION, PLATFORM_NOT_FOUND_KHR};
use cl3::OpenClRuntime;
use std::ffi::OsString;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Returns early with one of our own refusals: `refuse!(INVALID_VALUE, "size {size} is odd")`.
macro_rules! refuse {
    ($code:ident, $($text:tt)+) => {
        return Err($crate::cl::Error::new($crate::tables::errors::$code, format!($($text)+)).into())
    };
}

/// Calls an entry point and gives what it returns.
macro_rules! invoke {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::cl::library::open().and_then(|library| {
            let result = library.table.$name($($arg),*);
            result.ok_or_else(|| $crate::cl::library::lacks(stringify!($name)))
        })
    };
}

/// Calls an entry point that returns a status.
macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        invoke!($name($($arg),*))
            .and_then(|status| $crate::cl::status::check(status, stringify!($name)))
    };
}

/// Calls an entry point that returns a pointer, and its status through a last parameter.
macro_rules! create {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 0;
        invoke!($name($($arg,)* &raw mut status))
            .and_then(|made| $crate::cl::status::check(status, stringify!($name)).map(|()| made))
    }};
}

/// Calls a platform's extension function. Each argument carries its C type, as `cl.xml` declares it.
macro_rules! extension {
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        extension!($platform, $name($($arg => $type),*) -> i32)
            .and_then(|status| $crate::cl::status::check(status, stringify!($name)))
    };
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?) creates) => {{
        let mut status = 0;
        extension!($platform, $name($($arg => $type,)* &raw mut status => *mut i32) -> $crate::cl::Raw)
            .and_then(|made| $crate::cl::status::check(status, stringify!($name)).map(|()| made))
    }};
    ($platform:expr, $name:ident($($arg:expr => $type:ty),* $(,)?) -> $result:ty) => {
        $platform.function(stringify!($name)).map(|address| {
            type Function = extern "system" fn($($type),*) -> $result;
            // SAFETY: the platform gave this non-null address for this name, whose type is as above.
            let function = unsafe { std::mem::transmute::<usize, Function>(address) };
            function($($arg),*)
        })
    };
}

const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_os = "macos") {
    &["libOpenCL.dylib", "/System/Library/Frameworks/OpenCL.framework/OpenCL"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

pub const DRIVER_ADVICE: &str = "Install your GPU vendor's OpenCL driver, or PoCL for the CPU \
    (Debian and Ubuntu: apt install pocl-opencl-icd). `opencl-rust doctor` looks for the cause.";

pub struct Library {
    pub table: OpenClRuntime,
    /// The name that opened it.
    pub name: OsString,
    /// Why `LIBOPENCL_SO` was passed over, if it was.
    pub complaint: Option<String>,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();
static FORKED: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

#[inline(always)]
pub fn open() -> Result<&'static Library> {
    match LIBRARY.get() {
        Some(library) if !FORKED.load(Relaxed) => Ok(library),
        _ => load(),
    }
}

#[cold]
fn load() -> Result<&'static Library> {
    if FORKED.load(Relaxed) {
        refuse!(
            INVALID_OPERATION,
            "this process was forked after its parent began to use OpenCL, and drivers do not survive \
             a fork. Make the first OpenCL call after forking, or use Process.spawn"
        );
    }
    let chosen = std::env::var_os("LIBOPENCL_SO").filter(|name| !name.is_empty());
    let mut tried: Vec<String> = Vec::new();
    for name in
        chosen.clone().or_else(preloaded).into_iter().chain(SYSTEM_NAMES.iter().map(OsString::from))
    {
        // SAFETY: this runs the initializers of the library that the user or the system names as OpenCL.
        match signals::preserved(|| unsafe { OpenClRuntime::load(&name) }) {
            Ok(table) => {
                let complaint = chosen.as_ref().and(tried.into_iter().next());
                watch_forks();
                return Ok(LIBRARY.get_or_init(|| Library { table, name, complaint }));
            }
            Err(error) => tried.push(format!("{} ({error})", name.display())),
        }
    }
    let detail = format!(
        "no OpenCL library could be opened. Tried {}. Install the loader (Debian and Ubuntu: apt \
         install ocl-icd-libopencl1), or set LIBOPENCL_SO to its path. {DRIVER_ADVICE}",
        tried.join(", ")
    );
    Err(Error::new(PLATFORM_NOT_FOUND_KHR, detail))
}

/// The library of a tool, such as `oclgrind`, that stands in for OpenCL by being preloaded.
fn preloaded() -> Option<OsString> {
    std::env::var_os("LD_PRELOAD")?;
    let process = dlopen2::raw::Library::open_self().ok()?;
    // SAFETY: the symbol is only looked up, and so is the file that its address lies in.
    unsafe {
        let address = process.symbol::<*const ()>("clGetPlatformIDs").ok()?;
        Some(dlopen2::raw::AddressInfoObtainer::new().obtain(address).ok()?.dll_path.into())
    }
}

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

#[cold]
pub fn lacks(function: &str) -> Error {
    Error::new(INVALID_OPERATION, format!("the OpenCL library has no {function}"))
}

/// Whether handles must be left alone: in a forked child, and once the process has begun to exit.
#[inline]
pub fn abandoned() -> bool {
    FORKED.load(Relaxed) || EXITING.load(Relaxed)
}

pub fn abandon() {
    EXITING.store(true, Relaxed);
}
