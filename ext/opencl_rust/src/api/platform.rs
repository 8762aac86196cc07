//! `OpenCL::Platform`, and the module functions that need no object.

use crate::api::convert::{arguments, bit_flags, c_string};
use crate::cl::base::library;
use crate::cl::memory::gl;
use crate::cl::objects::{Device, Platform, platform};
use crate::cl::transfer::staging::{self, StagingMode};
use crate::runtime::objects::{self, get};
use crate::runtime::{This, without_gvl};
use crate::tables::constants::CL_DEVICE_TYPE_ALL;
use crate::vm::base::raise;
use crate::vm::values::{self, optional};
use crate::vm::{self, Result, methods, natives, ruby};
use magnus::prelude::*;
use magnus::{Symbol, Value};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?;
        "_platforms" => platforms / 0,
        "_function_address" => any_function_address / 1,
        "unload_compiler" => unload_every_compiler / 0,
        "staging" => staging / 0,
        "staging=" => set_staging / 1,
    );
    methods!(vm::class("Platform")?;
        "devices" => devices / any,
        "unload_compiler" => unload_compiler / 0,
    );
    natives!("function_address" => function_address / 2, "library_name" => library_name / 0, "offers?" => offers / 2);
    Ok(())
}

/// Every platform. The first call opens the library and starts the drivers.
pub fn all() -> Result<Vec<Arc<Platform>>> {
    static HAS_COMPLAINED: AtomicBool = AtomicBool::new(false);
    // The library opens with the GVL held, so that no Ruby thread forks halfway through.
    let opened = library::open()?;
    if let Some(complaint) = &opened.override_error
        && !HAS_COMPLAINED.swap(true, Relaxed)
    {
        vm::warn(&format!(
            "LIBOPENCL_SO names {complaint}; using {} instead",
            opened.name.display()
        ))?;
    }
    Ok(without_gvl(&Platform::all())??)
}

/// The platform's devices, or an empty list if the driver fails to list them.
pub fn usable_devices(platform: &Platform) -> Result<Vec<Arc<Device>>> {
    library::open()?;
    Ok(without_gvl(&Device::of(platform, CL_DEVICE_TYPE_ALL))?.unwrap_or_default())
}

fn platforms(_: Value) -> Result<Value> {
    objects::wrap_all(all()?)
}

fn library_name() -> Result<Value> {
    Ok(values::binary(library::open()?.name.as_encoded_bytes()))
}

fn any_function_address(_: Value, name: Value) -> Result<usize> {
    Ok(platform::any_function_address(&c_string(name, "the function's name")?)?)
}

fn function_address(This(platform): This<Platform>, name: Value) -> Result<usize> {
    Ok(platform.function_address(&c_string(name, "the function's name")?)?)
}

/// Whether the functions of any of these extensions may be called on the platform.
fn offers(This(platform): This<Platform>, extensions: Vec<String>) -> Result<bool> {
    let devices = usable_devices(&platform)?;
    let has = |device: &Device, extension: &str| {
        device.has_extension(extension) || (extension == gl::SHARING && gl::may_share(device, true))
    };
    Ok(extensions.iter().any(|extension| devices.iter().any(|device| has(device, extension))))
}

fn unload_every_compiler(_: Value) -> Result<()> {
    Ok(platform::unload_every_compiler()?)
}

fn unload_compiler(this: Value) -> Result<Value> {
    without_gvl(&get::<Platform>(this)?.unload_compiler())??;
    Ok(this)
}

/// `devices(type = ALL)`
fn devices(This(platform): This<Platform>, args: &[Value]) -> Result<Value> {
    let [class] = arguments(args, 0)?;
    let class =
        optional(class, |class| bit_flags(class, "the device type"))?.unwrap_or(CL_DEVICE_TYPE_ALL);
    library::open()?;
    objects::wrap_all(without_gvl(&Device::of(&platform, class))??)
}

fn staging(_: Value) -> Symbol {
    ruby().to_symbol(staging::mode().name())
}

fn set_staging(_: Value, mode: Value) -> Result<()> {
    let name = values::name(mode, "the staging mode")?;
    let Some(found) = StagingMode::ALL.into_iter().find(|each| each.name().as_bytes() == name)
    else {
        raise!(
            exception_arg_error,
            "the staging mode is :auto, :off or :always, not {}",
            mode.inspect()
        );
    };
    staging::set_mode(found);
    Ok(())
}
