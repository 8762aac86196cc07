//! Creates an `OpenCL::Context`, and registers its callbacks. The methods by which a context creates another object are
//! in the file of that object's class.

use crate::api::convert::{self, bit_flags, required_block};
use crate::api::{handles, platform};
use crate::cl::base::{Object, library, refuse};
use crate::cl::objects::{Context, ContextProperties, Device, DeviceChoice};
use crate::runtime::objects::{self, get};
use crate::runtime::{Registration, This, UserData, When, callbacks, memory, without_gvl};
use crate::tables::errors::{CL_INVALID_DEVICE, CL_INVALID_VALUE};
use crate::vm::host_memory::ffi;
use crate::vm::values::{self, to_ruby};
use crate::vm::{self, Result, methods, object};
use magnus::Value;
use magnus::block::Proc;
use magnus::prelude::*;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};

/// Estimates of the driver's memory for one context, which are reported to Ruby's garbage collector.
const CPU_CONTEXT_BYTES: usize = 2 << 20;
const GPU_CONTEXT_BYTES: usize = 64 << 20;

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?;
        "_create_context" => create_context / 3,
        "_create_context_from_type" => create_context_from_type / 3,
    );
    methods!(vm::class("Context")?;
        "platform" => platform_of / 0,
        "_set_destructor_callback" => set_destructor_callback / 1,
        "terminate_context_khr" => terminate_context_khr / 0,
    );
    Ok(())
}

pub fn read_properties(given: Value) -> Result<ContextProperties> {
    let words = convert::property_words(given)?;
    let platforms = if words.is_empty() { Vec::new() } else { platform::all()? };
    Ok(ContextProperties::new(words, &platforms)?)
}

/// `create_context(devices, properties:, user_data:) { |message, details, size, user_data| }`
fn create_context(_: Value, devices: Value, properties: Value, user_data: Value) -> Result<Value> {
    let devices = objects::all::<Device>(devices)?;
    let properties = read_properties(properties)?;
    let Some(first) = devices.first() else {
        refuse!(CL_INVALID_VALUE, "a context needs at least one device");
    };
    if devices.iter().any(|device| device.platform.address() != first.platform.address()) {
        refuse!(CL_INVALID_DEVICE, "a context's devices must all belong to one platform");
    }
    create(DeviceChoice::These(&devices), &properties, user_data)
}

/// `create_context_from_type(type, properties:, user_data:) { |message, details, size, user_data| }`
fn create_context_from_type(
    _: Value,
    class: Value,
    properties: Value,
    user_data: Value,
) -> Result<Value> {
    let class = bit_flags(class, "the device type")?;
    let properties = read_properties(properties)?;
    // With no driver, this raises the error that says how to get one.
    platform::all()?;
    create(DeviceChoice::OfType(class), &properties, user_data)
}

/// Creates a context. If the Ruby method was given a block, the driver's error reports go to that block.
fn create(choice: DeviceChoice, properties: &ContextProperties, user_data: Value) -> Result<Value> {
    library::open()?;
    let made = Rc::new(OnceCell::new());
    let registration = match values::block()? {
        Some(block) => Some(listen(block, UserData::new(user_data)?, made.clone())?),
        None => None,
    };
    let ticket = registration.as_ref().map(Registration::ticket);
    let context = without_gvl(&Context::create(choice, properties, ticket))??;
    made.get_or_init(|| Arc::downgrade(&context));
    if let Some(registration) = registration {
        registration.keep();
    }
    memory::account(if context.device.is_cpu() { CPU_CONTEXT_BYTES } else { GPU_CONTEXT_BYTES });
    Ok(object::wrap(context))
}

/// Registers `block` for the error reports of a context, for as long as the context lives. The context does not exist
/// yet, and will be put into `made`.
fn listen(block: Proc, data: UserData, made: Rc<OnceCell<Weak<Context>>>) -> Result<Registration> {
    let is_gone = move || made.get().is_some_and(|context| context.strong_count() == 0);
    callbacks::register(block, When::NotifiedUntil(Box::new(is_gone)), move |block, notice, _| {
        let details =
            if notice.bytes.is_empty() { ffi::pointer(0)? } else { ffi::copy_of(&notice.bytes)? };
        data.call(block, &[values::binary(&notice.message), details, to_ruby(notice.bytes.len())])
    })
}

fn platform_of(This(context): This<Context>) -> Value {
    object::wrap(context.platform.clone())
}

/// `set_destructor_callback(user_data:) { |context, user_data| }`
fn set_destructor_callback(this: Value, user_data: Value) -> Result<Value> {
    let context = get::<Context>(this)?;
    let data = UserData::new(user_data)?;
    context.platform.require((3, 0), "clSetContextDestructorCallback")?;
    let registration =
        callbacks::register(required_block()?, When::Notified, move |block, notice, _| {
            data.call(block, &[handles::destroyed::<Arc<Context>>(notice.address)?])
        })?;
    context.notify_on_destruction(registration.ticket())?;
    registration.keep();
    Ok(this)
}

fn terminate_context_khr(This(context): This<Context>) -> Result<()> {
    Ok(without_gvl(&context.terminate())??)
}
