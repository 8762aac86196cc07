//! Regions: memory that the driver allocates and Ruby accesses through a pointer, such as SVM, USM, mappings and pinned
//! memory. Pending commands hold a region, so it lasts until its last command has ended.

use crate::cl::base::blocking::blocking;
use crate::cl::base::library::{checked, extension};
use crate::cl::base::{Blocking, HasRaw, Object, Raw, Result, reaper};
use crate::cl::memory::{Mem, mem};
use crate::cl::objects::{Context, Pinned};
use std::any::Any;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// The kind of memory behind a region, which decides how it is freed.
pub(in crate::cl) enum Backing {
    Svm,
    Usm,
    /// A program-scope variable, with the program that owns it.
    Variable(#[allow(dead_code, reason = "held, not read")] Arc<dyn Any + Send + Sync>),
    /// A mapping of this memory object. The user mapped it, and must unmap it.
    Mapping(Arc<Mem>),
    Pinned(#[allow(dead_code, reason = "held, not read")] Pinned),
}

pub struct Region {
    pub context: Arc<Context>,
    pub address: usize,
    /// In bytes, or 0 for memory that foreign code has allocated.
    pub size: usize,
    backing: Backing,
    is_revoked: AtomicBool,
    /// The addresses at which SVM is mapped, once for each mapping.
    pub(in crate::cl) svm_mappings: Mutex<Vec<usize>>,
    /// State that the code which created a mapping needs again to unmap it.
    pub attachment: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Region {
    /// # Safety
    /// `address` has `size` bytes of the kind that `backing` names. SVM and USM are the region's to free.
    pub(in crate::cl) unsafe fn new(
        context: &Arc<Context>,
        address: Raw,
        size: usize,
        backing: Backing,
    ) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            address: address as usize,
            size,
            backing,
            is_revoked: AtomicBool::new(false),
            svm_mappings: Mutex::default(),
            attachment: Mutex::default(),
        })
    }

    /// New pinned memory.
    pub fn pinned(context: &Arc<Context>, size: usize) -> impl Blocking<Result<Arc<Self>>> {
        blocking(move || {
            mem::must_fit_a_device(context, size)?;
            let pinned = context.pin(&context.device, size)?;
            // SAFETY: the pinned memory has this address and size.
            Ok(unsafe { Self::new(context, pinned.address as Raw, size, Backing::Pinned(pinned)) })
        })
    }

    /// Whether the region is SVM or USM, so that its addresses can be kernel arguments.
    pub fn is_shared_memory(&self) -> bool {
        matches!(self.backing, Backing::Svm | Backing::Usm | Backing::Variable(_))
    }

    pub(in crate::cl) fn is_svm(&self) -> bool {
        matches!(self.backing, Backing::Svm)
    }

    pub fn is_mapping_of(&self, mem: &Mem) -> bool {
        matches!(&self.backing, Backing::Mapping(mapped) if mapped.address() == mem.address())
    }

    /// Marks the region as freed or unmapped, so that new commands reject it. Pending commands keep it alive.
    pub fn revoke(&self) {
        self.is_revoked.store(true, Relaxed);
    }

    pub fn is_revoked(&self) -> bool {
        self.is_revoked.load(Relaxed)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        let context = self.context.clone();
        let address = self.address;
        match self.backing {
            Backing::Svm => reaper::MEMORY.add(move || {
                // SAFETY: the region owned this allocation, and no command holds it any more.
                drop(unsafe { checked!(clSVMFree, opencl3::memory::svm_free(context.raw(), address as Raw)) });
            }),
            Backing::Usm => reaper::MEMORY.add(move || {
                // SAFETY: the region owned this allocation, and no command holds it any more.
                drop(unsafe { extension!(context.platform, clMemFreeINTEL(context.raw() => Raw, address => usize)) });
            }),
            Backing::Pinned(_) => drop(mem::RETURNED_BYTES.fetch_add(self.size, Relaxed)),
            Backing::Variable(_) | Backing::Mapping(_) => {}
        }
    }
}
