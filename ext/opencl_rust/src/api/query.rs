//! Defines a Ruby method for each row of the query tables in `tables/queries`. One native function serves a whole
//! table, and finds its row by the name that it was called under.
//!
//! ```text
//! device.max_compute_units -> that row of DEVICE -> clGetDeviceInfo(CL_DEVICE_MAX_COMPUTE_UNITS) -> Integer
//! ```
//!
//! The `ask_*` functions handle the tables that need another C function, or an answer that differs from the driver's.

use crate::api::convert::{arguments, devices_of, enum_instance};
use crate::api::query_answer::QueryMethod;
use crate::api::{kernel, kernel_info};
use crate::cl::base::{Explain, Object, library};
use crate::cl::memory::{Mem, MemClass, gl, shared_memory};
use crate::cl::objects::{
    Accelerators, Context, Device, ExtensionKind, ExtensionObject, Feature, Platform, Sampler,
    Semaphores,
};
use crate::cl::program::{Kernel, Program};
use crate::cl::queue::{self, Queue, QueueSource};
use crate::runtime::objects::{self, get};
use crate::runtime::{HostMemory, Releasable};
use crate::tables::constants::{
    CL_BUILD_IN_PROGRESS, CL_BUILD_NONE, CL_EVENT_COMMAND_QUEUE, CL_EVENT_COMMAND_TYPE,
    CL_IMAGE_BUFFER, CL_KERNEL_FUNCTION_NAME, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_SIZE,
    CL_PROFILING_COMMAND_COMPLETE, CL_PROFILING_COMMAND_END, CL_PROGRAM_BINARY_SIZES,
    CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_STATUS,
};
use crate::tables::queries::{self, Query, ResultType};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, given, to_ruby, tuple};
use crate::vm::{self, Result, define, object, ruby};
use magnus::Value;
use magnus::rb_sys::AsRawId;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// The methods of one table, by the IDs of their names.
type MethodsByName = OnceLock<FxHashMap<rb_sys::ID, QueryMethod>>;

/// Defines the methods of each table, from lines of the form `TABLE on "Class", arity: function`. The function gets the
/// receiver, the row and, for the arity `any`, the method's arguments.
macro_rules! tables {
    ($($table:ident on $class:literal, $arity:tt: $ask:expr;)*) => {$({
        static ROWS: MethodsByName = OnceLock::new();
        let class = vm::class($class)?;
        let mut rows = FxHashMap::default();
        for (name, row) in methods_of(queries::$table) {
            rows.insert(ruby().intern(&name).as_raw(), row);
            tables!(@define class, &name, $arity, $ask);
        }
        ROWS.get_or_init(|| rows);
    })*};
    (@define $class:ident, $name:expr, 0, $ask:expr) => {{
        fn method(this: Value) -> Result<Value> {
            $ask(this, current_row(&ROWS)?)
        }
        define::define_method($class, $name, magnus::method!(method, 0))?
    }};
    (@define $class:ident, $name:expr, any, $ask:expr) => {{
        fn method(this: Value, args: &[Value]) -> Result<Value> {
            $ask(this, current_row(&ROWS)?, args)
        }
        define::define_method($class, $name, magnus::method!(method, -1))?
    }};
}

/// The function for a table that the object's `clGet*Info` answers directly.
macro_rules! ask_object_info {
    ($type:ty) => {
        |this, row: QueryMethod| {
            // A plain number is read while the payload is only borrowed, which saves cloning its `Arc`.
            match objects::with(this, |asked: &Arc<$type>| {
                row.read_number(&asked.handle().info(row.param()))
            })? {
                Some(number) => Ok(row.wrap_number(number?)),
                None => row.answer(&get::<$type>(this)?.handle().info(row.param())),
            }
        }
    };
}

pub fn init() -> Result<()> {
    tables! {
        PLATFORM on "Platform", 0: ask_object_info!(Platform);
        DEVICE on "Device", 0: ask_object_info!(Device);
        CONTEXT on "Context", 0: ask_object_info!(Context);
        QUEUE on "CommandQueue", 0: ask_object_info!(Queue);
        MEM on "Mem", 0: ask_mem;
        GL_TEXTURE on "Mem", 0: ask_gl_texture;
        IMAGE on "Image", 0: ask_image;
        PIPE on "Pipe", 0: ask_pipe;
        SAMPLER on "Sampler", 0: ask_object_info!(Sampler);
        PROGRAM on "Program", 0: ask_program;
        PROGRAM_BUILD on "Program", any: ask_build;
        KERNEL on "Kernel", 0: ask_kernel;
        KERNEL_WORK_GROUP on "Kernel", any: ask_work_group;
        KERNEL_ARG on "Kernel::Arg", 0: ask_kernel_arg;
        EVENT on "Event", 0: ask_event;
        PROFILING on "Event", 0: ask_profiling;
        ACCELERATOR on "AcceleratorINTEL", 0: ask_extension_object::<Accelerators>;
        SEMAPHORE on "SemaphoreKHR", 0: ask_extension_object::<Semaphores>;
        USM_ALLOCATION on "Context", any: ask_usm_allocation;
    }
    Ok(())
}

/// The name and the row of each method of a table. A boolean query has two methods, with and without `?`.
fn methods_of(table: &'static [Query]) -> Vec<(String, QueryMethod)> {
    let mut methods = Vec::new();
    for query in table {
        methods.push((query.name().into(), QueryMethod { query, is_predicate: false }));
        if matches!(query.result_type(), ResultType::Bool | ResultType::AnyBit) {
            methods.push((format!("{}?", query.name()), QueryMethod { query, is_predicate: true }));
        }
    }
    methods
}

/// The row for the name of the Ruby method that is running.
#[inline]
fn current_row(rows: &MethodsByName) -> Result<QueryMethod> {
    match rows.get().and_then(|rows| rows.get(&vm::current_method())) {
        Some(row) => Ok(*row),
        None => raise!(
            exception_not_imp_error,
            "a query was copied under another name; use alias_method"
        ),
    }
}

fn ask_gl_texture(this: Value, row: QueryMethod) -> Result<Value> {
    row.answer(&gl::texture_info(&*get(this)?, row.param())?)
}

/// Answers a query of a Mem. The pooled buffer behind an exported array may be larger than the array, so the size is
/// the array's and not the driver's. A parent is returned as the object that the gem already holds, since it may be an
/// export whose references an array counts.
fn ask_mem(this: Value, row: QueryMethod) -> Result<Value> {
    if row.param() == CL_MEM_SIZE
        && let Some(size) =
            objects::with(this, |mem: &Arc<Mem>| mem.is_export().then_some(mem.size))?
    {
        return Ok(to_ruby(size));
    }
    if row.param() == CL_MEM_ASSOCIATED_MEMOBJECT
        && let Some(parent) = get::<Mem>(this)?.parent.clone()
    {
        return Ok(object::wrap(parent));
    }
    ask_object_info!(Mem)(this, row)
}

fn ask_image(this: Value, row: QueryMethod) -> Result<Value> {
    let image = objects::mem(this, MemClass::Image)?;
    match image.parent.clone().filter(|parent| parent.class == MemClass::Buffer) {
        Some(buffer) if row.param() == CL_IMAGE_BUFFER => Ok(objects::wrap_mem(buffer)),
        _ => row.answer(&image.image_info(row.param())),
    }
}

fn ask_pipe(this: Value, row: QueryMethod) -> Result<Value> {
    row.answer(&objects::mem(this, MemClass::Pipe)?.pipe_info(row.param()))
}

fn ask_program(this: Value, row: QueryMethod) -> Result<Value> {
    let program = get::<Program>(this)?;
    program.must_be_idle()?;
    let info = program.handle().info(row.param());
    if row.param() == CL_PROGRAM_BINARY_SIZES {
        return values::array(program.for_each_device(info.many::<usize>()?)?, Ok);
    }
    row.answer(&info)
}

/// Returns `[[device, answer], ...]`, for the devices that were given or else for all the program's devices.
fn ask_build(this: Value, row: QueryMethod, args: &[Value]) -> Result<Value> {
    let [chosen] = arguments(args, 0)?;
    let program = get::<Program>(this)?;
    let devices = match given(chosen) {
        Some(chosen) => devices_of(&program.context, chosen)?,
        None => program.devices()?,
    };
    values::array(devices, |device| {
        let answer = build_answer(&program, &device, row)?;
        Ok(tuple([object::wrap(device), answer]))
    })
}

fn build_answer(program: &Program, device: &Device, row: QueryMethod) -> Result<Value> {
    if row.param() == CL_PROGRAM_BUILD_OPTIONS
        && let Some(options) = program.own_options(device)
    {
        return Ok(values::binary(options.as_bytes()));
    }
    if row.param() == CL_PROGRAM_BUILD_STATUS && program.must_be_idle().is_err() {
        return enum_instance("BuildStatus", CL_BUILD_IN_PROGRESS.into());
    }
    program.must_be_idle()?;
    if row.param() == CL_PROGRAM_BUILD_STATUS && program.has_left_out(device) {
        return enum_instance("BuildStatus", CL_BUILD_NONE.into());
    }
    row.answer(&program.handle().build_info(device, row.param()))
}

fn ask_kernel(this: Value, row: QueryMethod) -> Result<Value> {
    let queried = get::<Kernel>(this)?;
    if row.param() == CL_KERNEL_FUNCTION_NAME
        && queried.bare.context.platform.quirks.renames_kernels
    {
        library::open()?;
        return Ok(values::binary(queried.bare.name.as_bytes()));
    }
    row.answer(&queried.handle().info(row.param()))
}

fn ask_work_group(this: Value, row: QueryMethod, args: &[Value]) -> Result<Value> {
    let [device] = arguments(args, 0)?;
    let queried = get::<Kernel>(this)?;
    let device = kernel_info::device_for(&queried, device)?;
    row.answer(&queried.handle().work_group_info(&device, row.param()))
}

fn ask_kernel_arg(this: Value, row: QueryMethod) -> Result<Value> {
    let queried = get::<Kernel>(object::attribute(this, id!("@kernel")))?;
    let index = kernel::param(&queried.bare, object::attribute(this, id!("@index")))?.index;
    row.answer(&queried.handle().arg_info(&queried.bare.context.platform, index, row.param())?)
}

fn ask_event(this: Value, row: QueryMethod) -> Result<Value> {
    let lazy_event = objects::lazy_event(this)?;
    let event = match (row.param(), lazy_event.command_type()) {
        (CL_EVENT_COMMAND_TYPE, Some(known)) => return enum_instance("CommandType", known.into()),
        (CL_EVENT_COMMAND_QUEUE, _) => match lazy_event.queue_source()? {
            QueueSource::Queue(queue) => return Ok(object::wrap(queue)),
            QueueSource::Event(event) => queue::must_still_have_queue(event).map(|()| event)?,
        },
        _ => lazy_event.own_event()?,
    };
    row.answer(&event.info(row.param()))
}

/// Reads a timestamp. A command that was enqueued in several parts takes its end from the last part, and its other
/// times from the first.
fn ask_profiling(this: Value, row: QueryMethod) -> Result<Value> {
    const ADVICE: &str =
        "the command must be complete, on a queue made with CommandQueue::PROFILING_ENABLE";
    let is_an_end =
        [CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_COMPLETE].contains(&row.param());
    let part = if is_an_end { this } else { objects::first_part(this) };
    objects::with_event(part, |event| event.timestamp(row.param()).explain(|| ADVICE.into()))
        .map(to_ruby)
}

fn ask_extension_object<F: ExtensionKind>(this: Value, row: QueryMethod) -> Result<Value>
where
    ExtensionObject<F>: Releasable,
{
    row.answer(&get::<ExtensionObject<F>>(this)?.info(row.param()))
}

fn ask_usm_allocation(this: Value, row: QueryMethod, args: &[Value]) -> Result<Value> {
    let [pointer] = arguments(args, 1)?;
    let context = get::<Context>(this)?;
    context.require(Feature::Usm)?;
    let pointer = HostMemory::take(pointer, Access::Read)?;
    row.answer(&shared_memory::usm_info(&context, pointer.address(), row.param())?)
}
