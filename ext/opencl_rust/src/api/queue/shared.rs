//! Commands on shared memory: SVM, and Intel's USM.

use super::buffers::access;
use super::pattern_and_size;
use crate::api::prelude::*;
use crate::cl::region::{Backing, Region};

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_svm_free" => svm_free / 3,
        "_svm_map" => svm_map / 5,
        "_svm_memcpy" => svm_copy / 5,
        "_svm_memfill" => svm_fill / 5,
        "_enqueue_svm_migrate_mem" => svm_migrate / 4,
        "_enqueue_svm_unmap" => svm_unmap / 2,
        "_enqueue_mem_advise_intel" => usm_advise / 4,
        "_enqueue_mem_fill_intel" => usm_fill / 5,
        "_enqueue_memcpy_intel" => usm_copy / 5,
        "_enqueue_migrate_mem_intel" => usm_migrate / 4,
    );
    Ok(())
}

/// A pointer that must lie in shared memory of the queue's context.
fn shared(queue: &Queue, feature: Feature, pointer: Value) -> Result<Host> {
    shared_in(queue, feature, pointer).map(|(host, _)| host)
}

/// The same, with the region that it lies in.
fn shared_in(queue: &Queue, feature: Feature, pointer: Value) -> Result<(Host, Arc<Region>)> {
    queue.device.require(feature)?;
    if !ffi::is_pointer(pointer)? {
        return Err(objects::mismatch("OpenCL::SVMPointer or USMPointer", pointer));
    }
    let host = Host::take(pointer, Access::Write)?;
    match host.region.clone() {
        Some(region) if matches!(region.backing, Backing::Mapping(_) | Backing::Pinned(..)) => {
            refuse!(INVALID_VALUE, "the pointer is not in shared memory")
        }
        Some(region) => {
            queue.context.must_own(&region.context, "the pointer")?;
            Ok((host, region))
        }
        None => refuse!(
            INVALID_VALUE,
            "the pointer is not in shared memory; wrap memory that other code allocated in an SVMPointer or USMPointer"
        ),
    }
}

/// The address, and the size that was given or else all that the pointer covers.
fn extent(host: &Host, size: Value) -> Result<(Raw, usize)> {
    match maybe(size, "size")?.or(host.length()) {
        Some(size) => Ok((host.reach(size)?, size)),
        None => refuse!(INVALID_VALUE, "the pointer's size is unknown; give size:"),
    }
}

fn copy(
    queue: &Queue,
    feature: Feature,
    [to, from, blocking, size, waits]: [Value; 5],
) -> Result<Event> {
    queue.device.require(feature)?;
    let (command, blocking) = (Command::after(queue, "memcpy", waits)?, blocking.to_bool());
    let (to, from) = (Host::take(to, Access::Write)?, Host::take(from, access(true, blocking))?);
    let Some(size) =
        maybe(size, "size")?.or([to.length(), from.length()].into_iter().flatten().min())
    else {
        refuse!(INVALID_VALUE, "the size of both pointers is unknown; give size:");
    };
    let (target, source) = (to.reach(size)?, from.reach(size)?);
    if (target as usize).abs_diff(source as usize) < size {
        refuse!(MEM_COPY_OVERLAP, "the two stretches of {size} bytes overlap");
    }
    command.blocking(blocking).carrying(size).holding((to, from)).submit(|slots| {
        let outcome = match feature {
            Feature::Svm => enqueue!(slots, clEnqueueSVMMemcpy(FALSE, target, source, size)),
            _ => enqueue!(slots, queue.context.platform, clEnqueueMemcpyINTEL(FALSE => u32, target => Raw, source => Raw, size => usize)),
        };
        outcome.explain(|| format!("size {size}"))
    })
}

fn svm_copy(
    This(queue): This<Queue>,
    to: Value,
    from: Value,
    blocking: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    copy(&queue, Feature::Svm, [to, from, blocking, size, waits])
}

fn usm_copy(
    This(queue): This<Queue>,
    to: Value,
    from: Value,
    blocking: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    copy(&queue, Feature::Usm, [to, from, blocking, size, waits])
}

fn fill(
    queue: &Queue,
    feature: Feature,
    [pointer, pattern, pattern_size, size, waits]: [Value; 5],
) -> Result<Event> {
    let host = shared(queue, feature, pointer)?;
    let (pattern, size) = pattern_and_size(pattern, pattern_size, size, host.length())?;
    let (address, bytes, width) = (host.reach(size)?, pattern.as_ptr(), pattern.len());
    Command::after(queue, "memfill", waits)?.moving(size).holding(host).submit(|slots| {
        let outcome = match feature {
            Feature::Svm => enqueue!(slots, clEnqueueSVMMemFill(address, bytes.cast(), width, size)),
            _ => enqueue!(slots, queue.context.platform, clEnqueueMemFillINTEL(address => Raw, bytes => *const u8, width => usize, size => usize)),
        };
        outcome.explain(|| format!("size {size}, pattern size {width}; the pointer must be aligned to the pattern"))
    })
}

fn svm_fill(
    This(queue): This<Queue>,
    pointer: Value,
    pattern: Value,
    pattern_size: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    fill(&queue, Feature::Svm, [pointer, pattern, pattern_size, size, waits])
}

fn usm_fill(
    This(queue): This<Queue>,
    pointer: Value,
    pattern: Value,
    pattern_size: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    fill(&queue, Feature::Usm, [pointer, pattern, pattern_size, size, waits])
}

fn svm_map(
    This(queue): This<Queue>,
    pointer: Value,
    flag_list: Value,
    blocking: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    let (host, region) = shared_in(&queue, Feature::Svm, pointer)?;
    let flags = flags(flag_list, "the map flags")?;
    let (address, size) = extent(&host, size)?;
    Command::after(&queue, "svm_map", waits)?
        .blocking(blocking.to_bool())
        .carrying(size)
        .holding(host)
        .submit(|slots| {
            region
                .map_svm(slots, flags, address, size)
                .explain(|| format!("size {size}, map flags {flags:#x}"))
        })
}

fn svm_unmap(This(queue): This<Queue>, pointer: Value, waits: Value) -> Result<Event> {
    let (host, region) = shared_in(&queue, Feature::Svm, pointer)?;
    let address = host.reach(0)?;
    Command::after(&queue, "svm_unmap", waits)?
        .holding(host)
        .submit(|slots| region.unmap_svm(slots, address))
}

fn svm_migrate(
    This(queue): This<Queue>,
    pointers: Value,
    sizes: Value,
    flag_list: Value,
    waits: Value,
) -> Result<Event> {
    queue.context.platform.require((2, 1), "clEnqueueSVMMigrateMem")?;
    let (hosts, flags) = (
        values::leaves(pointers, |pointer| shared(&queue, Feature::Svm, pointer))?,
        flags(flag_list, "flags")?,
    );
    let sizes = optional(sizes, |sizes| values::leaves(sizes, |size| number(size, "a size")))?
        .unwrap_or_else(|| vec![0; hosts.len()]);
    if hosts.is_empty() || sizes.len() != hosts.len() {
        refuse!(INVALID_VALUE, "{} pointers and {} sizes were given", hosts.len(), sizes.len());
    }
    let addresses = hosts
        .iter()
        .zip(&sizes)
        .map(|(host, size)| host.reach(*size))
        .collect::<cl::Result<Vec<_>>>()?;
    Command::after(&queue, "svm_migrate_mem", waits)?.holding(hosts).submit(|slots| {
        enqueue!(
            slots,
            clEnqueueSVMMigrateMem(
                addresses.len() as u32,
                addresses.as_ptr().cast(),
                sizes.as_ptr(),
                flags
            )
        )
    })
}

/// The driver is given a function that frees nothing: regions free themselves when no command holds them.
fn svm_free(this: Value, pointers: Value, user_data: Value, waits: Value) -> Result<Event> {
    unsafe extern "C" fn leave_alone(_queue: Raw, _count: u32, _pointers: *mut Raw, _data: Raw) {}

    let (queue, data) = (get::<Queue>(this)?, UserData::new(user_data)?);
    queue.device.require(Feature::Svm)?;
    let hosts = values::leaves(pointers, |pointer| shared(&queue, Feature::Svm, pointer))?;
    let addresses: Vec<usize> = hosts.iter().map(|host| host.address() as usize).collect();
    let event = Command::after(&queue, "svm_free", waits)?.holding(hosts).submit(|slots| {
        match addresses.len() as u32 {
            0 => queue.mark(slots),
            count => enqueue!(
                slots,
                clEnqueueSVMFree(count, addresses.as_ptr().cast(), Some(leave_alone), null_mut())
            ),
        }
    })?;
    if let Some(block) = values::block()? {
        let (queue, bytes) = (
            Pin::new(this),
            addresses.iter().flat_map(|address| address.to_ne_bytes()).collect::<Vec<_>>(),
        );
        callbacks::watch(&event, COMPLETE, block, move |block, _| {
            data.call(block, &[queue.get(), value(addresses.len()), ffi::copy_of(&bytes)?])
        })?;
    }
    Ok(event)
}

fn usm_migrate(
    This(queue): This<Queue>,
    pointer: Value,
    size: Value,
    flag_list: Value,
    waits: Value,
) -> Result<Event> {
    let (host, flags) = (shared(&queue, Feature::Usm, pointer)?, flags(flag_list, "flags")?);
    let (address, size) = extent(&host, size)?;
    Command::after(&queue, "migrate_mem", waits)?.holding(host).submit(|slots| {
        enqueue!(slots, queue.context.platform, clEnqueueMigrateMemINTEL(address => Raw, size => usize, flags => u64))
    })
}

fn usm_advise(
    This(queue): This<Queue>,
    pointer: Value,
    advice: Value,
    size: Value,
    waits: Value,
) -> Result<Event> {
    let (host, advice) = (shared(&queue, Feature::Usm, pointer)?, number(advice, "the advice")?);
    let (address, size) = extent(&host, size)?;
    Command::after(&queue, "mem_advise", waits)?.holding(host).submit(|slots| {
        enqueue!(slots, queue.context.platform, clEnqueueMemAdviseINTEL(address => Raw, size => usize, advice => u32))
    })
}
