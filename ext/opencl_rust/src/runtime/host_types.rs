//! Maps the element types of device arrays to those of Numo and NArray.

use crate::cl::base::scalar::Scalar;
use crate::vm::base::id;
use crate::vm::host_memory::narray::{is_narray, is_numo};
use crate::vm::{Result, ruby};
use magnus::Value;
use magnus::prelude::*;

struct HostType {
    scalar: Scalar,
    numo_class: &'static str,
    narray_code: Option<u8>,
}

const fn row(scalar: Scalar, numo_class: &'static str, narray_code: Option<u8>) -> HostType {
    HostType { scalar, numo_class, narray_code }
}

const HOST_TYPES: [HostType; 13] = [
    row(Scalar::Bool, "Numo::Bit", None),
    row(Scalar::Char, "Numo::Int8", None),
    row(Scalar::UChar, "Numo::UInt8", Some(1)),
    row(Scalar::Short, "Numo::Int16", Some(2)),
    row(Scalar::UShort, "Numo::UInt16", None),
    row(Scalar::Int, "Numo::Int32", Some(3)),
    row(Scalar::UInt, "Numo::UInt32", None),
    row(Scalar::Long, "Numo::Int64", None),
    row(Scalar::ULong, "Numo::UInt64", None),
    row(Scalar::Float, "Numo::SFloat", Some(4)),
    row(Scalar::Double, "Numo::DFloat", Some(5)),
    row(Scalar::Complex, "Numo::SComplex", Some(6)),
    row(Scalar::DoubleComplex, "Numo::DComplex", Some(7)),
];

fn find(is_wanted: impl Fn(&HostType) -> bool) -> Option<&'static HostType> {
    HOST_TYPES.iter().find(|row| is_wanted(row))
}

/// The element type of `given`, if it is a Numo or NArray array of a type that device arrays also have.
pub fn element_type(given: Value) -> Result<Option<Scalar>> {
    let mut found = None;
    if is_numo(given)? {
        let class = given.class().to_string();
        found = find(|row| row.numo_class == class);
    } else if is_narray(given)? {
        let code: u8 = given.funcall(id!("typecode"), ())?;
        found = find(|row| row.narray_code == Some(code));
    }
    Ok(found.map(|row| row.scalar))
}

pub fn narray_code(scalar: Scalar) -> Option<u8> {
    find(|row| row.scalar == scalar)?.narray_code
}

/// Returns the class called `name`, requiring `feature` first if the class is not defined.
pub fn library_class(feature: &str, name: &str) -> Result<Value> {
    let object = ruby().class_object();
    if !object.funcall::<_, _, bool>(id!("const_defined?"), (name,))? {
        let _: Value = object.funcall(id!("require"), (feature,))?;
    }
    object.funcall(id!("const_get"), (name,))
}

pub fn numo_class(scalar: Scalar) -> Result<Value> {
    let name = find(|row| row.scalar == scalar).map_or("", |row| row.numo_class);
    library_class("numo/narray", name)
}
