//! Ties device memory to Ruby's garbage collector: reports allocations to it, and collects and retries when the driver
//! runs out of memory.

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

/// The longest wait for the background thread to return released memory to the driver.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(2);

/// Tells the garbage collector that a Ruby object holds `bytes` more outside Ruby's heap.
#[inline]
pub fn account(bytes: usize) {
    pressure::grow(bytes, || mem::RETURNED_BYTES.swap(0, Relaxed));
}

/// Tells the collector about a new memory object, unless it uses another's storage.
#[inline]
pub fn account_for(mut new: Mem) -> Arc<Mem> {
    new.weight = if new.parent.is_some() { 0 } else { new.size };
    account(new.weight);
    Arc::new(new)
}

/// Allocates a buffer with no `host_ptr`. Its size counts towards a queue's backlog and is added to `tally`, but is not
/// reported to the garbage collector.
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

/// Runs `attempt`. If the driver is out of memory, frees what can be freed and runs it once more.
///
/// The outer error is an interrupt, and the inner one the driver's.
#[inline(always)]
pub fn retry_if_out_of_memory<T>(
    attempt: impl Fn() -> Result<cl::Result<T>>,
) -> Result<cl::Result<T>> {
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
    Ok(retry_if_out_of_memory(|| Ok(call()))??)
}

/// Calls the driver while other threads run, and again if freeing memory may help.
pub fn retrying_without_gvl<T: Send>(call: &impl Blocking<cl::Result<T>>) -> Result<T> {
    Ok(retry_if_out_of_memory(|| without_gvl(call))??)
}

/// Frees all memory that can be freed: that of ended commands, garbage objects and the arrays' pools.
#[cold]
fn reclaim() -> Result<()> {
    in_flight::sweep();
    ruby().gc_start();
    arrays::get().empty_pools();
    settle()
}

/// Waits until released memory is back with the driver, then releases the host memory that backed it.
pub fn settle() -> Result<()> {
    if !reaper::MEMORY.is_idle() {
        without_gvl(&reaper::MEMORY.wait_until_idle(RELEASE_TIMEOUT))?;
    }
    in_flight::sweep();
    Ok(())
}
