//! The ways to launch a kernel. Their options are read here and not in Ruby, so that a launch
//! allocates nothing but its Event.

use super::kernel::{convert_all, wrong_count};
use super::prelude::*;
use crate::cl::kernel::{Args, Entry};
use crate::cl::range::Range;
use crate::runtime::command::Waits;
use crate::runtime::launch::{Callee, launch};
use crate::tables::errors;
use magnus::{RHash, Symbol};

pub fn init() -> Result<()> {
    methods!(vm::class("CommandQueue")?; "enqueue_ndrange_kernel" => enqueue_ndrange / any, "enqueue_task" => enqueue_task / any);
    methods!(vm::class("Kernel")?; "enqueue_with_args" => enqueue_with_args / any);
    let program = vm::class("Program")?;
    program.define_private_method("method_missing", magnus::method!(first_call_by_name, -1))?;
    program.define_private_method("respond_to_missing?", magnus::method!(has_kernel, 2))
}

#[inline(always)]
pub fn range(global: Value, local: Value, offset: Value) -> Result<Range> {
    let (global, rank) = sizes(errors::INVALID_GLOBAL_WORK_SIZE, global, 1, "the global size")?;
    if rank == 0 {
        refuse!(INVALID_WORK_DIMENSION, "the global size is empty; it takes 1 to 3 dimensions");
    }
    let alike = |code, given, pad, name| {
        optional(given, |given| match sizes(code, given, pad, name)? {
            (sizes, own) if own == rank => Ok(sizes),
            (_, own) => Err(cl::Error::new(
                code,
                format!("{name} has {own} dimensions, and the global size {rank}"),
            )
            .into()),
        })
    };
    let local = alike(errors::INVALID_WORK_GROUP_SIZE, local, 1, "the local size")?;
    Ok(Range {
        rank,
        global,
        local,
        offset: alike(errors::INVALID_GLOBAL_OFFSET, offset, 0, "the global offset")?,
        task: false,
    })
}

/// The local size, the offset and the wait list.
#[inline(always)]
fn read_options(options: Value) -> Result<[Value; 3]> {
    if options.is_nil() {
        return Ok([options; 3]);
    }
    let keys =
        [id!("local_work_size"), id!("global_work_offset"), id!("event_wait_list")].map(value);
    let found = RHash::from_value(options).map(|hash| (keys.map(|key| hash.get(key)), hash.len()));
    if found.is_none_or(|(found, count)| found.iter().flatten().count() != count) {
        vm::constant("Options")?.funcall::<_, _, Value>("check", (options, tuple(keys)))?;
    }
    Ok(found.map_or([nil(); 3], |(found, _)| found.map(|value| value.unwrap_or_else(nil))))
}

#[inline(always)]
fn placement(queue: &Queue, global: Value, options: Value) -> Result<(Range, Waits)> {
    let [local, offset, waits] = read_options(options)?;
    Ok((range(global, local, offset)?, command::waits(queue, waits)?))
}

fn enqueue_ndrange(This(queue): This<Queue>, args: &[Value]) -> Result<Option<Event>> {
    let [kernel, global, options] = arguments(args, 2)?;
    let (kernel, (range, waits)) = (get::<Kernel>(kernel)?, placement(&queue, global, options)?);
    launch(&queue, Callee::Object(&kernel, None), &range, waits)
}

fn enqueue_task(This(queue): This<Queue>, args: &[Value]) -> Result<Option<Event>> {
    let [kernel, options] = arguments(args, 1)?;
    let (kernel, (range, waits)) = (get::<Kernel>(kernel)?, placement(&queue, value(1), options)?);
    let range =
        Range { local: Some([1; 3]), task: queue.context.platform.version < (2, 0), ..range };
    launch(&queue, Callee::Object(&kernel, None), &range, waits)
}

/// Reads `(queue, global, *args, options)`.
#[inline(always)]
fn read_call(
    program: &Arc<Program>,
    entry: &Entry,
    call: &[Value],
    args: &mut Args,
) -> Result<(Arc<Queue>, Range, Waits)> {
    let [queue, global, given @ ..] = call else {
        raise!(
            exception_arg_error,
            "kernel {} is called with a queue, a global size and its arguments",
            entry.name
        );
    };
    let queue = get::<Queue>(*queue)?;
    let (given, options) = match given.split_last() {
        Some((last, given)) if RHash::from_value(*last).is_some() => (given, *last),
        _ => (given, nil()),
    };
    if given.len() != entry.params.len() {
        return wrong_count(entry, given.len());
    }
    let (range, waits) = placement(&queue, *global, options)?;
    convert_all(program, entry, given, args)?;
    Ok((queue, range, waits))
}

fn enqueue_with_args(This(kernel): This<Kernel>, call: &[Value]) -> Result<Option<Event>> {
    let mut args = Args::new();
    let (queue, range, waits) = read_call(&kernel.program, &kernel.entry, call, &mut args)?;
    launch(&queue, Callee::Object(&kernel, Some(&args)), &range, waits)
}

/// The kernel that a method's name stands for, or NoMethodError.
#[inline(always)]
pub fn entry_named(program: &Program, receiver: Value, name: Value) -> Result<Arc<Entry>> {
    let Some(symbol) = Symbol::from_value(name) else {
        raise!(exception_arg_error, "no method name given")
    };
    memory::quickly(|| match values::with_name(symbol, |name| program.entry(name)) {
        Err(error)
            if [errors::INVALID_KERNEL_NAME, errors::INVALID_PROGRAM_EXECUTABLE]
                .contains(&error.code()) =>
        {
            Ok(None)
        }
        found => found.map(Some),
    })?
    .map_or_else(|| no_such_kernel(program, receiver, symbol), Ok)
}

#[cold]
fn no_such_kernel<T>(program: &Program, receiver: Value, name: Symbol) -> Result<T> {
    let text = values::with_name(name, |name| String::from_utf8_lossy(name).into_owned());
    let message = format!(
        "undefined method `{text}' for an {}: {}",
        receiver.class(),
        program.why_no_kernel(&text)
    );
    Err(ruby().exception_no_method_error().new_instance((message, name))?.into())
}

/// `method_missing`. It is slow to reach, so a kernel that is called becomes a method of its program.
fn first_call_by_name(this: Value, call: &[Value]) -> Result<Option<Event>> {
    let (name, call) = call.split_first().map_or((nil(), call), |(name, call)| (*name, call));
    let event = call_by_name(this, name, call)?;
    let (owner, name) = (
        RClass::try_convert(this.funcall(id!("singleton_class"), ())?)?,
        Symbol::try_convert(name)?,
    );
    // A private method of that name must go on serving the object's own calls.
    if !this.is_frozen()
        && !owner.funcall::<_, _, bool>(id!("private_method_defined?"), (name,))?
        && !owner.funcall::<_, _, bool>(id!("method_defined?"), (name,))?
    {
        owner.define_method(name, magnus::method!(later_call_by_name, -1))?;
    }
    Ok(event)
}

fn later_call_by_name(this: Value, call: &[Value]) -> Result<Option<Event>> {
    call_by_name(this, vm::current_method_symbol(), call)
}

fn call_by_name(this: Value, name: Value, call: &[Value]) -> Result<Option<Event>> {
    let (program, mut args) = (get::<Program>(this)?, Args::new());
    let entry = entry_named(&program, this, name)?;
    let (queue, range, waits) = read_call(&program, &entry, call, &mut args)?;
    launch(&queue, Callee::Named(&program, &entry, &args), &range, waits)
}

/// Ruby asks this for its own conversions, such as `to_ary`, so it must not raise.
pub fn defines(program: &Program, name: Value) -> Result<bool> {
    let name = values::name(name, "the method's name")?;
    Ok(program.is_built()
        && program
            .kernel_names()
            .is_ok_and(|names| names.iter().any(|each| each.as_bytes() == name)))
}

fn has_kernel(this: Value, name: Value, _private: Value) -> Result<bool> {
    get::<Program>(this).map_or(Ok(false), |program| defines(&program, name))
}
