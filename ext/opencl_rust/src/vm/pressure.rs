//! Memory pressure: reports memory outside Ruby's heap to the garbage collector, and starts collections.

use crate::vm::base::id;
use crate::vm::{Result, ruby};
use magnus::prelude::*;
use magnus::{Value, kwargs};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Growth is reported in steps of at least this much.
const STEP: usize = 1 << 20;

static UNREPORTED: AtomicUsize = AtomicUsize::new(0);

/// Reports `bytes` of new external memory, which may start a collection. `returned` gives the bytes freed since its
/// last call.
#[inline]
pub fn grow(bytes: usize, returned: impl FnOnce() -> usize) {
    let pending = UNREPORTED.load(Relaxed).saturating_add(bytes);
    UNREPORTED.store(if pending < STEP { pending } else { 0 }, Relaxed);
    if pending >= STEP {
        let signed = |bytes: usize| isize::try_from(bytes).unwrap_or(isize::MAX);
        ruby().gc_adjust_memory_usage(-signed(returned()));
        ruby().gc_adjust_memory_usage(signed(pending));
        // SAFETY: a matched allocation and free. The report alone starts no collection; this does.
        unsafe { rb_sys::ruby_xfree(rb_sys::ruby_xmalloc(1)) };
    }
}

/// Runs a minor collection to its end. Finalizers and other threads may run.
pub fn collect_young_objects() -> Result<()> {
    let collector = ruby().module_gc();
    let _: Value = collector.funcall(id!("start"), (kwargs!(&ruby(), "full_mark" => false),))?;
    Ok(())
}

/// Whether the program has called `GC.disable`.
pub fn is_collector_disabled() -> bool {
    // Ruby has no getter for this setting: only `GC.enable` and `GC.disable` return it.
    let was_disabled = ruby().gc_enable();
    if was_disabled {
        ruby().gc_disable();
    }
    was_disabled
}
