//! What every handle class shares: wrapping a foreign pointer, copying, identity and release.

use super::prelude::*;
use crate::cl::handle::{EventKind, Kind, Sampler};
use crate::runtime::objects::Releasable;
use crate::vm::object::{Found, Payload, shared};
use std::any::Any;

/// A reference that one wrapper owns besides the one that all wrappers of an object share.
struct Reference(#[allow(dead_code, reason = "held, not read")] Box<dyn Any + Send + Sync>);
shared!(Reference);

/// Makes `owner`, and each `dup` of it, keep `held` until the collector takes them.
pub fn attach(owner: Value, name: magnus::value::Id, held: impl Any + Send + Sync) -> Result<()> {
    object::set_attribute(owner, name, object::wrap(Arc::new(Reference(Box::new(held)))))
}

/// A handle class's payload, as this file needs it.
pub trait Wrapped: Payload {
    const INVALID: i32;
    fn address(&self) -> Raw;
    /// Other code is getting the raw handle.
    fn expose(&self) {}
}

/// One that can be made from a bare `cl_*` pointer.
trait Adoptable: Wrapped {
    type Kind: Kind;
    /// The payload, and the handle back if an existing payload serves.
    fn adopt(handle: Handle<Self::Kind>) -> cl::Result<(Self, Option<Handle<Self::Kind>>)>;
    /// A second owner of the payload, or `None` if a new reference is all that it takes.
    fn twin(&self) -> Option<Self>;
}

impl<T: cl::Object + Releasable> Wrapped for Arc<T> {
    const INVALID: i32 = T::INVALID;

    fn address(&self) -> Raw {
        self.raw()
    }

    fn expose(&self) {
        T::expose(self);
    }
}

impl<T: cl::Object + Releasable> Adoptable for Arc<T> {
    type Kind = T::Kind;

    fn adopt(handle: Handle<T::Kind>) -> cl::Result<(Self, Option<Handle<T::Kind>>)> {
        match T::known(handle.raw()) {
            Some(known) => Ok((known, Some(handle))),
            None => Ok((T::describe(handle)?, None)),
        }
    }

    fn twin(&self) -> Option<Self> {
        Some(self.clone())
    }
}

impl Wrapped for Event {
    const INVALID: i32 = EventKind::INVALID;

    fn expose(&self) {
        cl::gates::note_awaited(self);
    }

    fn address(&self) -> Raw {
        self.raw()
    }
}

impl Adoptable for Event {
    type Kind = EventKind;

    fn adopt(handle: Self) -> cl::Result<(Self, Option<Self>)> {
        Ok((handle, None))
    }

    fn twin(&self) -> Option<Self> {
        None
    }
}

/// Defines a handle class, but for the ways to fill an instance.
macro_rules! handle_class {
    ($name:literal, $payload:ty) => {{
        use $crate::api::handles::{expose, hash, is_equal, is_released, release};
        let class = object::define::<$payload>($name)?;
        methods!(class;
            "_expose" => expose<$payload> / 0,
            "_release" => release<$payload> / 0,
            "_released?" => is_released<$payload> / 0,
            "==" => is_equal<$payload> / 1,
            "eql?" => is_equal<$payload> / 1,
            "hash" => hash<$payload> / 0,
        );
        class
    }};
}
pub(crate) use handle_class;

pub fn init() -> Result<()> {
    macro_rules! define {
        ($($name:literal: $payload:ty),*) => {
            $(methods!(handle_class!($name, $payload); "_adopt" => adopt<$payload> / 2, "_copy" => copy<$payload> / 1);)*
        };
    }
    define! {
        "Platform": Arc<Platform>, "Device": Arc<Device>, "Context": Arc<Context>,
        "CommandQueue": Arc<Queue>, "Mem": Arc<Mem>, "Sampler": Arc<Sampler>,
        "Program": Arc<Program>, "Kernel": Arc<Kernel>, "Event": Event
    }
    object::define::<Arc<Reference>>("Reference")?;
    vm::define_class("Kernel::Arg", ruby().class_object())?;
    objects::define_mem_classes()
}

pub fn must_be_empty<P: Payload>(this: Value) -> Result<()> {
    if !matches!(object::peek::<P, _>(this, |_| ()), Found::Empty) {
        raise!(exception_type_error, "this {} is already initialized", this.class());
    }
    Ok(())
}

fn fill<P: Adoptable>(this: Value, payload: P, extra: Option<Handle<P::Kind>>) -> Result<()> {
    let extra =
        extra.map_or_else(nil, |handle| object::wrap(Arc::new(Reference(Box::new(handle)))));
    object::set_attribute(this, id!("reference"), extra)?;
    object::replace(this, Some(payload));
    Ok(())
}

fn adopt<P: Adoptable>(this: Value, address: usize, retain: bool) -> Result<()> {
    must_be_empty::<P>(this)?;
    let handle =
        if retain { Handle::retain(address as Raw) } else { Handle::adopt(address as Raw) };
    let (payload, extra) = P::adopt(handle?)?;
    payload.expose();
    fill(this, payload, extra)
}

fn copy<P: Adoptable>(this: Value, original: Value) -> Result<()> {
    must_be_empty::<P>(this)?;
    let Found::Holding((twin, handle)) =
        object::peek(original, |it: &P| (it.twin(), Handle::retain(it.address())))
    else {
        return Err(objects::released(original, P::INVALID));
    };
    let (payload, extra) = match twin {
        Some(twin) => (twin, Some(handle?)),
        None => P::adopt(handle?)?,
    };
    fill(this, payload, extra)
}

pub fn expose<P: Wrapped>(this: Value) -> Result<usize> {
    match object::peek(this, |payload: &P| (payload.expose(), payload.address() as usize).1) {
        Found::Holding(address) => Ok(address),
        _ => Err(objects::released(this, P::INVALID)),
    }
}

/// Gives up this wrapper's reference now. Commands and kernels that use the object keep theirs.
pub fn release<P: Wrapped>(this: Value) -> Result<()> {
    object::replace::<Arc<Reference>>(object::attribute(this, id!("reference")), None);
    object::replace::<P>(this, None);
    memory::settle()
}

/// A wrapper for an object that the driver has destroyed: it has an identity and nothing else.
pub fn remains<P: Payload>(address: usize) -> Result<Value> {
    let wrapper = object::empty::<P>(P::class().get());
    object::set_attribute(wrapper, id!("address"), value(address))?;
    Ok(wrapper)
}

pub fn is_released<P: Wrapped>(this: Value) -> bool {
    address::<P>(this).is_none()
}

fn address<P: Wrapped>(this: Value) -> Option<usize> {
    match object::peek(this, P::address) {
        Found::Holding(address) => Some(address as usize),
        _ => None,
    }
}

/// A released wrapper equals only itself, since the driver may give its address to a new object.
pub fn is_equal<P: Wrapped>(this: Value, other: Value) -> bool {
    this.as_raw() == other.as_raw()
        || address::<P>(this).is_some_and(|own| Some(own) == address::<P>(other))
}

/// Once asked for, it stays the same after a release, so that the wrapper can still be found in a Hash.
pub fn hash<P: Wrapped>(this: Value) -> Result<Value> {
    let remembered = object::attribute(this, id!("address"));
    let address = address::<P>(this).map_or(remembered, value);
    if remembered.is_nil() && !this.is_frozen() {
        object::set_attribute(this, id!("address"), address)?;
    }
    address.funcall(id!("hash"), ())
}
