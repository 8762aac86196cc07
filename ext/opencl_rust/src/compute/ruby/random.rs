//! `OpenCL::Compute::Random`.

use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::ops::random::{NORMAL, Stream, UNIFORM};
use crate::compute::ruby::read;
use crate::runtime::objects::{Releasable, This};
use crate::vm;
use crate::vm::base::{Result, raise};
use crate::vm::define::methods;
use crate::vm::object::{self, shared};
use crate::vm::values;
use magnus::Value;
use std::sync::Arc;

shared!(Stream);
impl Releasable for Stream {}

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Stream>>("Compute::Random")?;
        "uniform" => uniform / 1,
        "normal" => normal / 1,
        "seed" => seed / 0,
        "_copy" => copy / 1,
    );
    methods!(vm::class("Compute")?; "_random" => random / 1);
    Ok(())
}

fn random(This(engine): This<Engine>, seed: Value) -> Result<Value> {
    if !values::is_integer(seed) {
        raise!(exception_type_error, "the seed must be an Integer, not {}", values::describe(seed));
    }
    let seed = values::integer(seed, "the seed")? as u64;
    Ok(object::wrap(Arc::new(Stream::new(engine, seed))))
}

fn seed(This(stream): This<Stream>) -> u64 {
    stream.seed
}

fn copy(this: Value, This(original): This<Stream>) {
    object::replace(this, Some(Arc::new(original.duplicate())));
}

fn uniform(This(stream): This<Stream>, shape: Value) -> Result<Array> {
    stream.draw(UNIFORM, &read::shape(shape)?)
}

fn normal(This(stream): This<Stream>, shape: Value) -> Result<Array> {
    stream.draw(NORMAL, &read::shape(shape)?)
}
