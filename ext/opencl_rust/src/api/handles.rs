//! What every class that wraps a `cl_*` handle shares: adopting a foreign handle, copying, identity and release.
//!
//! A wrapper is the Ruby object, and its payload is the Rust value inside, usually an `Arc` of the driver object.
//! Several wrappers may share one payload. A wrapper that is made by `dup`, or from the pointer of an object that is
//! already known, also holds a separate OpenCL reference:
//!
//! ```text
//! a = context.create_buffer(64)    a holds the payload, which owns one reference
//! b = a.dup                        b shares the payload, and retains the handle once more
//! a.release                        a is empty, and b still works
//! ```

use crate::cl;
use crate::cl::base::handle::EventKind;
use crate::cl::base::{Event, ForeignAddress, Handle, HandleKind, Object};
use crate::cl::memory::Mem;
use crate::cl::objects::{Context, Device, Platform, Sampler};
use crate::cl::program::{Kernel, Program};
use crate::cl::queue::{LazyEvent, Queue};
use crate::runtime::{Releasable, memory, objects, wait};
use crate::vm::base::{id, raise};
use crate::vm::object::{self, shared};
use crate::vm::values::to_ruby;
use crate::vm::{self, Payload, PayloadLookup, Result, methods, nil, ruby};
use magnus::Value;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::value::Id;
use std::any::Any;
use std::sync::Arc;

/// A hidden Ruby object that keeps a Rust value alive for a wrapper, such as an extra OpenCL reference.
struct Reference(#[allow(dead_code, reason = "held, not read")] Box<dyn Any + Send + Sync>);
shared!(Reference);

/// Makes `owner`, and each `dup` of it, keep `held` alive until they have all been garbage collected.
pub fn attach(owner: Value, name: Id, held: impl Any + Send + Sync) -> Result<()> {
    object::set_attribute(owner, name, object::wrap(Arc::new(Reference(Box::new(held)))))
}

/// The payload of a handle class.
pub trait Wrapped: Payload {
    /// The OpenCL error for using a wrapper that has been released.
    const INVALID: i32;
    fn handle_address(&self) -> cl::Result<usize>;
    /// Is called before the handle of `wrapper` is needed. An Event that shares its payload gets a separate payload
    /// here.
    fn prepare(_wrapper: Value) {}
    /// Notes that code outside the gem has the handle, and may use it unseen.
    fn note_exposed(&self) {}
}

/// A payload that can be made from a bare `cl_*` handle.
trait Adoptable: Wrapped {
    type Kind: HandleKind;
    fn from_handle(handle: Handle<Self::Kind>) -> cl::Result<Adopted<Self>>;
    /// The same driver object, retained once more, for a `dup`.
    fn duplicate(&self) -> cl::Result<Adopted<Self>>;
}

/// The contents of a new wrapper.
struct Adopted<P: Adoptable> {
    payload: P,
    /// The wrapper's separate OpenCL reference, if its payload is shared with other wrappers.
    own_reference: Option<Handle<P::Kind>>,
}

impl<T: Object + Releasable> Wrapped for Arc<T> {
    const INVALID: i32 = T::INVALID;

    fn handle_address(&self) -> cl::Result<usize> {
        Ok(self.address())
    }

    fn note_exposed(&self) {
        self.expose();
    }
}

impl<T: Object + Releasable> Adoptable for Arc<T> {
    type Kind = T::Kind;

    fn from_handle(handle: Handle<T::Kind>) -> cl::Result<Adopted<Self>> {
        Ok(match T::known(handle.address()) {
            Some(payload) => Adopted { payload, own_reference: Some(handle) },
            None => Adopted { payload: T::describe(handle)?, own_reference: None },
        })
    }

    fn duplicate(&self) -> cl::Result<Adopted<Self>> {
        Ok(Adopted { payload: self.clone(), own_reference: Some(self.handle().share()?) })
    }
}

impl Wrapped for Arc<LazyEvent> {
    const INVALID: i32 = EventKind::INVALID;

    fn handle_address(&self) -> cl::Result<usize> {
        self.own_event().map(Event::address)
    }

    fn prepare(wrapper: Value) {
        objects::unshare_lazy_event(wrapper);
    }

    fn note_exposed(&self) {
        if let LazyEvent::Event(event) = &**self
            && let Some(context) = Context::of_event(event)
        {
            context.user_events.note_awaited(std::slice::from_ref(event));
        }
    }
}

impl Adoptable for Arc<LazyEvent> {
    type Kind = EventKind;

    fn from_handle(event: Event) -> cl::Result<Adopted<Self>> {
        Ok(Adopted { payload: Arc::new(LazyEvent::Event(event)), own_reference: None })
    }

    fn duplicate(&self) -> cl::Result<Adopted<Self>> {
        Ok(Adopted { payload: Arc::new(LazyEvent::duplicate(self)?), own_reference: None })
    }
}

/// Defines a handle class with its identity and release methods, but with no way to fill an instance. This is a macro
/// because magnus makes a C function of each method, and a C function cannot be generic.
macro_rules! define_class {
    ($payload:ty, $name:literal) => {{
        use $crate::api::handles::{expose, hash, is_equal, is_released, release};
        let class = $crate::vm::object::define::<$payload>($name)?;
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
pub(super) use define_class;

/// Defines a handle class whose instances can be made from an address, or copied.
macro_rules! define_adoptable {
    ($payload:ty, $name:literal) => {
        methods!(define_class!($payload, $name);
            "_adopt" => adopt<$payload> / 2,
            "_copy" => copy<$payload> / 1,
        )
    };
}

pub fn init() -> Result<()> {
    define_adoptable!(Arc<Platform>, "Platform");
    define_adoptable!(Arc<Device>, "Device");
    define_adoptable!(Arc<Context>, "Context");
    define_adoptable!(Arc<Queue>, "CommandQueue");
    define_adoptable!(Arc<Mem>, "Mem");
    define_adoptable!(Arc<Sampler>, "Sampler");
    define_adoptable!(Arc<Program>, "Program");
    define_adoptable!(Arc<Kernel>, "Kernel");
    define_adoptable!(Arc<LazyEvent>, "Event");
    object::define::<Arc<Reference>>("Reference")?;
    vm::define_class("Kernel::Arg", ruby().class_object())?;
    objects::define_mem_classes()
}

/// Raises if the wrapper `this` already has a payload.
pub fn must_be_empty<P: Payload>(this: Value) -> Result<()> {
    if !matches!(object::peek::<P, _>(this, |_| ()), PayloadLookup::Empty) {
        raise!(exception_type_error, "this {} is already initialized", this.class());
    }
    Ok(())
}

fn fill<P: Adoptable>(this: Value, adopted: Adopted<P>) -> Result<()> {
    match adopted.own_reference {
        Some(handle) => attach(this, id!("reference"), handle)?,
        // A `dup` begins with the attributes of its original.
        None => object::set_attribute(this, id!("reference"), nil())?,
    }
    object::replace(this, Some(adopted.payload));
    Ok(())
}

/// Fills an empty wrapper with a handle that other code has created. Unless `retain` is set, the wrapper takes over the
/// caller's reference.
fn adopt<P: Adoptable>(this: Value, address: ForeignAddress, retain: bool) -> Result<()> {
    must_be_empty::<P>(this)?;
    let adopted = P::from_handle(Handle::foreign(address, retain)?)?;
    adopted.payload.note_exposed();
    fill(this, adopted)
}

fn copy<P: Adoptable>(this: Value, original: Value) -> Result<()> {
    must_be_empty::<P>(this)?;
    P::prepare(original);
    match object::peek(original, P::duplicate) {
        PayloadLookup::Holding(adopted) => fill(this, adopted?),
        _ => Err(objects::released(original, P::INVALID)),
    }
}

/// Returns the handle's address for code outside the gem. For a memory object it first waits for the deferred array
/// work on it, since that code cannot know of it.
pub(super) fn expose<P: Wrapped>(this: Value) -> Result<usize> {
    object::peek(this, P::note_exposed);
    if let PayloadLookup::Holding(end) =
        object::peek(this, |mem: &Arc<Mem>| mem.deferred_work().end())
        && let Some(end) = end?
    {
        wait::end(&end)?;
    }
    address_of::<P>(this)?.ok_or_else(|| objects::released(this, P::INVALID))
}

/// Gives up this wrapper's reference at once. Commands and kernels that use the object keep their references.
pub fn release<P: Wrapped>(this: Value) -> Result<()> {
    object::replace::<Arc<Reference>>(object::attribute(this, id!("reference")), None);
    object::replace::<P>(this, None);
    memory::settle()
}

/// A wrapper for an object that the driver has destroyed, as a destructor callback gets it. It remembers only the
/// address, for `hash`.
pub fn destroyed<P: Payload>(address: usize) -> Result<Value> {
    let wrapper = object::empty::<P>();
    object::set_attribute(wrapper, id!("address"), to_ruby(address))?;
    Ok(wrapper)
}

pub(super) fn is_released<P: Wrapped>(this: Value) -> bool {
    !matches!(object::peek::<P, _>(this, |_| ()), PayloadLookup::Holding(()))
}

fn address_of<P: Wrapped>(this: Value) -> Result<Option<usize>> {
    P::prepare(this);
    match object::peek(this, P::handle_address) {
        PayloadLookup::Holding(address) => Ok(Some(address?)),
        _ => Ok(None),
    }
}

/// A released wrapper equals only itself, since the driver may give its address to a new object.
pub(super) fn is_equal<P: Wrapped>(this: Value, other: Value) -> Result<bool> {
    if this.as_raw() == other.as_raw() {
        return Ok(true);
    }
    let Some(address) = address_of::<P>(other)? else { return Ok(false) };
    Ok(address_of::<P>(this)? == Some(address))
}

/// `hash`, from the handle's address. The address is remembered at the first call, so that a wrapper can still be found
/// in a Hash after its release.
pub(super) fn hash<P: Wrapped>(this: Value) -> Result<Value> {
    let remembered = object::attribute(this, id!("address"));
    let address = address_of::<P>(this)?.map_or(remembered, to_ruby);
    if remembered.is_nil() && !this.is_frozen() {
        object::set_attribute(this, id!("address"), address)?;
    }
    address.funcall(id!("hash"), ())
}
