//! Where kernels note a bad value that the host could not wait to look for.

use crate::cl::base::lock;
use crate::compute::exec::{Elements, State};
use crate::compute::model::Refusal;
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

impl Flag {
    /// Whether a recording holds it, and so may set it at any time.
    fn is_recorded(&self) -> bool {
        matches!(self.byte.contents.state(), State::Ready(block) if Arc::strong_count(&block.mem) > 1)
    }
}

impl Alarm {
    /// The byte that stands for `refusal`, if there is one.
    pub fn byte_for(&self, refusal: Refusal) -> Option<Elements> {
        lock(&self.0).iter().find(|flag| flag.refusal == refusal).map(|flag| flag.byte.clone())
    }

    pub fn watch(&self, flag: Flag) {
        let mut flags = lock(&self.0);
        if !flags.iter().any(|known| Arc::ptr_eq(&known.byte.contents, &flag.byte.contents)) {
            flags.push(flag);
        }
    }

    /// The flags to read now. Those that no recording holds need no later look.
    pub fn take_due(&self) -> Vec<Flag> {
        let mut flags = lock(&self.0);
        let due = flags.clone();
        flags.retain(Flag::is_recorded);
        due
    }
}
