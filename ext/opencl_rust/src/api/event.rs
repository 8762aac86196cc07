//! `OpenCL::Event`.

use super::prelude::*;
use super::query::enumerated;
use crate::runtime::in_flight;

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "wait_for_events" => wait_for_events / 1);
    methods!(vm::class("Context")?; "create_user_event" => create_user_event / 0);
    methods!(vm::class("Event")?;
        "command_execution_status" => status / 0,
        "_set_event_callback" => set_callback / 2,
        "set_user_event_status" => set_status / 1,
        "wait" => wait_for / 0,
    );
    Ok(())
}

fn create_user_event(This(context): This<Context>) -> Result<Value> {
    let event = memory::quickly(|| Event::user(&context))?;
    let gate = cl::gates::Gate::new(&event)?;
    let event = object::wrap(event);
    super::handles::attach(event, id!("gate"), gate)?;
    Ok(event)
}

fn wait_for(this: Value) -> Result<Value> {
    wait::complete(&objects::event(this)?).map(|()| this)
}

/// Waits for all, even after one has failed, so that none is still using host memory on return.
fn wait_for_events(_: Value, events: Value) -> Result<()> {
    let events =
        optional(events, |events| values::leaves(events, objects::event))?.unwrap_or_default();
    if events.is_empty() {
        refuse!(INVALID_VALUE, "the list of events is empty");
    }
    let worst = events
        .iter()
        .try_fold(COMPLETE, |worst, event| wait::end(event).map(|status| status.min(worst)))?;
    in_flight::sweep();
    Ok(Event::must_not_have_failed(worst)?)
}

/// A program that polls takes this as its wait, so a command seen to have ended gives its memory back.
fn status(this: Value) -> Result<Value> {
    let status = objects::with_event(this, |event| event.verdict(event.status()?))?;
    if status <= COMPLETE {
        in_flight::sweep();
    }
    enumerated("CommandExecutionStatus", status.into())
}

fn set_status(this: Value, status: Value) -> Result<Value> {
    let (event, status) = (objects::event(this)?, number::<i32>(status, "the status")?);
    if !event.is_user()? {
        refuse!(INVALID_EVENT, "only a user event's status can be set");
    }
    if event.is_over() {
        refuse!(INVALID_OPERATION, "this event's status has been set already");
    }
    let set = || {
        event
            .set_status(status)
            .explain(|| format!("status {status}; it must be COMPLETE or a negative number"))
    };
    // Completion may run the waiting commands here. A failure keeps the GVL, so that no thread can
    // enqueue behind the event after finding it sound.
    if status < COMPLETE { set() } else { gvl::without(set)? }?;
    Ok(this)
}

fn set_callback(this: Value, status: Value, user_data: Value) -> Result<Value> {
    let (event, status) = (objects::event(this)?, number::<i32>(status, "the status")?);
    if !(COMPLETE..=SUBMITTED).contains(&status) {
        refuse!(INVALID_VALUE, "a callback is for SUBMITTED, RUNNING or COMPLETE, not {status}");
    }
    let (subject, data) = (Pin::new(this), UserData::new(user_data)?);
    callbacks::watch(&event, status, required_block()?, move |block, status| {
        data.call(block, &[subject.get(), value(status)])
    })?;
    Ok(this)
}
