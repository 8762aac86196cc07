//! Looks up a program-scope variable's address, through Intel's USM extension.

use crate::cl::base::{Explain, HasRaw, Raw, Result};
use crate::cl::memory::{Backing, Region};
use crate::cl::objects::{Device, Feature};
use crate::cl::program::Program;
use crate::cl::program::library::extension;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::Arc;

/// The memory of one of a program's global variables.
pub fn global_variable(
    device: &Device,
    program: &Arc<Program>,
    name: &CStr,
) -> Result<Arc<Region>> {
    device.require(Feature::Usm)?;
    program.must_be_idle()?;
    let mut size = 0;
    let mut address = null_mut();
    // SAFETY: both objects are live, the name is a C string, and the results have the types that are named.
    let found = unsafe {
        extension!(device.platform, clGetDeviceGlobalVariablePointerINTEL(
            device.raw() => Raw, program.raw() => Raw, name.as_ptr() => *const c_char,
            &raw mut size => *mut usize, &raw mut address => *mut Raw,
        ))
    };
    found.explain(|| format!("variable {name:?}"))?;
    // SAFETY: the program owns the variable, and the region holds the program.
    Ok(unsafe { Region::new(&program.context, address, size, Backing::Variable(program.clone())) })
}
