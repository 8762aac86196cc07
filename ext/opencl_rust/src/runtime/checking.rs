//! Changes to launches under `opencl-rust check`, which let Oclgrind find accesses outside array views, and let each
//! finding be traced to a launch.

use crate::cl::memory::Span;
use crate::cl::objects::Device;
use crate::cl::program::{Arg, BufferView, Callee};
use crate::vm::{self, Result, values};
use magnus::Value;
use magnus::prelude::*;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub(super) fn init() {
    // `lib/opencl_rust/classic/check_journal.rb` writes to the file that this names.
    IS_ON.store(std::env::var_os("OPENCL_RUST_CHECK_JOURNAL").is_some(), Relaxed);
}

#[inline(always)]
pub(super) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Writes the kernel that is about to run to the journal that `opencl-rust check` reads.
pub(super) fn announce(callee: Callee, device: &Device) -> Result<()> {
    let program = callee.program();
    let source = values::binary(&program.source_text().unwrap_or_default());
    let options = values::binary(program.own_options(device).unwrap_or_default().as_bytes());
    let name = values::binary(callee.bare().name.as_bytes());
    vm::constant("CheckJournal")?.funcall::<_, _, Value>("announce", (name, source, options))?;
    Ok(())
}

/// Turns an argument that is only part of a buffer into a view without a sub-buffer, which forces a copy. Oclgrind
/// checks bounds only against whole buffers.
pub(super) fn force_copy(arg: &Arg) -> Arg {
    let (span, mirror) = match arg {
        Arg::View(view) => (view.span.clone(), view.mirror.clone()),
        Arg::Mem(mem) if mem.is_sub_buffer() => (Span::whole(mem.clone()), None),
        _ => return arg.clone(),
    };
    Arg::View(Arc::new(BufferView { span, buffer: None, mirror, frozen: None }))
}
