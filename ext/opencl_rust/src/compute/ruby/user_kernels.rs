//! The native part of `Compute#compile` and `#load`, and the launches of the user's kernels that they build.

use crate::api::convert::c_string;
use crate::api::launch::{kernel_named, read_range};
use crate::api::{kernel, program};
use crate::cl::base::Numeric;
use crate::cl::program::{ArgList, Callee, Program, build_options, creation, includes};
use crate::cl::queue::{Enqueued, ordering};
use crate::compute::arrays::Engine;
use crate::compute::codegen::location;
use crate::compute::model::{DType, shape};
use crate::compute::ruby::{read, user_source};
use crate::runtime::launch::launch;
use crate::runtime::objects::get;
use crate::runtime::submission::read_waits;
use crate::runtime::{Submission, Usage, recorder};
use crate::vm::base::raise;
use crate::vm::values::{self, optional, to_ruby, tuple};
use crate::vm::{Local, Pin, Result, natives, nil, object};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::ffi::CString;
use std::path::PathBuf;

pub fn init() -> Result<()> {
    natives!(
        "compile" => compile / 6,
        "launch" => launch_named / 8,
        "relocate_log" => relocate_log / 3,
        "local_memory" => local_memory / 3,
    );
    Ok(())
}

/// Rewrites the log of a successful build, so that its messages name the user's file and line numbers.
fn relocate_log(Local(engine): Local<Engine>, log: Value, source: Value) -> Result<String> {
    let (log, source) = (values::bytes(log, "the log")?, values::bytes(source, "the source")?);
    Ok(location::relocated(&String::from_utf8_lossy(&log), &source, &engine.queue.context.platform))
}

/// Builds a user's source, and returns the Program. `file` is the absolute path that the source was read from, or nil.
/// `declarations` are the definitions of structs, which go before the defines and the source.
fn compile(
    Local(engine): Local<Engine>,
    text: Value,
    file: Option<PathBuf>,
    declarations: String,
    defines: Value,
    options: Value,
) -> Result<Value> {
    let text = program::source_bytes(text)?;
    let mut text = creation::strip_bom_and_nuls(&text)?.to_vec();
    let mut options =
        optional(options, |options| c_string(options, "options:"))?.unwrap_or_default();
    if let Some(file) = &file {
        let located = user_source::resolve_includes(&text, file)?;
        text = located.source;
        options = CString::new([located.option.as_bytes(), options.as_bytes()].concat())
            .unwrap_or(options);
    }
    let name = file.as_ref().map_or(&b"source"[..], |file| file.as_os_str().as_encoded_bytes());
    // An included file may have changed since an earlier build, and only the driver can tell. So a source with includes
    // bypasses the cache of programs.
    let has_includes = !includes::find(&text).is_empty()
        || !build_options::paths(&options.to_string_lossy(), "-include").is_empty();
    let full_source = [
        declarations.into_bytes(),
        user_source::definitions(defines)?,
        location::line_directive(name),
        text,
    ]
    .concat();
    Ok(object::wrap(if has_includes {
        engine.compiler.build(&full_source, &options)
    } else {
        engine.compiler.user_program(full_source, options)
    }?))
}

/// Launches the kernel `name` of the Program `owner` on the Compute's queue, with the arguments `given`.
#[allow(clippy::too_many_arguments)]
fn launch_named(
    Local(engine): Local<Engine>,
    owner: Value,
    name: Value,
    given: RArray,
    global: Value,
    local: Value,
    offset: Value,
    wait_for: Value,
) -> Result<Enqueued> {
    let (program, mut args) = (get::<Program>(owner)?, ArgList::new());
    let entry = kernel_named(&program, owner, name)?;
    if global.is_nil() {
        raise!(
            exception_arg_error,
            "missing keyword: :global, the number of work-items for kernel {}",
            entry.name
        );
    }
    let range = read_range(global, local, offset)?;
    let mut waits = read_waits(&engine.queue, wait_for)?;
    // The Array keeps the arguments alive, and the pins keep compaction from moving them while they are converted.
    let pins: smallvec::SmallVec<[_; 12]> = given.into_iter().map(Pin::new).collect();
    let given: smallvec::SmallVec<[_; 12]> = pins.iter().map(Pin::get).collect();
    kernel::convert_all(&program, &entry, &given, Usage::Reads, &mut args)?;
    let is_in_order = engine.queue.in_order;
    if recorder::is_recording(&engine.queue) {
        recorder::edit(&engine.queue, |open| open.script.follows_queue |= !is_in_order);
    } else {
        waits.extend(engine.waits()?);
    }
    let submission = Submission::new(&engine.queue, waits);
    // An empty range has no work, but OpenCL 1.2 would call its launch an error. A marker provides the Event.
    if range.global.contains(&0) && !recorder::is_recording(&engine.queue) {
        return submission.submit(&ordering::marker_named(&entry.name));
    }
    let callee = Callee::Shared { program: &program, kernel: &entry, args: &args };
    launch(submission, callee, &range)
}

/// `gpu.local(type, count)`: an argument for local memory, in the classic API's form `[nil, bytes]`.
fn local_memory(_: Value, name: Value, count: Value) -> Result<RArray> {
    let text = String::from_utf8_lossy(&values::name(name, "the type")?).into_owned();
    let width = Numeric::parse(&text)
        .map_or_else(|| read::element_type(name).map(DType::size), |numeric| Ok(numeric.size()))?;
    let pair = tuple([nil(), to_ruby(shape::size(&read::shape(count)?).saturating_mul(width))]);
    pair.freeze();
    Ok(pair)
}
