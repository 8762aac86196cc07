//! Decides which arrays may be written. A frozen array may not, nor may a copy that looks like a view, such as
//! `x[mask]`, where the write would be lost.

use crate::cl::program::FrozenFlag;
use crate::compute::arrays::Array;
use crate::compute::gradients::Variable;
use crate::compute::ruby::wrapper::handle_of;
use crate::runtime::{frozen, objects, recorder};
use crate::vm::base::raise;
use crate::vm::values::to_ruby;
use crate::vm::{self, Result, methods};
use magnus::Value;
use magnus::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "freeze" => freeze / 0);
    Ok(())
}

/// `freeze`. Kernels and recordings hold the array's buffer and not its Ruby object, so a shared flag tells them that
/// the array has been frozen.
fn freeze(this: Value) -> Value {
    let flag = handle_of(this).and_then(|handle| handle.with_frozen_flag(|flag| flag.clone()));
    flag.inspect(|flag| flag.store(true, Relaxed));
    this.freeze();
    this
}

/// The array's frozen flag, which is created on first use.
fn flag_of(this: Value) -> Result<FrozenFlag> {
    let handle = handle_of(this).ok_or_else(|| objects::mismatch("OpenCL::DeviceArray", this))?;
    Ok(handle.with_frozen_flag(|flag| flag.get_or_insert_default().clone()))
}

/// The frozen flag of an array that is about to be written. If the write is being recorded, each replay will check the
/// flag.
pub fn watched_flag(this: Value) -> Result<FrozenFlag> {
    flag_of(this).inspect(frozen::watch_in_replays)
}

/// The array that `[]=`, a scatter or `into:` is to write. Raises if it may not be written.
pub fn target(this: Value) -> Result<Array> {
    this.check_frozen()?;
    let array = Array::try_convert(this)?;
    if array.refuses_writes {
        raise!(
            exception_arg_error,
            "this array is a copy that a list, a mask, flatten, broadcast_to or a reshape has made, so a write would \
             not reach the original. Write the original, as in x[mask] = value, or take a copy of your own with dup"
        );
    }
    Ok(array)
}

/// Wraps a view of the array `this` as a DeviceArray. The view is frozen if `this` is.
pub fn view_of(this: Value, view: impl Into<Variable>) -> Result<Value> {
    let view: Variable = view.into();
    let is_recorded = recorder::is_recording(&view.array.engine.queue);
    let view = to_ruby(view);
    if this.is_frozen() {
        view.freeze();
    } else if is_recorded {
        // A replay stands for running the block again. If the array has been frozen by then, that would give a frozen
        // view, so the view shares the array's flag.
        let shared = flag_of(this)?;
        handle_of(view).inspect(|handle| handle.with_frozen_flag(|flag| *flag = Some(shared)));
    }
    Ok(view)
}
