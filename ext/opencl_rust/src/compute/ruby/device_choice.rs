//! Chooses the device for `OpenCL.compute`, by its options or by the environment variable `OPENCL_DEVICE`.

use crate::api::platform;
use crate::cl::base::{library, refuse};
use crate::cl::objects::Device;
use crate::tables::constants::{
    CL_DEVICE_AVAILABLE, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
};
use crate::tables::errors::CL_DEVICE_NOT_FOUND;
use crate::vm::base::{id, raise};
use crate::vm::values::{self, given, optional};
use crate::vm::{Result, natives, object, ruby};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;

/// The device types, from the most preferred to the least.
const DEVICE_TYPES: [(&str, u64); 3] = [
    ("gpu", CL_DEVICE_TYPE_GPU),
    ("accelerator", CL_DEVICE_TYPE_ACCELERATOR),
    ("cpu", CL_DEVICE_TYPE_CPU),
];

pub fn init() -> Result<()> {
    natives!("device_candidates" => device_candidates / 2);
    Ok(())
}

/// An available device.
struct DeviceCandidate {
    /// The indices `PLATFORM:DEVICE`, as `opencl-rust devices` prints them.
    id: String,
    device: Arc<Device>,
}

impl DeviceCandidate {
    /// The index of the device's type in `DEVICE_TYPES`, or one past the end for any other type.
    fn type_rank(&self) -> usize {
        DEVICE_TYPES
            .iter()
            .position(|(_, bit)| self.device.device_type & bit != 0)
            .unwrap_or(DEVICE_TYPES.len())
    }

    /// Whether the name of the device or of its platform contains `part`, ignoring case.
    fn is_named(&self, part: &str) -> bool {
        [&self.device.name, &self.device.platform.name]
            .iter()
            .any(|name| name.to_lowercase().contains(&part.to_lowercase()))
    }

    /// Whether the device fits this value of `OPENCL_DEVICE`: a device type, an ID, or part of a name.
    fn matches_setting(&self, choice: &str) -> bool {
        let is_id = choice
            .split_once(':')
            .is_some_and(|(one, other)| one.parse::<u32>().and(other.parse::<u32>()).is_ok());
        match device_type_named(choice) {
            Some(bit) => self.device.device_type & bit != 0,
            None if is_id => self.id == choice,
            None => self.is_named(choice),
        }
    }

    /// Whether the device fits the option `name:`, which is a Regexp or part of a name.
    fn matches_name(&self, name: Value) -> Result<bool> {
        if !name.is_kind_of(ruby().class_regexp()) {
            return Ok(self.is_named(&String::from_utf8_lossy(&values::name(name, "name:")?)));
        }
        let matches = |text: &String| name.funcall::<_, _, bool>(id!("match?"), (text.as_str(),));
        Ok(matches(&self.device.name)? || matches(&self.device.platform.name)?)
    }
}

/// The `CL_DEVICE_TYPE_*` bit for "gpu", "accelerator" or "cpu".
fn device_type_named(name: &str) -> Option<u64> {
    DEVICE_TYPES.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, bit)| *bit)
}

/// Every available device. A platform that fails or has no device is skipped.
fn available_devices() -> Result<Vec<DeviceCandidate>> {
    let mut found = Vec::new();
    for (platform_index, platform) in platform::all()?.iter().enumerate() {
        let devices = platform::usable_devices(platform)?;
        let available = devices
            .into_iter()
            .enumerate()
            .filter(|(_, device)| device.query_or_zero::<u32>(CL_DEVICE_AVAILABLE) != 0);
        found.extend(available.map(|(device_index, device)| DeviceCandidate {
            id: format!("{platform_index}:{device_index}"),
            device,
        }));
    }
    Ok(found)
}

/// The devices that fit the options `type:` and `name:`, best first. `OPENCL_DEVICE` counts only if neither option is
/// given. Raises if no device fits.
fn device_candidates(class: Value, name: Value) -> Result<Value> {
    let bit = optional(class, |class| {
        match device_type_named(&String::from_utf8_lossy(&values::name(class, "type:")?)) {
            Some(bit) => Ok(bit),
            None => raise!(
                exception_arg_error,
                "type: is :gpu, :accelerator or :cpu, not {}",
                class.inspect()
            ),
        }
    })?;
    let setting = std::env::var("OPENCL_DEVICE").unwrap_or_default();
    let setting = Some(setting.trim())
        .filter(|setting| !setting.is_empty() && bit.is_none() && given(name).is_none());
    let (found, mut fitting) = (available_devices()?, Vec::new());
    for each in &found {
        let named = optional(name, |name| each.matches_name(name))?.unwrap_or(true);
        if named
            && bit.is_none_or(|bit| each.device.device_type & bit != 0)
            && setting.is_none_or(|choice| each.matches_setting(choice))
        {
            fitting.push(each);
        }
    }
    if found.is_empty() {
        refuse!(CL_DEVICE_NOT_FOUND, "no platform has a usable device. {}", library::DRIVER_ADVICE);
    }
    if fitting.is_empty() {
        let asked =
            [("type", class), ("name", name)].into_iter().filter(|(_, choice)| choice.to_bool());
        let asked: Vec<_> =
            asked.map(|(key, choice)| format!("{key}: {}", choice.inspect())).collect();
        let asked = setting.map_or(asked.join(", "), |choice| format!("OPENCL_DEVICE={choice}"));
        let line = |each: &DeviceCandidate| {
            let class = DEVICE_TYPES.get(each.type_rank()).map_or("custom", |(name, _)| name);
            format!("\n  {} {} ({class}, {})", each.id, each.device.name, each.device.platform.name)
        };
        refuse!(
            CL_DEVICE_NOT_FOUND,
            "no device matches {asked}. The devices are:{}",
            found.iter().map(line).collect::<String>()
        );
    }
    // A discrete GPU comes before an integrated one, since it is faster.
    fitting.sort_by_key(|each| (each.type_rank(), each.device.unified));
    values::array(fitting, |each| Ok(object::wrap(each.device.clone())))
}
