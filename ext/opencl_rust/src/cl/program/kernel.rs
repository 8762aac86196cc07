//! A kernel whose arguments stay set between launches.

use crate::cl::base::handle::KernelKind;
use crate::cl::base::library::{c_list, call, checked, extension};
use crate::cl::base::{
    Explain, Handle, HasRaw, Info, InfoGetter, Object, Raw, Registry, Result, lock,
};
use crate::cl::memory::{Mem, Triple};
use crate::cl::objects::{ApiVariant, Device, Feature};
use crate::cl::program::{Arg, Arguments, BareKernel, ExecInfo, Param, Program, Range, range};
use crate::cl::queue::Queue;
use crate::tables::constants::{
    CL_KERNEL_BINARIES_INTEL, CL_KERNEL_BINARY_SIZES_INTEL,
    CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_PROGRAM,
};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

pub struct Kernel {
    pub bare: BareKernel,
    pub program: Arc<Program>,
    pub(in crate::cl) arguments: Mutex<Arguments>,
    /// The index that `put_arg` sets next.
    pub cursor: AtomicUsize,
}

static KERNELS: Registry<Kernel> = Registry::new();

impl Object for Kernel {
    type Kind = KernelKind;

    #[inline]
    fn handle(&self) -> &Handle<KernelKind> {
        &self.bare.handle
    }

    fn describe(handle: Handle<KernelKind>) -> Result<Arc<Self>> {
        // SAFETY: this query gives a program.
        let program: Arc<Program> = unsafe { handle.info(CL_KERNEL_PROGRAM).object() }?;
        Ok(Self::new(program.describe_kernel(handle)?, &program))
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        KERNELS.get(address)
    }
}

/// Keeps a copy of an argument that has been set.
#[inline]
fn remember(kept: &mut Arg, arg: &Arg) {
    match (kept, arg) {
        // Most calls repeat the previous call's buffers, and reference counting is a large part of a call's cost.
        (Arg::Mem(old), Arg::Mem(new)) if Arc::ptr_eq(old, new) => {}
        (Arg::Bytes(old), Arg::Bytes(new)) if old.len() == new.len() => old.copy_from_slice(new),
        (kept, arg) => *kept = arg.clone(),
    }
}

impl Kernel {
    pub fn new(bare: BareKernel, program: &Arc<Program>) -> Arc<Self> {
        let arguments =
            Arguments { args: vec![Arg::Unset; bare.params.len()], settings: Vec::new() };
        KERNELS.add(Self {
            bare,
            program: program.clone(),
            arguments: Mutex::new(arguments),
            cursor: AtomicUsize::new(0),
        })
    }

    #[inline]
    pub fn set(&self, param: &Param, arg: &Arg) -> Result<()> {
        self.bare.set(param, arg)?;
        if let Some(kept) = lock(&self.arguments).args.get_mut(param.index as usize) {
            remember(kept, arg);
        }
        Ok(())
    }

    /// [`Self::set`] for a memory object. It leaves the reference count alone if the kernel already holds `mem`.
    #[inline]
    pub fn set_mem(&self, param: &Param, mem: &Arc<Mem>) -> Result<()> {
        self.bare.set_handle(param.index, mem.address())?;
        match lock(&self.arguments).args.get_mut(param.index as usize) {
            Some(Arg::Mem(kept)) if Arc::ptr_eq(kept, mem) => {}
            Some(kept) => *kept = Arg::Mem(mem.clone()),
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_all(&self, args: &[Arg]) -> Result<()> {
        let mut arguments = lock(&self.arguments);
        for ((param, arg), kept) in self.bare.params.iter().zip(args).zip(&mut arguments.args) {
            self.bare.set(param, arg)?;
            remember(kept, arg);
        }
        Ok(())
    }

    /// Calls `clSetKernelExecInfo`, and keeps the setting in place of any earlier one for the same parameter.
    pub fn apply(&self, setting: ExecInfo) -> Result<()> {
        let is_core = [CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM]
            .contains(&setting.param);
        self.bare.context.require(if is_core { Feature::Svm } else { Feature::Usm })?;
        self.bare.apply(&setting)?;
        let settings = &mut lock(&self.arguments).settings;
        settings.retain(|earlier| earlier.param != setting.param);
        settings.push(setting);
        Ok(())
    }

    /// Lists the parameters that have no argument, as a suffix for an error message.
    pub(super) fn describe_unset(&self) -> String {
        let arguments = lock(&self.arguments);
        let unset = self
            .bare
            .params
            .iter()
            .zip(&arguments.args)
            .filter(|(_, arg)| matches!(arg, Arg::Unset));
        unset.map(|(param, _)| format!("; {param} is not set")).collect()
    }

    /// Creates another kernel object with the same arguments and settings.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let arguments = lock(&self.arguments).clone();
        let can_clone =
            self.bare.context.platform.version >= (2, 1) && !self.bare.has_had_svm_arg();
        let bare = if can_clone {
            // SAFETY: the kernel is live, the platform has the function, and the clone is ours.
            let handle = unsafe {
                Handle::adopt(checked!(clCloneKernel, opencl3::kernel::clone_kernel(self.raw()))?)
            }?;
            let mut bare = self.program.describe_kernel(handle)?;
            // The driver's local memory size for the clone includes its `local` arguments.
            bare.declared_local_memory = self.bare.declared_local_memory;
            bare
        } else {
            let bare = self.program.create_kernel(self.bare.name.as_bytes())?;
            bare.set_all(&arguments.args)?;
            arguments.settings.iter().try_for_each(|setting| bare.apply(setting))?;
            bare
        };
        let copy = Self::new(bare, &self.program);
        *lock(&copy.arguments) = arguments;
        Ok(copy)
    }

    /// Intel's binary of the kernel for each of its program's devices.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.handle().info(CL_KERNEL_BINARY_SIZES_INTEL).many()?;
        // SAFETY: the driver has just reported these sizes.
        unsafe { self.handle().info(CL_KERNEL_BINARIES_INTEL).blobs(&sizes) }
    }

    /// A query about sub-groups. `input` is a local size, a count, or empty.
    pub fn sub_group_info(
        &self,
        device: &Device,
        param: u32,
        input: &[usize],
        dialect: ApiVariant,
    ) -> Result<Info<impl InfoGetter>> {
        device.require(match dialect {
            ApiVariant::Core => Feature::SubGroups,
            ApiVariant::Extension => Feature::Extension("cl_khr_subgroups"),
        })?;
        let input_size = size_of_val(input);
        // SAFETY: both objects are live, the device has the function, and all memory goes with its size.
        Ok(Info::new(param, move |capacity, into, length| unsafe {
            match dialect {
                ApiVariant::Core => call!(clGetKernelSubGroupInfo(
                    self.raw(),
                    device.raw(),
                    param,
                    input_size,
                    c_list(input).cast(),
                    capacity,
                    into,
                    length
                )),
                ApiVariant::Extension => extension!(device.platform, clGetKernelSubGroupInfoKHR(
                    self.raw() => Raw, device.raw() => Raw, param => u32, input_size => usize,
                    c_list(input) => *const usize, capacity => usize, into => Raw, length => *mut usize,
                )),
            }
        }))
    }

    /// The local size that the driver would choose for `range`.
    pub fn suggested_local_size(&self, queue: &Queue, range: &Range) -> Result<Triple> {
        const EXTENSION: &str = "cl_khr_suggested_local_work_size";
        range.check()?;
        queue.context.must_own(&self.bare.context, "the kernel")?;
        let platform = &queue.context.platform;
        // A loader older than 3.1 lacks the core function, so the extension's comes first.
        let has_extension = queue.device.has_extension(EXTENSION);
        if !has_extension {
            platform.require(
                (3, 1),
                &format!("clGetKernelSuggestedLocalWorkSize, without {EXTENSION},"),
            )?;
        }
        let mut local = [0; 3];
        let offset = range::c_sizes(&range.offset);
        let global = range.global.as_ptr();
        // SAFETY: both objects are live, the function is there, and each list is as long as the rank.
        let outcome = unsafe {
            if has_extension {
                extension!(platform, clGetKernelSuggestedLocalWorkSizeKHR(
                    queue.raw() => Raw, self.raw() => Raw, range.c_rank() => u32, offset => *const usize,
                    global => *const usize, local.as_mut_ptr() => *mut usize,
                ))
            } else {
                call!(clGetKernelSuggestedLocalWorkSize(
                    queue.raw(),
                    self.raw(),
                    range.c_rank(),
                    offset,
                    global,
                    local.as_mut_ptr()
                ))
            }
        };
        outcome.explain(|| {
            format!("kernel {}, {range}; its arguments must be set first", self.bare.name)
        })?;
        Ok(local)
    }
}
