//! A driver's kernel object and its signature. It remembers no arguments.

use crate::cl::base::handle::KernelKind;
use crate::cl::base::info::ask;
use crate::cl::base::library::{c_list, checked, extension};
use crate::cl::base::{Ask, Explain, Handle, HasRaw, Info, Object, Raw, Result, refuse};
use crate::cl::memory::{Region, Triple};
use crate::cl::objects::{Context, Device};
use crate::cl::program::{Arg, Param, Range, Setting, range};
use crate::cl::queue::command::enqueue;
use crate::cl::queue::{Enqueued, Placement};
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
    /// The devices that it has been built for, if its context has several.
    pub(super) targets: Option<Vec<Arc<Device>>>,
    /// The bytes of the kernel's own `local` variables. It is 0 except on PoCL, which leaves the check to us.
    pub(super) declared_local_memory: u64,
    /// Whether this is NVIDIA's, and has been given an SVM pointer. That parameter then never takes a
    /// buffer again, not even in a clone, so launches go through `stand_ins`.
    is_spoilt_by_svm: AtomicBool,
    /// Other kernel objects for the same function, by which of their parameters take addresses.
    pub(super) stand_ins: Mutex<BTreeMap<Vec<bool>, Arc<BareKernel>>>,
}

impl Handle<KernelKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl Ask> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetKernelInfo(self.raw()); param) }
    }

    pub fn work_group_info(&self, device: &Device, param: u32) -> Info<impl Ask> {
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
            is_spoilt_by_svm: AtomicBool::new(false),
            stand_ins: Mutex::default(),
        };
        if context.platform.quirks.overruns_local_memory {
            let device = kernel.targets.iter().flatten().next().unwrap_or(&context.device);
            kernel.declared_local_memory = kernel.local_memory(device)?;
        }
        Ok(kernel)
    }

    /// The bytes of local memory that it needs, with the arguments that it has now.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        self.handle.work_group_info(device, CL_KERNEL_LOCAL_MEM_SIZE).one()
    }

    pub fn largest_group(&self, device: &Device) -> usize {
        let own = self.handle.work_group_info(device, CL_KERNEL_WORK_GROUP_SIZE).one();
        own.unwrap_or_else(|_| device.fact(CL_DEVICE_MAX_WORK_GROUP_SIZE))
    }

    /// The size in its `reqd_work_group_size` attribute, or zeros.
    pub(super) fn required_group_size(&self, device: &Device) -> Result<Triple> {
        self.handle.work_group_info(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE).one()
    }

    #[inline]
    pub fn is_spoilt_by_svm(&self) -> bool {
        self.is_spoilt_by_svm.load(Relaxed)
    }

    /// Names a parameter in a message.
    pub fn place(&self, param: &Param) -> String {
        format!("kernel {}, {param}", self.name)
    }

    /// Gives the driver one argument. The caller keeps `arg` until the kernel has been enqueued.
    #[inline(always)]
    pub(in crate::cl) fn set(&self, param: &Param, arg: &Arg) -> Result<()> {
        let index = param.index;
        let outcome = match arg {
            Arg::Unset => Ok(()),
            Arg::Bytes(bytes) => self.set_bytes(index, bytes),
            Arg::Local(size) => self.set_nothing(index, *size),
            Arg::Null => self.set_nothing(index, size_of::<Raw>()),
            Arg::Mem(mem) => self.set_handle(index, mem.address()),
            // A launch finds another way to a view that has no buffer of its own.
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
        outcome.explain(|| self.place(param))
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

    /// Sets local memory of `size` bytes, or a NULL pointer.
    fn set_nothing(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: the kernel is live, and a null value is never read.
        unsafe {
            checked!(
                clSetKernelArg,
                opencl3::kernel::set_kernel_arg(self.handle.raw(), index, size, null())
            )
        }
    }

    fn set_address(&self, index: u32, address: usize, is_svm: bool) -> Result<()> {
        let platform = &self.context.platform;
        if platform.quirks.svm_spoils_kernels {
            self.is_spoilt_by_svm.store(true, Relaxed);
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

    pub fn apply(&self, setting: &Setting) -> Result<()> {
        let Setting { param, value, .. } = setting;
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

    /// Shared memory that a launch will use, unless it has been freed.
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

    /// Enqueues it with the arguments that the driver has for it.
    #[inline(always)]
    pub(in crate::cl) fn enqueue(&self, range: &Range, at: &Placement) -> Result<Enqueued> {
        let kernel = self.handle.raw();
        let offset = range::c_sizes(&range.offset);
        let local = range::c_sizes(&range.local);
        // SAFETY: the kernel is live, and each list of sizes is null or as long as the rank.
        unsafe {
            if range.is_task {
                return enqueue!(at, clEnqueueTask(kernel));
            }
            enqueue!(
                at,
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
