//! The native half of `Compute#scope`.

use crate::compute::exec::{Engine, Scope};
use crate::runtime::{Releasable, This, objects};
use crate::vm::object::{self, shared};
use crate::vm::{Result, methods, natives};
use magnus::Value;
use std::sync::Arc;

shared!(Scope);
impl Releasable for Scope {}

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Scope>>("Compute::Scope")?;
        "open" => open / 0,
        "release_all_but" => release_all_but / 1,
        "keep_all" => keep_all / 0,
        "check" => check / 0,
    );
    natives!("scope" => new_scope / 1);
    Ok(())
}

fn new_scope(This(engine): This<Engine>) -> Value {
    object::wrap(Scope::new(engine))
}

fn open(This(scope): This<Scope>) {
    scope.open();
}

fn release_all_but(This(scope): This<Scope>, kept: Value) -> Result<()> {
    scope.release_all_but(&objects::all(kept)?)
}

fn check(This(scope): This<Scope>) -> Result<()> {
    scope.must_have_met_no_bad_value()
}

fn keep_all(This(scope): This<Scope>) {
    scope.keep_all();
}
