//! The types of Numo and NArray that go with ours.

use crate::compute::model::DType;
use crate::vm::base::id;
use crate::vm::host_memory::narray::{is_narray, is_numo};
use crate::vm::{Result, ruby};
use magnus::Value;
use magnus::prelude::*;

struct HostType {
    dtype: DType,
    numo_class: &'static str,
    narray_code: Option<u8>,
}

const fn row(dtype: DType, numo_class: &'static str, narray_code: Option<u8>) -> HostType {
    HostType { dtype, numo_class, narray_code }
}

const HOST_TYPES: [HostType; 13] = [
    row(DType::Bool, "Numo::Bit", None),
    row(DType::Char, "Numo::Int8", None),
    row(DType::UChar, "Numo::UInt8", Some(1)),
    row(DType::Short, "Numo::Int16", Some(2)),
    row(DType::UShort, "Numo::UInt16", None),
    row(DType::Int, "Numo::Int32", Some(3)),
    row(DType::UInt, "Numo::UInt32", None),
    row(DType::Long, "Numo::Int64", None),
    row(DType::ULong, "Numo::UInt64", None),
    row(DType::Float, "Numo::SFloat", Some(4)),
    row(DType::Double, "Numo::DFloat", Some(5)),
    row(DType::Complex, "Numo::SComplex", Some(6)),
    row(DType::DoubleComplex, "Numo::DComplex", Some(7)),
];

fn find(is_wanted: impl Fn(&HostType) -> bool) -> Option<&'static HostType> {
    HOST_TYPES.iter().find(|row| is_wanted(row))
}

/// The type of the elements, if `given` is an array of either library and we have that type.
pub fn element_type(given: Value) -> Result<Option<DType>> {
    let mut found = None;
    if is_numo(given)? {
        let class = given.class().to_string();
        found = find(|row| row.numo_class == class);
    } else if is_narray(given)? {
        let code: u8 = given.funcall(id!("typecode"), ())?;
        found = find(|row| row.narray_code == Some(code));
    }
    Ok(found.map(|row| row.dtype))
}

pub fn narray_code(dtype: DType) -> Option<u8> {
    find(|row| row.dtype == dtype)?.narray_code
}

/// A class, whose library is loaded if it has not been.
pub fn library_class(feature: &str, name: &str) -> Result<Value> {
    let object = ruby().class_object();
    if !object.funcall::<_, _, bool>(id!("const_defined?"), (name,))? {
        let _: Value = object.funcall(id!("require"), (feature,))?;
    }
    object.funcall(id!("const_get"), (name,))
}

pub fn numo_class(dtype: DType) -> Result<Value> {
    let name = find(|row| row.dtype == dtype).map_or("", |row| row.numo_class);
    library_class("numo/narray", name)
}
