//! The native half of `Compute#scope`.

use crate::compute::exec::engine::Engine;
use crate::compute::ruby::wrapper::{Scope, Wrapper};
use crate::runtime::objects::{self, Releasable, This};
use crate::vm::base::Result;
use crate::vm::define::methods;
use crate::vm::object::{self, shared};
use crate::vm::{self, values};
use magnus::Value;
use rustc_hash::FxHashSet;
use std::sync::Arc;

shared!(Scope);
impl Releasable for Scope {}

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "_scope" => new_scope / 0);
    methods!(object::define::<Arc<Scope>>("Compute::Scope")?;
        "open" => open / 0,
        "release_all_but" => release_all_but / 1,
        "keep_all" => keep_all / 0,
    );
    Ok(())
}

fn new_scope(This(engine): This<Engine>) -> Value {
    object::wrap(Scope::new(engine))
}

fn open(This(scope): This<Scope>) {
    scope.open();
}

/// Ends the scope. The arrays that are `kept` pass to the one around it.
fn release_all_but(This(scope): This<Scope>, kept: Value) -> Result<()> {
    let kept = values::leaves(kept, objects::get::<Wrapper>)?;
    let kept: FxHashSet<_> = kept.iter().map(Arc::as_ptr).collect();
    let mut survivors = Vec::new();
    for wrapper in scope.close() {
        if kept.contains(&Arc::as_ptr(&wrapper)) {
            Scope::enrol(&scope.engine, &wrapper);
            survivors.extend(wrapper.array());
        } else {
            wrapper.release();
        }
    }
    // While they are pending they keep the memory of the arrays that they are made from.
    survivors.iter().try_for_each(|array| array.compute())
}

/// Ends the scope, unless it has ended. All its arrays pass to the one around it.
fn keep_all(This(scope): This<Scope>) {
    for wrapper in scope.close() {
        Scope::enrol(&scope.engine, &wrapper);
    }
}
