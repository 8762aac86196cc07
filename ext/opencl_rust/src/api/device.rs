//! `OpenCL::Device`, beyond its queries.

use super::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("Device")?;
        "create_sub_devices" => create_sub_devices / 1,
        "create_sub_devices_ext" => create_sub_devices_ext / 1,
        "get_device_and_host_timer" => device_and_host_timer / 0,
        "get_host_timer" => host_timer / 0,
    );
    Ok(())
}

fn create_sub_devices(This(device): This<Device>, scheme: Value) -> Result<Value> {
    partition(&device, scheme, false)
}

fn create_sub_devices_ext(This(device): This<Device>, scheme: Value) -> Result<Value> {
    partition(&device, scheme, true)
}

fn partition(device: &Device, scheme: Value, ext: bool) -> Result<Value> {
    let mut scheme = properties(scheme)?;
    match scheme[..] {
        [] => refuse!(INVALID_VALUE, "the partition's properties are empty"),
        [kind, ..] if kind == DEVICE_PARTITION_BY_NAMES_INTEL as isize => scheme.extend([-1, 0]),
        [_, first, ..] if first <= 0 || scheme.iter().any(|count| *count < 0) => {
            refuse!(
                INVALID_VALUE,
                "a partition's counts must be positive, not {:?}",
                &scheme[1..scheme.len() - 2]
            )
        }
        _ => {}
    }
    values::array(device.partition(&scheme, ext)?, |part| Ok(object::wrap(part)))
}

fn must_have_timers(device: &Device) -> cl::Result<()> {
    let platform = &device.platform;
    platform.require((2, 1), "the host timer")?;
    if info::one::<u64>(source!(clGetPlatformInfo(platform.raw(), PLATFORM_HOST_TIMER_RESOLUTION)))?
        == 0
    {
        refuse!(INVALID_OPERATION, "{} does not support the host timer", platform.name);
    }
    Ok(())
}

fn device_and_host_timer(This(device): This<Device>) -> Result<(u64, u64)> {
    must_have_timers(&device)?;
    let (mut on_device, mut on_host) = (0, 0);
    call!(clGetDeviceAndHostTimer(device.raw(), &raw mut on_device, &raw mut on_host))?;
    Ok((on_device, on_host))
}

fn host_timer(This(device): This<Device>) -> Result<u64> {
    must_have_timers(&device)?;
    let mut time = 0;
    call!(clGetHostTimer(device.raw(), &raw mut time))?;
    Ok(time)
}
