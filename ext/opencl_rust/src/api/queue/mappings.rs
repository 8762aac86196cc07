//! Mapping buffers and images into the host's address space.

use super::images::Window;
use crate::api::prelude::*;
use crate::api::shared_memory::region_and_pointer;
use crate::cl::queue::Slots;
use crate::cl::region::{Backing, Region};
use std::cell::Cell;

pub fn init(class: RClass) -> Result<()> {
    methods!(class;
        "_enqueue_map_buffer" => map_buffer / 6,
        "_enqueue_map_image" => map_image / 6,
        "_enqueue_unmap_mem_object" => unmap / 3,
    );
    Ok(())
}

/// Runs a map command, and gives its event and the region, which keeps `mem` alive.
fn map(
    command: Command,
    mem: &Arc<Mem>,
    enqueue: impl Fn(&Slots) -> cl::Result<Raw>,
) -> Result<(Event, Arc<Region>)> {
    let address = Cell::new(null_mut());
    let event = command.submit(|slots| enqueue(slots).map(|mapped| address.set(mapped)))?;
    Ok((event, Region::new(&mem.context, address.get(), Backing::Mapping(mem.clone()))))
}

fn pointer(region: Arc<Region>, size: usize) -> Result<Value> {
    let parts = <(Value, Value)>::try_convert(region_and_pointer(region, size)?.as_value())?;
    vm::constant("MappedPointer")?.funcall(id!("of"), parts)
}

fn map_buffer(
    This(queue): This<Queue>,
    buffer: Value,
    flag_list: Value,
    blocking: Value,
    offset: Value,
    size: Value,
    waits: Value,
) -> Result<RArray> {
    let span = objects::span(buffer, &queue)?.part(
        or_zero(offset, "offset")?,
        maybe(size, "size")?,
        "the mapping",
    )?;
    let (Span { mem, offset, size, .. }, flags) = (span, flags(flag_list, "the map flags")?);
    if size == 0 {
        refuse!(INVALID_VALUE, "the mapping has a size of 0");
    }
    let command =
        Command::after(&queue, "map_buffer", waits)?.blocking(blocking.to_bool()).carrying(size);
    let (event, region) = map(command, &mem, |slots| {
        create!(clEnqueueMapBuffer(
            slots.queue,
            mem.raw(),
            FALSE,
            flags,
            offset,
            size,
            slots.count,
            slots.waits,
            slots.event
        ))
        .explain(|| format!("offset {offset}, size {size}, map flags {flags:#x}"))
    })?;
    Ok(tuple([value(event), pointer(region, size)?]))
}

fn map_image(
    This(queue): This<Queue>,
    image: Value,
    flag_list: Value,
    blocking: Value,
    corner: Value,
    size: Value,
    waits: Value,
) -> Result<RArray> {
    let (window, flags) =
        (Window::new(&queue, image, corner, size)?, flags(flag_list, "the map flags")?);
    let (row_pitch, slice_pitch, (image, origin, size)) =
        (Cell::new(0), Cell::new(0), window.raw());
    let command = Command::after(&queue, "map_image", waits)?
        .blocking(blocking.to_bool())
        .carrying(window.bytes());
    let (event, region) = map(command, &window.image, |slots| {
        let mapped = create!(clEnqueueMapImage(
            slots.queue,
            image,
            FALSE,
            flags,
            origin,
            size,
            row_pitch.as_ptr(),
            slice_pitch.as_ptr(),
            slots.count,
            slots.waits,
            slots.event
        ));
        mapped.explain(|| window.describe())
    })?;
    let (row_pitch, slice_pitch) = (row_pitch.get(), slice_pitch.get());
    let extent = window.picture.extent(window.region, row_pitch, slice_pitch)?;
    Ok(tuple([value(event), pointer(region, extent)?, value(row_pitch), value(slice_pitch)]))
}

fn unmap(This(queue): This<Queue>, mem: Value, pointer: Value, waits: Value) -> Result<Event> {
    let mem = objects::stand_in(mem)?.map_or_else(|| get::<Mem>(mem), |span| Ok(span.mem))?;
    let (raw, host) = (mem.used_on(&queue)?, Host::take(pointer, Access::Read)?);
    let address = host.reach(0)?;
    let ours = |region: &Region| {
        matches!(&region.backing, Backing::Mapping(mapped) if mapped.raw() == raw)
            && region.address == address as usize
    };
    if host.region.as_deref().is_some_and(|region| !ours(region)) {
        refuse!(INVALID_VALUE, "the pointer is not the start of a mapping of this memory object");
    }
    let command = Command::after(&queue, "unmap_mem_object", waits)?.holding(mem);
    let event = command.submit(|slots| {
        enqueue!(slots, clEnqueueUnmapMemObject(raw, address))
            .explain(|| "the pointer must come from mapping this object".into())
    })?;
    if host.region.is_some() {
        object::attribute(host.source(), id!("@region"))
            .funcall::<_, _, Value>(id!("close"), ("unmapped",))?;
    }
    Ok(event)
}
