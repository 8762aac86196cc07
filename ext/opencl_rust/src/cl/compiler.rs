//! Building, compiling and linking. Each blocks for as long as the compiler runs.

use super::info::{self, source};
use super::{Context, Device, Explain, Handle, Object, Program, Raw, Result, list, lock, signals};
use crate::tables::constants::*;
use crate::tables::errors::LINK_PROGRAM_FAILURE;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// Added to every build, since plain arguments need the types of parameters.
const ARG_INFO: &[u8] = b"-cl-kernel-arg-info ";

pub type Headers = Vec<(CString, Arc<Program>)>;

/// What the user asked of the compiler. No devices means all.
pub struct Request {
    pub devices: Vec<Arc<Device>>,
    pub options: CString,
}

/// How a source was compiled, so that it can be done again with more text after it.
#[derive(Clone)]
pub struct Recipe {
    source: Arc<[u8]>,
    options: CString,
    /// Present if it was compiled and not built.
    headers: Option<Headers>,
    /// The programs that it was then linked with.
    partners: Vec<Arc<Program>>,
    pub device: Arc<Device>,
}

impl Recipe {
    pub fn rebuild_with(&self, context: &Arc<Context>, suffix: &str) -> Result<Arc<Program>> {
        let program = Program::from_source(context, &[[&self.source, suffix.as_bytes()].concat()])?;
        let request = |options| Request { devices: vec![self.device.clone()], options };
        translate(&program, &request(self.options.clone()), self.headers.as_ref())?;
        if self.headers.is_none() {
            return Ok(program);
        }
        let inputs: Vec<_> =
            std::iter::once(program).chain(self.partners.iter().cloned()).collect();
        link(context, &inputs, &request(CString::default()))
    }

    pub fn mentions(&self, word: &str) -> bool {
        !word.is_empty() && self.source.windows(word.len()).any(|window| window == word.as_bytes())
    }
}

impl Request {
    fn raw_devices(&self) -> Vec<Raw> {
        self.devices.iter().map(|device| device.raw()).collect()
    }

    fn with_arg_info(&self, context: &Context) -> CString {
        let flag = if context.platform.version >= (1, 2) { ARG_INFO } else { b"" };
        CString::new([flag, self.options.as_bytes()].concat().trim_ascii_end()).unwrap_or_default()
    }

    /// Keeps the user's own options for `build_options`, and returns the devices that they apply to.
    fn file_under(&self, program: &Program) -> Result<Vec<Arc<Device>>> {
        let devices =
            if self.devices.is_empty() { program.devices()? } else { self.devices.clone() };
        let options = devices.iter().map(|device| (device.raw() as usize, self.options.clone()));
        lock(&program.state).options.extend(options);
        Ok(devices)
    }
}

/// Builds `program`, or with `headers` only compiles it.
pub fn translate(program: &Program, request: &Request, headers: Option<&Headers>) -> Result<()> {
    match run_compiler(program, request, headers, request.with_arg_info(&program.context)) {
        Err(error)
            if chokes_on_arg_info(&program.context) && error.to_string().contains("ptxas") =>
        {
            run_compiler(program, request, headers, request.options.clone())
        }
        outcome => outcome,
    }
}

/// Asked for argument info on a kernel with no parameters, NVIDIA's compiler writes what its own
/// assembler refuses. Such a program does without.
fn chokes_on_arg_info(context: &Context) -> bool {
    context.platform.name.starts_with("NVIDIA")
}

pub fn link(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &Request,
) -> Result<Arc<Program>> {
    match run_linker(context, inputs, request) {
        Err(error) if chokes_on_arg_info(context) && error.code() == LINK_PROGRAM_FAILURE => {
            for input in inputs.iter().filter(|input| input.compiled.is_some()) {
                let Some(recipe) = lock(&input.state).recipes.first().cloned() else { continue };
                let again =
                    Request { devices: request.devices.clone(), options: recipe.options.clone() };
                run_compiler(input, &again, recipe.headers.as_ref(), recipe.options)?;
            }
            run_linker(context, inputs, request)
        }
        outcome => outcome,
    }
}

fn run_compiler(
    program: &Program,
    request: &Request,
    headers: Option<&Headers>,
    options: CString,
) -> Result<()> {
    let _building = program.begin_build()?;
    let (raw, targets) = (program.raw(), request.raw_devices());
    let count = targets.len() as u32;
    let outcome = signals::preserved(|| match headers {
        None => {
            call!(clBuildProgram(raw, count, list(&targets), options.as_ptr(), None, null_mut()))
        }
        Some(headers) => {
            program.context.platform.require((1, 2), "clCompileProgram")?;
            let (names, inputs): (Vec<_>, Vec<_>) =
                headers.iter().map(|(name, header)| (name.as_ptr(), header.raw())).unzip();
            call!(clCompileProgram(
                raw,
                count,
                list(&targets),
                options.as_ptr(),
                inputs.len() as u32,
                list(&inputs),
                list(&names),
                None,
                null_mut(),
            ))
        }
    });
    if outcome.as_ref().is_err_and(|error| error.code() == crate::tables::errors::INVALID_OPERATION)
    {
        return outcome.explain(|| {
            "the program cannot be built again while Kernel objects of it exist".into()
        });
    }
    let devices = request.file_under(program)?;
    outcome.explain(|| report(program, &devices, request))?;
    let recipe = |(source, device): (&Arc<[u8]>, &Arc<Device>)| Recipe {
        source: source.clone(),
        options: request.options.clone(),
        headers: headers.cloned(),
        partners: Vec::new(),
        device: device.clone(),
    };
    lock(&program.state).recipes =
        program.compiled.as_ref().zip(devices.first()).map(recipe).into_iter().collect();
    Ok(())
}

fn run_linker(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &Request,
) -> Result<Arc<Program>> {
    context.platform.require((1, 2), "clLinkProgram")?;
    let (targets, raws) =
        (request.raw_devices(), inputs.iter().map(|input| input.raw()).collect::<Vec<_>>());
    // PoCL keeps argument info through a link only when the options are NULL or ask for it.
    let options = match context.platform.name.contains("Portable Computing Language") {
        true => request.with_arg_info(context),
        false => request.options.clone(),
    };
    let options = if request.options.is_empty() { null() } else { options.as_ptr() };
    let mut status = 0;
    let made = signals::preserved(|| {
        invoke!(clLinkProgram(
            context.raw(),
            targets.len() as u32,
            list(&targets),
            options,
            raws.len() as u32,
            list(&raws),
            None,
            null_mut(),
            &raw mut status,
        ))
    })?;
    // A failed link may still give a program, which holds the log.
    let usable = [SUCCESS, LINK_PROGRAM_FAILURE].contains(&status);
    let program = Handle::adopt(if usable { made } else { null_mut() })
        .map(|made| Program::new(made, context));
    super::status::check(status, "clLinkProgram").explain(|| match &program {
        Ok(program) => report(program, &program.devices().unwrap_or_default(), request),
        Err(_) => format!(
            "{} programs, options {:?}; the driver gave no log",
            inputs.len(),
            request.options
        ),
    })?;
    let program = program?;
    request.file_under(&program)?;
    let mut recipes = Vec::new();
    for (place, input) in inputs.iter().enumerate() {
        let others = || inputs.iter().enumerate().filter(|(other, _)| *other != place);
        recipes.extend(lock(&input.state).recipes.iter().cloned().map(|mut recipe| {
            recipe.partners.extend(others().map(|(_, other)| other.clone()));
            recipe
        }));
    }
    lock(&program.state).recipes = recipes;
    Ok(program)
}

/// The options and each device's log.
fn report(program: &Program, devices: &[Arc<Device>], request: &Request) -> String {
    let mut text = match request.options.is_empty() {
        true => "the compiler's log follows".into(),
        false => format!("with options {:?}, the compiler's log follows", request.options),
    };
    for device in devices {
        let log = info::text(source!(clGetProgramBuildInfo(
            program.raw(),
            device.raw(),
            PROGRAM_BUILD_LOG
        )));
        let log = log.unwrap_or_else(|error| error.to_string());
        text += &format!("\n--- {} ---\n{}", device.name, log.trim());
    }
    text
}
