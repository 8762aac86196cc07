//! `Compute#compile` and `#load`, and the launches of their kernels.

use super::prelude::*;
use super::{location, source};
use crate::api::launch::{entry_named, range};
use crate::api::{kernel, program};
use crate::cl::kernel::Args;
use crate::cl::{build_options, includes};
use crate::runtime::launch::{Callee, launch};
use std::ffi::CString;
use std::path::PathBuf;

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?;
        "_compile" => compile / 4,
        "_launch" => launch_named / 7,
        "_relocated" => relocated / 2,
        "local" => local / 2,
    );
    Ok(())
}

/// The log of a build that succeeded, with the user's file and lines.
fn relocated(This(engine): This<Engine>, log: Value, source: Value) -> Result<String> {
    let (log, source) = (values::bytes(log, "the log")?, values::bytes(source, "the source")?);
    Ok(location::relocated(&String::from_utf8_lossy(&log), &source, &engine.queue.context.platform))
}

/// `file` is the absolute path that the source was read from, or nil.
fn compile(
    This(engine): This<Engine>,
    text: Value,
    file: Option<PathBuf>,
    defines: Value,
    options: Value,
) -> Result<Value> {
    let text = program::source_bytes(text)?;
    let mut text = cl::program::without_marks(&text)?.to_vec();
    let mut options =
        optional(options, |options| c_string(options, "options:"))?.unwrap_or_default();
    if let Some(file) = &file {
        let located = source::resolve_includes(&text, file)?;
        text = located.source;
        options = CString::new([located.option.as_bytes(), options.as_bytes()].concat())
            .unwrap_or(options);
    }
    let name = file.as_ref().map_or(&b"source"[..], |file| file.as_os_str().as_encoded_bytes());
    // An included file may have changed since, and only the driver can tell.
    let changeable = !includes::find(&text).is_empty()
        || !build_options::paths(&options.to_string_lossy(), "-include").is_empty();
    let whole = [source::definitions(defines)?, location::line_directive(name), text].concat();
    Ok(object::wrap(if changeable {
        engine.build(&whole, &options)
    } else {
        engine.compiled(whole, options)
    }?))
}

#[allow(clippy::too_many_arguments)]
fn launch_named(
    This(engine): This<Engine>,
    owner: Value,
    name: Value,
    given: RArray,
    global: Value,
    local: Value,
    offset: Value,
    wait_for: Value,
) -> Result<Option<Event>> {
    let (program, mut args) = (get::<Program>(owner)?, Args::new());
    let entry = entry_named(&program, owner, name)?;
    if global.is_nil() {
        raise!(
            exception_arg_error,
            "missing keyword: :global, the number of work-items for kernel {}",
            entry.name
        );
    }
    let (range, mut waits) =
        (range(global, local, offset)?, command::waits(&engine.queue, wait_for)?);
    // The Array keeps these alive, and the pins keep them in place while they are converted.
    let pins: smallvec::SmallVec<[_; 12]> = given.into_iter().map(Pin::new).collect();
    let given: smallvec::SmallVec<[_; 12]> = pins.iter().map(Pin::get).collect();
    kernel::convert_all(&program, &entry, &given, &mut args)?;
    waits.extend(engine.waits()?);
    // Over an empty array there is nothing to do, which OpenCL 1.2 would call an error.
    if range.global.contains(&0) && !command::recording(&engine.queue) {
        return Command::new(&engine.queue, &entry.name, waits)
            .submit(|slots| engine.queue.mark(slots))
            .map(Some);
    }
    launch(&engine.queue, Callee::Named(&program, &entry, &args), &range, waits)
}

/// Local memory as the classic API takes it: `[nil, bytes]`.
fn local(_: Value, name: Value, count: Value) -> Result<RArray> {
    let text = String::from_utf8_lossy(&values::name(name, "the type")?).into_owned();
    let width = cl::scalar::Numeric::parse(&text)
        .map_or_else(|| types::named(name).map(Scalar::size), |numeric| Ok(numeric.size()))?;
    let pair = tuple([nil(), value(shape::size(&shape::read(count)?).saturating_mul(width))]);
    pair.freeze();
    Ok(pair)
}
