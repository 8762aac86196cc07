//! Process exit: pending work gets a short time to finish, and then the driver is never called again.

use crate::cl::base::{Blocking, Event, library, reaper};
use crate::cl::objects::event;
use crate::cl::queue::Queue;
use crate::runtime::{builds, in_flight};
use crate::vm::{Result, methods, ruby};
use magnus::Value;
use magnus::prelude::*;
use std::time::{Duration, Instant};

/// Exit stops waiting after this long without progress.
const STALL_TIMEOUT: Duration = Duration::from_millis(500);
/// The limit on the whole wait for pending commands.
const TOTAL_TIMEOUT: Duration = Duration::from_secs(3);

/// Registers [`close`] as a finalizer. A finalizer runs after every `at_exit` block, whenever the block was registered,
/// and before Ruby frees the memory that a transfer may still be using.
pub fn init() -> Result<()> {
    let sentinel = ruby().class_object().new_instance(())?;
    ruby().gc_register_mark_object(sentinel);
    let finalizer = magnus::RObject::try_convert(ruby().class_object().new_instance(())?)?;
    methods!(finalizer.singleton_class()?; "call" => close / 1);
    let space: Value = ruby().class_object().const_get("ObjectSpace")?;
    space.funcall::<_, _, Value>("define_finalizer", (sentinel, finalizer))?;
    Ok(())
}

/// Waits briefly for the driver to become idle, and then stops all releases.
fn close(_: Value, _id: Value) {
    let quiet =
        library::is_abandoned() || (drain() && reapers_are_idle() && !builds::is_any_running());
    if !quiet {
        skip_destructors();
    }
    library::abandon();
}

/// Waits for the work of every queue. Returns whether it all ended in time.
fn drain() -> bool {
    let mut busy = Queue::unfinished();
    event::flush_in_background(busy.iter().filter_map(|event| event.share().ok()).collect());
    let started = Instant::now();
    let mut progressed = started;
    let mut left = usize::MAX;
    loop {
        in_flight::sweep();
        busy.retain(|event| !Event::has_ended(event));
        match busy.len() + in_flight::pending() {
            0 => return true,
            count if count < left => {
                left = count;
                progressed = Instant::now();
            }
            _ if progressed.elapsed() > STALL_TIMEOUT => return false,
            _ => {}
        }
        if started.elapsed() > TOTAL_TIMEOUT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Waits for the background release threads. Returns whether both finished in time.
fn reapers_are_idle() -> bool {
    [&reaper::MEMORY, &reaper::QUEUES].into_iter().all(|reaper| {
        reaper.wait_until_idle(STALL_TIMEOUT).run();
        reaper.is_idle()
    })
}

/// Makes the process exit without running static destructors, once Ruby has finished. A driver that is still working
/// crashes when its destructors run. Only glibc supports this.
fn skip_destructors() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use libc::{c_int as Status, c_void as Data};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(Status, *mut Data), data: *mut Data) -> Status;
        }
        extern "C" fn leave(status: Status, _: *mut Data) {
            // SAFETY: both may be called at any time; a null stream means all streams.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
        // SAFETY: the handler has the type that glibc declares. Being the newest, it runs first.
        unsafe { on_exit(leave, std::ptr::null_mut()) };
    }
}
