//! `OpenCL::Platform`, and the module functions that need no object.

use super::prelude::*;
use crate::cl::{library, platform, staging};

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?;
        "_platforms" => platforms / 0,
        "_library_name" => library_name / 0,
        "_function_address" => any_function_address / 1,
        "unload_compiler" => unload_every_compiler / 0,
        "staging" => staging_mode / 0,
        "staging=" => set_staging_mode / 1,
    );
    methods!(vm::class("Platform")?;
        "devices" => devices / any,
        "_function_address" => function_address / 1,
        "_offers?" => offers / 1,
        "unload_compiler" => unload_compiler / 0,
    );
    Ok(())
}

pub fn all() -> Result<Vec<Arc<Platform>>> {
    static COMPLAIN: std::sync::Once = std::sync::Once::new();
    // The library opens with the GVL held, so that no Ruby thread forks halfway through.
    let mut complaint = None;
    let library = library::open()?;
    COMPLAIN.call_once(|| complaint = library.complaint.as_ref());
    if let Some(complaint) = complaint {
        vm::warn(&format!(
            "LIBOPENCL_SO names {complaint}; using {} instead",
            library.name.display()
        ))?;
    }
    starting(Platform::all)
}

/// Runs a call that may start a driver, which is slow and which not every driver can do twice at once.
pub fn starting<T>(call: impl FnOnce() -> cl::Result<T>) -> Result<T> {
    static STARTING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    library::open()?;
    Ok(gvl::without(|| {
        let _alone = lock(&STARTING);
        call()
    })??)
}

fn platforms(_: Value) -> Result<Value> {
    values::array(all()?, |platform| Ok(object::wrap(platform)))
}

fn library_name(_: Value) -> Result<Value> {
    Ok(values::binary(library::open()?.name.as_encoded_bytes()))
}

fn any_function_address(_: Value, name: Value) -> Result<usize> {
    Ok(platform::lookup_anywhere(&c_string(name, "the function's name")?)?)
}

fn function_address(This(platform): This<Platform>, name: Value) -> Result<usize> {
    Ok(platform.lookup(&c_string(name, "the function's name")?)?)
}

/// Whether the functions of any of these extensions may be called on the platform.
fn offers(This(platform): This<Platform>, extensions: Vec<String>) -> Result<bool> {
    let devices = starting(|| Ok(Device::of(&platform, DEVICE_TYPE_ALL).unwrap_or_default()))?;
    let has = |device: &Device, extension: &str| {
        device.has_extension(extension)
            || (extension == cl::gl::SHARING && cl::gl::may_share(device, true))
    };
    Ok(extensions.iter().any(|extension| devices.iter().any(|device| has(device, extension))))
}

/// It is only a hint, and loaders know no platform to pass it to, so their refusal is not an error.
fn unload_every_compiler(_: Value) -> Result<()> {
    invoke!(clUnloadCompiler())?;
    Ok(())
}

fn unload_compiler(this: Value) -> Result<Value> {
    let platform = get::<Platform>(this)?;
    platform.require((1, 2), "clUnloadPlatformCompiler")?;
    gvl::without(|| call!(clUnloadPlatformCompiler(platform.raw())))??;
    Ok(this)
}

fn devices(This(platform): This<Platform>, args: &[Value]) -> Result<Value> {
    let [class] = arguments(args, 0)?;
    let class =
        optional(class, |class| flags(class, "the device type"))?.unwrap_or(DEVICE_TYPE_ALL);
    values::array(starting(|| Device::of(&platform, class))?, |device| Ok(object::wrap(device)))
}

fn staging_mode(_: Value) -> Value {
    ruby().to_symbol(staging::mode().0).as_value()
}

fn set_staging_mode(_: Value, mode: Value) -> Result<()> {
    let name = values::name(mode, "the staging mode")?;
    match staging::MODES.iter().find(|(each, _)| each.as_bytes() == name) {
        Some((_, mode)) => staging::set_mode(*mode),
        None => raise!(
            exception_arg_error,
            "the staging mode is :auto, :off or :always, not {}",
            mode.inspect()
        ),
    }
    Ok(())
}
