//! The native half of `OpenCL::StructArray`, which keeps its structs as an array of bytes. It, like a
//! DeviceArray, stands in for a Buffer.

use crate::compute::exec::array::Array;
use crate::compute::exec::mirror;
use crate::compute::ops::view;
use crate::compute::ruby::array::view_of;
use crate::compute::ruby::read;
use crate::compute::ruby::wrapper::try_array;
use crate::runtime::objects;
use crate::vm;
use crate::vm::base::{Result, id, ruby};
use crate::vm::define::methods;
use magnus::prelude::*;
use magnus::value::Opaque;
use magnus::{RClass, Value};
use std::sync::OnceLock;

static CLASS: OnceLock<Opaque<RClass>> = OnceLock::new();

pub fn init() -> Result<()> {
    let class = vm::define::define_class("StructArray", ruby().class_object())?;
    ruby().gc_register_mark_object(class);
    CLASS.get_or_init(|| class.into());
    objects::STAND_IN
        .get_or_init(|| |given| array_or_bytes(given)?.as_ref().map(mirror::lend).transpose());
    methods!(vm::class("DeviceArray")?; "_reinterpret" => reinterpret / 1);
    Ok(())
}

/// The array of a DeviceArray, or the bytes of a StructArray. `None` for any other value.
fn array_or_bytes(given: Value) -> Result<Option<Array>> {
    if let Some(array) = try_array(given)? {
        return Ok(Some(array));
    }
    if !CLASS.get().is_some_and(|class| given.is_kind_of(ruby().get_inner(*class))) {
        return Ok(None);
    }
    try_array(given.funcall(id!("_bytes"), ())?)
}

fn reinterpret(this: Value, name: Value) -> Result<Value> {
    Ok(view_of(this, view::reinterpret(&Array::try_convert(this)?, read::element_type(name)?)?))
}
