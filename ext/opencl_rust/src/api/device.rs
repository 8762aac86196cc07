//! The methods of `OpenCL::Device` that are not queries: partitioning and timers.

use crate::api::convert;
use crate::cl::base::refuse;
use crate::cl::objects::{ApiVariant, Device};
use crate::runtime::{This, objects};
use crate::tables::constants::CL_DEVICE_PARTITION_BY_NAMES_INTEL;
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::{self, Result, methods, values};
use magnus::Value;

pub fn init() -> Result<()> {
    methods!(vm::class("Device")?;
        "create_sub_devices" => create_sub_devices / 1,
        "create_sub_devices_ext" => create_sub_devices_ext / 1,
        "get_device_and_host_timer" => get_device_and_host_timer / 0,
        "get_host_timer" => get_host_timer / 0,
    );
    Ok(())
}

fn create_sub_devices(This(device): This<Device>, properties: Value) -> Result<Value> {
    objects::wrap_all(device.partition(&read_partition(properties)?, ApiVariant::Core)?)
}

fn create_sub_devices_ext(This(device): This<Device>, properties: Value) -> Result<Value> {
    objects::wrap_all(device.partition(&read_partition(properties)?, ApiVariant::Extension)?)
}

/// Reads the properties of a partition, and appends enough terminators that a driver stops at their end for every kind
/// of partition.
fn read_partition(properties: Value) -> Result<Vec<isize>> {
    let mut words = convert::property_words(properties)?;
    let Some((kind, counts)) = words.split_first() else {
        refuse!(CL_INVALID_VALUE, "the partition's properties are empty");
    };
    if *kind == CL_DEVICE_PARTITION_BY_NAMES_INTEL as isize {
        // A list of compute unit names ends in -1, since 0 is a valid name.
        must_end_at_terminator(counts, -1)?;
        words.extend([0, 0, -1, 0]);
        return Ok(words);
    }
    if counts.first().is_none_or(|first| *first <= 0) || words.iter().any(|word| *word < 0) {
        refuse!(CL_INVALID_VALUE, "a partition's counts must be positive, not {counts:?}");
    }
    must_end_at_terminator(counts, 0)?;
    words.extend([0, 0]);
    Ok(words)
}

/// Refuses a list that goes on after its `terminator`, since the driver would silently drop the rest.
fn must_end_at_terminator(list: &[isize], terminator: isize) -> Result<()> {
    let mut after = list.iter().skip_while(|word| **word != terminator).skip(1);
    if after.any(|word| *word > 0) {
        refuse!(
            CL_INVALID_VALUE,
            "{terminator} ends a partition's list, and {list:?} goes on after it"
        );
    }
    Ok(())
}

fn get_device_and_host_timer(This(device): This<Device>) -> Result<Value> {
    values::array(device.device_and_host_timer()?, Ok)
}

fn get_host_timer(This(device): This<Device>) -> Result<u64> {
    Ok(device.host_timer()?)
}
