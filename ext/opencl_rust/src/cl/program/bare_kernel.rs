//! A `cl_kernel` and its signature. Unlike `Kernel`, a `BareKernel` keeps no record of its arguments.

use crate::cl::base::handle::KernelKind;
use crate::cl::base::info::ask;
use crate::cl::base::library::{c_list, checked, extension};
use crate::cl::base::{Explain, Handle, HasRaw, Info, InfoGetter, Object, Raw, Result, refuse};
use crate::cl::memory::{Region, Triple};
use crate::cl::objects::{Context, Device};
use crate::cl::program::{Arg, ExecInfo, Param, Range, range};
use crate::cl::queue::command::enqueue;
use crate::cl::queue::{EnqueueTarget, Enqueued};
use crate::tables::constants::{
    CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
    CL_KERNEL_NUM_ARGS, CL_KERNEL_WORK_GROUP_SIZE,
};
use crate::tables::errors::CL_INVALID_KERNEL_ARGS;
use std::collections::BTreeMap;
use std::ptr::null;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

pub struct BareKernel {
    pub(in crate::cl) handle: Handle<KernelKind>,
    pub context: Arc<Context>,
    pub name: String,
    pub params: Vec<Param>,
    /// The devices that the kernel has been built for. `None` if its context has only one device.
    pub(super) targets: Option<Vec<Arc<Device>>>,
    /// The bytes of the kernel's `local` variables. Queried only on PoCL, which does not check the limit itself; 0
    /// elsewhere.
    pub(super) declared_local_memory: u64,
    /// Whether the kernel has been given an SVM pointer on NVIDIA's driver. That parameter then never accepts a buffer
    /// again, not even in a clone, so launches go through `svm_variants`.
    has_had_svm_arg: AtomicBool,
    /// Other kernel objects for the same function, keyed by which of their parameters take SVM or USM pointers.
    pub(super) svm_variants: Mutex<BTreeMap<Vec<bool>, Arc<BareKernel>>>,
}

impl Handle<KernelKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetKernelInfo(self.raw()); param) }
    }

    pub fn work_group_info(&self, device: &Device, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: both are live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetKernelWorkGroupInfo(self.raw(), device.raw()); param) }
    }
}

impl BareKernel {
    pub(in crate::cl) fn new(
        handle: Handle<KernelKind>,
        name: String,
        context: &Arc<Context>,
        targets: Option<Vec<Arc<Device>>>,
    ) -> Result<Self> {
        let count = handle.info(CL_KERNEL_NUM_ARGS).one()?;
        let mut kernel = Self {
            params: Param::read_all(&handle, count, &context.platform)?,
            handle,
            context: context.clone(),
            name,
            targets,
            declared_local_memory: 0,
            has_had_svm_arg: AtomicBool::new(false),
            svm_variants: Mutex::default(),
        };
        if context.platform.quirks.overruns_local_memory {
            let device = kernel.targets.iter().flatten().next().unwrap_or(&context.device);
            kernel.declared_local_memory = kernel.local_memory(device)?;
        }
        Ok(kernel)
    }

    /// The bytes of local memory that the kernel needs with its current arguments.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        self.handle.work_group_info(device, CL_KERNEL_LOCAL_MEM_SIZE).one()
    }

    /// The kernel's maximum work-group size on `device`, or the device's maximum if that query fails.
    pub fn max_work_group_size(&self, device: &Device) -> usize {
        let own = self.handle.work_group_info(device, CL_KERNEL_WORK_GROUP_SIZE).one();
        own.unwrap_or_else(|_| device.query_or_zero(CL_DEVICE_MAX_WORK_GROUP_SIZE))
    }

    /// The size in the kernel's `reqd_work_group_size` attribute, or zeros if it has none.
    pub(super) fn required_group_size(&self, device: &Device) -> Result<Triple> {
        self.handle.work_group_info(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE).one()
    }

    #[inline]
    pub fn has_had_svm_arg(&self) -> bool {
        self.has_had_svm_arg.load(Relaxed)
    }

    /// Names a parameter for an error message: `kernel add, argument 0 (float* x)`.
    pub fn describe_param(&self, param: &Param) -> String {
        format!("kernel {}, {param}", self.name)
    }

    /// Sets one argument in the driver. The caller keeps `arg` alive until the kernel has been enqueued.
    #[inline(always)]
    pub(in crate::cl) fn set(&self, param: &Param, arg: &Arg) -> Result<()> {
        let index = param.index;
        let outcome = match arg {
            Arg::Unset => Ok(()),
            Arg::Bytes(bytes) => self.set_bytes(index, bytes),
            Arg::Local(size) => self.set_nothing(index, *size),
            Arg::Null => self.set_nothing(index, size_of::<Raw>()),
            Arg::Mem(mem) => self.set_handle(index, mem.address()),
            // A view without a sub-buffer gets the whole buffer here. Its launch uses an offset kernel or a copy.
            Arg::View(view) => {
                self.set_handle(index, view.buffer.as_ref().unwrap_or(&view.span.mem).address())
            }
            Arg::Sampler(sampler) => self.set_handle(index, sampler.address()),
            Arg::Queue(queue) => self.set_handle(index, queue.address()),
            Arg::Accelerator(accelerator) => self.set_handle(index, accelerator.address()),
            Arg::Shared { address, region } => {
                self.set_address(index, *address, self.hold(region)?.is_svm())
            }
            Arg::Foreign { address, is_svm } => self.set_address(index, *address, *is_svm),
        };
        outcome.explain(|| self.describe_param(param))
    }

    #[inline]
    pub(super) fn set_all(&self, args: &[Arg]) -> Result<()> {
        self.params.iter().zip(args).try_for_each(|(param, arg)| self.set(param, arg))
    }

    #[inline]
    pub(super) fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<()> {
        let set = opencl3::kernel::set_kernel_arg;
        // SAFETY: the kernel is live, and the driver copies the bytes, which go with their size.
        unsafe {
            checked!(
                clSetKernelArg,
                set(self.handle.raw(), index, bytes.len(), bytes.as_ptr().cast())
            )
        }
    }

    #[inline]
    pub(super) fn set_handle(&self, index: u32, address: usize) -> Result<()> {
        self.set_bytes(index, &address.to_ne_bytes())
    }

    /// Calls `clSetKernelArg` with a NULL value, which sets `size` bytes of local memory, or a NULL pointer.
    fn set_nothing(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: the kernel is live, and a null value is never read.
        unsafe {
            checked!(
                clSetKernelArg,
                opencl3::kernel::set_kernel_arg(self.handle.raw(), index, size, null())
            )
        }
    }

    /// Sets an SVM or USM pointer.
    fn set_address(&self, index: u32, address: usize, is_svm: bool) -> Result<()> {
        let platform = &self.context.platform;
        if platform.quirks.svm_args_are_sticky {
            self.has_had_svm_arg.store(true, Relaxed);
        }
        let kernel = self.handle.raw();
        // SAFETY: the kernel is live. The driver passes the address on to the kernel, and does not follow it.
        unsafe {
            if is_svm {
                let set = opencl3::kernel::set_kernel_arg_svm_pointer;
                checked!(clSetKernelArgSVMPointer, set(kernel, index, address as Raw))
            } else {
                extension!(platform, clSetKernelArgMemPointerINTEL(kernel => Raw, index => u32, address => usize))
            }
        }
    }

    /// Calls `clSetKernelExecInfo`.
    pub fn apply(&self, setting: &ExecInfo) -> Result<()> {
        let ExecInfo { param, value, .. } = setting;
        let set = opencl3::kernel::set_kernel_exec_info;
        // SAFETY: the kernel is live, and the driver copies the value, which goes with its size.
        unsafe {
            checked!(
                clSetKernelExecInfo,
                set(self.handle.raw(), *param, value.len(), c_list(value).cast())
            )
        }
        .explain(|| format!("kernel {}, setting {param:#x}", self.name))
    }

    /// Returns a strong reference to shared memory that a launch will use. Fails if the memory has been freed.
    pub(in crate::cl) fn hold(&self, region: &Weak<Region>) -> Result<Arc<Region>> {
        match region.upgrade().filter(|region| !region.is_revoked()) {
            Some(region) => Ok(region),
            None => refuse!(
                CL_INVALID_KERNEL_ARGS,
                "kernel {} was given memory that has been freed",
                self.name
            ),
        }
    }

    /// Enqueues the kernel with the arguments that are currently set in the driver.
    #[inline(always)]
    pub(in crate::cl) fn enqueue(&self, range: &Range, target: &EnqueueTarget) -> Result<Enqueued> {
        let kernel = self.handle.raw();
        let offset = range::c_sizes(&range.offset);
        let local = range::c_sizes(&range.local);
        // SAFETY: the kernel is live, and each list of sizes is null or as long as the rank.
        unsafe {
            if range.is_task {
                return enqueue!(target, clEnqueueTask(kernel));
            }
            enqueue!(
                target,
                clEnqueueNDRangeKernel(
                    kernel,
                    range.c_rank(),
                    offset,
                    range.global.as_ptr(),
                    local
                )
            )
        }
    }
}
