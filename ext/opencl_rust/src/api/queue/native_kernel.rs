//! Native kernels: a Ruby block as a command.

use crate::api::prelude::*;
use crate::runtime::callbacks::{Notice, When};

/// The driver copies the argument block. The ticket travels in front of it, in room that keeps the
/// block aligned.
const HEADER: usize = 16;
const WORD: usize = size_of::<usize>();

pub fn init(class: RClass) -> Result<()> {
    methods!(class; "_enqueue_native_kernel" => enqueue_native / 3);
    Ok(())
}

unsafe extern "C" fn run(block: Raw) {
    // SAFETY: this is the driver's copy of the block, which begins with the ticket.
    let ticket = unsafe { block.cast::<usize>().read_unaligned() };
    callbacks::post_and_wait(Notice {
        ticket,
        address: block as usize + HEADER,
        ..Notice::default()
    });
}

/// `mems` maps each memory object to the index of the argument that receives its address.
fn enqueue_native(
    This(queue): This<Queue>,
    args: Value,
    mems: Value,
    waits: Value,
) -> Result<Event> {
    let (mut block, mut places) = (vec![0; HEADER], Vec::new());
    for arg in optional(args, |args| values::leaves(args, argument))?.unwrap_or_default() {
        places.push(block.len()..block.len() + arg.len());
        block.extend(arg);
    }
    let mut buffers = Vec::new();
    for pair in
        optional(mems, |mems| mems.funcall::<_, _, RArray>(id!("to_a"), ()))?.into_iter().flatten()
    {
        let (buffer, index) = <(Value, Value)>::try_convert(pair)?;
        let (buffer, index) = (
            objects::mem(buffer, MemClass::Buffer)?,
            number::<usize>(index, "an argument's index")?,
        );
        let Some(place) = places.get(index).filter(|place| place.len() >= WORD) else {
            refuse!(
                INVALID_VALUE,
                "mem_list names argument {index}, which is not there or is too small for a pointer"
            );
        };
        block[place.start..][..WORD]
            .copy_from_slice(&(buffer.used_on(&queue)? as usize).to_ne_bytes());
        buffers.push((buffer, place.start));
    }
    queue.device.require(Feature::NativeKernels)?;
    let (command, size) = (Command::after(&queue, "native_kernel", waits)?, block.len() - HEADER);
    let ticket = callbacks::register(required_block()?, When::Told, move |block, notice, _| {
        // SAFETY: the driver's thread waits in `run`, and keeps its copy of the arguments meanwhile.
        let arguments = unsafe { std::slice::from_raw_parts(notice.address as *const u8, size) };
        // The block may keep the pointer, so it gets a copy that the collector owns.
        let pointer = if size == 0 { ffi::pointer(0)? } else { ffi::copy_of(arguments)? };
        block.call::<_, Value>((pointer,)).map(drop)
    })?;
    block[..WORD].copy_from_slice(&(ticket.raw() as usize).to_ne_bytes());
    let start = block.as_mut_ptr();
    let (raws, slots): (Vec<_>, Vec<_>) =
        buffers.iter().map(|(buffer, offset)| (buffer.raw(), start.wrapping_add(*offset))).unzip();
    let (count, locations) = (raws.len() as u32, list(&slots).cast());
    // A command that fails never runs the block, so the ticket is withdrawn when the command ends.
    command.holding(ticket).submit(|slots| {
        enqueue!(
            slots,
            clEnqueueNativeKernel(
                Some(run),
                start.cast(),
                HEADER + size,
                count,
                list(&raws),
                locations
            )
        )
    })
}

/// A memory object among the arguments takes the room of a pointer.
fn argument(arg: Value) -> Result<cl::kernel::Bytes> {
    match objects::try_get::<Mem>(arg)? {
        Some(mem) => Ok((mem.raw() as usize).to_ne_bytes()[..].into()),
        None => host::small_value(arg, None, 1 << 30, "an argument"),
    }
}
