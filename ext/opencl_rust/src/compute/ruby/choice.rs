//! Which device `OpenCL.compute` means.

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

/// The device types, best first.
const CLASSES: [(&str, u64); 3] = [
    ("gpu", CL_DEVICE_TYPE_GPU),
    ("accelerator", CL_DEVICE_TYPE_ACCELERATOR),
    ("cpu", CL_DEVICE_TYPE_CPU),
];

pub fn init() -> Result<()> {
    natives!("candidates" => candidates / 2);
    Ok(())
}

struct Found {
    /// `PLATFORM:DEVICE`.
    place: String,
    device: Arc<Device>,
}

impl Found {
    fn class(&self) -> usize {
        CLASSES.iter().position(|(_, bit)| self.device.class & bit != 0).unwrap_or(CLASSES.len())
    }

    fn is_named(&self, part: &str) -> bool {
        [&self.device.name, &self.device.platform.name]
            .iter()
            .any(|name| name.to_lowercase().contains(&part.to_lowercase()))
    }

    fn answers_to(&self, choice: &str) -> bool {
        let indices = choice
            .split_once(':')
            .is_some_and(|(one, other)| one.parse::<u32>().and(other.parse::<u32>()).is_ok());
        match class_named(choice) {
            Some(bit) => self.device.class & bit != 0,
            None if indices => self.place == choice,
            None => self.is_named(choice),
        }
    }

    fn matches(&self, name: Value) -> Result<bool> {
        if !name.is_kind_of(ruby().class_regexp()) {
            return Ok(self.is_named(&String::from_utf8_lossy(&values::name(name, "name:")?)));
        }
        let matches = |text: &String| name.funcall::<_, _, bool>(id!("match?"), (text.as_str(),));
        Ok(matches(&self.device.name)? || matches(&self.device.platform.name)?)
    }
}

fn class_named(name: &str) -> Option<u64> {
    CLASSES.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|(_, bit)| *bit)
}

/// Every available device. A platform that fails or is empty is passed over.
fn survey() -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for (first, platform) in platform::all()?.iter().enumerate() {
        let devices = platform::usable_devices(platform)?;
        let available = devices
            .into_iter()
            .enumerate()
            .filter(|(_, device)| device.fact::<u32>(CL_DEVICE_AVAILABLE) != 0);
        found.extend(
            available.map(|(second, device)| Found { place: format!("{first}:{second}"), device }),
        );
    }
    Ok(found)
}

/// The devices that fit the choice, best first. There is at least one.
fn candidates(class: Value, name: Value) -> Result<Value> {
    let bit = optional(class, |class| {
        match class_named(&String::from_utf8_lossy(&values::name(class, "type:")?)) {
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
    let (found, mut fitting) = (survey()?, Vec::new());
    for each in &found {
        let named = optional(name, |name| each.matches(name))?.unwrap_or(true);
        if named
            && bit.is_none_or(|bit| each.device.class & bit != 0)
            && setting.is_none_or(|choice| each.answers_to(choice))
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
        let line = |each: &Found| {
            let class = CLASSES.get(each.class()).map_or("custom", |(name, _)| name);
            format!(
                "\n  {} {} ({class}, {})",
                each.place, each.device.name, each.device.platform.name
            )
        };
        refuse!(
            CL_DEVICE_NOT_FOUND,
            "no device matches {asked}. The devices are:{}",
            found.iter().map(line).collect::<String>()
        );
    }
    // Of two GPUs, the one with memory of its own is the faster.
    fitting.sort_by_key(|each| (each.class(), each.device.unified));
    values::array(fitting, |each| Ok(object::wrap(each.device.clone())))
}
