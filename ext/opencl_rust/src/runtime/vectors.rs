//! Recognises the instances of the vector classes, such as `OpenCL::Float4`, and reads them.

use crate::cl::base::Numeric;
use crate::cl::base::scalar::nearest_half;
use crate::vm::base::{id, raise};
use crate::vm::host_memory::ffi;
use crate::vm::{Guarded, Result, natives, ruby};
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{RClass, Value};
use rb_sys::VALUE;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The vector classes, which are never collected or moved.
static CLASSES: Guarded<FxHashMap<VALUE, Numeric>> =
    Guarded::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn init() -> Result<()> {
    natives!("register_vector" => register_vector / 2, "half_bits" => half_bits / 1);
    Ok(())
}

/// Notes that `class` is the `FFI::Struct` for the OpenCL C type called `name`.
fn register_vector(class: RClass, name: String) -> Result<()> {
    let size: usize = class.funcall(id!("size"), ())?;
    let Some(numeric) = Numeric::parse(&name).filter(|numeric| numeric.size() == size) else {
        raise!(exception_arg_error, "{class} does not have the layout of {name}");
    };
    ruby().gc_register_mark_object(class);
    CLASSES.with(|classes| classes.insert(class.as_raw(), numeric));
    Ok(())
}

fn half_bits(number: f64) -> u16 {
    nearest_half(number).to_bits()
}

/// An instance of a vector class.
#[derive(Clone, Copy)]
pub struct Vector {
    object: Value,
    numeric: Numeric,
}

impl Vector {
    /// Returns `value` as a vector, if its class is a vector class and not a subclass of one.
    #[inline]
    pub fn exactly(value: Value) -> Option<Self> {
        Self::as_instance_of(value.class(), value)
    }

    /// Returns `value` as a vector, if its class or any superclass is a vector class.
    pub fn by_ancestry(value: Value) -> Option<Self> {
        let superclass = |class: &RClass| RClass::from_value(class.superclass().ok()?.as_value());
        std::iter::successors(Some(value.class()), superclass)
            .find_map(|class| Self::as_instance_of(class, value))
    }

    #[inline]
    fn as_instance_of(class: RClass, object: Value) -> Option<Self> {
        let numeric = CLASSES.with(|classes| classes.get(&class.as_raw()).copied())?;
        Some(Self { object, numeric })
    }

    #[inline]
    pub fn numeric(self) -> Numeric {
        self.numeric
    }

    /// Copies the vector's bytes to the start of `into`. Returns `false` if `into` is too short or the vector's pointer
    /// is NULL.
    #[inline]
    pub fn read(self, into: &mut [u8]) -> Result<bool> {
        let Some(into) = into.get_mut(..self.numeric.size()) else { return Ok(false) };
        // SAFETY: the object's class was registered with a layout of this size.
        unsafe { ffi::read_struct(self.object, into) }
    }
}
