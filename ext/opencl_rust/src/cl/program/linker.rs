//! Linking compiled programs. It blocks for as long as the linker runs.

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::raw_handles;
use crate::cl::base::library::{c_list, invoke};
use crate::cl::base::{Blocking, Explain, Handle, HasRaw, Result, error, lock, refuse, signals};
use crate::cl::objects::Context;
use crate::cl::program::compiler::{BuildRequest, from_recipe, report, run_compiler};
use crate::cl::program::{Program, Recipe, targets};
use crate::tables::constants::CL_SUCCESS;
use crate::tables::errors::{
    CL_INVALID_LINKER_OPTIONS, CL_INVALID_OPERATION, CL_LINK_PROGRAM_FAILURE,
};
use std::ptr::{null, null_mut};
use std::sync::Arc;

pub fn link(
    context: Arc<Context>,
    inputs: Vec<Arc<Program>>,
    request: BuildRequest,
) -> impl Blocking<Result<Arc<Program>>> {
    blocking(move || link_now(&context, &inputs, &request))
}

pub(super) fn link_now(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &BuildRequest,
) -> Result<Arc<Program>> {
    request.check(context, CL_INVALID_LINKER_OPTIONS)?;
    let lined_up = lined_up(context, inputs, request)?;
    let (inputs, request) =
        lined_up.as_ref().map_or((inputs, request), |(inputs, request)| (inputs, request));
    match run_linker(context, inputs, request) {
        Err(error)
            if context.platform.quirks.chokes_on_arg_info
                && error.code() == CL_LINK_PROGRAM_FAILURE => {}
        outcome => return outcome,
    }
    for input in inputs.iter().filter(|input| input.source.is_some()) {
        let Some(recipe) = lock(&input.state).recipes.first().cloned() else { continue };
        let again = BuildRequest { devices: request.devices.clone(), options: recipe.options };
        run_compiler(input, &again, recipe.headers.as_deref(), &again.options)?;
    }
    run_linker(context, inputs, request)
}

/// For a driver that pairs the devices of a link with those of each input by their places: inputs that have just the
/// devices of the request. `None` where the link is safe as it is.
fn lined_up(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &BuildRequest,
) -> Result<Option<(Vec<Arc<Program>>, BuildRequest)>> {
    if !context.platform.quirks.links_devices_by_place || context.devices.len() < 2 {
        return Ok(None);
    }
    let devices = targets::of_link(&context.devices, inputs, &request.devices)?;
    let line_up = |input: &Arc<Program>| {
        if input.has_first(&devices)? {
            return Ok(input.clone());
        }
        let recipe = lock(&input.state).recipes.first().cloned().filter(|_| input.source.is_some());
        let Some(recipe) = recipe else {
            refuse!(
                CL_INVALID_OPERATION,
                "this driver links a program without source only for all of its devices, or its first ones"
            );
        };
        from_recipe(context, &recipe, &devices, "")
    };
    let inputs = inputs.iter().map(line_up).collect::<Result<_>>()?;
    Ok(Some((inputs, BuildRequest { devices, options: request.options.clone() })))
}

fn run_linker(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &BuildRequest,
) -> Result<Arc<Program>> {
    context.platform.require((1, 2), "clLinkProgram")?;
    let targets = raw_handles(&request.devices);
    let programs = raw_handles(inputs);
    let options = match context.platform.quirks.loses_arg_info_in_links {
        true => request.options_with_arg_info(context),
        false => request.options.clone(),
    };
    let options = if request.options.is_empty() { null() } else { options.as_ptr() };
    let mut status = 0;
    // SAFETY: every object is live, each list goes with its length, and the options are a C string or null.
    let made = signals::preserved(|| unsafe {
        invoke!(clLinkProgram(
            context.raw(),
            targets.len() as u32,
            c_list(&targets),
            options,
            programs.len() as u32,
            c_list(&programs),
            None,
            null_mut(),
            &raw mut status,
        ))
    })?;
    // A failed link may still give a program, which holds the log.
    let made =
        if [CL_SUCCESS, CL_LINK_PROGRAM_FAILURE].contains(&status) { made } else { null_mut() };
    // SAFETY: with either of those statuses, a program that is not null is ours.
    let program = unsafe { Handle::adopt(made) }.map(|handle| Program::new(handle, context, None));
    error::check(status, "clLinkProgram").explain(|| match &program {
        Ok(program) => report(program, &program.devices().unwrap_or_default(), request),
        Err(_) => format!(
            "{} programs, options {:?}; the driver gave no log",
            inputs.len(),
            request.options
        ),
    })?;
    let program = program?;
    request.note_options(&program)?;
    lock(&program.state).recipes = linked_recipes(inputs);
    Ok(program)
}

/// The recipes of all `inputs`, each with the other inputs as its partners.
fn linked_recipes(inputs: &[Arc<Program>]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (place, input) in inputs.iter().enumerate() {
        for mut recipe in lock(&input.state).recipes.clone() {
            recipe.partners.extend_from_slice(&inputs[..place]);
            recipe.partners.extend_from_slice(&inputs[place + 1..]);
            recipes.push(recipe);
        }
    }
    recipes
}
