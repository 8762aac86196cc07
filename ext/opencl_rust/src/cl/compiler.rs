//! Building, compiling and linking. Each blocks for as long as the compiler runs.

use super::Error;
use super::info::{self, source};
use super::{
    Context, Device, Driver, Explain, Handle, Object, Program, Raw, Result, build_options,
    includes, list, lock, signals,
};
use crate::tables::constants::*;
use crate::tables::errors::{
    INVALID_BUILD_OPTIONS, INVALID_COMPILER_OPTIONS, INVALID_LINKER_OPTIONS, LINK_PROGRAM_FAILURE,
};
use std::ffi::CString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::SystemTime;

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
    /// When the compiler began.
    started: SystemTime,
}

impl Recipe {
    /// Builds the source again with `suffix` after it, for `devices`.
    pub fn rebuild_with(
        &self,
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        suffix: &str,
    ) -> Result<Arc<Program>> {
        let program = Program::from_source(context, &[[&self.source, suffix.as_bytes()].concat()])?;
        let request = |options| Request { devices: devices.to_vec(), options };
        translate(&program, &request(self.options.clone()), self.headers.as_ref())?;
        if self.headers.is_none() {
            return Ok(program);
        }
        let inputs: Vec<_> =
            std::iter::once(program).chain(self.partners.iter().cloned()).collect();
        link(context, &inputs, &request(CString::default()))
    }

    pub fn mentions(&self, word: &str) -> bool {
        mentions(&self.source, word)
    }

    /// The source and its headers, joined. `None` if building it again might give other code: a header
    /// file has changed since, or there is no telling.
    pub fn unchanged_text(&self) -> Option<Vec<u8>> {
        let options = self.options.to_string_lossy();
        if !build_options::paths(&options, "-include").is_empty() {
            return None;
        }
        let mut text = self.source.to_vec();
        for (_, header) in self.headers.iter().flatten() {
            text.push(b'\n');
            text.extend(header.compiled.as_deref()?);
        }
        for header in includes::headers(&text, &build_options::paths(&options, "-I"))? {
            if header.path.metadata().ok()?.modified().ok()? >= self.started {
                return None;
            }
            text.push(b'\n');
            text.extend(header.text);
        }
        Some(text)
    }
}

pub fn mentions(source: &[u8], word: &str) -> bool {
    !word.is_empty() && source.windows(word.len()).any(|window| window == word.as_bytes())
}

impl Request {
    /// Refuses, under `code`, the options that drivers crash on.
    fn check(&self, context: &Context, code: i32) -> Result<()> {
        let options = self.options.to_string_lossy();
        let fault = if let Some(option) = build_options::lacking_its_value(&options) {
            format!("{option} has no value")
        } else if context.platform.driver == Driver::Rusticl
            && build_options::has_open_quote(&options)
        {
            "a quote is not closed".into()
        } else {
            return Ok(());
        };
        Err(Error::new(code, format!("in the options {options:?}, {fault}")))
    }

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
    let code = if headers.is_some() { INVALID_COMPILER_OPTIONS } else { INVALID_BUILD_OPTIONS };
    request.check(&program.context, code)?;
    let mut options = request.with_arg_info(&program.context);
    if program.context.platform.driver == Driver::Rusticl {
        options = with_header_digest(program, options);
    }
    match run_compiler(program, request, headers, options) {
        Err(error)
            if chokes_on_arg_info(&program.context) && error.to_string().contains("ptxas") =>
        {
            run_compiler(program, request, headers, request.options.clone())
        }
        outcome => outcome,
    }
}

/// Rusticl's cache looks at the source and the options alone, and so misses a change to a header file.
/// This adds an option that changes with those files.
fn with_header_digest(program: &Program, options: CString) -> CString {
    let text = options.to_string_lossy();
    let source = program.compiled.as_deref().unwrap_or_default();
    let mut digest = DefaultHasher::new();
    match includes::headers(source, &build_options::paths(&text, "-I")) {
        Some(headers) if headers.is_empty() => return options,
        Some(headers) => headers.iter().for_each(|header| header.text.hash(&mut digest)),
        None => SystemTime::now().hash(&mut digest),
    }
    let define = format!(" -DOPENCL_RUST_HEADERS={}", digest.finish());
    CString::new([options.as_bytes(), define.as_bytes()].concat()).unwrap_or(options)
}

/// Asked for argument info on a kernel with no parameters, NVIDIA's compiler writes what its own
/// assembler refuses. Such a program does without.
fn chokes_on_arg_info(context: &Context) -> bool {
    context.platform.driver == Driver::Nvidia
}

pub fn link(
    context: &Arc<Context>,
    inputs: &[Arc<Program>],
    request: &Request,
) -> Result<Arc<Program>> {
    request.check(context, INVALID_LINKER_OPTIONS)?;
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
    let started = SystemTime::now();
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
        started,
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
    let options = match context.platform.driver == Driver::Pocl {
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
