//! Events and their status.

use super::handle::{EventKind, Handle};
use super::info::{self, source};
use super::{Context, Error, Object, Queue, Result, completion, gates, status};
use crate::tables::{constants::*, errors};

pub type Event = Handle<EventKind>;

impl Event {
    pub fn user(context: &Context) -> Result<Self> {
        context.platform.require((1, 1), "clCreateUserEvent")?;
        Self::adopt(create!(clCreateUserEvent(context.raw()))?)
    }

    pub fn set_status(&self, status: i32) -> Result<()> {
        call!(clSetUserEventStatus(self.raw(), status))?;
        gates::forget(self.raw());
        completion::announce();
        Ok(())
    }

    /// Positive while the command is pending, 0 when it is complete, negative when it has failed.
    #[inline]
    pub fn status(&self) -> Result<i32> {
        info::one(source!(clGetEventInfo(self.raw(), EVENT_COMMAND_EXECUTION_STATUS)))
    }

    /// Whether the command is known to have ended, well or not.
    pub fn is_over(&self) -> bool {
        self.status().is_ok_and(|status| status <= COMPLETE)
    }

    /// Sends the command to its device. Some drivers run it here and now.
    pub fn flush(&self) -> Result<()> {
        let queue = info::handle(source!(clGetEventInfo(self.raw(), EVENT_COMMAND_QUEUE)))?;
        match (!queue.is_null()).then(|| call!(clFlush(queue))) {
            // Intel's events outlive their queue, which was flushed as it was released.
            Some(Err(error)) if error.code() != errors::INVALID_COMMAND_QUEUE => Err(error),
            _ => Ok(()),
        }
    }

    /// Blocks until the command ends, and makes what it wrote visible: a status read alone does not.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        call!(clWaitForEvents(1, &self.raw()))
    }

    /// The last word on a command whose `status` says that it has ended. Intel reports a command that
    /// failed behind another as complete, until it is waited for.
    #[inline]
    pub fn verdict(&self, status: i32) -> Result<i32> {
        match (status == COMPLETE).then(|| self.synchronize()) {
            Some(Err(error))
                if error.code() == errors::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST =>
            {
                Ok(error.code())
            }
            Some(Err(error)) => Err(error),
            _ => Ok(status),
        }
    }

    /// PoCL does not check this, and may crash.
    pub fn must_belong_to(&self, context: &Context) -> Result<()> {
        if context.platform.version >= (1, 1)
            && info::handle(source!(clGetEventInfo(self.raw(), EVENT_CONTEXT)))? != context.raw()
        {
            refuse!(INVALID_CONTEXT, "an event in the wait list belongs to another context");
        }
        Ok(())
    }

    /// On Oclgrind an event goes on naming its queue after that has been freed.
    pub fn must_have_its_queue(&self) -> Result<()> {
        let owner = |param| info::handle(source!(clGetEventInfo(self.raw(), param)));
        let queue = owner(EVENT_COMMAND_QUEUE)?;
        let simulated = || {
            owner(EVENT_CONTEXT)
                .ok()
                .and_then(Context::known)
                .is_some_and(|context| context.platform.is_simulator())
        };
        if !queue.is_null() && Queue::known(queue).is_none() && simulated() {
            refuse!(INVALID_COMMAND_QUEUE, "this event's queue has been released");
        }
        Ok(())
    }

    pub fn is_user(&self) -> Result<bool> {
        Ok(info::one::<u32>(source!(clGetEventInfo(self.raw(), EVENT_COMMAND_TYPE)))?
            == COMMAND_USER)
    }

    pub fn timestamp(&self, param: u32) -> Result<u64> {
        info::one(source!(clGetEventProfilingInfo(self.raw(), param)))
    }

    /// Refuses an event that ended with `status` in failure.
    #[inline]
    pub fn must_not_have_failed(status: i32) -> Result<()> {
        if status >= COMPLETE {
            return Ok(());
        }
        let detail = format!("an event that was waited for failed with {}", status::label(status));
        Err(Error::new(errors::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, detail))
    }
}
