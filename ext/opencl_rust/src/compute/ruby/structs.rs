//! The native part of `OpenCL::StructArray`, which keeps its structs as an array of bytes. Also the hooks through which
//! the classic API takes a DeviceArray or a StructArray in place of a Buffer.

use crate::cl::objects::Context;
use crate::compute::arrays::{Array, Engine, deferral, export};
use crate::compute::ops::shapes;
use crate::compute::ruby::read;
use crate::compute::ruby::wrapper::try_array;
use crate::compute::ruby::writable::{self, view_of};
use crate::runtime::{Arrays, BufferLike, Usage, arrays};
use crate::vm::base::{id, raise};
use crate::vm::{self, Result, natives, ruby};
use magnus::prelude::*;
use magnus::value::Opaque;
use magnus::{RClass, Value};
use std::sync::{Arc, OnceLock};

/// `OpenCL::StructArray`.
static CLASS: OnceLock<Opaque<RClass>> = OnceLock::new();

pub fn init() -> Result<()> {
    let class = vm::define::define_class("StructArray", ruby().class_object())?;
    ruby().gc_register_mark_object(class);
    CLASS.get_or_init(|| class.into());
    arrays::ARRAYS.get_or_init(|| &ArrayHooks);
    natives!("reinterpret" => reinterpret / 2);
    Ok(())
}

/// What the lower layers may ask of the array library.
struct ArrayHooks;

impl Arrays for ArrayHooks {
    fn export(&self, given: Value, usage: Usage) -> Result<Option<BufferLike>> {
        export_array(given, usage)
    }

    fn finish_pending(&self, context: &Arc<Context>) -> Result<()> {
        Ok(deferral::finish_in(context)?)
    }

    fn empty_pools(&self) {
        Engine::all().iter().for_each(|engine| engine.pool.empty());
    }
}

/// Exports the memory of a DeviceArray or a StructArray for a command with this `usage`. Returns `None` for any other
/// value. A frozen array is refused if the command writes, and is copied if the command might write.
fn export_array(mut given: Value, usage: Usage) -> Result<Option<BufferLike>> {
    let mut found = try_array(given)?;
    let are_structs = found.is_none()
        && CLASS.get().is_some_and(|class| given.is_kind_of(ruby().get_inner(*class)));
    if are_structs {
        given = given.funcall(id!("_bytes"), ())?;
        found = try_array(given)?;
    }
    let Some(array) = found else { return Ok(None) };
    let mut exported = match usage {
        Usage::Writes if given.is_frozen() => raise!(
            exception_frozen_error,
            "can't modify a frozen array. A kernel that only reads it must declare its pointer const"
        ),
        Usage::Unknown if given.is_frozen() => export::export_copy(&array, usage)?,
        _ => export::export(&array, usage)?,
    };
    if usage == Usage::Writes {
        exported.frozen = Some(writable::watched_flag(given)?);
    }
    if let Some(elements) = &mut exported.span.elements {
        elements.are_structs = are_structs;
    }
    Ok(Some(exported))
}

/// A view of an array of bytes as elements of the type `name`, for a field of a struct.
fn reinterpret(this: Value, name: Value) -> Result<Value> {
    view_of(this, shapes::reinterpret(&Array::try_convert(this)?, read::element_type(name)?)?)
}
