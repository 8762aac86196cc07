//! Device memory and the collector.

use super::in_flight;
use crate::cl::{self, mem, reaper};
use crate::vm::{Result, gvl, pressure, ruby};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Gives back memory that a higher layer keeps for reuse.
pub static EMPTY_POOLS: OnceLock<fn()> = OnceLock::new();

/// Tells the collector that an object it owns now holds `bytes` outside Ruby's heap.
#[inline]
pub fn account(bytes: usize) {
    pressure::grow(bytes, || mem::RETURNED.swap(0, Relaxed));
}

/// Calls the driver. If it is out of memory, frees what can be freed and tries once more.
#[inline(always)]
pub fn retrying<T>(mut attempt: impl FnMut() -> Result<cl::Result<T>>) -> Result<T> {
    match attempt()? {
        Err(error) if error.is_out_of_memory() => {
            reclaim()?;
            Ok(attempt()??)
        }
        outcome => Ok(outcome?),
    }
}

/// [`retrying`] for a call that is quick, and so keeps the GVL.
#[inline(always)]
pub fn quickly<T>(attempt: impl Fn() -> cl::Result<T>) -> Result<T> {
    retrying(|| Ok(attempt()))
}

/// [`retrying`] for a call that can block, and so lets other threads run.
pub fn slowly<T>(attempt: impl Fn() -> cl::Result<T>) -> Result<T> {
    retrying(|| gvl::without(&attempt))
}

#[cold]
fn reclaim() -> Result<()> {
    in_flight::sweep();
    ruby().gc_start();
    if let Some(empty) = EMPTY_POOLS.get() {
        empty();
    }
    settle()
}

/// Waits for memory that has been let go to be back with the driver, and ends the leases behind it.
pub fn settle() -> Result<()> {
    if !reaper::MEMORY.is_idle() {
        gvl::without(|| reaper::MEMORY.settle(Duration::from_secs(2)))?;
    }
    in_flight::sweep();
    Ok(())
}
