//! `OpenCL::Compute::Random`: one stream of Philox blocks.

use super::prelude::*;
use crate::runtime::objects::Releasable;
use crate::vm::object::shared;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

struct Stream {
    engine: Arc<Engine>,
    seed: u64,
    /// The first block that no call has used.
    next: AtomicU64,
}

shared!(Stream);
impl Releasable for Stream {}

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Stream>>("Compute::Random")?;
        "uniform" => draw / 1,
        "normal" => draw / 1,
        "seed" => seed / 0,
        "_copy" => copy_from / 1,
    );
    methods!(vm::class("Compute")?; "_random" => open / 1);
    Ok(())
}

fn open(This(engine): This<Engine>, seed: Value) -> Result<Value> {
    if !seed.is_kind_of(ruby().class_integer()) {
        raise!(exception_type_error, "the seed must be an Integer, not {}", values::describe(seed));
    }
    let seed = values::integer(seed, "the seed")? as u64;
    Ok(object::wrap(Arc::new(Stream { engine, seed, next: AtomicU64::new(0) })))
}

fn seed(This(stream): This<Stream>) -> u64 {
    stream.seed
}

fn copy_from(this: Value, This(stream): This<Stream>) {
    let next = AtomicU64::new(stream.next.load(Relaxed));
    object::replace(
        this,
        Some(Arc::new(Stream { engine: stream.engine.clone(), seed: stream.seed, next })),
    );
}

/// The distribution is the one that the method is named after.
fn draw(This(stream): This<Stream>, extents: Value) -> Result<Array> {
    let (distribution, engine) = (vm::current_method_name(), &stream.engine);
    let out = Array::new(engine, &shape::read(extents)?, Scalar::Float)?;
    let program =
        engine.program(Template::Random, format!("#define DISTRIBUTION {distribution}\n"))?;
    let blocks = out.size().div_ceil(4);
    let wide = |number: u64| Arg::Bytes(number.to_ne_bytes()[..].into());
    let args = [
        out.arg(),
        arg(out.size()),
        wide(stream.seed),
        wide(stream.next.fetch_add(blocks as u64, Relaxed)),
    ];
    engine
        .run(&program, &format!("random_{distribution}"), engine.groups_to_cover(blocks), &args)
        .map(|()| out)
}
