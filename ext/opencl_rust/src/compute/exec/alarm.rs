//! Where kernels note a bad value that the host could not wait to look for.

use crate::cl::base::lock;
use crate::compute::exec::{Dense, Elements, Engine, Scope, State, Term};
use crate::compute::model::Refusal;
use crate::vm::Result;
use std::sync::{Arc, Mutex};

/// The flags that may have been set since they were last read.
#[derive(Default)]
pub struct Alarm(Mutex<Vec<Flag>>);

#[derive(Clone)]
pub struct Flag {
    pub refusal: Refusal,
    /// One byte, which is not 0 once a kernel has met the value.
    pub byte: Elements,
}

/// Whether a recording holds a byte, and so may set it at any time.
fn is_recorded(byte: &Elements) -> bool {
    matches!(byte.contents.state(), State::Ready(block) if Arc::strong_count(&block.mem) > 1)
}

impl Alarm {
    /// The byte that stands for `refusal`, if there is one.
    fn byte_for(&self, refusal: Refusal) -> Option<Elements> {
        lock(&self.0).iter().find(|flag| flag.refusal == refusal).map(|flag| flag.byte.clone())
    }

    fn watch(&self, flag: Flag) {
        let mut flags = lock(&self.0);
        if !flags.iter().any(|known| Arc::ptr_eq(&known.byte.contents, &flag.byte.contents)) {
            flags.push(flag);
        }
    }

    /// The flags to read now. Those that no recording holds need no later look.
    pub fn take_due(&self) -> Vec<Flag> {
        let mut flags = lock(&self.0);
        let due = flags.clone();
        flags.retain(|flag| is_recorded(&flag.byte));
        due
    }
}

/// Whether a bad value is to set a flag, where a call would otherwise wait to look for it.
pub fn is_put_off(engine: &Engine) -> bool {
    engine.is_recording() || Scope::current(engine).is_some()
}

/// Has `launch` enqueue a kernel that sets the byte for `refusal`. The fiber's scope raises for that by its end. Outside
/// one, and in a recording, the next wait or read does.
pub fn watching<T>(
    engine: &Engine,
    refusal: Refusal,
    launch: impl FnOnce(Term) -> Result<T>,
) -> Result<T> {
    let scope = Scope::current(engine)
        .filter(|_| !engine.is_recording() && !engine.queue.user_events().is_any_awaited());
    let alarm = scope.as_ref().map_or(&engine.alarm, |scope| &scope.alarm);
    let byte = alarm.byte_for(refusal).map_or_else(|| clear_byte(engine), Ok)?;
    let outcome = launch(Term::Table(byte.clone()))?;
    alarm.watch(Flag { refusal, byte });
    Ok(outcome)
}

/// A byte of 0 that nothing else has.
pub fn clear_byte(engine: &Engine) -> Result<Elements> {
    let spare = lock(&engine.clear_bytes).pop();
    spare.map_or_else(|| Ok(Dense::flag(engine)?.elements), Ok)
}

/// Takes back a byte that has been read as 0, unless anything else may still set it.
pub fn spare(engine: &Engine, byte: Elements) {
    if Arc::strong_count(&byte.contents) == 1 && !is_recorded(&byte) {
        lock(&engine.clear_bytes).push(byte);
    }
}
