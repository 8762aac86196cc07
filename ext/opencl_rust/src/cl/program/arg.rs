//! Kernel arguments, ready for the driver.

use crate::cl::memory::{Footprint, Mem, Region, Span};
use crate::cl::objects::{Accelerator, Sampler};
use crate::cl::program::Mirror;
use crate::cl::queue::Queue;
use smallvec::SmallVec;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

/// An argument's bytes, inline up to the size of a `double4`. A larger inline size would slow every call, since
/// arguments are moved by value.
pub type Bytes = SmallVec<[u8; 32]>;

pub type ArgList = SmallVec<[Arg; 12]>;

/// Set once an array is frozen. A Kernel or a recording that keeps the array's buffer checks the flag before writing.
pub type FrozenFlag = Arc<AtomicBool>;

#[inline]
pub fn zeroed_bytes(size: usize) -> Bytes {
    if size <= 32 { Bytes::from_buf_and_len([0; 32], size) } else { smallvec::smallvec![0; size] }
}

/// One kernel argument. It keeps the object that it refers to alive, which `clSetKernelArg` does not.
#[derive(Clone)]
pub enum Arg {
    /// Not set through this binding.
    Unset,
    Bytes(Bytes),
    /// This many bytes of local memory.
    Local(usize),
    Null,
    Mem(Arc<Mem>),
    View(Arc<BufferView>),
    Sampler(Arc<Sampler>),
    Queue(Arc<Queue>),
    Accelerator(Arc<Accelerator>),
    /// An address in SVM or USM. The reference is weak so that the user can free the region, which makes the next
    /// launch fail.
    Shared {
        address: usize,
        region: Weak<Region>,
    },
    /// An address in shared memory that other code manages.
    Foreign {
        address: usize,
        is_svm: bool,
    },
}

impl Arg {
    /// Whether the driver receives this argument as a pointer rather than as a memory object.
    pub(super) fn is_address(&self) -> bool {
        matches!(self, Self::Shared { .. } | Self::Foreign { .. })
    }

    /// Returns the view, if this argument is a view that no buffer or sub-buffer starts at.
    pub fn unaligned_view(&self) -> Option<&BufferView> {
        match self {
            Self::View(view) if view.buffer.is_none() => Some(view),
            _ => None,
        }
    }
}

/// The part of a buffer that an array covers, as a kernel argument.
pub struct BufferView {
    pub span: Span,
    /// A buffer that begins where the span does. `None` if no sub-buffer can begin there.
    pub buffer: Option<Arc<Mem>>,
    /// The dense copy of a strided view. `span` then covers the copy's buffer.
    pub mirror: Option<Arc<Mirror>>,
    /// The array's frozen flag, if a Kernel keeps this view for a parameter that it writes.
    pub frozen: Option<FrozenFlag>,
}

impl BufferView {
    /// The bytes that the view covers in its array's buffer.
    pub fn footprint(&self) -> Footprint {
        match &self.mirror {
            Some(mirror) => mirror.footprint.clone(),
            None => self.span.footprint(),
        }
    }
}

/// One call of `clSetKernelExecInfo`.
#[derive(Clone)]
pub struct ExecInfo {
    pub param: u32,
    pub value: Vec<u8>,
    /// The SVM or USM regions that this setting lets the kernel access indirectly.
    pub regions: Vec<Weak<Region>>,
}

/// Everything that a launch hands its kernel.
#[derive(Clone)]
pub struct Arguments {
    pub args: Vec<Arg>,
    pub settings: Vec<ExecInfo>,
}

impl Arguments {
    /// Whether every argument was set through this binding. An argument that C code has set is known only to the
    /// driver.
    pub fn is_complete(&self) -> bool {
        !self.args.iter().any(|arg| matches!(arg, Arg::Unset))
    }
}
