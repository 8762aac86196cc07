//! `Program#build`, `#compile` and `Context#link_program`.

use super::prelude::*;
use crate::cl::compiler::{self, Headers, Request};
use crate::runtime::builds;
use crate::tables::errors;

pub fn init() -> Result<()> {
    methods!(vm::class("Program")?; "_build" => build / 3, "_compile" => compile / 4);
    methods!(vm::class("Context")?; "_link_program" => link / 4);
    Ok(())
}

fn request(context: &Context, options: Value, devices: Value) -> Result<Request> {
    let options = optional(options, |options| c_string(options, "options"))?.unwrap_or_default();
    Ok(Request { devices: devices_of(context, devices)?, options })
}

/// Calls the method's block here and now, as drivers do, since the compiler has finished.
fn notify(program: Value, data: &UserData) -> Result<()> {
    let Some(block) = values::block()? else { return Ok(()) };
    let callbacks = vm::constant("Callbacks")?;
    data.lend(|pointer| {
        callbacks.funcall::<_, _, Value>("call", (block, program, pointer)).map(drop)
    })
}

fn translate(
    this: Value,
    options: Value,
    devices: Value,
    user_data: Value,
    headers: Option<Headers>,
) -> Result<Value> {
    let program = get::<Program>(this)?;
    let (request, data) = (request(&program.context, options, devices)?, UserData::new(user_data)?);
    let finished = [errors::BUILD_PROGRAM_FAILURE, errors::COMPILE_PROGRAM_FAILURE];
    let outcome = builds::run_on(&program, move |program| {
        match compiler::translate(program, &request, headers.as_ref()) {
            Err(error) if !finished.contains(&error.code()) => Err(error),
            outcome => Ok(outcome),
        }
    })?;
    notify(this, &data)?;
    outcome?;
    Ok(this)
}

fn build(this: Value, options: Value, devices: Value, user_data: Value) -> Result<Value> {
    translate(this, options, devices, user_data, None)
}

fn compile(
    this: Value,
    options: Value,
    devices: Value,
    user_data: Value,
    named: Value,
) -> Result<Value> {
    let mut headers = Headers::new();
    if let Some(named) = given(named) {
        for pair in named.funcall::<_, _, RArray>(id!("to_a"), ())? {
            let (name, header) = <(Value, This<Program>)>::try_convert(pair)?;
            if header.0.source.is_none()
                && info::bytes(source!(clGetProgramInfo(header.0.raw(), PROGRAM_SOURCE)))?
                    .is_empty()
            {
                refuse!(
                    INVALID_OPERATION,
                    "the header {} is a program with no source",
                    name.inspect()
                );
            }
            headers.push((c_string(name, "a header's name")?, header.0));
        }
    }
    translate(this, options, devices, user_data, Some(headers))
}

fn link(
    This(context): This<Context>,
    inputs: Value,
    options: Value,
    devices: Value,
    user_data: Value,
) -> Result<Value> {
    let (inputs, request) =
        (objects::all::<Program>(inputs)?, request(&context, options, devices)?);
    let data = UserData::new(user_data)?;
    if inputs.is_empty() {
        refuse!(INVALID_VALUE, "no program was given to link");
    }
    for input in &inputs {
        context.must_own(&input.context, "a program")?;
        builds::await_abandoned(input)?;
        input.must_be_idle()?;
    }
    let program = object::wrap(builds::run(move || compiler::link(&context, &inputs, &request))?);
    notify(program, &data)?;
    Ok(program)
}
