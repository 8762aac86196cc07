//! `clEnqueueNativeKernel`. The native function posts a notice for Ruby's callback thread, and blocks until the user's
//! block has run.

use crate::cl::base::library::c_list;
use crate::cl::base::{HasRaw, Object, Raw, Ticket, notices, refuse};
use crate::cl::memory::Mem;
use crate::cl::objects::{Device, Feature};
use crate::cl::queue::command::{command, enqueue};
use crate::cl::queue::{Command, Label};
use crate::tables::errors::CL_INVALID_VALUE;
use std::sync::Arc;

const WORD: usize = size_of::<usize>();

/// The driver copies one block of bytes for the native function. The block starts with a header of this size, which
/// holds the ticket (the callback's id) and the size of the arguments, and keeps the arguments aligned.
const HEADER: usize = 16;

/// A buffer whose address the driver writes into the arguments.
pub struct BufferSlot {
    pub buffer: Arc<Mem>,
    /// Where in the arguments the address goes.
    pub offset: usize,
}

/// The native function that the driver calls.
///
/// # Safety
/// `block` is the driver's copy of a block that [`native_kernel`] has made.
unsafe extern "C" fn run(block: Raw) {
    // SAFETY: the block begins with the ticket and the size, and has that many bytes after its header.
    let (ticket, arguments) = unsafe {
        let [ticket, size] = block.cast::<[usize; 2]>().read_unaligned();
        (Ticket(ticket), std::slice::from_raw_parts(block.cast::<u8>().add(HEADER), size).to_vec())
    };
    notices::post_and_wait(ticket, arguments);
}

/// The command that, when it runs on `device`, posts a notice for `ticket` with a copy of `arguments`.
pub fn native_kernel(
    device: &Device,
    ticket: Ticket,
    arguments: &[u8],
    slots: &[BufferSlot],
) -> impl Command {
    command(Label::named("native_kernel"), move |target| {
        device.require(Feature::NativeKernels)?;
        let mut block = [ticket.0, arguments.len()].map(usize::to_ne_bytes).concat();
        block.resize(HEADER, 0);
        block.extend_from_slice(arguments);
        for slot in slots {
            let Some(place) =
                block[HEADER..].get_mut(slot.offset..).and_then(|rest| rest.get_mut(..WORD))
            else {
                refuse!(
                    CL_INVALID_VALUE,
                    "the arguments have no room for a pointer at offset {}",
                    slot.offset
                );
            };
            place.copy_from_slice(&slot.buffer.address().to_ne_bytes());
        }
        let start = block.as_mut_ptr();
        let buffers: Vec<_> = slots.iter().map(|slot| slot.buffer.raw()).collect();
        let slot_addresses: Vec<_> =
            slots.iter().map(|slot| start.wrapping_add(HEADER + slot.offset)).collect();
        // SAFETY: the driver copies the block, each slot in it holds a live buffer, and `run` reads the driver's copy.
        unsafe {
            enqueue!(
                target,
                clEnqueueNativeKernel(
                    Some(run),
                    start.cast(),
                    block.len(),
                    buffers.len() as u32,
                    c_list(&buffers),
                    c_list(&slot_addresses).cast()
                )
            )
        }
    })
}
