//! The classic ways to launch a kernel. Their options are read here and not in Ruby, so that a launch allocates no Ruby
//! object but its Event.
//!
//! ```text
//! queue.enqueue_ndrange_kernel(kernel, [n])    with the arguments that were set on the kernel
//! kernel.enqueue_with_args(queue, [n], x, y)   sets the arguments first, and the kernel keeps them
//! program.saxpy(queue, [n], x, y)              a launch by name, which keeps no argument
//! ```

use crate::api::convert::{self, Sizes, arguments};
use crate::api::kernel;
use crate::cl::base::refuse;
use crate::cl::memory::Triple;
use crate::cl::program::{ArgList, BareKernel, Callee, Kernel, Program, Range};
use crate::cl::queue::{Enqueued, Queue};
use crate::runtime::launch::launch;
use crate::runtime::objects::get;
use crate::runtime::{Submission, This, Usage, Waits, memory, submission};
use crate::tables::errors::{
    CL_INVALID_GLOBAL_OFFSET, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_KERNEL_NAME,
    CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_WORK_DIMENSION, CL_INVALID_WORK_GROUP_SIZE,
};
use crate::vm::base::{id, raise};
use crate::vm::values::{self, optional, to_ruby, tuple};
use crate::vm::{self, Result, methods, nil, ruby};
use magnus::prelude::*;
use magnus::{RClass, RHash, Symbol, Value};
use std::sync::Arc;

pub fn init() -> Result<()> {
    methods!(vm::class("CommandQueue")?; "enqueue_ndrange_kernel" => enqueue_ndrange_kernel / any, "enqueue_task" => enqueue_task / any);
    methods!(vm::class("Kernel")?; "enqueue_with_args" => enqueue_with_args / any);
    let program = vm::class("Program")?;
    program.define_private_method("method_missing", magnus::method!(method_missing, -1))?;
    program.define_private_method("respond_to_missing?", magnus::method!(respond_to_missing, 2))
}

/// The options of every launch. Each is nil if it was not given.
struct LaunchOptions {
    local_work_size: Value,
    global_work_offset: Value,
    event_wait_list: Value,
}

impl LaunchOptions {
    #[inline]
    fn read(options: Value) -> Result<Self> {
        if options.is_nil() {
            return Ok(Self {
                local_work_size: options,
                global_work_offset: options,
                event_wait_list: options,
            });
        }
        let keys = [
            to_ruby(id!("local_work_size")),
            to_ruby(id!("global_work_offset")),
            to_ruby(id!("event_wait_list")),
        ];
        let hash = RHash::from_value(options);
        let found = keys.map(|key| hash.and_then(|hash| hash.get(key)));
        // The Ruby layer raises if the options are not a Hash, and warns of any unknown key.
        if hash.is_none_or(|hash| hash.len() != found.iter().flatten().count()) {
            let _: Value = vm::constant("Options")?.funcall("check", (options, tuple(keys)))?;
        }
        let [local_work_size, global_work_offset, event_wait_list] =
            found.map(|value| value.unwrap_or(nil()));
        Ok(Self { local_work_size, global_work_offset, event_wait_list })
    }

    #[inline]
    fn range(&self, global_work_size: Value) -> Result<Range> {
        read_range(global_work_size, self.local_work_size, self.global_work_offset)
    }
}

/// Reads the NDRange of a launch. The local size and the offset may be nil.
#[inline(always)]
pub fn read_range(global: Value, local: Value, offset: Value) -> Result<Range> {
    let Sizes { padded: global, rank } =
        convert::sizes(CL_INVALID_GLOBAL_WORK_SIZE, global, 1, "the global size")?;
    if rank == 0 {
        refuse!(CL_INVALID_WORK_DIMENSION, "the global size is empty; it takes 1 to 3 dimensions");
    }
    let local = optional(local, |local| {
        sizes_of_rank(rank, CL_INVALID_WORK_GROUP_SIZE, local, 1, "the local size")
    })?;
    let offset = optional(offset, |offset| {
        sizes_of_rank(rank, CL_INVALID_GLOBAL_OFFSET, offset, 0, "the global offset")
    })?;
    Ok(Range { rank, global, local, offset, is_task: false })
}

/// Reads sizes that must have as many dimensions as the global size.
fn sizes_of_rank(rank: usize, code: i32, given: Value, pad: usize, name: &str) -> Result<Triple> {
    let sizes = convert::sizes(code, given, pad, name)?;
    if sizes.rank != rank {
        refuse!(code, "{name} has {} dimensions, and the global size {rank}", sizes.rank);
    }
    Ok(sizes.padded)
}

/// `enqueue_ndrange_kernel(kernel, global_work_size, local_work_size:, global_work_offset:, event_wait_list:)`
fn enqueue_ndrange_kernel(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [kernel, global_work_size, options] = arguments(args, 2)?;
    let kernel = get::<Kernel>(kernel)?;
    let options = LaunchOptions::read(options)?;
    let range = options.range(global_work_size)?;
    launch(
        Submission::after(&queue, options.event_wait_list)?,
        Callee::Own { kernel: &kernel, new_args: None },
        &range,
    )
}

/// `enqueue_task(kernel, event_wait_list:)`
fn enqueue_task(This(queue): This<Queue>, args: &[Value]) -> Result<Enqueued> {
    let [kernel, options] = arguments(args, 1)?;
    let kernel = get::<Kernel>(kernel)?;
    let options = LaunchOptions::read(options)?;
    let is_task = queue.context.platform.version < (2, 0);
    let range = Range { local: Some([1; 3]), is_task, ..options.range(to_ruby(1))? };
    launch(
        Submission::after(&queue, options.event_wait_list)?,
        Callee::Own { kernel: &kernel, new_args: None },
        &range,
    )
}

/// What a call of the form `(queue, global_work_size, *args, options)` gives, apart from the kernel's arguments.
struct LaunchCall {
    queue: Arc<Queue>,
    range: Range,
    waits: Waits,
}

/// Reads such a call, and converts the kernel's arguments into `args`.
#[inline(always)]
fn read_call(
    program: &Arc<Program>,
    bare: &BareKernel,
    call: &[Value],
    const_usage: Usage,
    args: &mut ArgList,
) -> Result<LaunchCall> {
    let [queue, global_work_size, rest @ ..] = call else {
        raise!(
            exception_arg_error,
            "kernel {} is called with a queue, a global size and its arguments",
            bare.name
        );
    };
    let queue = get::<Queue>(*queue)?;
    let (options, given) = match rest.split_last() {
        Some((last, given)) if RHash::from_value(*last).is_some() => (*last, given),
        _ => (nil(), rest),
    };
    kernel::must_have_count(bare, given.len())?;
    let options = LaunchOptions::read(options)?;
    let range = options.range(*global_work_size)?;
    let waits = submission::read_waits(&queue, options.event_wait_list)?;
    kernel::convert_all(program, bare, given, const_usage, args)?;
    Ok(LaunchCall { queue, range, waits })
}

/// `enqueue_with_args(queue, global_work_size, *args, options)`
fn enqueue_with_args(This(kernel): This<Kernel>, call: &[Value]) -> Result<Enqueued> {
    let mut args = ArgList::new();
    let LaunchCall { queue, range, waits } =
        read_call(&kernel.program, &kernel.bare, call, Usage::Keeps, &mut args)?;
    launch(
        Submission::new(&queue, waits),
        Callee::Own { kernel: &kernel, new_args: Some(&args) },
        &range,
    )
}

/// The program's kernel that has the method's `name`. Raises NoMethodError for `receiver` if there is none.
#[inline]
pub fn kernel_named(program: &Program, receiver: Value, name: Value) -> Result<Arc<BareKernel>> {
    let Some(name) = Symbol::from_value(name) else {
        raise!(exception_arg_error, "no method name given");
    };
    match memory::retry_if_out_of_memory(|| {
        Ok(values::with_name(name, |name| program.shared_kernel(name)))
    })? {
        Ok(kernel) => Ok(kernel),
        Err(error)
            if [CL_INVALID_KERNEL_NAME, CL_INVALID_PROGRAM_EXECUTABLE].contains(&error.code()) =>
        {
            no_such_kernel(program, receiver, name)
        }
        Err(error) => Err(error.into()),
    }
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

/// `Program#method_missing`, which launches a kernel by name. Ruby is slow to reach `method_missing`, so the first call
/// also defines a singleton method for the kernel.
fn method_missing(this: Value, args: &[Value]) -> Result<Value> {
    let name = args.first().copied().unwrap_or(nil());
    let call = args.get(1..).unwrap_or_default();
    kernel_named(&*get(this)?, this, name)?;
    let name = Symbol::try_convert(name)?;
    let owner: RClass = this.funcall(id!("singleton_class"), ())?;
    // A private method of that name must go on serving the object's own calls.
    let is_taken = owner.funcall(id!("private_method_defined?"), (name,))?
        || owner.funcall(id!("method_defined?"), (name,))?;
    if !is_taken && !this.is_frozen() {
        owner.define_method(name, magnus::method!(kernel_method, -1))?;
    }
    // The new method is not called through Ruby here. That would leave it in a global method cache, which keeps the
    // program alive.
    call_by_name(this, name.as_value(), call).map(to_ruby)
}

/// The body of every method that is named after a kernel.
fn kernel_method(this: Value, call: &[Value]) -> Result<Enqueued> {
    call_by_name(this, vm::current_method_symbol(), call)
}

fn call_by_name(this: Value, name: Value, call: &[Value]) -> Result<Enqueued> {
    let program = get::<Program>(this)?;
    let kernel = kernel_named(&program, this, name)?;
    let mut args = ArgList::new();
    let LaunchCall { queue, range, waits } =
        read_call(&program, &kernel, call, Usage::Reads, &mut args)?;
    launch(
        Submission::new(&queue, waits),
        Callee::Shared { program: &program, kernel: &kernel, args: &args },
        &range,
    )
}

/// Ruby also asks this for implicit conversions such as `to_ary`, so a released or unbuilt program answers false and
/// does not raise.
fn respond_to_missing(this: Value, name: Value, _include_private: Value) -> Result<bool> {
    let Ok(program) = get::<Program>(this) else { return Ok(false) };
    let name = values::name(name, "the method's name")?;
    Ok(program.is_built()
        && program
            .kernel_names()
            .is_ok_and(|names| names.iter().any(|each| each.as_bytes() == name)))
}
