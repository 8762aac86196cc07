//! The queries of `OpenCL::Kernel` that the query tables do not cover: sub-groups, binaries and the suggested local
//! size.

use crate::api::convert::{self, Sizes, devices_of};
use crate::api::{launch, program};
use crate::cl::base::refuse;
use crate::cl::memory::Triple;
use crate::cl::objects::{ApiVariant, Device};
use crate::cl::program::Kernel;
use crate::cl::queue::Queue;
use crate::runtime::This;
use crate::tables::constants::{
    CL_KERNEL_COMPILE_NUM_SUB_GROUPS, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
    CL_KERNEL_MAX_NUM_SUB_GROUPS,
};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::values::{self, optional, to_ruby};
use crate::vm::{self, Result, methods, nil};
use magnus::Value;
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::class("Kernel")?;
        "binaries_intel" => binaries_intel / 0,
        "_sub_group_info" => sub_group_info / 4,
        "_suggested_local_work_size" => suggested_local_work_size / 3,
    );
    Ok(())
}

/// The device that was given, or the program's first.
pub fn device_for(kernel: &Kernel, given: Value) -> Result<Arc<Device>> {
    let mut devices = devices_of(&kernel.bare.context, given)?;
    if devices.is_empty() {
        devices = kernel.program.devices()?;
    }
    Ok(devices.first().unwrap_or(&kernel.bare.context.device).clone())
}

fn binaries_intel(This(kernel): This<Kernel>) -> Result<Value> {
    program::by_device(&kernel.program, kernel.binaries()?)
}

/// `clGetKernelSubGroupInfo`. `input` is nil, a count or a local size. `is_khr` picks the extension's function in place
/// of the core function.
fn sub_group_info(
    This(kernel): This<Kernel>,
    param: u32,
    input: Value,
    device: Value,
    is_khr: bool,
) -> Result<Value> {
    let device = device_for(&kernel, device)?;
    let Sizes { padded, rank } =
        optional(input, |input| convert::sizes(CL_INVALID_VALUE, input, 1, "the size"))?
            .unwrap_or_default();
    let needs_input =
        ![CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS].contains(&param);
    if needs_input && (rank == 0 || padded.contains(&0)) {
        refuse!(
            CL_INVALID_VALUE,
            "the size must be 1 to 3 positive numbers, not {}",
            values::describe(input)
        );
    }
    let dialect = if is_khr { ApiVariant::Extension } else { ApiVariant::Core };
    let info = kernel.sub_group_info(&device, param, &padded[..rank], dialect)?;
    if param == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT {
        return values::array(info.one::<Triple>()?, Ok);
    }
    Ok(to_ruby(info.one::<usize>()?))
}

/// `suggested_local_work_size(queue, global_work_size, global_work_offset:)`
fn suggested_local_work_size(
    This(kernel): This<Kernel>,
    This(queue): This<Queue>,
    global_work_size: Value,
    global_work_offset: Value,
) -> Result<Value> {
    let range = launch::read_range(global_work_size, nil(), global_work_offset)?;
    values::array(kernel.suggested_local_size(&queue, &range)?.into_iter().take(range.rank), Ok)
}
