//! `clBuildProgram` and `clCompileProgram`, with workarounds for drivers. Each call blocks while the compiler runs.

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::raw_handles;
use crate::cl::base::library::{c_list, call, checked};
use crate::cl::base::{Blocking, Explain, HasRaw, Object, Raw, Result, lock, refuse, signals};
use crate::cl::objects::{Context, Device};
use crate::cl::program::{
    NamedHeader, Program, Recipe, build_options, creation, includes, linker, whole_source,
};
use crate::tables::constants::CL_PROGRAM_BUILD_LOG;
use crate::tables::errors::{
    CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_OPERATION,
};
use std::ffi::{CStr, CString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::SystemTime;

/// Added to every build, since converting Ruby numbers to arguments needs the types of the parameters.
const ARG_INFO: &[u8] = b"-cl-kernel-arg-info ";

/// The user's devices and options for a build. An empty device list means all devices.
pub struct BuildRequest {
    pub devices: Vec<Arc<Device>>,
    pub options: CString,
}

impl BuildRequest {
    /// Fails with `code` for malformed options that drivers crash on.
    pub(super) fn check(&self, context: &Context, code: i32) -> Result<()> {
        let options = self.options.to_string_lossy();
        if let Some(option) = build_options::lacking_its_value(&options) {
            refuse!(code, "in the options {options:?}, {option} has no value");
        }
        if context.platform.quirks.crashes_on_open_quotes && build_options::has_open_quote(&options)
        {
            refuse!(code, "in the options {options:?}, a quote is not closed");
        }
        Ok(())
    }

    pub(super) fn options_with_arg_info(&self, context: &Context) -> CString {
        let flag = if context.platform.version >= (1, 2) { ARG_INFO } else { b"" };
        CString::new([flag, self.options.as_bytes()].concat().trim_ascii_end()).unwrap_or_default()
    }

    /// Keeps the user's own options for `build_options`, and returns the devices that they apply to.
    pub(super) fn note_options(&self, program: &Program) -> Result<Vec<Arc<Device>>> {
        let devices =
            if self.devices.is_empty() { program.devices()? } else { self.devices.clone() };
        let options = devices.iter().map(|device| (device.address(), self.options.clone()));
        lock(&program.state).options.extend(options);
        Ok(devices)
    }
}

/// Builds `program`, or with `headers` only compiles it.
pub fn build(
    program: Arc<Program>,
    request: BuildRequest,
    headers: Option<Vec<NamedHeader>>,
) -> impl Blocking<Result<()>> {
    blocking(move || build_now(&program, &request, headers.as_deref()))
}

/// Makes a program of `source`, and builds it.
pub fn build_source(
    context: Arc<Context>,
    source: Vec<u8>,
    request: BuildRequest,
) -> impl Blocking<Result<Arc<Program>>> {
    blocking(move || {
        let program = creation::from_source(&context, std::slice::from_ref(&source))?;
        build_now(&program, &request, None)?;
        Ok(program)
    })
}

fn build_now(
    program: &Program,
    request: &BuildRequest,
    headers: Option<&[NamedHeader]>,
) -> Result<()> {
    let context = &program.context;
    request.check(
        context,
        if headers.is_some() { CL_INVALID_COMPILER_OPTIONS } else { CL_INVALID_BUILD_OPTIONS },
    )?;
    let mut options = request.options_with_arg_info(context);
    if context.platform.quirks.caches_stale_headers {
        options = with_header_digest(program, options);
    }
    match run_compiler(program, request, headers, &options) {
        Err(error)
            if context.platform.quirks.arg_info_breaks_ptxas
                && error.to_string().contains("ptxas") =>
        {
            run_compiler(program, request, headers, &request.options)
        }
        outcome => outcome,
    }
}

/// Appends a `-D` option with a hash of the included headers. Rusticl's cache is keyed by the source and the options
/// alone, and would otherwise miss a change to a header file.
fn with_header_digest(program: &Program, options: CString) -> CString {
    let folders = build_options::paths(&options.to_string_lossy(), "-I");
    let mut digest = DefaultHasher::new();
    match includes::headers(program.compiled_text(), &folders) {
        Some(headers) if headers.is_empty() => return options,
        Some(headers) => headers.iter().for_each(|header| header.text.hash(&mut digest)),
        None => SystemTime::now().hash(&mut digest),
    }
    let define = format!(" -DOPENCL_RUST_HEADERS={}", digest.finish());
    CString::new([options.as_bytes(), define.as_bytes()].concat()).unwrap_or(options)
}

/// Runs the compiler once, and records the recipe. `options` are the request's options plus any that the binding adds.
pub(super) fn run_compiler(
    program: &Program,
    request: &BuildRequest,
    headers: Option<&[NamedHeader]>,
    options: &CStr,
) -> Result<()> {
    let _building = program.begin_build()?;
    let digest = whole_source::text(program.compiled_text(), headers, &request.options)
        .map(|text| whole_source::digest(&text));
    let targets = raw_handles(&program.in_own_order(&request.devices)?);
    let outcome = signals::preserved(|| match headers {
        Some(headers) => call_compile(program, &targets, options, headers),
        // SAFETY: the program and the devices are live.
        None => unsafe {
            checked!(
                clBuildProgram,
                opencl3::program::build_program(program.raw(), &targets, options, None, null_mut())
            )
        },
    });
    if outcome.as_ref().is_err_and(|error| error.code() == CL_INVALID_OPERATION) {
        return outcome.explain(|| {
            "the program cannot be built again while Kernel objects of it exist".into()
        });
    }
    lock(&program.state).last_device_list = request.devices.clone();
    let devices = request.note_options(program)?;
    outcome.explain(|| report(program, &devices, request))?;
    let mut recipes = Vec::new();
    if let (Some(source), Some(device)) = (&program.source, devices.first()) {
        recipes.push(Recipe {
            source: source.as_compiled.clone(),
            options: request.options.clone(),
            headers: headers.map(<[_]>::to_vec),
            linked_with: Vec::new(),
            device: device.clone(),
            digest,
        });
    }
    lock(&program.state).recipes = recipes;
    Ok(())
}

fn call_compile(
    program: &Program,
    targets: &[Raw],
    options: &CStr,
    headers: &[NamedHeader],
) -> Result<()> {
    program.context.platform.require((1, 2), "clCompileProgram")?;
    let names: Vec<_> = headers.iter().map(|header| header.name.as_ptr()).collect();
    let programs: Vec<_> = headers.iter().map(|header| header.program.raw()).collect();
    // SAFETY: every object is live, each list goes with its length, and the texts are C strings.
    unsafe {
        call!(clCompileProgram(
            program.raw(),
            targets.len() as u32,
            c_list(targets),
            options.as_ptr(),
            programs.len() as u32,
            c_list(&programs),
            c_list(&names),
            None,
            null_mut(),
        ))
    }
}

/// Formats a failed build's options and each device's log, for the error message.
pub(super) fn report(program: &Program, devices: &[Arc<Device>], request: &BuildRequest) -> String {
    let mut text = String::new();
    if !request.options.is_empty() {
        text += &format!("with options {:?}, ", request.options);
    }
    text += "the compiler's log follows";
    for device in devices {
        let log = program.handle().build_info(device, CL_PROGRAM_BUILD_LOG).text();
        let log = log.unwrap_or_else(|error| error.to_string());
        text += &format!("\n--- {} ---\n{}", device.name, log.trim());
    }
    text
}

/// Creates a program from the source of `recipe` with `suffix` appended, and builds or compiles it for `devices` with
/// the recipe's options and headers.
pub(super) fn from_recipe(
    context: &Arc<Context>,
    recipe: &Recipe,
    devices: &[Arc<Device>],
    suffix: &str,
) -> Result<Arc<Program>> {
    let program = creation::from_source(context, &[[&recipe.source, suffix.as_bytes()].concat()])?;
    let request = BuildRequest { devices: devices.to_vec(), options: recipe.options.clone() };
    build_now(&program, &request, recipe.headers.as_deref())?;
    Ok(program)
}

/// [`from_recipe`], followed by a link with the recipe's other inputs if the source was only compiled.
pub(super) fn rebuild(
    context: &Arc<Context>,
    recipe: &Recipe,
    devices: &[Arc<Device>],
    suffix: &str,
) -> Result<Arc<Program>> {
    let program = from_recipe(context, recipe, devices, suffix)?;
    if recipe.headers.is_none() {
        return Ok(program);
    }
    let inputs = [&[program], &recipe.linked_with[..]].concat();
    linker::link_now(
        context,
        &inputs,
        &BuildRequest { devices: devices.to_vec(), options: CString::default() },
    )
}
