//! Mapping buffers and images into the host's address space.

use crate::api::convert::{arguments, bit_flags, number_or_zero, optional_number};
use crate::api::queue::images;
use crate::cl::base::{Object, lock, refuse};
use crate::cl::commands::{Mapped, mappings};
use crate::cl::memory::Region;
use crate::cl::program::Mirror;
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::{
    BufferLike, HostMemory, Mirrors, Submission, This, Usage, host, mirrors, objects,
};
use crate::tables::constants::CL_MAP_READ;
use crate::tables::errors::{CL_INVALID_VALUE, CL_MAP_FAILURE};
use crate::vm::base::id;
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{to_ruby, tuple};
use crate::vm::{self, Result, methods, object};
use magnus::prelude::*;
use magnus::{RArray, RClass, Value};
use std::sync::{Arc, OnceLock};

/// Marks the mapping of a strided DeviceArray. What is really mapped is the array's mirror, a dense copy, which is
/// scattered back on unmapping if it was mapped for writing.
#[derive(Clone)]
struct MappedView {
    mirror: Arc<Mirror>,
    is_written: bool,
}

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_map_buffer" => enqueue_map_buffer / any,
        "_enqueue_map_image" => enqueue_map_image / any,
        "_enqueue_unmap_mem_object" => enqueue_unmap_mem_object / 3,
    );
    Ok(())
}

/// The mapping that a map command has stored in `result`.
fn mapped(result: OnceLock<Mapped>) -> Result<Mapped> {
    match result.into_inner() {
        Some(mapped) => Ok(mapped),
        None => refuse!(CL_MAP_FAILURE, "the driver gave no mapping"),
    }
}

/// The Ruby pointer for a mapping, which raises on any access once it has been unmapped.
fn mapped_pointer(region: Arc<Region>) -> Result<Value> {
    let (region, pointer) =
        <(Value, Value)>::try_convert(host::region_and_pointer(region)?.as_value())?;
    vm::constant("RegionPointer")?
        .funcall(id!("of"), (vm::constant("MappedPointer")?, region, pointer))
}

/// `enqueue_map_buffer(buffer, map_flags, blocking:, offset:, size:, event_wait_list:)` returns `[event, pointer]`.
fn enqueue_map_buffer(This(queue): This<Queue>, args: &[Value]) -> Result<RArray> {
    let [buffer, map_flags, blocking, offset, size, event_wait_list] = arguments(args, 6)?;
    let flags = bit_flags(map_flags, "the map flags")?;
    let BufferLike { span: whole, mirror, .. } = objects::buffer(
        buffer,
        &queue,
        if flags == CL_MAP_READ { Usage::Keeps } else { Usage::Writes },
    )?;
    let span = whole.part(
        number_or_zero(offset, "offset")?,
        optional_number(size, "size")?,
        "the mapping",
    )?;
    let result = OnceLock::new();
    let submission = Submission::after(&queue, event_wait_list)?.blocking(blocking.to_bool());
    let enqueued = Mirrors::between(mirror.clone(), None).around(submission, |submission| {
        submission.submit(&mappings::map_buffer(&span, flags, &result))
    })?;
    let region = mapped(result)?.region;
    *lock(&region.attachment) =
        mirror.map(|mirror| Box::new(MappedView { mirror, is_written: flags != CL_MAP_READ }) as _);
    Ok(tuple([to_ruby(enqueued), mapped_pointer(region)?]))
}

/// `enqueue_map_image(image, map_flags, blocking:, origin:, region:, event_wait_list:)` returns `[event, pointer,
/// row_pitch, slice_pitch]`.
fn enqueue_map_image(This(queue): This<Queue>, args: &[Value]) -> Result<RArray> {
    let [image, map_flags, blocking, origin, region, event_wait_list] = arguments(args, 6)?;
    let window = images::read_window(&queue, image, origin, region)?;
    let flags = bit_flags(map_flags, "the map flags")?;
    let result = OnceLock::new();
    let submission = Submission::after(&queue, event_wait_list)?.blocking(blocking.to_bool());
    let enqueued = submission.submit(&mappings::map_image(&window, flags, &result))?;
    let Mapped { region, pitches } = mapped(result)?;
    Ok(tuple([
        to_ruby(enqueued),
        mapped_pointer(region)?,
        to_ruby(pitches.row),
        to_ruby(pitches.slice),
    ]))
}

/// `enqueue_unmap_mem_object(mem, pointer, event_wait_list:)`
fn enqueue_unmap_mem_object(
    This(queue): This<Queue>,
    mem: Value,
    pointer: Value,
    event_wait_list: Value,
) -> Result<Enqueued> {
    let mut mem = objects::any_mem(mem, &queue)?;
    let host = HostMemory::take(pointer, Access::Read)?;
    let view = host.region.as_ref().and_then(|region| {
        lock(&region.attachment).as_ref()?.downcast_ref::<MappedView>().cloned()
    });
    if let Some(view) = view.as_ref().filter(|view| view.mirror.original.address() == mem.address())
    {
        mem = view.mirror.dense.clone();
    }
    if host
        .region
        .as_ref()
        .is_some_and(|region| !region.is_mapping_of(&mem) || region.address != host.address())
    {
        refuse!(
            CL_INVALID_VALUE,
            "the pointer is not the start of a mapping of this memory object"
        );
    }
    let submission = Submission::after(&queue, event_wait_list)?.holding(mem.clone());
    let enqueued = submission.submit(&mappings::unmap(&mem, host.bytes()))?;
    if let Some(region) = &host.region {
        lock(&region.attachment).take();
        let region = object::attribute(host.lease.source(), id!("@region"));
        let _: Value = region.funcall(id!("close"), ("unmapped",))?;
    }
    match view.filter(|view| view.is_written) {
        Some(view) => mirrors::following(&queue, enqueued).perform(view.mirror.scatter()),
        None => Ok(enqueued),
    }
}
