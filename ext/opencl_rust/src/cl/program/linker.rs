//! `clLinkProgram`, with workarounds for drivers. Each call blocks while the linker runs.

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

/// Links on this thread. If argument info may have broken NVIDIA's link, the inputs are recompiled without it and
/// linked again.
pub(super) fn link_now(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &BuildRequest,
) -> Result<Arc<Program>> {
    request.check(context, CL_INVALID_LINKER_OPTIONS)?;
    let matched = with_matching_devices(context, inputs, request)?;
    let (inputs, request) =
        matched.as_ref().map_or((inputs, request), |(inputs, request)| (inputs, request));
    match run_linker(context, inputs, request) {
        Err(error)
            if context.platform.quirks.arg_info_breaks_ptxas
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

/// For a driver that matches a link's devices with each input's devices by position: returns inputs whose device lists
/// begin with the link's devices, recompiled where necessary, and the matching request. Returns `None` if the link is
/// safe as it is.
fn with_matching_devices(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &BuildRequest,
) -> Result<Option<(Vec<Arc<Program>>, BuildRequest)>> {
    if !context.platform.quirks.links_devices_by_position || context.devices.len() < 2 {
        return Ok(None);
    }
    let devices = targets::of_link(&context.devices, inputs, &request.devices)?;
    let match_devices = |input: &Arc<Program>| {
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
    let inputs = inputs.iter().map(match_devices).collect::<Result<_>>()?;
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

/// The recipes of all `inputs`, each with the other inputs added to its `linked_with`.
fn linked_recipes(inputs: &[Arc<Program>]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for mut recipe in lock(&input.state).recipes.clone() {
            recipe.linked_with.extend_from_slice(&inputs[..index]);
            recipe.linked_with.extend_from_slice(&inputs[index + 1..]);
            recipes.push(recipe);
        }
    }
    recipes
}
