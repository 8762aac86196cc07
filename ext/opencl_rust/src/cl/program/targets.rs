//! The devices that a program has an executable for, in a context that may have others.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Object, Result, lock, refuse};
use crate::cl::objects::Device;
use crate::cl::program::{BareKernel, Callee, Kernel, Program, compiler};
use crate::tables::constants::{
    CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    CL_PROGRAM_BUILD_STATUS,
};
use crate::tables::errors::{CL_INVALID_OPERATION, CL_INVALID_PROGRAM_EXECUTABLE};
use std::sync::Arc;

/// [`Device::is_part_of`] for programs, where only the sub-devices of OpenCL 1.2 count as their parent.
fn is_part_of(device: &Device, target: &Device) -> bool {
    device.address() == target.address()
        || (device.platform.version >= (1, 2) && device.is_part_of(target))
}

/// The devices among `all`, a context's devices, for which linking `inputs` produces code. An empty `listed` allows any
/// device.
pub(super) fn of_link(
    all: &[Arc<Device>],
    inputs: &[Arc<Program>],
    listed: &[Arc<Device>],
) -> Result<Vec<Arc<Device>>> {
    let kept = inputs.iter().map(|input| input.kept_devices()).collect::<Result<Vec<_>>>()?;
    let mut linked = Vec::new();
    for device in all {
        let is_listed = listed.is_empty() || listed.iter().any(|each| is_part_of(each, device));
        let has_it = |own: &Vec<Arc<Device>>| own.iter().any(|each| is_part_of(each, device));
        if is_listed && kept.iter().all(has_it) {
            linked.push(device.clone());
        } else if is_listed && kept.iter().any(has_it) {
            refuse!(
                CL_INVALID_OPERATION,
                "only some of the programs are compiled for {}",
                device.name
            );
        }
    }
    if linked.is_empty() {
        refuse!(CL_INVALID_OPERATION, "the programs are compiled for none of these devices");
    }
    Ok(linked)
}

impl Program {
    /// The program's devices, except for devices that the last build omitted.
    fn kept_devices(&self) -> Result<Vec<Arc<Device>>> {
        Ok(self.devices()?.into_iter().filter(|device| !self.has_left_out(device)).collect())
    }

    /// Whether [`Self::kept_devices`] begins with `devices`, in that order.
    pub(super) fn has_first(&self, devices: &[Arc<Device>]) -> Result<bool> {
        let own = self.kept_devices()?;
        Ok(own.len() >= devices.len() && own.iter().zip(devices).all(|(a, b)| is_part_of(a, b)))
    }

    /// Sorts `devices` into the order of the program's device list, which is also the order of its binaries.
    pub(super) fn in_own_order(&self, devices: &[Arc<Device>]) -> Result<Vec<Arc<Device>>> {
        let mut ordered = devices.to_vec();
        if ordered.len() > 1 {
            let own = self.devices()?;
            ordered.sort_by_cached_key(|device| {
                own.iter().position(|target| is_part_of(device, target))
            });
        }
        Ok(ordered)
    }

    /// Whether the last build has left `device` without an executable, on a driver that would not say so.
    pub fn has_left_out(&self, device: &Device) -> bool {
        if !self.context.platform.quirks.keeps_only_last_build {
            return false;
        }
        let listed = lock(&self.state).last_device_list.clone();
        !listed.is_empty() && !listed.iter().any(|each| is_part_of(each, device))
    }

    /// The devices that the program has an executable for.
    pub(super) fn built_devices(&self) -> Vec<Arc<Device>> {
        let is_built = |device: &Arc<Device>| {
            let answers = |param, wanted: u32| {
                self.handle.build_info(device, param).one::<u32>().is_ok_and(|got| got == wanted)
            };
            let can_link = self.context.platform.version >= (1, 2);
            !self.has_left_out(device)
                && answers(CL_PROGRAM_BUILD_STATUS, CL_BUILD_SUCCESS as u32)
                && (!can_link || answers(CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE))
        };
        self.devices().unwrap_or_default().into_iter().filter(is_built).collect()
    }

    /// Pads the `answers` of a per-device query to one for each of the program's devices. PoCL 3 returns no answer for
    /// devices that the last build omitted.
    pub fn for_each_device<T: Default>(&self, answers: Vec<T>) -> Result<Vec<T>> {
        let devices = self.devices()?;
        if answers.len() >= devices.len() {
            return Ok(answers);
        }
        let mut answers = answers.into_iter();
        let answer =
            |device: &Arc<Device>| if self.has_left_out(device) { None } else { answers.next() };
        Ok(devices.iter().map(answer).map(Option::unwrap_or_default).collect())
    }

    /// Builds the same source for another device of the context, and caches the new program.
    pub fn rebuilt_for(self: Arc<Self>, device: Arc<Device>) -> impl Blocking<Result<Arc<Self>>> {
        blocking(move || {
            let Some(recipe) = lock(&self.state).recipes.first().cloned() else {
                refuse!(
                    CL_INVALID_PROGRAM_EXECUTABLE,
                    "the program has no source to build for {}",
                    device.name
                );
            };
            let built =
                compiler::rebuild(&self.context, &recipe, std::slice::from_ref(&device), "")?;
            lock(&self.state).for_other_devices.insert(device.address(), built.clone());
            Ok(built)
        })
    }

    /// The program that [`Self::rebuilt_for`] has cached for `device`.
    pub fn known_rebuild_for(&self, device: &Device) -> Option<Arc<Self>> {
        lock(&self.state).for_other_devices.get(&device.address()).cloned()
    }
}

impl BareKernel {
    #[inline]
    pub fn runs_on(&self, device: &Device) -> bool {
        self.targets
            .as_ref()
            .is_none_or(|targets| targets.iter().any(|target| is_part_of(device, target)))
    }

    /// Fails if the kernel has no executable for `device`. PoCL would kill the process on such a launch.
    #[inline]
    pub(super) fn must_run_on(&self, device: &Device) -> Result<()> {
        if !self.runs_on(device) {
            refuse!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "the program of kernel {} has not been built for this queue's device, {}. Build it with that \
                 device in device_list:, or with no list",
                self.name,
                device.name
            );
        }
        Ok(())
    }
}

impl Kernel {
    /// Creates the kernel of the same name in another `program`, with this kernel's arguments.
    pub fn counterpart_in(&self, program: &Arc<Program>) -> Result<Arc<Self>> {
        let args = lock(&self.arguments).args.clone();
        Callee::Shared { program, kernel: &self.bare, args: &args }.snapshot()
    }
}
