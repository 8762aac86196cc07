//! Driver memory that Ruby sees through a pointer. It lasts until its last command has ended.

use super::handle::{Handle, QueueKind};
use super::queue::{Slots, enqueue, submit};
use super::{Context, Mem, Object, Program, Raw, Result, lock, reaper, staging};
use crate::tables::constants::{FALSE, MAP_READ, MAP_WRITE, MEM_ALLOC_HOST_PTR, TRUE};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum Backing {
    Svm,
    Usm,
    /// Device memory that a program owns.
    Variable(#[allow(dead_code, reason = "held, not read")] Arc<Program>),
    /// A mapping that the user made and will end.
    Mapping(#[allow(dead_code, reason = "held, not read")] Arc<Mem>),
    /// Pinned memory: a buffer that stays mapped, through a queue of its own.
    Pinned(Arc<Mem>, Arc<Handle<QueueKind>>),
}

pub struct Region {
    pub context: Arc<Context>,
    pub address: usize,
    pub backing: Backing,
    revoked: AtomicBool,
    /// The addresses at which SVM is mapped, once for each mapping.
    mapped: Mutex<Vec<usize>>,
}

impl Region {
    pub fn new(context: &Arc<Context>, address: Raw, backing: Backing) -> Arc<Self> {
        let (context, address) = (context.clone(), address as usize);
        Arc::new(Self {
            context,
            address,
            backing,
            revoked: false.into(),
            mapped: Mutex::default(),
        })
    }

    /// New pinned memory. It can block.
    pub fn pinned(context: &Arc<Context>, size: usize) -> Result<Arc<Self>> {
        let mut mem = Mem::buffer(context, MEM_ALLOC_HOST_PTR, size, std::ptr::null_mut(), &[])?;
        let queue = staging::private_queue(context, &context.device)?;
        let address = map(queue.raw(), mem.raw(), size)?;
        mem.weight = size;
        Ok(Self::new(context, address, Backing::Pinned(Arc::new(mem), queue)))
    }

    /// Ends its use for new commands.
    pub fn revoke(&self) {
        self.revoked.store(true, Relaxed);
    }

    pub fn is_revoked(&self) -> bool {
        self.revoked.load(Relaxed)
    }

    pub fn map_svm(&self, slots: &Slots, flags: u64, address: Raw, size: usize) -> Result<()> {
        enqueue!(slots, clEnqueueSVMMap(FALSE, flags, address, size))?;
        lock(&self.mapped).push(address as usize);
        Ok(())
    }

    /// PoCL 7 crashes on an address that is not mapped.
    pub fn unmap_svm(&self, slots: &Slots, address: Raw) -> Result<()> {
        let mut mapped = lock(&self.mapped);
        let Some(place) = mapped.iter().rposition(|each| *each == address as usize) else {
            refuse!(
                INVALID_VALUE,
                "the pointer is not mapped: unmap takes one that enqueue_svm_map was given"
            );
        };
        enqueue!(slots, clEnqueueSVMUnmap(address))?;
        mapped.swap_remove(place);
        Ok(())
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if matches!(self.backing, Backing::Variable(_) | Backing::Mapping(_)) {
            return;
        }
        let (context, address, backing) =
            (self.context.clone(), self.address, self.backing.clone());
        reaper::MEMORY.run(move || drop(free(&context, address as Raw, &backing)));
    }
}

fn free(context: &Context, address: Raw, backing: &Backing) -> Result<()> {
    match backing {
        Backing::Svm => invoke!(clSVMFree(context.raw(), address)),
        Backing::Usm => {
            extension!(context.platform, clMemFreeINTEL(context.raw() => Raw, address => Raw))
        }
        Backing::Pinned(mem, queue) => unmap(queue.raw(), mem.raw(), address),
        Backing::Variable(_) | Backing::Mapping(_) => Ok(()),
    }
}

/// Maps a new buffer through a queue that nothing else holds up.
pub fn map(queue: Raw, mem: Raw, size: usize) -> Result<Raw> {
    let (waits, event) = (std::ptr::null(), std::ptr::null_mut());
    create!(clEnqueueMapBuffer(queue, mem, TRUE, MAP_READ | MAP_WRITE, 0, size, 0, waits, event))
}

/// Ends a mapping through a queue that nothing else holds up, and waits for that.
pub fn unmap(queue: Raw, mem: Raw, address: Raw) -> Result<()> {
    submit(queue, &[], |slots| enqueue!(slots, clEnqueueUnmapMemObject(mem, address)))?
        .synchronize()
}
