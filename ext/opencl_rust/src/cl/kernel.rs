//! Kernel objects and the arguments that they hold.

use super::handle::{Handle, KernelKind, Object, Raw, Registry};
use super::info::{self, source};
use super::mem::Span;
use super::region::{Backing, Region};
use super::signature::Param;
use super::{Context, Device, Driver, Explain, Mem, Program, Result, lock};
use crate::tables::constants::*;
use smallvec::SmallVec;
use std::any::Any;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// Up to a `double4` needs no heap. More room would slow every call, which moves these about.
pub type Bytes = SmallVec<[u8; 32]>;

#[inline(always)]
pub fn blank(size: usize) -> Bytes {
    if size <= 32 { Bytes::from_buf_and_len([0; 32], size) } else { smallvec::smallvec![0; size] }
}

pub type Args = SmallVec<[Arg; 12]>;

/// An argument, ready for the driver. It keeps alive whatever it names: `clSetKernelArg` does not.
#[derive(Clone)]
pub enum Arg {
    /// Not set through this binding.
    Unset,
    Bytes(Bytes),
    Local(usize),
    Null,
    Mem(Arc<Mem>),
    View(Arc<View>),
    /// A sampler, queue or accelerator.
    Object(usize, #[allow(dead_code, reason = "held, not read")] Arc<dyn Any + Send + Sync>),
    /// An address in SVM or USM. Freeing the region must work, and stops the next launch.
    Shared(usize, Weak<Region>),
    /// An address in shared memory that other code manages, and whether that is SVM or USM.
    Foreign(usize, bool),
}

impl Arg {
    /// Whether the driver is given it as an address, and not as a memory object.
    fn is_address(&self) -> bool {
        matches!(self, Self::Shared(..) | Self::Foreign(..))
    }
}

/// Part of a buffer.
pub struct View {
    pub span: Span,
    /// A buffer that begins where the span does. `None` if no sub-buffer can begin there.
    pub buffer: Option<Arc<Mem>>,
}

/// A driver kernel and its signature.
pub struct Entry {
    handle: Handle<KernelKind>,
    pub context: Arc<Context>,
    pub name: String,
    pub params: Vec<Param>,
    /// The bytes of the kernel's own `local` variables. It is 0 except on PoCL, which leaves the check to us.
    pub declared_local_memory: u64,
    /// Whether this is NVIDIA's, and has been given an SVM pointer. That parameter then never takes a
    /// buffer again, not even in a clone, so launches go through `stand_ins`.
    is_spoilt_by_svm: AtomicBool,
    /// Other kernel objects for the same function, each with the parameters that it takes addresses for.
    stand_ins: Mutex<Vec<(Vec<bool>, Arc<Entry>)>>,
}

impl Entry {
    pub fn new(handle: Handle<KernelKind>, name: String, context: &Arc<Context>) -> Result<Self> {
        let mut entry = Self {
            params: Param::all(handle.raw(), &context.platform)?,
            handle,
            context: context.clone(),
            name,
            declared_local_memory: 0,
            is_spoilt_by_svm: AtomicBool::new(false),
            stand_ins: Mutex::default(),
        };
        if context.platform.driver == Driver::Pocl {
            entry.declared_local_memory = match entry.local_memory(&context.device) {
                // The program may have been built for the context's other devices only.
                Err(_) if context.devices.len() > 1 => 0,
                outcome => outcome?,
            };
        }
        Ok(entry)
    }

    fn group_info<T: info::Plain>(&self, device: &Device, param: u32) -> Result<T> {
        info::one(source!(clGetKernelWorkGroupInfo(self.raw(), device.raw(), param)))
    }

    /// The bytes of local memory that it needs, with the arguments that it has now.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        self.group_info(device, KERNEL_LOCAL_MEM_SIZE)
    }

    pub fn largest_group(&self, device: &Device) -> usize {
        self.group_info(device, KERNEL_WORK_GROUP_SIZE)
            .unwrap_or_else(|_| device.fact(DEVICE_MAX_WORK_GROUP_SIZE))
    }

    /// The size in its `reqd_work_group_size` attribute.
    pub fn required_group_size(&self, device: &Device) -> Option<[usize; 3]> {
        let size: [usize; 3] = self.group_info(device, KERNEL_COMPILE_WORK_GROUP_SIZE).ok()?;
        (!size.contains(&0)).then_some(size)
    }

    #[inline]
    pub fn is_spoilt_by_svm(&self) -> bool {
        self.is_spoilt_by_svm.load(Relaxed)
    }

    /// A kernel object of the same function that has had addresses only where `args` has them.
    pub fn stand_in(&self, program: &Program, args: &[Arg]) -> Result<Arc<Entry>> {
        let addresses: Vec<_> = args.iter().map(Arg::is_address).collect();
        let mut stand_ins = lock(&self.stand_ins);
        if let Some((_, entry)) = stand_ins.iter().find(|(own, _)| *own == addresses) {
            return Ok(entry.clone());
        }
        let entry = Arc::new(program.create_entry(self.name.as_bytes())?);
        stand_ins.push((addresses, entry.clone()));
        Ok(entry)
    }

    /// Calls `clSetKernelExecInfo`.
    pub fn apply(&self, setting: &Setting) -> Result<()> {
        let Setting { param, value, .. } = setting;
        call!(clSetKernelExecInfo(self.raw(), *param, value.len(), super::list(value).cast()))
            .explain(|| format!("kernel {}, setting {param:#x}", self.name))
    }

    #[inline]
    pub fn raw(&self) -> Raw {
        self.handle.raw()
    }

    /// Names a parameter in a message.
    pub fn place(&self, param: &Param) -> String {
        format!("kernel {}, {param}", self.name)
    }

    #[inline(always)]
    pub fn set(&self, param: &Param, arg: &Arg) -> Result<()> {
        const WORD: usize = size_of::<usize>();
        let set = |size, value: *const u8| {
            call!(clSetKernelArg(self.raw(), param.index, size, value.cast()))
        };
        let set_handle = |handle: Raw| set(WORD, (&raw const handle).cast());
        let outcome = match arg {
            Arg::Unset => Ok(()),
            Arg::Bytes(bytes) => set(bytes.len(), bytes.as_ptr()),
            Arg::Local(size) => set(*size, std::ptr::null()),
            Arg::Null => set(WORD, std::ptr::null()),
            Arg::Mem(mem) => set_handle(mem.raw()),
            // A launch finds another way to a view that has no buffer of its own.
            Arg::View(view) => set_handle(view.buffer.as_ref().unwrap_or(&view.span.mem).raw()),
            Arg::Object(address, _) => set_handle(*address as Raw),
            Arg::Shared(address, region) => {
                let svm = matches!(self.hold(region)?.backing, Backing::Svm);
                self.set_shared(param, *address as Raw, svm)
            }
            Arg::Foreign(address, svm) => self.set_shared(param, *address as Raw, *svm),
        };
        outcome.explain(|| self.place(param))
    }

    fn set_shared(&self, param: &Param, address: Raw, svm: bool) -> Result<()> {
        if self.context.platform.driver == Driver::Nvidia {
            self.is_spoilt_by_svm.store(true, Relaxed);
        }
        let (kernel, index) = (self.raw(), param.index);
        match svm {
            true => call!(clSetKernelArgSVMPointer(kernel, index, address)),
            false => extension!(self.context.platform, clSetKernelArgMemPointerINTEL(
                kernel => Raw, index => u32, address => Raw,
            )),
        }
    }

    #[inline(always)]
    pub fn set_all(&self, args: &[Arg]) -> Result<()> {
        self.params.iter().zip(args).try_for_each(|(param, arg)| self.set(param, arg))
    }

    /// Shared memory that a launch will use, unless it has been freed.
    pub fn hold(&self, region: &Weak<Region>) -> Result<Arc<Region>> {
        match region.upgrade().filter(|region| !region.is_revoked()) {
            Some(region) => Ok(region),
            None => refuse!(
                INVALID_KERNEL_ARGS,
                "kernel {} was given memory that has been freed",
                self.name
            ),
        }
    }
}

/// A kernel whose arguments stay set between launches.
pub struct Kernel {
    pub entry: Entry,
    pub program: Arc<Program>,
    pub bound: Mutex<Bound>,
    /// The index that `put_arg` sets next.
    pub cursor: AtomicUsize,
}

#[derive(Clone)]
pub struct Bound {
    pub args: Vec<Arg>,
    pub settings: Vec<Setting>,
}

/// One call of `clSetKernelExecInfo`.
#[derive(Clone)]
pub struct Setting {
    pub param: u32,
    pub value: Vec<u8>,
    /// The shared memory that it lets the kernel reach through other pointers.
    pub regions: Vec<Weak<Region>>,
}

impl Bound {
    #[inline(always)]
    fn keep(&mut self, param: &Param, arg: &Arg) {
        match (self.args.get_mut(param.index as usize), arg) {
            // Most calls repeat the buffers of the last, and counting references is a good part of a call.
            (Some(Arg::Mem(held)), Arg::Mem(mem)) if Arc::ptr_eq(held, mem) => {}
            (Some(Arg::Bytes(held)), Arg::Bytes(bytes)) if held.len() == bytes.len() => {
                held.copy_from_slice(bytes)
            }
            (Some(held), arg) => *held = arg.clone(),
            (None, _) => {}
        }
    }
}

static KERNELS: Registry<Kernel> = Registry::new();

impl Object for Kernel {
    type Kind = KernelKind;

    fn raw(&self) -> Raw {
        self.entry.raw()
    }

    fn describe(handle: Handle<KernelKind>) -> Result<Arc<Self>> {
        let program =
            Program::find(info::handle(source!(clGetKernelInfo(handle.raw(), KERNEL_PROGRAM)))?)?;
        Ok(Self::new(program.describe_kernel(handle)?, &program))
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        KERNELS.get(raw)
    }
}

impl Kernel {
    pub fn new(entry: Entry, program: &Arc<Program>) -> Arc<Self> {
        let bound =
            Mutex::new(Bound { args: vec![Arg::Unset; entry.params.len()], settings: Vec::new() });
        KERNELS.add(Self { entry, program: program.clone(), bound, cursor: AtomicUsize::new(0) })
    }

    #[inline(always)]
    pub fn set(&self, param: &Param, arg: &Arg) -> Result<()> {
        self.entry.set(param, arg)?;
        lock(&self.bound).keep(param, arg);
        Ok(())
    }

    #[inline(always)]
    pub fn set_all(&self, args: &[Arg]) -> Result<()> {
        let mut bound = lock(&self.bound);
        self.entry.params.iter().zip(args).try_for_each(|(param, arg)| {
            self.entry.set(param, arg).map(|()| bound.keep(param, arg))
        })
    }

    /// [`Self::set`] for a memory object that the caller only borrows.
    #[inline(always)]
    pub fn set_mem(&self, param: &Param, mem: &Arc<Mem>) -> Result<()> {
        // SAFETY: this second owner is never dropped, and does not outlive the first.
        let borrowed = std::mem::ManuallyDrop::new(Arg::Mem(unsafe { std::ptr::read(mem) }));
        self.set(param, &borrowed)
    }

    pub fn apply(&self, setting: Setting) -> Result<()> {
        self.entry.apply(&setting)?;
        let settings = &mut lock(&self.bound).settings;
        settings.retain(|earlier| earlier.param != setting.param);
        settings.push(setting);
        Ok(())
    }

    /// The parameters that have no argument, as the end of a message.
    pub fn unset(&self) -> String {
        let bound = lock(&self.bound);
        let unset =
            self.entry.params.iter().zip(&bound.args).filter(|(_, arg)| matches!(arg, Arg::Unset));
        unset.map(|(param, _)| format!("; {param} is not set")).collect()
    }

    /// Another kernel object with the same arguments.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let bound = lock(&self.bound).clone();
        let can_clone =
            self.entry.context.platform.version >= (2, 1) && !self.entry.is_spoilt_by_svm();
        let entry = if can_clone {
            let handle = Handle::adopt(create!(clCloneKernel(self.raw()))?)?;
            let mut entry = self.program.describe_kernel(handle)?;
            // The driver's figure for the clone includes its arguments.
            entry.declared_local_memory = self.entry.declared_local_memory;
            entry
        } else {
            let entry = self.program.create_entry(self.entry.name.as_bytes())?;
            entry.set_all(&bound.args)?;
            bound.settings.iter().try_for_each(|setting| entry.apply(setting))?;
            entry
        };
        let twin = Self::new(entry, &self.program);
        *lock(&twin.bound) = bound;
        Ok(twin)
    }
}
