//! Recognises the classes of libraries that may not be loaded, without loading them.

use crate::vm::base::id;
use crate::vm::{Result, ruby};
use magnus::prelude::*;
use magnus::{RClass, Value};

/// Whether `value` is an instance of the top-level class at `path`, if that has been loaded.
pub(super) fn is_instance(value: Value, path: &[&str]) -> Result<bool> {
    let mut owner = ruby().class_object().as_value();
    for name in path {
        let name = ruby().to_symbol(name);
        let is_loaded = owner.funcall::<_, _, bool>(id!("const_defined?"), (name, false))?
            && owner.funcall::<_, _, Value>(id!("autoload?"), (name, false))?.is_nil();
        if !is_loaded {
            return Ok(false);
        }
        owner = owner.funcall(id!("const_get"), (name, false))?;
        if !owner.is_kind_of(ruby().class_module()) {
            return Ok(false);
        }
    }
    let Some(class) = RClass::from_value(owner).filter(|class| value.class().is_inherited(*class))
    else {
        return Ok(false);
    };
    // The constant may be another name for another class, as after `NArray = Numo::NArray`.
    Ok(class.funcall::<_, _, Option<String>>(id!("name"), ())? == Some(path.join("::")))
}
