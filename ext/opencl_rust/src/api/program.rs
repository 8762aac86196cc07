//! `OpenCL::Program`: making one, and what it holds.

use super::handles;
use super::prelude::*;
use crate::runtime::builds;
use crate::runtime::callbacks::When;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "create_program_with_source" => with_source / 1,
        "create_program_with_binary" => with_binary / 2,
        "create_program_with_built_in_kernels" => with_built_in_kernels / 2,
        "create_program_with_il" => with_il / 1,
    );
    methods!(vm::class("Program")?;
        "binaries" => binaries / 0,
        "create_kernel" => create_kernel / 1,
        "debug_info_intel" => debug_info / 0,
        "kernel_names" => kernel_names / 0,
        "kernels" => kernels / 0,
        "_set_release_callback" => set_release_callback / 1,
        "set_specialization_constant" => set_specialization_constant / any,
        "source" => program_source / 0,
    );
    Ok(())
}

/// A piece of source as the compiler reads it. Ruby knows UTF-16 and UTF-32 by their encodings.
pub fn source_bytes(piece: Value) -> Result<Vec<u8>> {
    let wide = magnus::RString::from_value(piece).is_some()
        && !piece
            .funcall::<_, _, Value>(id!("encoding"), ())?
            .funcall::<_, _, bool>(id!("ascii_compatible?"), ())?;
    values::bytes(
        if wide { piece.funcall(id!("encode"), ("UTF-8",))? } else { piece },
        "the source",
    )
}

fn with_source(This(context): This<Context>, pieces: Value) -> Result<Value> {
    let pieces: Vec<_> = values::leaves(pieces, |piece| optional(piece, source_bytes))?
        .into_iter()
        .flatten()
        .collect();
    if pieces.is_empty() {
        refuse!(INVALID_VALUE, "no source was given");
    }
    Ok(object::wrap(memory::quickly(|| Program::from_source(&context, &pieces))?))
}

fn adopt(context: &Arc<Context>, make: impl Fn() -> cl::Result<Raw>) -> Result<Value> {
    Ok(object::wrap(memory::slowly(|| Ok(Program::new(Handle::adopt(make()?)?, context)))?))
}

fn with_binary(This(context): This<Context>, devices: Value, binaries: Value) -> Result<RArray> {
    let devices = devices_of(&context, devices)?;
    let binaries = values::leaves(binaries, |binary| values::bytes(binary, "a binary"))?;
    if devices.len() != binaries.len() || binaries.is_empty() || binaries.iter().any(Vec::is_empty)
    {
        refuse!(
            INVALID_VALUE,
            "each of the {} devices needs one binary that is not empty; {} were given",
            devices.len(),
            binaries.len()
        );
    }
    let (lengths, addresses): (Vec<_>, Vec<_>) =
        binaries.iter().map(|binary| (binary.len(), binary.as_ptr())).unzip();
    let (targets, statuses) = (raws(&devices), vec![std::cell::Cell::new(0i32); devices.len()]);
    let program = adopt(&context, || {
        let (count, statuses) = (targets.len() as u32, statuses.as_ptr().cast::<i32>().cast_mut());
        create!(clCreateProgramWithBinary(
            context.raw(),
            count,
            list(&targets),
            list(&lengths),
            list(&addresses),
            statuses
        ))
        .explain(|| {
            format!("binaries of {lengths:?} bytes; each must come from the same device and driver")
        })
    })?;
    let pairs = devices.into_iter().zip(statuses);
    Ok(tuple([
        program,
        values::array(pairs, |(device, status)| {
            Ok(tuple([object::wrap(device), value(status.get())]))
        })?,
    ]))
}

fn with_built_in_kernels(
    This(context): This<Context>,
    devices: Value,
    names: Value,
) -> Result<Value> {
    let (devices, names) = (
        devices_of(&context, devices)?,
        values::leaves(names, |name| c_string(name, "a kernel's name"))?,
    );
    let names = names.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(";");
    context.platform.require((1, 2), "clCreateProgramWithBuiltInKernels")?;
    for device in &devices {
        let offered = info::text(source!(clGetDeviceInfo(device.raw(), DEVICE_BUILT_IN_KERNELS)))?;
        if let Some(name) = names
            .split(';')
            .find(|name| name.is_empty() || offered.split(';').all(|each| each != name.trim()))
        {
            refuse!(
                INVALID_VALUE,
                "{} has no built-in kernel {name:?}; it has {offered:?}",
                device.name
            );
        }
    }
    let (targets, names) = (raws(&devices), std::ffi::CString::new(names).unwrap_or_default());
    if targets.is_empty() {
        refuse!(INVALID_VALUE, "no device was given");
    }
    adopt(&context, || {
        create!(clCreateProgramWithBuiltInKernels(
            context.raw(),
            targets.len() as u32,
            list(&targets),
            names.as_ptr()
        ))
    })
}

fn with_il(This(context): This<Context>, il: Value) -> Result<Value> {
    let il = values::bytes(il, "the IL")?;
    let core = context.require(Feature::Il);
    if core.is_err() && context.require(Feature::Extension("cl_khr_il_program")).is_err() {
        core.clone()?;
    }
    adopt(&context, || {
        let made = match core {
            Ok(()) => create!(clCreateProgramWithIL(context.raw(), list(&il).cast(), il.len())),
            Err(_) => extension!(context.platform, clCreateProgramWithILKHR(
                context.raw() => Raw, list(&il) => *const u8, il.len() => usize,
            ) creates),
        };
        made.explain(|| format!("{} bytes that should be a SPIR-V module", il.len()))
    })
}

fn program_source(This(program): This<Program>) -> Result<Value> {
    Ok(match &program.source {
        Some(source) => values::binary(source),
        None => {
            values::binary(&info::bytes(source!(clGetProgramInfo(program.raw(), PROGRAM_SOURCE)))?)
        }
    })
}

/// Gives `[[device, bytes], ...]`.
pub fn by_device(program: &Program, blobs: Vec<Vec<u8>>) -> Result<Value> {
    let pairs = program.devices()?.into_iter().zip(blobs);
    values::array(pairs, |(device, blob)| Ok(tuple([object::wrap(device), values::binary(&blob)])))
}

/// Some drivers only now compile for the device, so other threads run meanwhile.
fn blobs(program: &Arc<Program>, sizes: u32, contents: u32) -> Result<Value> {
    let blobs = builds::run_on(program, move |program| {
        program.must_be_idle()?;
        let sizes = info::many(source!(clGetProgramInfo(program.raw(), sizes)))?;
        info::blobs(&sizes, source!(clGetProgramInfo(program.raw(), contents)))
    })?;
    by_device(program, blobs)
}

fn binaries(This(program): This<Program>) -> Result<Value> {
    blobs(&program, PROGRAM_BINARY_SIZES, PROGRAM_BINARIES)
}

fn debug_info(This(program): This<Program>) -> Result<Value> {
    blobs(&program, PROGRAM_DEBUG_INFO_SIZES_INTEL, PROGRAM_DEBUG_INFO_INTEL)
}

fn create_kernel(This(program): This<Program>, name: Value) -> Result<Value> {
    let name = values::name(name, "the kernel's name")?;
    builds::await_abandoned(&program)?;
    Ok(object::wrap(Kernel::new(memory::quickly(|| program.create_entry(&name))?, &program)))
}

fn kernels(This(program): This<Program>) -> Result<Value> {
    builds::await_abandoned(&program)?;
    values::array(memory::quickly(|| program.create_entries())?, |entry| {
        Ok(object::wrap(Kernel::new(entry, &program)))
    })
}

fn kernel_names(This(program): This<Program>) -> Result<Value> {
    builds::await_abandoned(&program)?;
    values::array(program.kernel_names()?, |name| Ok(values::binary(name.as_bytes())))
}

/// OpenCL 3.0 made the driver's function optional and hardly any driver has it, so the block runs when
/// the last Program and Kernel object is gone.
fn set_release_callback(this: Value, user_data: Value) -> Result<Value> {
    let (program, data) = (get::<Program>(this)?, UserData::new(user_data)?);
    let (address, watched) = (program.raw() as usize, Arc::downgrade(&program));
    let gone = When::True(Box::new(move || watched.strong_count() == 0));
    let call =
        move |block, _: &_, _| data.call(block, &[handles::remains::<Arc<Program>>(address)?]);
    callbacks::register(required_block()?, gone, call)?.keep();
    Ok(this)
}

fn set_specialization_constant(this: Value, args: &[Value]) -> Result<Value> {
    let ([id, constant, size], program) = (arguments(args, 2)?, get::<Program>(this)?);
    let (id, bytes) = (
        number(id, "the constant's id")?,
        host::small_value(constant, maybe(size, "size")?, 128, "the constant")?,
    );
    program.context.platform.require((2, 2), "clSetProgramSpecializationConstant")?;
    program.context.require(Feature::Il)?;
    program.must_be_idle()?;
    call!(clSetProgramSpecializationConstant(
        program.raw(),
        id,
        bytes.len(),
        bytes.as_ptr().cast()
    ))
    .explain(|| format!("constant {id}, size {}", bytes.len()))?;
    Ok(this)
}
