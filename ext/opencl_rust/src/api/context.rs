//! `OpenCL::Context`: making one, and its callbacks. What a context creates is filed under that class.

use super::handles;
use super::platform::{self, starting};
use super::prelude::*;
use crate::cl::{gl, signals};
use crate::runtime::callbacks::{Notice, When};
use std::cell::OnceCell;
use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;
use std::sync::Weak;

type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, Raw);

pub fn init() -> Result<()> {
    methods!(vm::opencl()?.singleton_class()?;
        "_create_context" => create_context / 3,
        "_create_context_from_type" => create_context_from_type / 3,
    );
    methods!(vm::class("Context")?;
        "platform" => context_platform / 0,
        "_set_destructor_callback" => set_destructor_callback / 1,
        "terminate_context_khr" => terminate / 0,
    );
    Ok(())
}

/// A context's property list. Loaders follow the platform in it without looking, so it is checked here.
pub fn context_properties(given: Value) -> Result<Vec<isize>> {
    let words = properties(given)?;
    for pair in words.chunks_exact(2).take_while(|pair| pair[0] != 0) {
        if pair[0] == CONTEXT_PLATFORM as isize
            && platform::all()?.iter().all(|known| known.raw() as isize != pair[1])
        {
            refuse!(INVALID_PLATFORM, "Context::PLATFORM must be followed by a Platform");
        }
    }
    Ok(words)
}

/// A context for `devices`, which are not empty.
pub fn open(
    devices: &[Arc<Device>],
    properties: &[isize],
    notify: Option<Notify>,
    ticket: Raw,
) -> cl::Result<Arc<Context>> {
    let raws = raws(devices);
    let made = signals::preserved(|| {
        create!(clCreateContext(list(properties), raws.len() as u32, list(&raws), notify, ticket))
    });
    let names: Vec<_> = devices.iter().map(|device| &device.name).collect();
    let made = made.explain(|| format!("devices {names:?}{}", gl_advice(properties)));
    Context::describe(Handle::adopt(made?)?)
}

/// The end of the message for a context that the driver has refused.
fn gl_advice(properties: &[isize]) -> String {
    if gl::is_named_in(properties) { format!("; {}", gl::CONTEXT_ADVICE) } else { String::new() }
}

fn create_context(_: Value, devices: Value, properties: Value, user_data: Value) -> Result<Value> {
    let (devices, properties) = (objects::all::<Device>(devices)?, context_properties(properties)?);
    let Some(first) = devices.first() else {
        refuse!(INVALID_VALUE, "a context needs at least one device")
    };
    if devices.iter().any(|device| device.platform.raw() != first.platform.raw()) {
        refuse!(INVALID_DEVICE, "a context's devices must all belong to one platform");
    }
    with_notices(user_data, |notify, ticket| open(&devices, &properties, notify, ticket))
}

fn create_context_from_type(
    _: Value,
    class: Value,
    properties: Value,
    user_data: Value,
) -> Result<Value> {
    let (class, properties) = (flags(class, "the device type")?, context_properties(properties)?);
    platform::all()?;
    with_notices(user_data, |notify, ticket| {
        let made = signals::preserved(|| {
            create!(clCreateContextFromType(list(&properties), class, notify, ticket))
        });
        let made = made.explain(|| format!("device type {class:#x}{}", gl_advice(&properties)));
        Context::describe(Handle::adopt(made?)?)
    })
}

unsafe extern "C" fn on_error(
    message: *const c_char,
    details: *const c_void,
    size: usize,
    ticket: Raw,
) {
    // SAFETY: the driver passes a C string, and `size` bytes of details; either may be null.
    let texts = unsafe {
        let message = if message.is_null() { &[] } else { CStr::from_ptr(message).to_bytes() };
        let details = if details.is_null() {
            &[]
        } else {
            std::slice::from_raw_parts(details.cast::<u8>(), size)
        };
        [message.to_vec(), details.to_vec()]
    };
    callbacks::post(Notice { ticket: ticket as usize, texts, ..Notice::default() });
}

/// Makes a context whose error reports go to the method's block, if it has one.
fn with_notices(
    user_data: Value,
    make: impl Fn(Option<Notify>, Raw) -> cl::Result<Arc<Context>>,
) -> Result<Value> {
    let Some(block) = values::block()? else {
        return Ok(wrap_new(starting(|| make(None, null_mut()))?));
    };
    let (data, owner) = (UserData::new(user_data)?, Rc::new(OnceCell::<Weak<Context>>::new()));
    let watched = owner.clone();
    let gone = When::ToldUntil(Box::new(move || {
        watched.get().is_some_and(|context| context.strong_count() == 0)
    }));
    let ticket = callbacks::register(block, gone, move |block, notice, _| {
        let [message, details] = &notice.texts;
        let pointer = if details.is_empty() { ffi::pointer(0) } else { ffi::copy_of(details) };
        data.call(block, &[values::binary(message), pointer?, value(details.len())])
    })?;
    let context = starting(|| make(Some(on_error), ticket.raw()))?;
    owner.get_or_init(|| Arc::downgrade(&context));
    ticket.keep();
    Ok(wrap_new(context))
}

/// Wraps a new context, and tells the collector what it is taken to weigh in the driver.
fn wrap_new(context: Arc<Context>) -> Value {
    const CPU_CONTEXT_BYTES: usize = 2 << 20;
    const GPU_CONTEXT_BYTES: usize = 64 << 20;
    memory::account(if context.device.is_cpu() { CPU_CONTEXT_BYTES } else { GPU_CONTEXT_BYTES });
    object::wrap(context)
}

fn context_platform(This(context): This<Context>) -> Value {
    object::wrap(context.platform.clone())
}

fn set_destructor_callback(this: Value, user_data: Value) -> Result<Value> {
    let (context, data) = (get::<Context>(this)?, UserData::new(user_data)?);
    context.platform.require((3, 0), "clSetContextDestructorCallback")?;
    let ticket = callbacks::register(required_block()?, When::Told, move |block, notice, _| {
        data.call(block, &[handles::remains::<Arc<Context>>(notice.address)?])
    })?;
    call!(clSetContextDestructorCallback(
        context.raw(),
        Some(callbacks::on_destruction),
        ticket.raw()
    ))?;
    ticket.keep();
    Ok(this)
}

fn terminate(This(context): This<Context>) -> Result<()> {
    context.require(Feature::Extension("cl_khr_terminate_context"))?;
    Ok(gvl::without(|| extension!(context.platform, clTerminateContextKHR(context.raw() => Raw)))??)
}
