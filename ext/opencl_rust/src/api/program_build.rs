//! `Program#build`, `#compile` and `Context#link_program`.

use crate::api::convert::{c_string, devices_of};
use crate::cl::base::refuse;
use crate::cl::objects::Context;
use crate::cl::program::{BuildRequest, NamedHeader, Program, compiler, linker};
use crate::runtime::objects::{self, get};
use crate::runtime::{This, UserData, builds};
use crate::tables::errors::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_OPERATION, CL_INVALID_VALUE,
};
use crate::vm::values::{self, given, optional};
use crate::vm::{self, Result, methods, object};
use magnus::Value;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    methods!(vm::class("Program")?; "_build" => build / 3, "_compile" => compile / 4);
    methods!(vm::class("Context")?; "_link_program" => link_program / 4);
    Ok(())
}

fn read_request(context: &Context, options: Value, device_list: Value) -> Result<BuildRequest> {
    let options = optional(options, |options| c_string(options, "options"))?.unwrap_or_default();
    Ok(BuildRequest { devices: devices_of(context, device_list)?, options })
}

/// Calls the Ruby method's block, if it has one, on the current thread. The compiler has already finished, and drivers
/// call back synchronously too.
fn notify(program: Value, data: &UserData) -> Result<()> {
    let Some(block) = values::block()? else { return Ok(()) };
    let runner = vm::constant("Callbacks")?;
    data.with_pointer(|pointer| {
        runner.funcall::<_, _, Value>("call", (block, program, pointer)).map(drop)
    })
}

/// Builds the program. If `headers` is given, even as an empty list, the program is only compiled.
fn run_compiler(
    this: Value,
    options: Value,
    device_list: Value,
    user_data: Value,
    headers: Option<Vec<NamedHeader>>,
) -> Result<Value> {
    let program = get::<Program>(this)?;
    let request = read_request(&program.context, options, device_list)?;
    let data = UserData::new(user_data)?;
    let outcome = builds::run_on(&program, compiler::build(program.clone(), request, headers))?;
    let has_compiler_run = match &outcome {
        Ok(()) => true,
        Err(error) => {
            [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE].contains(&error.code())
        }
    };
    if has_compiler_run {
        notify(this, &data)?;
    }
    outcome?;
    Ok(this)
}

/// `build(options:, device_list:, user_data:) { |program, user_data| }`
fn build(this: Value, options: Value, device_list: Value, user_data: Value) -> Result<Value> {
    run_compiler(this, options, device_list, user_data, None)
}

/// `compile(options:, device_list:, user_data:, input_headers:) { |program, user_data| }`
fn compile(
    this: Value,
    options: Value,
    device_list: Value,
    user_data: Value,
    input_headers: Value,
) -> Result<Value> {
    let mut headers = Vec::new();
    if let Some(pairs) = given(input_headers) {
        values::each_pair(pairs, |name, header| {
            read_header(name, header).map(|header| headers.push(header))
        })?;
    }
    run_compiler(this, options, device_list, user_data, Some(headers))
}

fn read_header(name: Value, header: Value) -> Result<NamedHeader> {
    let program = get::<Program>(header)?;
    if !program.has_source()? {
        refuse!(CL_INVALID_OPERATION, "the header {} is a program with no source", name.inspect());
    }
    Ok(NamedHeader { name: c_string(name, "a header's name")?, program })
}

/// `link_program(programs, options:, device_list:, user_data:) { |program, user_data| }`
fn link_program(
    This(context): This<Context>,
    programs: Value,
    options: Value,
    device_list: Value,
    user_data: Value,
) -> Result<Value> {
    let inputs = objects::all::<Program>(programs)?;
    let request = read_request(&context, options, device_list)?;
    let data = UserData::new(user_data)?;
    if inputs.is_empty() {
        refuse!(CL_INVALID_VALUE, "no program was given to link");
    }
    for input in &inputs {
        context.must_own(&input.context, "a program")?;
        builds::await_abandoned(input)?;
        input.must_be_idle()?;
    }
    let program = object::wrap(builds::run(linker::link(context, inputs, request))??);
    notify(program, &data)?;
    Ok(program)
}
