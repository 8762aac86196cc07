//! Device memory and the collector.

use crate::cl;
use crate::cl::base::{Blocking, reaper};
use crate::cl::memory::{Mem, huge_pages, mem};
use crate::cl::objects::Context;
use crate::runtime::{arrays, in_flight, without_gvl};
use crate::vm::{Result, pressure, ruby};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The longest wait for released memory to be back with the driver.
const SETTLING: Duration = Duration::from_secs(2);

/// Tells the collector that an object it owns now holds `bytes` outside Ruby's heap.
#[inline]
pub fn account(bytes: usize) {
    pressure::grow(bytes, || mem::RETURNED_BYTES.swap(0, Relaxed));
}

/// Tells the collector about a new memory object, unless it uses another's storage.
#[inline]
pub fn weigh(mut new: Mem) -> Arc<Mem> {
    new.weight = if new.parent.is_some() { 0 } else { new.size };
    account(new.weight);
    Arc::new(new)
}

/// A buffer with no host memory behind it. It counts towards the backlog and `tally`, and the collector is not told.
pub fn allocate(
    context: &Arc<Context>,
    size: usize,
    tally: Option<&Arc<AtomicUsize>>,
) -> Result<Arc<Mem>> {
    let mut buffer = retrying(|| huge_pages::buffer(context, size))?;
    buffer.weight = size;
    tally.inspect(|tally| _ = tally.fetch_add(size, Relaxed));
    buffer.tally = tally.cloned();
    Ok(Arc::new(buffer))
}

/// Makes an attempt. If the driver is out of memory, frees what can be freed and makes one more.
///
/// The outer error is an interrupt, and the inner one the driver's.
#[inline(always)]
pub fn twice_if_needed<T>(attempt: impl Fn() -> Result<cl::Result<T>>) -> Result<cl::Result<T>> {
    match attempt()? {
        Err(error) if error.is_out_of_memory() => {
            reclaim()?;
            attempt()
        }
        outcome => Ok(outcome),
    }
}

/// Calls the driver with the GVL held, and again if freeing memory may help.
#[inline(always)]
pub fn retrying<T>(call: impl Fn() -> cl::Result<T>) -> Result<T> {
    Ok(twice_if_needed(|| Ok(call()))??)
}

/// Calls the driver while other threads run, and again if freeing memory may help.
pub fn retrying_without_gvl<T: Send>(call: &impl Blocking<cl::Result<T>>) -> Result<T> {
    Ok(twice_if_needed(|| without_gvl(call))??)
}

#[cold]
fn reclaim() -> Result<()> {
    in_flight::sweep();
    ruby().gc_start();
    arrays::get().empty_pools();
    settle()
}

/// Waits for memory that has been let go to be back with the driver, and ends the leases behind it.
pub fn settle() -> Result<()> {
    if !reaper::MEMORY.is_idle() {
        without_gvl(&reaper::MEMORY.wait_until_idle(SETTLING))?;
    }
    in_flight::sweep();
    Ok(())
}
