//! `OpenCL::Kernel`: setting its arguments and its execution info.

use crate::api::argument::any_value;
use crate::api::argument::site::ParamSite;
use crate::api::convert::{arguments, boolean};
use crate::cl::base::refuse;
use crate::cl::memory::{Mem, MemClass, SharedMemoryKind};
use crate::cl::program::{Arg, ArgList, BareKernel, ExecInfo, Kernel, Param, ParamKind, Program};
use crate::runtime::objects::{self, get};
use crate::runtime::{HostMemory, This, Usage, memory};
use crate::tables::errors::{CL_INVALID_ARG_INDEX, CL_INVALID_KERNEL_ARGS};
use crate::vm::base::raise;
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::Access;
use crate::vm::{self, Result, methods, nil, object, ruby, values};
use magnus::prelude::*;
use magnus::{Fixnum, Value};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub fn init() -> Result<()> {
    methods!(vm::class("Kernel")?;
        "set_arg" => set_arg / any,
        "set_args" => set_args / any,
        "put_arg" => put_arg / any,
        "put_args" => put_args / any,
        "rewind" => rewind / 0,
        "set_arg_svm_pointer" => set_arg_svm_pointer / 2,
        "set_arg_mem_pointer_intel" => set_arg_mem_pointer_intel / 2,
        "_set_exec_flag" => set_exec_flag / 2,
        "_set_exec_pointers" => set_exec_pointers / 2,
        "_clone" => clone / 0,
    );
    Ok(())
}

/// The parameter at `index`, which is a Ruby Integer.
#[inline]
pub fn param(kernel: &BareKernel, index: Value) -> Result<&Param> {
    param_at(kernel, values::integer(index, "the argument's index")?)
}

#[inline]
fn param_at(kernel: &BareKernel, index: i128) -> Result<&Param> {
    match usize::try_from(index).ok().and_then(|index| kernel.params.get(index)) {
        Some(param) => Ok(param),
        None => refuse!(
            CL_INVALID_ARG_INDEX,
            "kernel {} has {} arguments, so index {index} is out of range",
            kernel.name,
            kernel.params.len()
        ),
    }
}

/// Converts all the arguments of a call into the empty `args`. None is set on the kernel yet, since a conversion can
/// run Ruby code.
#[inline(always)]
pub fn convert_all(
    program: &Arc<Program>,
    kernel: &BareKernel,
    given: &[Value],
    const_usage: Usage,
    args: &mut ArgList,
) -> Result<()> {
    must_have_count(kernel, given.len())?;
    args.extend(given.iter().map(|_| Arg::Unset));
    for ((param, value), arg) in kernel.params.iter().zip(given).zip(args) {
        any_value::convert_into(&ParamSite { program, kernel, param, const_usage }, *value, arg)?;
    }
    Ok(())
}

#[inline]
pub fn must_have_count(kernel: &BareKernel, count: usize) -> Result<()> {
    if count != kernel.params.len() {
        refuse!(
            CL_INVALID_KERNEL_ARGS,
            "kernel {}({}) takes {} arguments, not {count}",
            kernel.name,
            list_params(kernel),
            kernel.params.len()
        );
    }
    Ok(())
}

#[cold]
fn list_params(kernel: &BareKernel) -> String {
    let known = kernel.params.iter().filter(|param| param.kind != ParamKind::Unknown);
    known.map(|param| format!("{} {}", param.type_name, param.name)).collect::<Vec<_>>().join(", ")
}

#[inline]
fn set(kernel: &Kernel, param: &Param, value: Value, size: Value) -> Result<()> {
    let site = ParamSite {
        program: &kernel.program,
        kernel: &kernel.bare,
        param,
        const_usage: Usage::Keeps,
    };
    let mut arg = Arg::Unset;
    if size.is_nil() {
        any_value::convert_into(&site, value, &mut arg)?;
    } else {
        arg = any_value::convert(&site, value, site.read_size(size)?)?;
    }
    Ok(kernel.set(param, &arg)?)
}

/// `set_arg(index, value, size = nil)`
fn set_arg(this: Value, args: &[Value]) -> Result<()> {
    let [index, value, size] = arguments(args, 2)?;
    if size.is_nil() && set_buffer_quickly(this, index, value) {
        return Ok(());
    }
    let kernel = get::<Kernel>(this)?;
    set(&kernel, param(&kernel.bare, index)?, value, size)
}

/// The fast path of `set_arg`, for the commonest case: a Buffer that fits its parameter. Returns whether the argument
/// was set. It runs no Ruby code, so it can borrow both payloads without cloning their `Arc`s.
#[inline]
fn set_buffer_quickly(this: Value, index: Value, value: Value) -> bool {
    let Some(index) = Fixnum::from_value(index).map(|index| index.to_i64() as usize) else {
        return false;
    };
    let set = |kernel: &Arc<Kernel>, mem: &Arc<Mem>| {
        let Some(param) = kernel.bare.params.get(index) else { return false };
        param.kind == ParamKind::Pointer
            && mem.class == MemClass::Buffer
            && Arc::ptr_eq(&mem.context, &kernel.bare.context)
            && kernel.set_mem(param, mem).is_ok()
    };
    object::peek_both(this, value, set).unwrap_or(false)
}

fn set_args(This(kernel): This<Kernel>, given: &[Value]) -> Result<usize> {
    let count = kernel.bare.params.len();
    if given.len() > count {
        vm::warn(&format!(
            "kernel {} takes {count} arguments; set_args ignores the rest",
            kernel.bare.name
        ))?;
    }
    let mut args = ArgList::new();
    convert_all(
        &kernel.program,
        &kernel.bare,
        &given[..count.min(given.len())],
        Usage::Keeps,
        &mut args,
    )?;
    kernel.set_all(&args)?;
    Ok(count)
}

/// Sets the argument at the kernel's cursor, and advances the cursor.
fn put(kernel: &Kernel, value: Value, size: Value) -> Result<()> {
    let index = kernel.cursor.load(Relaxed);
    set(kernel, param_at(&kernel.bare, index as i128)?, value, size)?;
    kernel.cursor.store(index + 1, Relaxed);
    Ok(())
}

/// `put_arg(value, size = nil)`
fn put_arg(this: Value, args: &[Value]) -> Result<Value> {
    let [value, size] = arguments(args, 1)?;
    put(&*get(this)?, value, size)?;
    Ok(this)
}

fn put_args(this: Value, given: &[Value]) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    given.iter().try_for_each(|value| put(&kernel, *value, nil()))?;
    Ok(this)
}

fn rewind(this: Value) -> Result<Value> {
    get::<Kernel>(this)?.cursor.store(0, Relaxed);
    Ok(this)
}

/// Reads a pointer that the kernel will dereference. If the gem knows the allocation that it lies in, that must belong
/// to the kernel's context.
fn read_pointer(kernel: &Kernel, pointer: Value) -> Result<HostMemory> {
    if !ffi::is_pointer(pointer)? {
        return Err(objects::mismatch("OpenCL::SVMPointer or USMPointer", pointer));
    }
    let host = HostMemory::take(pointer, Access::Read)?;
    if let Some(region) = &host.region {
        kernel.bare.context.must_own(&region.context, "the pointer")?;
    }
    Ok(host)
}

fn set_pointer(
    this: Value,
    index: Value,
    pointer: Value,
    sharing: SharedMemoryKind,
) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    let param = param(&kernel.bare, index)?;
    kernel.bare.context.require(sharing.feature())?;
    if ![ParamKind::Pointer, ParamKind::Unknown].contains(&param.kind) {
        raise!(exception_type_error, "{} is not a pointer", kernel.bare.describe_param(param));
    }
    let host = read_pointer(&kernel, pointer)?;
    let address = host.address();
    let arg = match host.region.as_ref().filter(|region| region.is_shared_memory()) {
        Some(region) => Arg::Shared { address, region: Arc::downgrade(region) },
        None => {
            // With system SVM a kernel may use any host memory, so the Kernel object keeps the pointer alive.
            object::set_attribute(
                this,
                ruby().intern(&format!("argument{}", param.index)),
                pointer,
            )?;
            Arg::Foreign { address, is_svm: sharing == SharedMemoryKind::Svm }
        }
    };
    kernel.set(param, &arg)?;
    Ok(this)
}

fn set_arg_svm_pointer(this: Value, index: Value, pointer: Value) -> Result<Value> {
    set_pointer(this, index, pointer, SharedMemoryKind::Svm)
}

fn set_arg_mem_pointer_intel(this: Value, index: Value, pointer: Value) -> Result<Value> {
    set_pointer(this, index, pointer, SharedMemoryKind::Usm)
}

fn set_exec_flag(this: Value, param: u32, flag: Value) -> Result<Value> {
    let value = u32::from(boolean(flag, "the flag")?).to_ne_bytes().into();
    get::<Kernel>(this)?.apply(ExecInfo { param, value, regions: Vec::new() })?;
    Ok(this)
}

fn set_exec_pointers(this: Value, param: u32, pointers: Value) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    let mut setting = ExecInfo { param, value: Vec::new(), regions: Vec::new() };
    for host in values::leaves(pointers, |pointer| read_pointer(&kernel, pointer))? {
        setting.value.extend(host.address().to_ne_bytes());
        setting.regions.extend(host.region.as_ref().map(Arc::downgrade));
    }
    kernel.apply(setting)?;
    Ok(this)
}

fn clone(This(kernel): This<Kernel>) -> Result<Value> {
    memory::retrying(|| kernel.duplicate()).map(object::wrap)
}
