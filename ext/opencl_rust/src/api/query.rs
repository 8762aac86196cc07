//! Turns the rows of the query tables into methods. One native function serves a whole table, and
//! finds its row by the name that it was called under.

use super::prelude::*;
use crate::cl::extension_object::{Accelerators, ExtensionObject, Family, Semaphores};
use crate::cl::handle::Sampler;
use crate::runtime::command::Done;
use crate::runtime::objects::Releasable;
use crate::tables::queries::{self, Owner, Query, Shape};
use crate::vm::object::Shared;
use magnus::rb_sys::AsRawId;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
struct Row {
    query: &'static Query,
    /// Whether this is the `?` form of a boolean.
    predicate: bool,
}

type Rows = OnceLock<FxHashMap<rb_sys::ID, Row>>;

/// Defines the methods of each table: `TABLE on "Class", arity: function`.
macro_rules! tables {
    ($($table:ident on $class:literal, $arity:tt: $ask:expr;)*) => {$({
        static ROWS: Rows = OnceLock::new();
        let class = vm::class($class)?;
        let mut rows = FxHashMap::default();
        for (name, row) in names(queries::$table) {
            rows.insert(ruby().intern(&name).as_raw(), row);
            tables!(@define class, &name, $arity, $ask);
        }
        ROWS.get_or_init(|| rows);
    })*};
    (@define $class:ident, $name:expr, 0, $ask:expr) => {{
        fn method(this: Value) -> Result<Value> {
            $ask(this, current(&ROWS)?)
        }
        vm::define($class, $name, magnus::method!(method, 0))?
    }};
    (@define $class:ident, $name:expr, any, $ask:expr) => {{
        fn method(this: Value, args: &[Value]) -> Result<Value> {
            $ask(this, current(&ROWS)?, args)
        }
        vm::define($class, $name, magnus::method!(method, -1))?
    }};
}

/// The `ask` of a table that one core function answers.
macro_rules! core {
    ($type:ty, $function:ident) => {
        |this, row: Row| {
            let ask = |object: &Arc<$type>| {
                answer(row, source!($function(object.raw(), row.query.param)))
            };
            match row.query.shape {
                // These run no Ruby code, so nothing can release the object meanwhile.
                Shape::U32 | Shape::U64 | Shape::Size | Shape::Bool => objects::with(this, ask)?,
                _ => ask(&get(this)?),
            }
        }
    };
}

pub fn init() -> Result<()> {
    tables! {
        PLATFORM on "Platform", 0: core!(Platform, clGetPlatformInfo);
        DEVICE on "Device", 0: core!(Device, clGetDeviceInfo);
        CONTEXT on "Context", 0: core!(Context, clGetContextInfo);
        QUEUE on "CommandQueue", 0: core!(Queue, clGetCommandQueueInfo);
        MEM on "Mem", 0: core!(Mem, clGetMemObjectInfo);
        GL_TEXTURE on "Mem", 0: gl_texture;
        IMAGE on "Image", 0: image;
        PIPE on "Pipe", 0: pipe;
        SAMPLER on "Sampler", 0: core!(Sampler, clGetSamplerInfo);
        PROGRAM on "Program", 0: program;
        PROGRAM_BUILD on "Program", any: program_build;
        KERNEL on "Kernel", 0: kernel;
        KERNEL_WORK_GROUP on "Kernel", any: kernel_work_group;
        KERNEL_ARG on "Kernel::Arg", 0: kernel_arg;
        EVENT on "Event", 0: event;
        PROFILING on "Event", 0: profiling;
        ACCELERATOR on "AcceleratorINTEL", 0: extension_object::<Accelerators>;
        SEMAPHORE on "SemaphoreKHR", 0: extension_object::<Semaphores>;
        USM_ALLOCATION on "Context", any: usm_allocation;
    }
    Ok(())
}

fn names(table: &'static [Query]) -> impl Iterator<Item = (String, Row)> {
    table.iter().flat_map(|query| {
        let form = |suffix: &str| {
            (format!("{}{suffix}", query.name), Row { query, predicate: !suffix.is_empty() })
        };
        std::iter::once(form(""))
            .chain(matches!(query.shape, Shape::Bool | Shape::AnyBit).then(|| form("?")))
    })
}

#[inline(always)]
fn current(rows: &Rows) -> Result<Row> {
    match rows.get().and_then(|rows| rows.get(&vm::current_method())) {
        Some(row) => Ok(*row),
        None => raise!(
            exception_not_imp_error,
            "a query was copied under another name; use alias_method"
        ),
    }
}

fn gl_texture(this: Value, row: Row) -> Result<Value> {
    let mem = get::<Mem>(this)?;
    cl::gl::require_sharing(&mem.context)?;
    answer(row, source!(clGetGLTextureInfo(mem.raw(), row.query.param)))
}

fn image(this: Value, row: Row) -> Result<Value> {
    let image = objects::mem(this, MemClass::Image)?;
    answer(row, source!(clGetImageInfo(image.raw(), row.query.param)))
}

fn pipe(this: Value, row: Row) -> Result<Value> {
    let pipe = objects::mem(this, MemClass::Pipe)?;
    answer(row, source!(clGetPipeInfo(pipe.raw(), row.query.param)))
}

fn program(this: Value, row: Row) -> Result<Value> {
    let program = get::<Program>(this)?;
    program.must_be_idle()?;
    answer(row, source!(clGetProgramInfo(program.raw(), row.query.param)))
}

/// Gives `[[device, value], ...]`.
fn program_build(this: Value, row: Row, args: &[Value]) -> Result<Value> {
    let ([chosen], program) = (arguments(args, 0)?, get::<Program>(this)?);
    let devices = optional(chosen, |chosen| devices_of(&program.context, chosen))?;
    values::array(devices.map_or_else(|| program.devices(), Ok)?, |device| {
        let own = lock(&program.state).options.get(&(device.raw() as usize)).cloned();
        let answer = match (row.query.param, own) {
            (PROGRAM_BUILD_OPTIONS, Some(options)) => values::binary(options.as_bytes()),
            (PROGRAM_BUILD_STATUS, _) if program.must_be_idle().is_err() => {
                enumerated("BuildStatus", BUILD_IN_PROGRESS.into())?
            }
            _ => {
                program.must_be_idle()?;
                answer(
                    row,
                    source!(clGetProgramBuildInfo(program.raw(), device.raw(), row.query.param)),
                )?
            }
        };
        Ok(tuple([object::wrap(device), answer]))
    })
}

fn kernel(this: Value, row: Row) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    if row.query.param == KERNEL_FUNCTION_NAME
        && kernel.entry.context.platform.driver == cl::Driver::Pocl
    {
        cl::library::open()?;
        return Ok(values::binary(kernel.entry.name.as_bytes()));
    }
    answer(row, source!(clGetKernelInfo(kernel.raw(), row.query.param)))
}

fn kernel_work_group(this: Value, row: Row, args: &[Value]) -> Result<Value> {
    let ([device], kernel) = (arguments(args, 0)?, get::<Kernel>(this)?);
    let device = super::kernel_info::device_for(&kernel, device)?;
    let (kernel, device, param) = (kernel.raw(), device.raw(), row.query.param);
    answer(row, source!(clGetKernelWorkGroupInfo(kernel, device, param)))
}

fn kernel_arg(this: Value, row: Row) -> Result<Value> {
    let kernel = get::<Kernel>(object::attribute(this, id!("@kernel")))?;
    let index = super::kernel::param(&kernel.entry, object::attribute(this, id!("@index")))?.index;
    kernel.entry.context.platform.require((1, 2), "clGetKernelArgInfo")?;
    answer(row, source!(clGetKernelArgInfo(kernel.raw(), index, row.query.param)))
}

fn event(this: Value, row: Row) -> Result<Value> {
    let event = objects::event(this)?;
    if row.query.param == EVENT_COMMAND_QUEUE {
        event.must_have_its_queue()?;
    }
    answer(row, source!(clGetEventInfo(event.raw(), row.query.param)))
}

fn profiling(this: Value, row: Row) -> Result<Value> {
    let ends = [PROFILING_COMMAND_END, PROFILING_COMMAND_COMPLETE].contains(&row.query.param);
    let stamp = objects::with_event(if ends { this } else { Done::beginning(this) }, |event| {
        let advice =
            "the command must be complete, on a queue made with CommandQueue::PROFILING_ENABLE";
        event.timestamp(row.query.param).explain(|| advice.into())
    });
    stamp.map(value)
}

fn extension_object<F: Family>(this: Value, row: Row) -> Result<Value>
where
    ExtensionObject<F>: Releasable,
{
    let object = get::<ExtensionObject<F>>(this)?;
    answer(row, &|capacity, into, length| object.info(row.query.param, capacity, into, length))
}

fn usm_allocation(this: Value, row: Row, args: &[Value]) -> Result<Value> {
    let ([pointer], context) = (arguments(args, 1)?, get::<Context>(this)?);
    context.require(Feature::Usm)?;
    let pointer = Host::take(pointer, Access::Read)?;
    answer(row, &|capacity, into, length| {
        extension!(context.platform, clGetMemAllocInfoINTEL(
            context.raw() => Raw, pointer.address() => Raw, row.query.param => u32, capacity => usize,
            into => Raw, length => *mut usize,
        ))
    })
}

/// An instance of an Enum or Bitfield class. The driver's value need not be one that the class lists.
pub fn enumerated(path: &str, number: i128) -> Result<Value> {
    vm::constant(path)?.funcall(id!("reported"), (number,))
}

#[inline(always)]
fn answer(row: Row, source: &impl Source) -> Result<Value> {
    let Query { name, shape, param } = *row.query;
    let explained = |capacity, into, length| {
        source(capacity, into, length).explain(|| {
            format!("the driver has no answer for {} ({param:#x})", name.trim_start_matches('_'))
        })
    };
    let source = &explained;
    let flag = |set: bool| if row.predicate { value(set) } else { value(u32::from(set)) };
    Ok(match shape {
        Shape::I32 => value(info::one::<i32>(source)?),
        Shape::U32 => value(info::one::<u32>(source)?),
        Shape::U64 => value(info::one::<u64>(source)?),
        Shape::Size => value(info::one::<usize>(source)?),
        Shape::Bool => flag(info::one::<u32>(source)? != 0),
        Shape::AnyBit => flag(info::one::<u64>(source)? != 0),
        Shape::Text => values::binary(&info::bytes(source)?),
        _ => composite(shape, source)?,
    })
}

#[inline(never)]
fn composite(shape: Shape, source: &dyn Source) -> Result<Value> {
    let record = |path, bytes: &[u8]| {
        vm::constant(path)?.funcall::<_, _, Value>(id!("new"), (ffi::copy_of(bytes)?,))
    };
    let record_size = |path| vm::constant(path)?.funcall::<_, _, usize>(id!("size"), ());
    match shape {
        Shape::Split(at) => {
            let text = info::bytes(source)?;
            let words = text
                .split(|byte| *byte == at)
                .map(<[u8]>::trim_ascii)
                .filter(|word| !word.is_empty());
            values::array(words, |word| Ok(values::binary(word)))
        }
        Shape::U32s => values::array(info::many::<u32>(source)?, Ok),
        Shape::U64s => values::array(info::many::<u64>(source)?, Ok),
        Shape::Sizes => values::array(info::many::<usize>(source)?, Ok),
        Shape::Words => values::array(info::many::<isize>(source)?, Ok),
        Shape::Texts => values::array(
            info::many::<usize>(source)?.into_iter().filter(|address| *address != 0),
            |address| {
                // SAFETY: the standard says that each is a C string that lives as long as the device.
                Ok(values::binary(unsafe { std::ffi::CStr::from_ptr(address as _) }.to_bytes()))
            },
        ),
        Shape::Address => ffi::pointer(info::one(source)?),
        Shape::Enum(path) => enumerated(path, info::one::<i32>(source)?.into()),
        Shape::Bits(path) => enumerated(path, info::one::<u64>(source)?.into()),
        Shape::Enums(path, width) => {
            let numbers = match width {
                4 => info::many::<u32>(source)?.into_iter().map(u64::from).collect(),
                _ => info::many::<u64>(source)?,
            };
            values::array(numbers.into_iter().filter(|number| *number != 0), |number| {
                enumerated(path, number.into())
            })
        }
        Shape::Version => {
            vm::constant("Version")?.funcall(id!("from_int"), (info::one::<u32>(source)?,))
        }
        Shape::Record(path) => {
            let mut bytes = info::zeroed::<u8>(record_size(path)?)?;
            source(bytes.len(), bytes.as_mut_ptr().cast(), null_mut())?;
            record(path, &bytes)
        }
        Shape::Records(path) => values::array(
            info::many::<u8>(source)?.chunks_exact(record_size(path)?.max(1)),
            |bytes| record(path, bytes),
        ),
        Shape::Handle(owner) => handle(owner, info::handle(source)?),
        Shape::Devices => values::array(Device::find_all(&info::many(source)?)?, |device| {
            Ok(object::wrap(device))
        }),
        _ => Ok(values::binary(&info::many::<u8>(source)?)),
    }
}

fn handle(owner: Owner, raw: Raw) -> Result<Value> {
    fn wrap<T: cl::Object + Shared>(raw: Raw) -> Result<Value> {
        Ok(object::wrap(T::find(raw)?))
    }
    match owner {
        _ if raw.is_null() => Ok(nil()),
        Owner::Platform => wrap::<Platform>(raw),
        Owner::Device => wrap::<Device>(raw),
        Owner::Context => wrap::<Context>(raw),
        Owner::Queue => wrap::<Queue>(raw),
        Owner::Program => wrap::<Program>(raw),
        Owner::Mem => wrap::<Mem>(raw),
        Owner::Buffer => Ok(objects::wrap_mem(Mem::find(raw)?)),
    }
}
