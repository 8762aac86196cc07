//! `cl_event`: its status, profiling times, flushing and callbacks.

use crate::cl::base::blocking::blocking;
use crate::cl::base::info::ask;
use crate::cl::base::library::checked;
use crate::cl::base::{
    Blocking, Event, Info, InfoGetter, Raw, Result, Ticket, device_clock, error, notices, refuse,
};
use crate::tables::constants::{
    CL_COMMAND_USER, CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE,
    CL_EVENT_COMMAND_TYPE,
};
use crate::tables::errors::{
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_COMMAND_QUEUE,
};

impl Event {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetEventInfo(self.raw()); param) }
    }

    /// The profiling time `param` (a `CL_PROFILING_COMMAND_*` constant), in nanoseconds.
    pub fn timestamp(&self, param: u32) -> Result<u64> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetEventProfilingInfo(self.raw()); param) }
            .one()
            .map(device_clock::nanoseconds)
    }

    /// The execution status: positive while the command is pending, 0 when complete, negative when it has failed.
    #[inline]
    pub fn status(&self) -> Result<i32> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).one()
    }

    /// Whether the command is known to have completed or failed.
    pub fn has_ended(&self) -> bool {
        self.status().is_ok_and(|status| status <= CL_COMPLETE)
    }

    pub fn is_user(&self) -> Result<bool> {
        Ok(self.info(CL_EVENT_COMMAND_TYPE).one::<u32>()? == CL_COMMAND_USER)
    }

    /// Flushes the event's queue, if it has one. Some drivers run the commands inside this call.
    pub fn flush(&self) -> impl Blocking<Result<()>> {
        blocking(|| {
            let queue: usize = self.info(CL_EVENT_COMMAND_QUEUE).one()?;
            if queue == 0 {
                return Ok(());
            }
            // SAFETY: the driver has just named this queue.
            match unsafe { checked!(clFlush, opencl3::command_queue::flush(queue as Raw)) } {
                // Intel's events outlive their queue, which was flushed as it was released.
                Err(error) if error.code() == CL_INVALID_COMMAND_QUEUE => Ok(()),
                outcome => outcome,
            }
        })
    }

    /// Blocks until the command ends, and makes what it wrote visible: a status read alone does not.
    #[inline]
    pub(in crate::cl) fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { checked!(clWaitForEvents, opencl3::event::wait_for_events(&[self.raw()])) }
    }

    /// Returns the true status, given a `status` that was read from the event. Intel's driver reports a command that
    /// failed because of an earlier failure as complete, until the command is waited for.
    #[inline]
    pub fn confirm(&self, status: i32) -> Result<i32> {
        if status != CL_COMPLETE {
            return Ok(status);
        }
        match self.synchronize() {
            Ok(()) => Ok(status),
            Err(error) if error.code() == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
                Ok(error.code())
            }
            Err(error) => Err(error),
        }
    }

    /// [`Self::status`], after [`Self::confirm`].
    pub fn confirmed_status(&self) -> Result<i32> {
        self.confirm(self.status()?)
    }

    /// Asks the driver to call `callback` with `number` once the event has reached `status`.
    pub(in crate::cl) fn set_callback(
        &self,
        status: i32,
        callback: extern "C" fn(Raw, i32, Raw),
        number: usize,
    ) -> Result<()> {
        // SAFETY: the handle is live, and the callback takes its user data for a number.
        unsafe {
            checked!(
                clSetEventCallback,
                opencl3::event::set_event_callback(self.raw(), status, callback, number as Raw)
            )
        }
    }

    /// Asks the driver to post a notice for `ticket` once the event has reached `status`.
    pub fn notify_at(&self, status: i32, ticket: Ticket) -> Result<()> {
        self.set_callback(status, notices::on_status, ticket.0)
    }
}

/// Returns an error if `status` is that of a failed command.
#[inline]
pub fn must_not_have_failed(status: i32) -> Result<()> {
    if status < CL_COMPLETE {
        refuse!(
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event that was waited for failed with {}",
            error::status_label(status)
        );
    }
    Ok(())
}

/// Flushes the events' queues on a new thread, since on some drivers a flush blocks for as long as the work takes.
pub fn flush_in_background(events: Vec<Event>) {
    if !events.is_empty() {
        drop(
            std::thread::Builder::new()
                .spawn(move || events.iter().for_each(|event| drop(event.flush().run()))),
        );
    }
}
