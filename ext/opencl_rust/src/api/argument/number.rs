//! Recognises Ruby's numbers, and the instances of the vector classes.

use crate::api::prelude::*;
use crate::cl::scalar::{Number, Numeric};
use crate::vm::gvl::Guarded;
use magnus::{Fixnum, Float};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The vector classes, which are never collected or moved.
static VECTORS: Guarded<FxHashMap<rb_sys::VALUE, Numeric>> =
    Guarded::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?; "_register_vector" => register_vector / 2, "_half_bits" => half_bits / 1);
    Ok(())
}

fn register_vector(_: Value, class: RClass, name: String) {
    ruby().gc_register_mark_object(class);
    VECTORS.with(|vectors| {
        vectors.extend(Numeric::parse(&name).map(|numeric| (class.as_raw(), numeric)))
    });
}

fn half_bits(_: Value, number: f64) -> u16 {
    half::f16::from_f64(number).to_bits()
}

#[inline]
pub(super) fn vector_type(class: RClass) -> Option<Numeric> {
    VECTORS.with(|vectors| vectors.get(&class.as_raw()).copied())
}

#[inline(always)]
pub(super) fn immediate(value: Value) -> Option<Number> {
    match Fixnum::from_value(value) {
        Some(small) => Some(Number::Int(small.to_i64().into())),
        None => Float::from_value(value).map(|float| Number::Float(float.to_f64())),
    }
}

/// A Ruby number, or an enum or bitfield. `None` for anything else.
#[inline]
pub fn plain_number(value: Value) -> Result<Option<Number>> {
    if let Some(number) = immediate(value) {
        return Ok(Some(number));
    }
    Ok(match magnus::Integer::from_value(value).map(|big| big.to_i128()) {
        Some(Ok(number)) => Some(Number::Int(number)),
        _ if value.is_kind_of(ruby().class_numeric()) => {
            Some(Number::Float(value.funcall(id!("to_f"), ())?))
        }
        _ if value.respond_to(id!("to_int"), false)? => {
            Some(Number::Int(values::integer(value, "the argument")?))
        }
        _ => None,
    })
}
