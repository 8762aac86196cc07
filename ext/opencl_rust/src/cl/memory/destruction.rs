//! Learns when the driver has destroyed a memory object, and so no longer needs the host memory behind it.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Raw, Result, library, lock};
use crate::cl::memory::Mem;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The numbers (see [`watch`]) of the objects that the driver has destroyed. Any driver thread may add to the list.
static DESTROYED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static ANY_DESTROYED: AtomicBool = AtomicBool::new(false);

/// Arranges for [`take_destroyed`] to return `number` once the driver has destroyed `mem`. OpenCL 1.0 has no destructor
/// callback, so there the number is never returned.
pub fn watch(mem: &Mem, number: usize) -> Result<()> {
    extern "C" fn destroyed(_mem: Raw, number: Raw) {
        lock(&DESTROYED).push(number as usize);
        ANY_DESTROYED.store(true, Relaxed);
    }

    if mem.context.platform.version < (1, 1) {
        return Ok(());
    }
    mem.set_destructor(destroyed, number)
}

/// The numbers of the objects destroyed since the last call.
#[inline]
pub fn take_destroyed() -> Vec<usize> {
    if !ANY_DESTROYED.load(Relaxed) || library::is_abandoned() {
        return Vec::new();
    }
    ANY_DESTROYED.store(false, Relaxed);
    std::mem::take(&mut lock(&DESTROYED))
}

/// Waits for a watched object to be destroyed, for at most `limit`. Some drivers destroy objects on a background
/// thread.
pub fn wait_for_one(limit: Duration) -> impl Blocking<()> {
    blocking(move || {
        let started = Instant::now();
        while !ANY_DESTROYED.load(Relaxed) && started.elapsed() < limit {
            std::thread::sleep(Duration::from_micros(50));
        }
    })
}
