//! Checks a launch's arguments, and builds the command that sets them and enqueues the kernel.

use crate::cl::base::{Explain, Result, lock, refuse};
use crate::cl::memory::Region;
use crate::cl::objects::Device;
use crate::cl::program::{Arg, Arguments, BareKernel, FrozenFlag, Kernel, Param, Program, Range};
use crate::cl::queue::command::command;
use crate::cl::queue::{Command, Label, Queue};
use crate::tables::constants::CL_COMMAND_NDRANGE_KERNEL;
use crate::tables::errors::{
    CL_INVALID_KERNEL_ARGS, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE,
    CL_OUT_OF_RESOURCES,
};
use std::sync::Arc;

/// The size of the widest type, `double16`. An address that is a multiple of it suits any parameter.
pub const WIDEST_ALIGNMENT: usize = 128;

/// A kernel, and the arguments to launch it with.
#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// A kernel object that all calls by name (`program.my_kernel(...)`) share. It keeps no argument after the call.
    Shared { program: &'a Arc<Program>, kernel: &'a BareKernel, args: &'a [Arg] },
    /// A user's Kernel object, with new arguments or with the arguments that it already holds.
    Own { kernel: &'a Kernel, new_args: Option<&'a [Arg]> },
}

/// What a launch's arguments require besides being set. Usually every field is empty.
#[derive(Default)]
pub struct LaunchRequirements {
    /// Shared memory, to be held until the kernel has ended.
    pub regions: Vec<Arc<Region>>,
    pub maybe_misaligned: Vec<MaybeMisaligned>,
    pub has_unaligned_view: bool,
    /// The frozen flag of each array that a Kernel holds as an argument and writes.
    pub written_arrays: Vec<FrozenFlag>,
}

/// An argument whose address may not be sufficiently aligned for its parameter's type.
pub struct MaybeMisaligned {
    pub index: usize,
    pub address: usize,
}

impl<'a> Callee<'a> {
    #[inline]
    pub fn bare(self) -> &'a BareKernel {
        match self {
            Self::Shared { kernel, .. } => kernel,
            Self::Own { kernel, .. } => &kernel.bare,
        }
    }

    pub fn program(self) -> &'a Arc<Program> {
        match self {
            Self::Shared { program, .. } => program,
            Self::Own { kernel, .. } => &kernel.program,
        }
    }

    /// Checks the arguments against `queue`, records their use on it, and returns what else they require.
    #[inline(always)]
    pub fn check_args(self, queue: &Queue) -> Result<LaunchRequirements> {
        match self {
            Self::Shared { kernel, args, .. } => check_args(queue, kernel, args),
            Self::Own { kernel, new_args } => {
                let held = lock(&kernel.arguments);
                let mut needs = check_args(queue, &kernel.bare, new_args.unwrap_or(&held.args))?;
                for region in held.settings.iter().flat_map(|setting| &setting.regions) {
                    needs.regions.push(kernel.bare.hold(region)?);
                }
                Ok(needs)
            }
        }
    }

    #[inline(always)]
    fn set_arguments(self) -> Result<()> {
        match self {
            Self::Shared { kernel, args, .. } => kernel.set_all(args),
            Self::Own { kernel, new_args: Some(args) } => kernel.set_all(args),
            Self::Own { new_args: None, .. } => Ok(()),
        }
    }

    /// A copy of this launch's arguments, which later calls on the kernel do not change.
    pub fn capture(self) -> Result<Arguments> {
        match self {
            Self::Shared { args, .. } => {
                Ok(Arguments { args: args.to_vec(), settings: Vec::new() })
            }
            Self::Own { kernel, .. } => {
                self.set_arguments()?;
                Ok(lock(&kernel.arguments).clone())
            }
        }
    }

    /// Creates a separate kernel object with these arguments set, which later calls do not affect.
    pub fn snapshot(self) -> Result<Arc<Kernel>> {
        match self {
            Self::Shared { program, kernel, args } => {
                let kernel = Kernel::new(program.create_kernel(kernel.name.as_bytes())?, program);
                kernel.set_all(args)?;
                Ok(kernel)
            }
            Self::Own { kernel, .. } => {
                self.set_arguments()?;
                let unset = kernel.describe_unset();
                if !unset.is_empty() {
                    refuse!(CL_INVALID_KERNEL_ARGS, "kernel {}{unset}", kernel.bare.name);
                }
                kernel.duplicate()
            }
        }
    }

    /// The command that sets the arguments and enqueues the kernel, under `name`, for `device`.
    #[inline]
    pub fn launch(self, name: &str, range: &Range, device: &Device) -> impl Command {
        let label = Label::named(name);
        let label =
            if range.is_task { label } else { label.allow_eventless(CL_COMMAND_NDRANGE_KERNEL) };
        command(label, move |target| {
            self.set_arguments()?;
            self.bare().enqueue(range, target).or_else(|error| {
                let advice = self.advice(device, error.code());
                Err(error).explain(|| format!("kernel {name}, {range}{advice}"))
            })
        })
    }

    /// A hint to append to the error message of a launch that the driver has rejected with `code`.
    #[cold]
    fn advice(self, device: &Device, code: i32) -> String {
        match (code, self) {
            (CL_INVALID_KERNEL_ARGS, Self::Own { kernel, new_args: None }) => {
                kernel.describe_unset()
            }
            (CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE, _) => {
                match self.bare().required_group_size(device) {
                    Ok(size) if size[0] > 0 => format!(
                        "; the kernel requires the local size {size:?} (reqd_work_group_size), which must \
                     divide the global size"
                    ),
                    _ => format!(
                        "; the local size must divide the global size, and hold at most {} work-items",
                        self.bare().max_work_group_size(device)
                    ),
                }
            }
            _ => String::new(),
        }
    }
}

/// Records that the launch being prepared on `queue` may write the memory behind `arg`.
fn note_write(queue: &Queue, arg: &Arg) {
    match arg {
        Arg::Mem(mem) => mem.note_write(queue),
        Arg::View(view) => {
            view.mirror.as_ref().map_or(&view.span.mem, |mirror| &mirror.original).note_write(queue)
        }
        _ => {}
    }
}

/// [`Callee::check_args`] for a kernel object and a list of arguments.
#[inline(always)]
fn check_args(queue: &Queue, kernel: &BareKernel, args: &[Arg]) -> Result<LaunchRequirements> {
    kernel.must_run_on(&queue.device)?;
    let mut needs = LaunchRequirements::default();
    let mut local_memory = kernel.declared_local_memory;
    for (index, arg) in args.iter().enumerate() {
        let mut address = 0;
        match arg {
            Arg::Mem(mem) => {
                mem.use_on(queue)?;
                if mem.host_address != 0 && may_pass_host_addresses(queue) {
                    address = mem.host_address;
                }
            }
            Arg::View(view) => {
                view.span.mem.use_on(queue)?;
                if let Some(mirror) = &view.mirror {
                    mirror.use_on(queue)?;
                }
                needs.has_unaligned_view |= view.buffer.is_none();
                needs.written_arrays.extend(view.frozen.clone());
            }
            Arg::Local(size) => local_memory = local_memory.saturating_add(*size as u64),
            Arg::Shared { address: shared, region } => {
                needs.regions.push(kernel.hold(region)?);
                address = *shared;
            }
            Arg::Foreign { address: foreign, .. } => address = *foreign,
            _ => {}
        }
        if queue.is_watched && kernel.params.get(index).is_none_or(Param::may_be_written) {
            note_write(queue, arg);
        }
        if !address.is_multiple_of(WIDEST_ALIGNMENT) {
            needs.maybe_misaligned.push(MaybeMisaligned { index, address });
        }
    }
    // PoCL does not check this, and overruns its own memory.
    if local_memory > queue.device.local_memory {
        refuse!(
            CL_OUT_OF_RESOURCES,
            "kernel {} needs a local memory size of {local_memory} bytes; the device has {}",
            kernel.name,
            queue.device.local_memory
        );
    }
    Ok(needs)
}

/// Whether the driver may pass a `USE_HOST_PTR` address straight to kernels that then require it to be aligned.
fn may_pass_host_addresses(queue: &Queue) -> bool {
    queue.device.is_cpu() && !queue.context.platform.quirks.takes_any_host_address
}
