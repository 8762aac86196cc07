//! Creates `OpenCL::Program` objects, and gives access to their source, binaries and kernels.

use crate::api::convert::{
    arguments, c_string, devices_of, number, optional_number, required_block,
};
use crate::api::handles;
use crate::cl::base::{Object, refuse};
use crate::cl::objects::Context;
use crate::cl::program::{Kernel, LoadedBinaries, Program, creation};
use crate::runtime::objects::get;
use crate::runtime::{This, UserData, When, builds, callbacks, host, memory};
use crate::tables::errors::CL_INVALID_VALUE;
use crate::vm::base::id;
use crate::vm::values::{self, optional, to_ruby, tuple};
use crate::vm::{self, Result, methods, object};
use magnus::prelude::*;
use magnus::{RArray, RString, Value};
use std::ffi::CString;
use std::sync::Arc;

/// No specialization constant has more bytes than a `double16`.
const MAX_CONSTANT_BYTES: usize = 128;

pub fn init() -> Result<()> {
    methods!(vm::class("Context")?;
        "create_program_with_source" => create_program_with_source / 1,
        "create_program_with_binary" => create_program_with_binary / 2,
        "create_program_with_built_in_kernels" => create_program_with_built_in_kernels / 2,
        "create_program_with_il" => create_program_with_il / 1,
    );
    methods!(vm::class("Program")?;
        "binaries" => binaries / 0,
        "create_kernel" => create_kernel / 1,
        "debug_info_intel" => debug_info_intel / 0,
        "kernel_names" => kernel_names / 0,
        "kernels" => kernels / 0,
        "_set_release_callback" => set_release_callback / 1,
        "set_specialization_constant" => set_specialization_constant / any,
        "source" => source / 0,
    );
    Ok(())
}

/// The bytes of a piece of source, as the compiler is to read them. A String in UTF-16 or UTF-32 is converted to UTF-8.
pub fn source_bytes(mut piece: Value) -> Result<Vec<u8>> {
    if RString::from_value(piece).is_some() {
        let encoding: Value = piece.funcall(id!("encoding"), ())?;
        if !encoding.funcall::<_, _, bool>(id!("ascii_compatible?"), ())? {
            piece = piece.funcall(id!("encode"), ("UTF-8",))?;
        }
    }
    values::bytes(piece, "the source")
}

fn create_program_with_source(This(context): This<Context>, pieces: Value) -> Result<Value> {
    let pieces = values::leaves(pieces, |piece| optional(piece, source_bytes))?;
    let pieces: Vec<_> = pieces.into_iter().flatten().collect();
    if pieces.is_empty() {
        refuse!(CL_INVALID_VALUE, "no source was given");
    }
    memory::retrying(|| creation::from_source(&context, &pieces)).map(object::wrap)
}

/// Returns `[program, [[device, status], ...]]`.
fn create_program_with_binary(
    This(context): This<Context>,
    devices: Value,
    binaries: Value,
) -> Result<RArray> {
    let devices = devices_of(&context, devices)?;
    let binaries = values::leaves(binaries, |binary| values::bytes(binary, "a binary"))?;
    let LoadedBinaries { program, statuses } =
        memory::retrying_without_gvl(&creation::from_binaries(&context, &devices, &binaries))?;
    let pairs = devices.into_iter().zip(statuses);
    let statuses = values::array(pairs, |(device, status)| {
        Ok(tuple([object::wrap(device), to_ruby(status)]))
    })?;
    Ok(tuple([object::wrap(program), statuses]))
}

fn create_program_with_built_in_kernels(
    This(context): This<Context>,
    devices: Value,
    names: Value,
) -> Result<Value> {
    let devices = devices_of(&context, devices)?;
    let names = values::leaves(names, |name| Ok(c_string(name, "a kernel's name")?.into_bytes()))?;
    let names = CString::new(names.join(&b';')).unwrap_or_default();
    memory::retrying_without_gvl(&creation::from_built_in_kernels(&context, &devices, &names))
        .map(object::wrap)
}

fn create_program_with_il(This(context): This<Context>, il: Value) -> Result<Value> {
    let il = values::bytes(il, "the IL")?;
    memory::retrying_without_gvl(&creation::from_il(&context, &il)).map(object::wrap)
}

fn source(This(program): This<Program>) -> Result<Value> {
    Ok(values::binary(&program.source_text()?))
}

/// Pairs each of the program's devices with its blob, as `[[device, bytes], ...]`.
pub fn by_device(program: &Program, blobs: Vec<Vec<u8>>) -> Result<Value> {
    let pairs = program.devices()?.into_iter().zip(blobs);
    values::array(pairs, |(device, blob)| Ok(tuple([object::wrap(device), values::binary(&blob)])))
}

fn binaries(This(program): This<Program>) -> Result<Value> {
    by_device(&program, builds::run_on(&program, program.clone().binaries())??)
}

fn debug_info_intel(This(program): This<Program>) -> Result<Value> {
    by_device(&program, builds::run_on(&program, program.clone().debug_info())??)
}

fn create_kernel(This(program): This<Program>, name: Value) -> Result<Value> {
    let name = values::name(name, "the kernel's name")?;
    builds::await_abandoned(&program)?;
    let bare = memory::retrying(|| program.create_kernel(&name))?;
    Ok(object::wrap(Kernel::new(bare, &program)))
}

fn kernels(This(program): This<Program>) -> Result<Value> {
    builds::await_abandoned(&program)?;
    values::array(memory::retrying(|| program.create_kernels())?, |bare| {
        Ok(object::wrap(Kernel::new(bare, &program)))
    })
}

fn kernel_names(This(program): This<Program>) -> Result<Value> {
    builds::await_abandoned(&program)?;
    values::array(program.kernel_names()?, |name| Ok(values::binary(name.as_bytes())))
}

/// `set_release_callback(user_data:) { |program, user_data| }`
///
/// OpenCL 3.0 made `clSetProgramReleaseCallback` optional, and hardly any driver has it. So the block runs when the
/// last Program or Kernel object of this program is gone.
fn set_release_callback(this: Value, user_data: Value) -> Result<Value> {
    let program = get::<Program>(this)?;
    let data = UserData::new(user_data)?;
    let address = program.address();
    let watched = Arc::downgrade(&program);
    let is_gone = When::True(Box::new(move || watched.strong_count() == 0));
    let call =
        move |block, _: &_, _| data.call(block, &[handles::destroyed::<Arc<Program>>(address)?]);
    callbacks::register(required_block()?, is_gone, call)?.keep();
    Ok(this)
}

/// `set_specialization_constant(id, value, size = nil)`
fn set_specialization_constant(this: Value, args: &[Value]) -> Result<Value> {
    let [id, value, size] = arguments(args, 2)?;
    let program = get::<Program>(this)?;
    let id = number(id, "the constant's id")?;
    let bytes = host::small_value(
        value,
        optional_number(size, "size")?,
        MAX_CONSTANT_BYTES,
        "the constant",
    )?;
    program.set_specialization_constant(id, &bytes)?;
    Ok(this)
}
