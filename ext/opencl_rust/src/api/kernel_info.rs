//! The queries of `OpenCL::Kernel` that take an input.

use super::prelude::*;
use crate::tables::errors;

pub fn init() -> Result<()> {
    methods!(vm::class("Kernel")?;
        "binaries_intel" => binaries / 0,
        "_sub_group_info" => sub_group_info / 4,
        "_suggested_local_work_size" => suggested_local_work_size / 3,
    );
    Ok(())
}

/// The device that was given, or the program's first.
pub fn device_for(kernel: &Kernel, given: Value) -> Result<Arc<Device>> {
    let mut devices = devices_of(&kernel.entry.context, given)?;
    if devices.is_empty() {
        devices = kernel.program.devices()?;
    }
    Ok(devices.into_iter().next().unwrap_or_else(|| kernel.entry.context.device.clone()))
}

fn binaries(This(kernel): This<Kernel>) -> Result<Value> {
    let sizes = info::many(source!(clGetKernelInfo(kernel.raw(), KERNEL_BINARY_SIZES_INTEL)))?;
    super::program::by_device(
        &kernel.program,
        info::blobs(&sizes, source!(clGetKernelInfo(kernel.raw(), KERNEL_BINARIES_INTEL)))?,
    )
}

/// `input` is nil, a count or a local size; `khr` picks the extension's function over the core one.
fn sub_group_info(
    This(kernel): This<Kernel>,
    param: u32,
    input: Value,
    device: Value,
    khr: bool,
) -> Result<Value> {
    let device = device_for(&kernel, device)?;
    let (sizes, rank) =
        optional(input, |input| sizes(errors::INVALID_VALUE, input, 1, "the size"))?
            .unwrap_or_default();
    let wants_input = ![KERNEL_MAX_NUM_SUB_GROUPS, KERNEL_COMPILE_NUM_SUB_GROUPS].contains(&param);
    if wants_input && (rank == 0 || sizes.contains(&0)) {
        refuse!(
            INVALID_VALUE,
            "the size must be 1 to 3 positive numbers, not {}",
            values::describe(input)
        );
    }
    device.require(if khr {
        Feature::Extension("cl_khr_subgroups")
    } else {
        Feature::SubGroups
    })?;
    let (kernel, raw, input) = (kernel.raw(), device.raw(), &sizes[..rank]);
    let source = |capacity, into, length| match khr {
        false => call!(clGetKernelSubGroupInfo(
            kernel,
            raw,
            param,
            size_of_val(input),
            list(input).cast(),
            capacity,
            into,
            length
        )),
        true => extension!(device.platform, clGetKernelSubGroupInfoKHR(
            kernel => Raw, raw => Raw, param => u32, size_of_val(input) => usize, list(input) => *const usize,
            capacity => usize, into => Raw, length => *mut usize,
        )),
    };
    match param {
        KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            values::array(info::one::<[usize; 3]>(&source)?, Ok)
        }
        _ => Ok(value(info::one::<usize>(&source)?)),
    }
}

fn suggested_local_work_size(
    This(kernel): This<Kernel>,
    This(queue): This<Queue>,
    global: Value,
    offset: Value,
) -> Result<Value> {
    let range = super::launch::range(global, nil(), offset)?;
    range.check()?;
    let (platform, mut local) = (&queue.context.platform, [0; 3]);
    queue.context.must_own(&kernel.entry.context, "the kernel")?;
    let (raw, rank, [offset, global, _], into) =
        (queue.raw(), range.rank as u32, range.pointers(), local.as_mut_ptr());
    // A loader older than 3.1 lacks the core function, so the extension's is tried first.
    let outcome = match queue.device.require(Feature::Extension("cl_khr_suggested_local_work_size"))
    {
        Ok(()) => extension!(platform, clGetKernelSuggestedLocalWorkSizeKHR(
            raw => Raw, kernel.raw() => Raw, rank => u32, offset => *const usize, global => *const usize, into => *mut usize,
        )),
        Err(_) => platform
            .require(
                (3, 1),
                "clGetKernelSuggestedLocalWorkSize, without cl_khr_suggested_local_work_size,",
            )
            .and_then(|()| {
                call!(clGetKernelSuggestedLocalWorkSize(
                    raw,
                    kernel.raw(),
                    rank,
                    offset,
                    global,
                    into
                ))
            }),
    };
    outcome.explain(|| {
        format!("kernel {}, {range}; its arguments must be set first", kernel.entry.name)
    })?;
    values::array(local.into_iter().take(range.rank), Ok)
}
