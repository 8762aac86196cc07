//! Kernel objects and the arguments that they hold.

use super::handle::{Handle, KernelKind, Object, Raw, Registry};
use super::info::{self, source};
use super::mem::Span;
use super::region::{Backing, Region};
use super::signature::Param;
use super::{Context, Explain, Mem, Program, Result, lock};
use crate::tables::constants::*;
use smallvec::SmallVec;
use std::any::Any;
use std::sync::atomic::AtomicUsize;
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
    /// Part of a buffer that no sub-buffer can start at, and whether the kernel may write it.
    Detour(Arc<Detour>, bool),
    /// A sampler, queue or accelerator.
    Object(usize, #[allow(dead_code, reason = "held, not read")] Arc<dyn Any + Send + Sync>),
    /// An address in SVM or USM. Freeing the region must work, and stops the next launch.
    Shared(usize, Weak<Region>),
    /// An address in shared memory that other code manages, and whether that is SVM or USM.
    Foreign(usize, bool),
}

/// The kernel works on `scratch`, which is copied from `span` before a launch and back after it.
pub struct Detour {
    pub span: Span,
    pub scratch: Arc<Mem>,
}

/// A driver kernel and its signature.
pub struct Entry {
    handle: Handle<KernelKind>,
    pub context: Arc<Context>,
    pub name: String,
    pub params: Vec<Param>,
}

impl Entry {
    pub fn new(handle: Handle<KernelKind>, context: &Arc<Context>) -> Result<Self> {
        let name = info::text(source!(clGetKernelInfo(handle.raw(), KERNEL_FUNCTION_NAME)))?;
        let params = Param::all(handle.raw(), &context.platform)?;
        Ok(Self { handle, context: context.clone(), name, params })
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
            Arg::Detour(detour, _) => set_handle(detour.scratch.raw()),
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
    /// Shared memory that the kernel reaches through other pointers, by the call that declared it.
    pub indirect: Vec<(u32, Weak<Region>)>,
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
        Ok(Self::new(Entry::new(handle, &program.context)?, &program))
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        KERNELS.get(raw)
    }
}

impl Kernel {
    pub fn new(entry: Entry, program: &Arc<Program>) -> Arc<Self> {
        let bound =
            Mutex::new(Bound { args: vec![Arg::Unset; entry.params.len()], indirect: Vec::new() });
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
        let entry = if self.entry.context.platform.version >= (2, 1) {
            Entry::new(Handle::adopt(create!(clCloneKernel(self.raw()))?)?, &self.entry.context)?
        } else {
            let entry = self.program.create_entry(self.entry.name.as_bytes())?;
            entry.set_all(&bound.args)?;
            entry
        };
        let twin = Self::new(entry, &self.program);
        *lock(&twin.bound) = bound;
        Ok(twin)
    }
}
