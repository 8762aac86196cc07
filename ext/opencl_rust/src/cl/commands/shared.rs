//! Commands on shared memory: SVM, and Intel's USM. Each pointer is passed as host memory of the command's target.
//!
//! The caller has checked that the queue's device supports SVM or USM, as the command needs.

use crate::cl::base::{Explain, Raw, Result, lock, refuse};
use crate::cl::memory::{Region, SharedMemoryKind};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label, ordering};
use crate::tables::constants::CL_FALSE;
use crate::tables::errors::{CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP};
use std::ptr::null_mut;

/// Copies `size` bytes from the second host memory to the first.
pub fn copy(sharing: SharedMemoryKind, size: usize) -> impl Command {
    command(Label::with_host_bytes("memcpy", size), move |target| {
        let to = target.host(0)?.destination(size)?;
        let from = target.host(1)?.source(size)?;
        if (to as usize).abs_diff(from as usize) < size {
            refuse!(CL_MEM_COPY_OVERLAP, "the two stretches of {size} bytes overlap");
        }
        // SAFETY: both are the target's host memory, have `size` bytes, and do not overlap.
        let outcome = unsafe {
            match sharing {
                SharedMemoryKind::Svm => {
                    enqueue!(target, clEnqueueSVMMemcpy(CL_FALSE, to, from, size))
                }
                SharedMemoryKind::Usm => {
                    enqueue!(target, extension clEnqueueMemcpyINTEL(CL_FALSE => u32, to => Raw, from => Raw, size => usize))
                }
            }
        };
        outcome.explain(|| format!("size {size}"))
    })
}

pub fn fill(sharing: SharedMemoryKind, pattern: &[u8], size: usize) -> impl Command {
    command(Label::with_bytes("memfill", size), move |target| {
        let address = target.host(0)?.destination(size)?;
        let width = pattern.len();
        // SAFETY: the target's host memory has `size` bytes, and the driver copies the pattern.
        let outcome = unsafe {
            match sharing {
                SharedMemoryKind::Svm => {
                    enqueue!(
                        target,
                        clEnqueueSVMMemFill(address, pattern.as_ptr().cast(), width, size)
                    )
                }
                SharedMemoryKind::Usm => enqueue!(target, extension clEnqueueMemFillINTEL(
                    address => Raw, pattern.as_ptr() => *const u8, width => usize, size => usize,
                )),
            }
        };
        outcome.explain(|| {
            format!("size {size}, pattern size {width}; the pointer must be aligned to the pattern")
        })
    })
}

/// Maps `size` bytes that lie in `region`.
pub fn map_svm(region: &Region, flags: u64, size: usize) -> impl Command {
    command(Label::with_host_bytes("svm_map", size), move |target| {
        let address = target.host(0)?.destination(size)?;
        // SAFETY: the target's host memory has `size` bytes.
        let enqueued = unsafe { enqueue!(target, clEnqueueSVMMap(CL_FALSE, flags, address, size)) }
            .explain(|| format!("size {size}, map flags {flags:#x}"))?;
        lock(&region.svm_mappings).push(address as usize);
        Ok(enqueued)
    })
}

/// Ends a mapping in `region`. PoCL 7 crashes on an address that is not mapped.
pub fn unmap_svm(region: &Region) -> impl Command {
    command(Label::named("svm_unmap"), |target| {
        let address = target.host(0)?.source(0)?;
        let mut mappings = lock(&region.svm_mappings);
        let Some(place) = mappings.iter().rposition(|each| *each == address as usize) else {
            refuse!(
                CL_INVALID_VALUE,
                "the pointer is not mapped: unmap takes one that enqueue_svm_map was given"
            );
        };
        // SAFETY: the address is mapped.
        let enqueued = unsafe { enqueue!(target, clEnqueueSVMUnmap(address)) }?;
        mappings.swap_remove(place);
        Ok(enqueued)
    })
}

/// Migrates `sizes[n]` bytes of each host memory `n`. A size of 0 means its whole allocation.
pub fn migrate_svm(sizes: &[usize], flags: u64) -> impl Command {
    command(Label::named("svm_migrate_mem"), move |target| {
        target.platform.require((2, 1), "clEnqueueSVMMigrateMem")?;
        if sizes.is_empty() || sizes.len() != target.host_memory.len() {
            refuse!(
                CL_INVALID_VALUE,
                "{} pointers and {} sizes were given",
                target.host_memory.len(),
                sizes.len()
            );
        }
        let addresses =
            target.host_memory.iter().zip(sizes).map(|(memory, size)| memory.source(*size));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        // SAFETY: the two lists are equally long, and each address has its size.
        unsafe {
            enqueue!(
                target,
                clEnqueueSVMMigrateMem(
                    sizes.len() as u32,
                    addresses.as_ptr().cast(),
                    sizes.as_ptr(),
                    flags
                )
            )
        }
    })
}

/// The command that marks where in the queue the SVM pointers are freed. The driver is given a callback that frees
/// nothing, since a `Region` frees itself once no command holds it.
pub fn free_svm() -> impl Command {
    extern "C" fn leave_alone(_queue: Raw, _count: u32, _pointers: *mut Raw, _data: Raw) {}

    command(Label::named("svm_free"), |target| {
        let addresses: Vec<_> = target.host_memory.iter().map(|memory| memory.address()).collect();
        if addresses.is_empty() {
            return ordering::marker().enqueue(target);
        }
        // SAFETY: the list goes with its length, and the driver only passes it to our function.
        unsafe {
            enqueue!(
                target,
                clEnqueueSVMFree(
                    addresses.len() as u32,
                    addresses.as_ptr().cast(),
                    Some(leave_alone),
                    null_mut()
                )
            )
        }
    })
}

pub fn migrate_usm(size: usize, flags: u64) -> impl Command {
    command(Label::named("migrate_mem"), move |target| {
        let address = target.host(0)?.source(size)?;
        // SAFETY: the target's host memory has `size` bytes.
        unsafe {
            enqueue!(target, extension clEnqueueMigrateMemINTEL(address => Raw, size => usize, flags => u64))
        }
    })
}

pub fn advise_usm(size: usize, advice: u32) -> impl Command {
    command(Label::named("mem_advise"), move |target| {
        let address = target.host(0)?.source(size)?;
        // SAFETY: the target's host memory has `size` bytes.
        unsafe {
            enqueue!(target, extension clEnqueueMemAdviseINTEL(address => Raw, size => usize, advice => u32))
        }
    })
}
