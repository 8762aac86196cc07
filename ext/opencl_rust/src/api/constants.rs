//! Defines in Ruby what `tables/` declares: constants, Enum and Bitfield classes, and aliases.

use crate::tables::aliases::{self, Aliases};
use crate::tables::constants::{self, NamedConstant};
use crate::tables::errors;
use crate::tables::families::{self, ExtraConstant, Family, PrefixedConstants};
use crate::vm::{self, Result, natives, ruby};
use magnus::RClass;
use magnus::prelude::*;

pub fn init() -> Result<()> {
    let opencl = vm::opencl()?;
    for NamedConstant { name, value } in
        constants::ALL.iter().filter(|constant| is_constant_name(constant.name))
    {
        opencl.const_set(*name, *value)?;
    }
    let object = ruby().class_object();
    vm::define_class("EnumInt", vm::define_class("Enum", object)?)?;
    vm::define_class("Bitfield", object)?;
    vm::define_class("Version", object)?;
    families::FAMILIES.iter().try_for_each(define_family)?;
    families::PREFIXED_CONSTANTS.iter().try_for_each(define_scope)?;
    for ExtraConstant { class, name, value } in families::STRAYS {
        vm::class(class)?.const_set(*name, *value)?;
    }
    natives!("define_aliases" => define_aliases / 0);
    Ok(())
}

/// Whether `name` can be a Ruby constant. A few of the standard's names, such as `sRGB`, cannot, and the Ruby layer
/// makes them methods.
fn is_constant_name(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_uppercase())
}

/// Defines one Enum or Bitfield class, with its constants. `@members` holds the names and values for the Ruby layer.
fn define_family(family: &Family) -> Result<()> {
    let class = vm::define_class(family.path, vm::class(family.superclass)?)?;
    let members = ruby().hash_new();
    for NamedConstant { name, value } in family.members {
        let name =
            family.prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if is_constant_name(name) {
            class.const_set(name, *value)?;
        }
        members.aset(name, *value)?;
    }
    class.ivar_set("@members", members)
}

/// Copies every constant that has a prefix into a class, without the prefix: `DEVICE_NAME` is also `Device::NAME`.
fn define_scope(scope: &PrefixedConstants) -> Result<()> {
    let class = vm::class(scope.class)?;
    let error_codes = errors::ALL.iter().map(|row| &row.constant);
    for NamedConstant { name, value } in constants::ALL.iter().chain(error_codes) {
        if let Some(name) = name.strip_prefix(scope.prefix) {
            class.const_set(name, *value)?;
        }
    }
    Ok(())
}

/// Defines the aliases of methods. An alias captures a method as it is at that moment, so the Ruby layer calls this
/// after it has defined all its methods.
fn define_aliases() -> Result<()> {
    let opencl = vm::opencl()?;
    let functions = opencl.singleton_class()?;
    let define = |owner: RClass, row: &Aliases| {
        row.names.iter().try_for_each(|name| owner.define_alias(*name, row.method))
    };
    for row in aliases::SHARED {
        define(vm::class(row.owner)?, row)?;
        define(functions, row)?;
    }
    for row in aliases::SINGLE {
        define(if row.owner.is_empty() { functions } else { vm::class(row.owner)? }, row)?;
    }
    Ok(())
}
