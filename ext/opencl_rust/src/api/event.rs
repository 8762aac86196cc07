//! `OpenCL::Event`: waits, status, callbacks and user events.

use crate::api::convert::{enum_instance, number, required_block};
use crate::api::handles;
use crate::cl::base::{Blocking, Event, Explain, refuse};
use crate::cl::objects::{Context, UnsetUserEvent, event, user_events};
use crate::runtime::{
    This, UserData, arrays, callbacks, in_flight, memory, objects, wait, without_gvl,
};
use crate::tables::constants::{CL_COMPLETE, CL_SUBMITTED};
use crate::tables::errors::{CL_INVALID_EVENT, CL_INVALID_OPERATION, CL_INVALID_VALUE};
use crate::vm::base::id;
use crate::vm::values::{self, to_ruby};
use crate::vm::{self, Pin, Result, methods};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "wait_for_events" => wait_for_events / 1);
    methods!(vm::class("Context")?; "create_user_event" => create_user_event / 0);
    methods!(vm::class("Event")?;
        "command_execution_status" => command_execution_status / 0,
        "_set_event_callback" => set_event_callback / 2,
        "set_user_event_status" => set_user_event_status / 1,
        "wait" => wait / 0,
    );
    Ok(())
}

/// `Context#create_user_event`. Deferred array work is finished first, since it could otherwise be enqueued behind a
/// command that waits for the new event.
fn create_user_event(This(context): This<Context>) -> Result<Value> {
    arrays::get().finish_pending(&context)?;
    let event = memory::retrying(|| user_events::create(&context))?;
    let settable = UnsetUserEvent::new(context, &event)?;
    let event = objects::wrap_event(event);
    handles::attach(event, id!("settable"), settable)?;
    Ok(event)
}

fn wait(this: Value) -> Result<Value> {
    let event = objects::event(this)?;
    let status = wait::end(&event)?;
    in_flight::sweep();
    wait::must_follow_no_failure(&event)?;
    event::must_not_have_failed(status)?;
    Ok(this)
}

/// `OpenCL.wait_for_events`. It waits for every event, even after one has failed, so that no command is still using
/// host memory on return.
fn wait_for_events(_: Value, events: Value) -> Result<()> {
    let events = values::optional_leaves(events, objects::event)?;
    if events.is_empty() {
        refuse!(CL_INVALID_VALUE, "the list of events is empty");
    }
    let mut worst = CL_COMPLETE;
    for event in &events {
        worst = worst.min(wait::end(event)?);
    }
    in_flight::sweep();
    events.iter().try_for_each(wait::must_follow_no_failure)?;
    Ok(event::must_not_have_failed(worst)?)
}

/// A program that polls the status may never call a wait. So once a command is seen to have ended, the host memory that
/// it held is released here.
fn command_execution_status(this: Value) -> Result<Value> {
    let status = objects::with_event(this, Event::confirmed_status)?;
    if status <= CL_COMPLETE {
        in_flight::sweep();
    }
    enum_instance("CommandExecutionStatus", status.into())
}

fn set_user_event_status(this: Value, status: Value) -> Result<Value> {
    let event = objects::event(this)?;
    let status = number(status, "the status")?;
    if objects::lazy_event(this)?.command_type().is_some() || !event.is_user()? {
        refuse!(CL_INVALID_EVENT, "only a user event's status can be set");
    }
    if event.has_ended() {
        refuse!(CL_INVALID_OPERATION, "this event's status has been set already");
    }
    let set = user_events::set_status(&event, status);
    // Completing the event may run the waiting commands inside this call, so the GVL is given up. For a failure the GVL
    // is kept, so that no other thread can find the event intact and then enqueue behind it after it has failed.
    let outcome = if status < CL_COMPLETE { set.run() } else { without_gvl(&set)? };
    outcome.explain(|| format!("status {status}; it must be COMPLETE or a negative number"))?;
    Ok(this)
}

/// `set_event_callback(status, user_data:) { |event, status, user_data| }`
fn set_event_callback(this: Value, status: Value, user_data: Value) -> Result<Value> {
    let event = objects::event(this)?;
    let status = number(status, "the status")?;
    if !(CL_COMPLETE..=CL_SUBMITTED).contains(&status) {
        refuse!(CL_INVALID_VALUE, "a callback is for SUBMITTED, RUNNING or COMPLETE, not {status}");
    }
    let subject = Pin::new(this);
    let data = UserData::new(user_data)?;
    callbacks::watch(&event, status, required_block()?, move |block, status| {
        data.call(block, &[subject.get(), to_ruby(status)])
    })?;
    Ok(this)
}
