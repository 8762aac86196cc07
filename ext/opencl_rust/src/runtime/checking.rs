//! What a program does differently under `opencl-rust check`, so that Oclgrind's findings are whole and can be traced.

use crate::cl::memory::Span;
use crate::cl::objects::Device;
use crate::cl::program::{Arg, Callee, View};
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

/// Tells the command which kernel is about to run, and from where.
pub(super) fn announce(callee: Callee, device: &Device) -> Result<()> {
    let program = callee.program();
    let source = values::binary(&program.source_text().unwrap_or_default());
    let options = values::binary(program.own_options(device).unwrap_or_default().as_bytes());
    let name = values::binary(callee.bare().name.as_bytes());
    vm::constant("CheckJournal")?.funcall::<_, _, Value>("announce", (name, source, options))?;
    Ok(())
}

/// The argument as a view that needs a copy, if it is only part of a buffer. Oclgrind knows the ends of whole buffers
/// alone.
pub(super) fn set_apart(arg: &Arg) -> Arg {
    let (span, mirror) = match arg {
        Arg::View(view) => (view.span.clone(), view.mirror.clone()),
        Arg::Mem(mem) if mem.is_sub_buffer() => (Span::whole(mem.clone()), None),
        _ => return arg.clone(),
    };
    Arg::View(Arc::new(View { span, buffer: None, mirror, frozen: None }))
}
