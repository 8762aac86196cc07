//! `OpenCL::Kernel`: its arguments and settings.

use super::argument::Site;
use super::prelude::*;
use crate::cl::kernel::{Arg, Args, Entry, Setting};
use crate::cl::region::{Backing, Region};
use crate::cl::signature::{Param, Takes};
use std::sync::atomic::Ordering::Relaxed;

pub fn init() -> Result<()> {
    methods!(vm::class("Kernel")?;
        "set_arg" => set_arg / any,
        "set_args" => set_args / any,
        "put_arg" => put_arg / any,
        "put_args" => put_args / any,
        "rewind" => rewind / 0,
        "set_arg_svm_pointer" => set_svm_arg / 2,
        "set_arg_mem_pointer_intel" => set_usm_arg / 2,
        "_set_exec_flag" => set_exec_flag / 2,
        "_set_exec_pointers" => set_exec_pointers / 2,
        "_clone" => clone / 0,
    );
    Ok(())
}

#[inline(always)]
pub fn param(entry: &Entry, index: Value) -> Result<&Param> {
    param_at(entry, values::integer(index, "the argument's index")?)
}

#[inline(always)]
fn param_at(entry: &Entry, index: i128) -> Result<&Param> {
    match usize::try_from(index).ok().and_then(|index| entry.params.get(index)) {
        Some(param) => Ok(param),
        None => refuse!(
            INVALID_ARG_INDEX,
            "kernel {} has {} arguments, so index {index} is out of range",
            entry.name,
            entry.params.len()
        ),
    }
}

/// Converts a whole call's arguments into the empty `args`, before any is set: a conversion can run Ruby code.
#[inline(always)]
pub fn convert_all(
    program: &Arc<Program>,
    entry: &Entry,
    given: &[Value],
    args: &mut Args,
) -> Result<()> {
    if given.len() != entry.params.len() {
        return wrong_count(entry, given.len());
    }
    args.extend(given.iter().map(|_| Arg::Unset));
    for (index, (param, value)) in entry.params.iter().zip(given).enumerate() {
        let site = Site { program, entry, param };
        if !site.convert_common(*value, &mut args[index])? {
            args[index] = site.convert(*value, None)?;
        }
    }
    Ok(())
}

#[cold]
pub fn wrong_count<T>(entry: &Entry, given: usize) -> Result<T> {
    let known = entry.params.iter().filter(|param| param.takes != Takes::Unknown);
    let declared: Vec<_> =
        known.map(|param| format!("{} {}", param.type_name, param.name)).collect();
    refuse!(
        INVALID_KERNEL_ARGS,
        "kernel {}({}) takes {} arguments, not {given}",
        entry.name,
        declared.join(", "),
        entry.params.len()
    )
}

#[inline(always)]
fn set(kernel: &Kernel, param: &Param, value: Value, size: Value) -> Result<()> {
    let site = Site { program: &kernel.program, entry: &kernel.entry, param };
    let mut arg = Arg::Unset;
    if !(size.is_nil() && site.convert_common(value, &mut arg)?) {
        arg = site.convert(value, site.size(size)?)?;
    }
    Ok(kernel.set(param, &arg)?)
}

fn set_arg(this: Value, args: &[Value]) -> Result<()> {
    let [index, value, size] = arguments(args, 2)?;
    if size.is_nil() && objects::with(this, |kernel| set_buffer(kernel, index, value))? {
        return Ok(());
    }
    let kernel = get::<Kernel>(this)?;
    set(&kernel, param(&kernel.entry, index)?, value, size)
}

/// The commonest case runs no Ruby code, and so needs no references of its own. False for any other.
#[inline(always)]
fn set_buffer(kernel: &Arc<Kernel>, index: Value, value: Value) -> bool {
    let param = magnus::Fixnum::from_value(index)
        .and_then(|index| kernel.entry.params.get(index.to_i64() as usize));
    let set = |mem: &Arc<Mem>| {
        let fits =
            mem.class == MemClass::Buffer && Arc::ptr_eq(&mem.context, &kernel.entry.context);
        param.is_some_and(|param| {
            fits && param.takes == Takes::Pointer && kernel.set_mem(param, mem).is_ok()
        })
    };
    matches!(object::peek(value, set), object::Found::Holding(true))
}

fn set_args(This(kernel): This<Kernel>, given: &[Value]) -> Result<usize> {
    let (count, mut args) = (kernel.entry.params.len(), Args::new());
    if given.len() > count {
        vm::warn(&format!(
            "kernel {} takes {count} arguments; set_args ignores the rest",
            kernel.entry.name
        ))?;
    }
    convert_all(&kernel.program, &kernel.entry, &given[..count.min(given.len())], &mut args)?;
    kernel.set_all(&args)?;
    Ok(count)
}

fn put(kernel: &Kernel, value: Value, size: Value) -> Result<()> {
    let index = kernel.cursor.load(Relaxed);
    set(kernel, param_at(&kernel.entry, index as i128)?, value, size)?;
    kernel.cursor.store(index + 1, Relaxed);
    Ok(())
}

fn put_arg(this: Value, args: &[Value]) -> Result<Value> {
    let [value, size] = arguments(args, 1)?;
    put(&*get(this)?, value, size).map(|()| this)
}

fn put_args(this: Value, given: &[Value]) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    given.iter().try_for_each(|value| put(&kernel, *value, nil())).map(|()| this)
}

fn rewind(this: Value) -> Result<Value> {
    objects::with(this, |kernel: &Arc<Kernel>| kernel.cursor.store(0, Relaxed)).map(|()| this)
}

/// An address in shared memory and its region, if it is ours.
fn shared_pointer(kernel: &Kernel, pointer: Value) -> Result<(Raw, Option<Arc<Region>>)> {
    if !ffi::is_pointer(pointer)? {
        return Err(objects::mismatch("OpenCL::SVMPointer or USMPointer", pointer));
    }
    let host = Host::take(pointer, Access::Read)?;
    if let Some(region) = &host.region {
        kernel.entry.context.must_own(&region.context, "the pointer")?;
    }
    Ok((host.address(), host.region.clone()))
}

fn set_shared_arg(this: Value, index: Value, pointer: Value, feature: Feature) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    let (entry, param) = (&kernel.entry, param(&kernel.entry, index)?);
    entry.context.require(feature)?;
    if ![Takes::Pointer, Takes::Unknown].contains(&param.takes) {
        raise!(exception_type_error, "{} is not a pointer", entry.place(param));
    }
    let (address, region) = shared_pointer(&kernel, pointer)?;
    let arg = match region
        .filter(|region| !matches!(region.backing, Backing::Mapping(_) | Backing::Pinned(..)))
    {
        Some(region) => Arg::Shared(address as usize, Arc::downgrade(&region)),
        // With system SVM any host memory serves, so the Kernel object keeps it.
        None => {
            object::set_attribute(
                this,
                ruby().intern(&format!("argument{}", param.index)),
                pointer,
            )?;
            Arg::Foreign(address as usize, matches!(feature, Feature::Svm))
        }
    };
    kernel.set(param, &arg)?;
    Ok(this)
}

fn set_svm_arg(this: Value, index: Value, pointer: Value) -> Result<Value> {
    set_shared_arg(this, index, pointer, Feature::Svm)
}

fn set_usm_arg(this: Value, index: Value, pointer: Value) -> Result<Value> {
    set_shared_arg(this, index, pointer, Feature::Usm)
}

fn apply(kernel: &Kernel, setting: Setting) -> cl::Result<()> {
    let is_core = [KERNEL_EXEC_INFO_SVM_PTRS, KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM]
        .contains(&setting.param);
    kernel.entry.context.require(if is_core { Feature::Svm } else { Feature::Usm })?;
    kernel.apply(setting)
}

fn set_exec_flag(this: Value, param: u32, flag: Value) -> Result<Value> {
    let value = boolean(flag, "the flag")?.to_ne_bytes().into();
    apply(&*get(this)?, Setting { param, value, regions: Vec::new() })?;
    Ok(this)
}

fn set_exec_pointers(this: Value, param: u32, pointers: Value) -> Result<Value> {
    let kernel = get::<Kernel>(this)?;
    let mut setting = Setting { param, value: Vec::new(), regions: Vec::new() };
    for (address, region) in values::leaves(pointers, |pointer| shared_pointer(&kernel, pointer))? {
        setting.value.extend((address as usize).to_ne_bytes());
        setting.regions.extend(region.as_ref().map(Arc::downgrade));
    }
    apply(&kernel, setting)?;
    Ok(this)
}

fn clone(This(kernel): This<Kernel>) -> Result<Value> {
    Ok(object::wrap(memory::quickly(|| kernel.duplicate())?))
}
