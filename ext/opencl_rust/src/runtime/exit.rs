//! The end of the process: pending work gets a moment to finish, and then the driver is left alone.

use crate::cl::base::{Blocking, Event, library, reaper};
use crate::cl::objects::event;
use crate::cl::queue::Queue;
use crate::runtime::{builds, in_flight};
use crate::vm::{Result, methods, ruby};
use magnus::Value;
use magnus::prelude::*;
use std::time::{Duration, Instant};

/// How long to wait with nothing finishing, and how long at most.
const PATIENCE: Duration = Duration::from_millis(500);
const LIMIT: Duration = Duration::from_secs(3);

/// A finalizer runs after every `at_exit` block, whenever that was registered, and before Ruby frees
/// the memory that a transfer may still be using.
pub fn init() -> Result<()> {
    let sentinel = ruby().class_object().new_instance(())?;
    ruby().gc_register_mark_object(sentinel);
    let finalizer = magnus::RObject::try_convert(ruby().class_object().new_instance(())?)?;
    methods!(finalizer.singleton_class()?; "call" => close / 1);
    let space: Value = ruby().class_object().const_get("ObjectSpace")?;
    space.funcall::<_, _, Value>("define_finalizer", (sentinel, finalizer))?;
    Ok(())
}

fn close(_: Value, _id: Value) {
    let quiet =
        library::is_abandoned() || (drain() && reapers_are_idle() && !builds::is_any_running());
    if !quiet {
        skip_destructors();
    }
    library::abandon();
}

/// Whether every queue's work has ended in time.
fn drain() -> bool {
    let mut busy = Queue::unfinished();
    event::flush_in_background(busy.iter().filter_map(|event| event.share().ok()).collect());
    let started = Instant::now();
    let mut progressed = started;
    let mut left = usize::MAX;
    loop {
        in_flight::sweep();
        busy.retain(|event| !Event::is_over(event));
        match busy.len() + in_flight::pending() {
            0 => return true,
            count if count < left => {
                left = count;
                progressed = Instant::now();
            }
            _ if progressed.elapsed() > PATIENCE => return false,
            _ => {}
        }
        if started.elapsed() > LIMIT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn reapers_are_idle() -> bool {
    [&reaper::MEMORY, &reaper::QUEUES].into_iter().all(|reaper| {
        reaper.wait_until_idle(PATIENCE).run();
        reaper.is_idle()
    })
}

/// A driver that is still at work crashes when its static destructors run. So once Ruby has finished,
/// the process ends without them.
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
