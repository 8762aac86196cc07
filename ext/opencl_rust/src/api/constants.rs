//! Defines what the tables declare: constants, Enum and Bitfield classes, and aliases.

use super::prelude::*;
use crate::tables::{aliases, constants, errors, families};

pub fn init() -> Result<()> {
    let opencl = vm::opencl()?;
    for (name, number) in constants::ALL.iter().filter(|(name, _)| is_constant(name)) {
        opencl.const_set(*name, *number)?;
    }
    let object = ruby().class_object();
    vm::define_class("EnumInt", vm::define_class("Enum", object)?)?;
    vm::define_class("Bitfield", object)?;
    vm::define_class("Version", object)?;
    families::FAMILIES.iter().try_for_each(define_family)?;
    for (path, prefix) in families::SCOPES {
        let class = vm::class(path)?;
        let all = constants::ALL
            .iter()
            .copied()
            .chain(errors::ALL.iter().map(|(code, name, _)| (*name, i64::from(*code))));
        let mut members =
            all.filter_map(|(name, number)| Some((name.strip_prefix(prefix)?, number)));
        members.try_for_each(|(name, number)| class.const_set(name, number))?;
    }
    for (path, name, number) in families::STRAYS {
        vm::class(path)?.const_set(*name, *number)?;
    }
    methods!(opencl.singleton_class()?; "_define_aliases" => define_aliases / 0);
    Ok(())
}

/// A few of the standard's names, such as `sRGB`, cannot be Ruby constants. They become methods.
fn is_constant(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_uppercase())
}

fn define_family(family: &families::Family) -> Result<()> {
    let class = vm::define_class(family.path, vm::class(family.superclass)?)?;
    let members = ruby().hash_new();
    for (name, number) in family.members {
        let name =
            family.prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if is_constant(name) {
            class.const_set(name, *number)?;
        }
        members.aset(name, *number)?;
    }
    class.ivar_set("@members", members)
}

/// An alias captures a method as it is, so the Ruby layer calls this once it has defined its own.
fn define_aliases(opencl: magnus::RModule) -> Result<()> {
    let functions = opencl.singleton_class()?;
    let define = |owner: RClass, method: &str, others: &[&str]| {
        others.iter().try_for_each(|other| owner.define_alias(*other, method))
    };
    for (path, method, others) in aliases::SHARED {
        define(vm::class(path)?, method, others)?;
        define(functions, method, others)?;
    }
    for (path, method, others) in aliases::SINGLE {
        define(if path.is_empty() { functions } else { vm::class(path)? }, method, others)?;
    }
    Ok(())
}
