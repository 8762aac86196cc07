//! Kernel arguments, ready for the driver.

use crate::cl::memory::{Footprint, Mem, Region, Span};
use crate::cl::objects::{Accelerator, Sampler};
use crate::cl::program::Mirror;
use crate::cl::queue::Queue;
use smallvec::SmallVec;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

/// Up to a `double4` needs no heap. More room would slow every call, which moves these about.
pub type Bytes = SmallVec<[u8; 32]>;

pub type Args = SmallVec<[Arg; 12]>;

/// Set once an array is frozen, for those who hold the array's buffer to write it later.
pub type FrozenFlag = Arc<AtomicBool>;

#[inline]
pub fn zeroed_bytes(size: usize) -> Bytes {
    if size <= 32 { Bytes::from_buf_and_len([0; 32], size) } else { smallvec::smallvec![0; size] }
}

/// One argument. It keeps alive whatever it names, which `clSetKernelArg` does not.
#[derive(Clone)]
pub enum Arg {
    /// Not set through this binding.
    Unset,
    Bytes(Bytes),
    /// This many bytes of local memory.
    Local(usize),
    Null,
    Mem(Arc<Mem>),
    View(Arc<View>),
    Sampler(Arc<Sampler>),
    Queue(Arc<Queue>),
    Accelerator(Arc<Accelerator>),
    /// An address in SVM or USM. Freeing the region must work, and stops the next launch.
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
    /// Whether the driver is given it as an address, and not as a memory object.
    pub(super) fn is_address(&self) -> bool {
        matches!(self, Self::Shared { .. } | Self::Foreign { .. })
    }

    /// The view, if it is one with no buffer of its own.
    pub fn unaligned_view(&self) -> Option<&View> {
        match self {
            Self::View(view) if view.buffer.is_none() => Some(view),
            _ => None,
        }
    }
}

/// Part of a buffer.
pub struct View {
    pub span: Span,
    /// A buffer that begins where the span does. `None` if no sub-buffer can begin there.
    pub buffer: Option<Arc<Mem>>,
    /// For a strided view, whose `span` is then the mirror's dense buffer.
    pub mirror: Option<Arc<Mirror>>,
    /// That of its array, if a Kernel keeps it for a parameter that is written.
    pub frozen: Option<FrozenFlag>,
}

impl View {
    /// The bytes that it covers in its array.
    pub fn footprint(&self) -> Footprint {
        match &self.mirror {
            Some(mirror) => mirror.footprint.clone(),
            None => self.span.footprint(),
        }
    }
}

/// One call of `clSetKernelExecInfo`.
#[derive(Clone)]
pub struct Setting {
    pub param: u32,
    pub value: Vec<u8>,
    /// The shared memory that it lets the kernel reach through other pointers.
    pub regions: Vec<Weak<Region>>,
}

/// Everything that a launch hands its kernel.
#[derive(Clone)]
pub struct Arguments {
    pub args: Vec<Arg>,
    pub settings: Vec<Setting>,
}

impl Arguments {
    /// Whether every argument was set through this binding. Only the driver knows one that C code has set.
    pub fn is_complete(&self) -> bool {
        !self.args.iter().any(|arg| matches!(arg, Arg::Unset))
    }
}
