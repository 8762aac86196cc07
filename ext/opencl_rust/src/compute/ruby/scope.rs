//! The native part of `Compute#scope`, which releases the arrays that its block has made, except those that the block
//! returns.

use crate::compute::arrays::{ArrayScope, Ending, Engine};
use crate::compute::ruby::wrapper::handle_of;
use crate::vm::local::confined;
use crate::vm::{Local, Result, methods, natives, object, ruby, values};
use magnus::prelude::*;
use magnus::{RArray, RString, Value};
use std::rc::Rc;

/// `keep` itself searches nested Arrays up to this length and depth. A longer or deeper Array could be met many times,
/// or contain itself, so it goes back to the Ruby layer, which remembers what it has seen.
const MAX_NESTED_LENGTH: usize = 16;
const MAX_NESTED_DEPTH: usize = 2;

confined!(ArrayScope);

pub fn init() -> Result<()> {
    methods!(object::define::<Local<ArrayScope>>("Compute::Scope")?;
        "open" => open / 0,
        "keep" => keep / 1,
        "close_by_return" => close_by_return / 0,
        "close_by_exception" => close_by_exception / 0,
        "close_by_jump" => close_by_jump / 0,
    );
    natives!("scope" => new_scope / 1);
    Ok(())
}

fn new_scope(Local(engine): Local<Engine>) -> Value {
    object::wrap(Local(Rc::new(ArrayScope::new(engine))))
}

fn open(Local(scope): Local<ArrayScope>) {
    scope.open();
}

/// Marks the DeviceArrays among `items` as escaping, so that the scope does not release them. Returns the other items
/// that may contain arrays, or nil if there are none.
fn keep(Local(scope): Local<ArrayScope>, items: RArray) -> Result<Option<RArray>> {
    let mut containers = None;
    keep_each(&scope, items, 0, &mut containers)?;
    Ok(containers)
}

fn keep_each(
    scope: &ArrayScope,
    items: RArray,
    depth: usize,
    containers: &mut Option<RArray>,
) -> Result<()> {
    for index in 0..items.len() {
        let item = values::element(items, index);
        if values::is_immediate(item) || RString::from_value(item).is_some() {
            continue;
        }
        if let Some(handle) = handle_of(item) {
            scope.keep(handle);
        } else if let Some(list) = RArray::from_value(item)
            .filter(|list| depth < MAX_NESTED_DEPTH && list.len() <= MAX_NESTED_LENGTH)
        {
            keep_each(scope, list, depth + 1, containers)?;
        } else if !item.is_kind_of(ruby().class_numeric()) {
            containers.get_or_insert_with(|| ruby().ary_new()).push(item)?;
        }
    }
    Ok(())
}

fn close_by_return(Local(scope): Local<ArrayScope>) -> Result<()> {
    Ok(scope.close(Ending::Returned)?)
}

fn close_by_exception(Local(scope): Local<ArrayScope>) -> Result<()> {
    Ok(scope.close(Ending::Raised)?)
}

/// Closes a scope that `break`, `throw` or a similar jump has left. No array is released, since the jump may carry any.
fn close_by_jump(Local(scope): Local<ArrayScope>) -> Result<()> {
    Ok(scope.close(Ending::Left)?)
}
