//! Commands on shared memory: shared virtual memory (SVM), and Intel's unified shared memory (USM).

use crate::api::convert::{arguments, bit_flags, number, optional_number};
use crate::api::queue::pattern;
use crate::cl::base::{Direction, refuse};
use crate::cl::commands::shared;
use crate::cl::memory::{Region, SharedMemoryKind};
use crate::cl::objects::Feature;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::objects::{self, get};
use crate::runtime::{HostMemory, Submission, This, UserData, callbacks};
use crate::tables::constants::CL_COMPLETE;
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, given, to_ruby};
use crate::vm::{Pin, Result, methods};
use magnus::prelude::*;
use magnus::{RClass, Value};
use std::sync::Arc;

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_svm_free" => enqueue_svm_free / 3,
        "_enqueue_svm_map" => enqueue_svm_map / any,
        "_enqueue_svm_memcpy" => enqueue_svm_memcpy / any,
        "_enqueue_svm_memfill" => enqueue_svm_memfill / any,
        "_enqueue_svm_migrate_mem" => enqueue_svm_migrate_mem / any,
        "_enqueue_svm_unmap" => enqueue_svm_unmap / 2,
        "_enqueue_mem_advise_intel" => enqueue_mem_advise_intel / any,
        "_enqueue_mem_fill_intel" => enqueue_mem_fill_intel / any,
        "_enqueue_memcpy_intel" => enqueue_memcpy_intel / any,
        "_enqueue_migrate_mem_intel" => enqueue_migrate_mem_intel / any,
    );
    Ok(())
}

/// A pointer that has been checked to lie in shared memory of the queue's context.
struct SharedPointer {
    host: HostMemory,
    region: Arc<Region>,
}

impl SharedPointer {
    fn read(queue: &Queue, sharing: SharedMemoryKind, pointer: Value) -> Result<Self> {
        queue.device.require(sharing.feature())?;
        if !ffi::is_pointer(pointer)? {
            return Err(objects::mismatch("OpenCL::SVMPointer or USMPointer", pointer));
        }
        let host = HostMemory::take(pointer, Access::Write)?;
        let Some(region) = host.region.clone() else {
            refuse!(
                CL_INVALID_VALUE,
                "the pointer is not in shared memory; wrap memory that other code allocated in an SVMPointer or USMPointer"
            );
        };
        if !region.is_shared_memory() {
            refuse!(CL_INVALID_VALUE, "the pointer is not in shared memory");
        }
        queue.context.must_own(&region.context, "the pointer")?;
        Ok(Self { host, region })
    }

    /// The `size` that was given, or else all that the pointer covers.
    fn size(&self, size: Value) -> Result<usize> {
        match optional_number(size, "size")?.or(self.host.length()) {
            Some(size) => Ok(size),
            None => refuse!(CL_INVALID_VALUE, "the pointer's size is unknown; give size:"),
        }
    }
}

fn read_svm_pointers(queue: &Queue, pointers: Value) -> Result<Vec<HostMemory>> {
    values::leaves(pointers, |pointer| {
        Ok(SharedPointer::read(queue, SharedMemoryKind::Svm, pointer)?.host)
    })
}

/// `enqueue_svm_memcpy(destination, source, blocking:, size:, event_wait_list:)`
fn enqueue_svm_memcpy(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    copy(&queue, SharedMemoryKind::Svm, args)
}

/// `enqueue_memcpy_intel(destination, source, blocking:, size:, event_wait_list:)`
fn enqueue_memcpy_intel(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    copy(&queue, SharedMemoryKind::Usm, args)
}

fn copy(queue: &Queue, sharing: SharedMemoryKind, args: &[Value]) -> Result<Enqueued> {
    let [destination, source, blocking, size, event_wait_list] = arguments(args, 5)?;
    queue.device.require(sharing.feature())?;
    let submission = Submission::after(queue, event_wait_list)?.blocking(blocking.to_bool());
    let to = HostMemory::take(destination, Access::Write)?;
    let from = HostMemory::for_transfer(source, Direction::ToDevice, blocking.to_bool())?;
    let shorter = to.length().into_iter().chain(from.length()).min();
    let Some(size) = optional_number(size, "size")?.or(shorter) else {
        refuse!(CL_INVALID_VALUE, "the size of both pointers is unknown; give size:");
    };
    submission.with_hosts([to, from]).submit(&shared::copy(sharing, size))
}

/// `enqueue_svm_memfill(pointer, pattern, pattern_size:, size:, event_wait_list:)`
fn enqueue_svm_memfill(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    fill(&queue, SharedMemoryKind::Svm, args)
}

/// `enqueue_mem_fill_intel(pointer, pattern, pattern_size:, size:, event_wait_list:)`
fn enqueue_mem_fill_intel(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    fill(&queue, SharedMemoryKind::Usm, args)
}

fn fill(queue: &Queue, sharing: SharedMemoryKind, args: &[Value]) -> Result<Enqueued> {
    let [pointer, pattern, pattern_size, size, event_wait_list] = arguments(args, 5)?;
    let host = SharedPointer::read(queue, sharing, pointer)?.host;
    let pattern = pattern::read(pattern, pattern_size)?;
    let size = pattern::size_to_fill(&pattern, size, host.length())?;
    Submission::after(queue, event_wait_list)?
        .with_hosts([host])
        .submit(&shared::fill(sharing, &pattern, size))
}

/// `enqueue_svm_map(pointer, map_flags, blocking:, size:, event_wait_list:)`
fn enqueue_svm_map(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [pointer, map_flags, blocking, size, event_wait_list] = arguments(args, 5)?;
    let pointer = SharedPointer::read(&queue, SharedMemoryKind::Svm, pointer)?;
    let flags = bit_flags(map_flags, "the map flags")?;
    let size = pointer.size(size)?;
    let submission = Submission::after(&queue, event_wait_list)?.blocking(blocking.to_bool());
    submission.with_hosts([pointer.host]).submit(&shared::map_svm(&pointer.region, flags, size))
}

/// `enqueue_svm_unmap(pointer, event_wait_list:)`
fn enqueue_svm_unmap(
    This(queue): This<Queue>,
    pointer: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let SharedPointer { host, region } =
        SharedPointer::read(&queue, SharedMemoryKind::Svm, pointer)?;
    Submission::after(&queue, event_wait_list)?
        .with_hosts([host])
        .submit(&shared::unmap_svm(&region))
}

/// `enqueue_svm_migrate_mem(pointers, sizes:, flags:, event_wait_list:)`
fn enqueue_svm_migrate_mem(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [pointers, sizes, flags, event_wait_list] = arguments(args, 4)?;
    queue.context.platform.require((2, 1), "clEnqueueSVMMigrateMem")?;
    let hosts = read_svm_pointers(&queue, pointers)?;
    let flags = bit_flags(flags, "flags")?;
    let sizes = match given(sizes) {
        Some(sizes) => values::leaves(sizes, |size| number(size, "a size"))?,
        None => vec![0; hosts.len()],
    };
    Submission::after(&queue, event_wait_list)?
        .with_hosts(hosts)
        .submit(&shared::migrate_svm(&sizes, flags))
}

/// `enqueue_svm_free(pointers, user_data:, event_wait_list:) { |queue, count, pointers, user_data| }`
///
/// Nothing is freed here. The Ruby layer closes the regions, and each frees its memory once this command no longer
/// holds it.
fn enqueue_svm_free(
    this: Value,
    pointers: Value,
    user_data: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let queue = get::<Queue>(this)?;
    let data = UserData::new(user_data)?;
    queue.device.require(Feature::Svm)?;
    let hosts = read_svm_pointers(&queue, pointers)?;
    let count = hosts.len();
    let addresses: Vec<u8> = hosts.iter().flat_map(|host| host.address().to_ne_bytes()).collect();
    let enqueued =
        Submission::after(&queue, event_wait_list)?.with_hosts(hosts).submit(&shared::free_svm())?;
    if let (Some(block), Some(event)) = (values::block()?, &enqueued.event) {
        let subject = Pin::new(this);
        callbacks::watch(event, CL_COMPLETE, block, move |block, _| {
            data.call(block, &[subject.get(), to_ruby(count), ffi::copy_of(&addresses)?])
        })?;
    }
    Ok(enqueued)
}

/// `enqueue_migrate_mem_intel(pointer, size:, flags:, event_wait_list:)`
fn enqueue_migrate_mem_intel(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [pointer, size, flags, event_wait_list] = arguments(args, 4)?;
    let pointer = SharedPointer::read(&queue, SharedMemoryKind::Usm, pointer)?;
    let command = shared::migrate_usm(pointer.size(size)?, bit_flags(flags, "flags")?);
    Submission::after(&queue, event_wait_list)?.with_hosts([pointer.host]).submit(&command)
}

/// `enqueue_mem_advise_intel(pointer, advice, size:, event_wait_list:)`
fn enqueue_mem_advise_intel(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [pointer, advice, size, event_wait_list] = arguments(args, 4)?;
    let pointer = SharedPointer::read(&queue, SharedMemoryKind::Usm, pointer)?;
    let command = shared::advise_usm(pointer.size(size)?, number(advice, "the advice")?);
    Submission::after(&queue, event_wait_list)?.with_hosts([pointer.host]).submit(&command)
}
