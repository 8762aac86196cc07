//! Turns the rows of the query tables into methods. One native function serves a whole table, and
//! finds its row by the name that it was called under.

use crate::api::convert::{arguments, devices_of, enumerated};
use crate::api::query_answer::Row;
use crate::api::{kernel, kernel_info};
use crate::cl::base::{Explain, Object, library};
use crate::cl::memory::{Mem, MemClass, gl, shared_memory};
use crate::cl::objects::{
    Accelerators, Context, Device, ExtensionObject, Family, Feature, Platform, Sampler, Semaphores,
};
use crate::cl::program::{Kernel, Program};
use crate::cl::queue::{self, Queue, QueueSource};
use crate::runtime::objects::{self, get};
use crate::runtime::{Host, Releasable};
use crate::tables::constants::{
    CL_BUILD_IN_PROGRESS, CL_BUILD_NONE, CL_EVENT_COMMAND_QUEUE, CL_EVENT_COMMAND_TYPE,
    CL_IMAGE_BUFFER, CL_KERNEL_FUNCTION_NAME, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_SIZE,
    CL_PROFILING_COMMAND_COMPLETE, CL_PROFILING_COMMAND_END, CL_PROGRAM_BINARY_SIZES,
    CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_STATUS,
};
use crate::tables::queries::{self, Query, Shape};
use crate::vm::base::{id, raise};
use crate::vm::host_memory::lease::Access;
use crate::vm::values::{self, given, to_ruby, tuple};
use crate::vm::{self, Result, define, object, ruby};
use magnus::Value;
use magnus::rb_sys::AsRawId;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// One table's rows, by their methods' names.
type Rows = OnceLock<FxHashMap<rb_sys::ID, Row>>;

/// Defines the methods of each table: `TABLE on "Class", arity: function`. The function gets the receiver,
/// the row and, for the arity `any`, the method's arguments.
macro_rules! tables {
    ($($table:ident on $class:literal, $arity:tt: $ask:expr;)*) => {$({
        static ROWS: Rows = OnceLock::new();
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

/// The function of a table that the object's own `clGet*Info` answers.
macro_rules! own_info {
    ($type:ty) => {
        |this, row: Row| {
            // A plain number is read without counting a reference to the object.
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
        PLATFORM on "Platform", 0: own_info!(Platform);
        DEVICE on "Device", 0: own_info!(Device);
        CONTEXT on "Context", 0: own_info!(Context);
        QUEUE on "CommandQueue", 0: own_info!(Queue);
        MEM on "Mem", 0: ask_mem;
        GL_TEXTURE on "Mem", 0: ask_gl_texture;
        IMAGE on "Image", 0: ask_image;
        PIPE on "Pipe", 0: ask_pipe;
        SAMPLER on "Sampler", 0: own_info!(Sampler);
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

/// The name and row of each method of a table. A boolean has two.
fn methods_of(table: &'static [Query]) -> Vec<(String, Row)> {
    let mut methods = Vec::new();
    for query in table {
        methods.push((query.name().into(), Row { query, is_predicate: false }));
        if matches!(query.shape(), Shape::Bool | Shape::AnyBit) {
            methods.push((format!("{}?", query.name()), Row { query, is_predicate: true }));
        }
    }
    methods
}

#[inline]
fn current_row(rows: &Rows) -> Result<Row> {
    match rows.get().and_then(|rows| rows.get(&vm::current_method())) {
        Some(row) => Ok(*row),
        None => raise!(
            exception_not_imp_error,
            "a query was copied under another name; use alias_method"
        ),
    }
}

fn ask_gl_texture(this: Value, row: Row) -> Result<Value> {
    row.answer(&gl::texture_info(&*get(this)?, row.param())?)
}

/// A parent is given as the object that we already have, since it may be a loan that an array counts. The buffer of an
/// array may be larger than the array, and tells the size of that.
fn ask_mem(this: Value, row: Row) -> Result<Value> {
    if row.param() == CL_MEM_SIZE
        && let Some(size) = objects::with(this, |mem: &Arc<Mem>| mem.is_loan().then_some(mem.size))?
    {
        return Ok(to_ruby(size));
    }
    if row.param() == CL_MEM_ASSOCIATED_MEMOBJECT
        && let Some(parent) = get::<Mem>(this)?.parent.clone()
    {
        return Ok(object::wrap(parent));
    }
    own_info!(Mem)(this, row)
}

fn ask_image(this: Value, row: Row) -> Result<Value> {
    let image = objects::mem(this, MemClass::Image)?;
    match image.parent.clone().filter(|parent| parent.class == MemClass::Buffer) {
        Some(buffer) if row.param() == CL_IMAGE_BUFFER => Ok(objects::wrap_mem(buffer)),
        _ => row.answer(&image.image_info(row.param())),
    }
}

fn ask_pipe(this: Value, row: Row) -> Result<Value> {
    row.answer(&objects::mem(this, MemClass::Pipe)?.pipe_info(row.param()))
}

fn ask_program(this: Value, row: Row) -> Result<Value> {
    let program = get::<Program>(this)?;
    program.must_be_idle()?;
    let info = program.handle().info(row.param());
    if row.param() == CL_PROGRAM_BINARY_SIZES {
        return values::array(program.for_each_device(info.many::<usize>()?)?, Ok);
    }
    row.answer(&info)
}

/// Gives `[[device, answer], ...]`, for the devices that were given or else for all.
fn ask_build(this: Value, row: Row, args: &[Value]) -> Result<Value> {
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

fn build_answer(program: &Program, device: &Device, row: Row) -> Result<Value> {
    if row.param() == CL_PROGRAM_BUILD_OPTIONS
        && let Some(options) = program.own_options(device)
    {
        return Ok(values::binary(options.as_bytes()));
    }
    if row.param() == CL_PROGRAM_BUILD_STATUS && program.must_be_idle().is_err() {
        return enumerated("BuildStatus", CL_BUILD_IN_PROGRESS.into());
    }
    program.must_be_idle()?;
    if row.param() == CL_PROGRAM_BUILD_STATUS && program.has_left_out(device) {
        return enumerated("BuildStatus", CL_BUILD_NONE.into());
    }
    row.answer(&program.handle().build_info(device, row.param()))
}

fn ask_kernel(this: Value, row: Row) -> Result<Value> {
    let asked = get::<Kernel>(this)?;
    if row.param() == CL_KERNEL_FUNCTION_NAME && asked.bare.context.platform.quirks.renames_kernels
    {
        library::open()?;
        return Ok(values::binary(asked.bare.name.as_bytes()));
    }
    row.answer(&asked.handle().info(row.param()))
}

fn ask_work_group(this: Value, row: Row, args: &[Value]) -> Result<Value> {
    let [device] = arguments(args, 0)?;
    let asked = get::<Kernel>(this)?;
    let device = kernel_info::device_for(&asked, device)?;
    row.answer(&asked.handle().work_group_info(&device, row.param()))
}

fn ask_kernel_arg(this: Value, row: Row) -> Result<Value> {
    let asked = get::<Kernel>(object::attribute(this, id!("@kernel")))?;
    let index = kernel::param(&asked.bare, object::attribute(this, id!("@index")))?.index;
    row.answer(&asked.handle().arg_info(&asked.bare.context.platform, index, row.param())?)
}

fn ask_event(this: Value, row: Row) -> Result<Value> {
    let progress = objects::lazy_event(this)?;
    let event = match (row.param(), progress.command_type()) {
        (CL_EVENT_COMMAND_TYPE, Some(known)) => return enumerated("CommandType", known.into()),
        (CL_EVENT_COMMAND_QUEUE, _) => match progress.queue_source()? {
            QueueSource::Queue(queue) => return Ok(object::wrap(queue)),
            QueueSource::Event(event) => queue::must_still_have_queue(event).map(|()| event)?,
        },
        _ => progress.own_event()?,
    };
    row.answer(&event.info(row.param()))
}

fn ask_profiling(this: Value, row: Row) -> Result<Value> {
    const ADVICE: &str =
        "the command must be complete, on a queue made with CommandQueue::PROFILING_ENABLE";
    let is_an_end =
        [CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_COMPLETE].contains(&row.param());
    let part = if is_an_end { this } else { objects::first_part(this) };
    objects::with_event(part, |event| event.timestamp(row.param()).explain(|| ADVICE.into()))
        .map(to_ruby)
}

fn ask_extension_object<F: Family>(this: Value, row: Row) -> Result<Value>
where
    ExtensionObject<F>: Releasable,
{
    row.answer(&get::<ExtensionObject<F>>(this)?.info(row.param()))
}

fn ask_usm_allocation(this: Value, row: Row, args: &[Value]) -> Result<Value> {
    let [pointer] = arguments(args, 1)?;
    let context = get::<Context>(this)?;
    context.require(Feature::Usm)?;
    let pointer = Host::take(pointer, Access::Read)?;
    row.answer(&shared_memory::usm_info(&context, pointer.address(), row.param())?)
}
