//! `cl_context`: its creation, its property lists, and the resources that the binding keeps for each context.

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::{ContextKind, QueueKind, raw_handles};
use crate::cl::base::info::ask;
use crate::cl::base::library::{c_list, checked, extension};
use crate::cl::base::{
    Blocking, Event, Explain, Handle, HasRaw, Info, InfoGetter, Object, Raw, Registry, Result,
    Ticket, notices, refuse,
};
use crate::cl::objects::private_queues::PrivateQueues;
use crate::cl::objects::{Device, Feature, Pinned, Platform, UserEvents, platform};
use crate::tables::constants::{
    CL_CGL_SHAREGROUP_KHR, CL_CONTEXT_DEVICES, CL_CONTEXT_PLATFORM, CL_CONTEXT_PROPERTIES,
    CL_EVENT_CONTEXT, CL_GL_CONTEXT_KHR,
};
use crate::tables::errors::{CL_DEVICE_NOT_FOUND, CL_INVALID_CONTEXT, CL_INVALID_PLATFORM};
use opencl3::context::context as cl_context;
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex};

type ErrorCallback = unsafe extern "C" fn(*const c_char, *const c_void, usize, Raw);

pub struct Context {
    /// The pinned memory that large transfers are staged through, allocated on first use.
    pub(in crate::cl) staging_memory: Mutex<Option<Pinned>>,
    /// The pinned memory for small reads, allocated on first use.
    pub(in crate::cl) readback_memory: Mutex<Option<Arc<Pinned>>>,
    pub user_events: UserEvents,
    private_queues: PrivateQueues,
    handle: Handle<ContextKind>,
    pub platform: Arc<Platform>,
    /// The first of `devices`.
    pub device: Arc<Device>,
    pub devices: Vec<Arc<Device>>,
}

static CONTEXTS: Registry<Context> = Registry::new();

impl Handle<ContextKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetContextInfo(self.raw()); param) }
    }
}

impl Object for Context {
    type Kind = ContextKind;

    #[inline]
    fn handle(&self) -> &Handle<ContextKind> {
        &self.handle
    }

    fn describe(handle: Handle<ContextKind>) -> Result<Arc<Self>> {
        // SAFETY: this query gives devices.
        let devices: Vec<Arc<Device>> = unsafe { handle.info(CL_CONTEXT_DEVICES).objects() }?;
        let Some(device) = devices.first().cloned() else {
            refuse!(CL_DEVICE_NOT_FOUND, "the context has no device");
        };
        Ok(CONTEXTS.add(Self {
            staging_memory: Mutex::default(),
            readback_memory: Mutex::default(),
            user_events: UserEvents::default(),
            private_queues: PrivateQueues::default(),
            handle,
            platform: device.platform.clone(),
            device,
            devices,
        }))
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        CONTEXTS.get(address)
    }
}

/// A `cl_context_properties` list. The list is zero-terminated, and any platform in it is known to the loader.
pub struct ContextProperties(Vec<isize>);

impl ContextProperties {
    /// Terminates and checks a list. Loaders dereference the platform without validating it, so it must be among
    /// `platforms`. The user vouches for any other address in the list, such as that of an OpenGL context.
    pub fn new(mut words: Vec<isize>, platforms: &[Arc<Platform>]) -> Result<Self> {
        if !words.is_empty() {
            words.extend([0, 0]);
        }
        let properties = Self(words);
        let is_known =
            |address| platforms.iter().any(|platform| platform.address() == address as usize);
        if !properties.values_of(CL_CONTEXT_PLATFORM).all(is_known) {
            refuse!(CL_INVALID_PLATFORM, "Context::PLATFORM must be followed by a Platform");
        }
        Ok(properties)
    }

    fn values_of(&self, key: isize) -> impl Iterator<Item = isize> {
        let pairs = self.0.chunks_exact(2).take_while(|pair| pair[0] != 0);
        pairs.filter(move |pair| pair[0] == key).map(|pair| pair[1])
    }

    /// The address of the platform that the list names.
    pub fn platform(&self) -> Option<usize> {
        self.values_of(CL_CONTEXT_PLATFORM).next().map(|address| address as usize)
    }

    pub fn names_gl_context(&self) -> bool {
        let is_given = |key| self.values_of(key).any(|value| value != 0);
        is_given(CL_GL_CONTEXT_KHR) || is_given(CL_CGL_SHAREGROUP_KHR)
    }

    pub(in crate::cl) fn as_ptr(&self) -> *const isize {
        c_list(&self.0)
    }

    /// A hint to append to the error message when the driver rejects these properties.
    pub(in crate::cl) fn advice(&self) -> &'static str {
        if !self.names_gl_context() {
            return "";
        }
        "; the OpenGL context must be current, and must run on the same device. On Linux, NVIDIA shares \
         with GLX contexts and not with EGL ones"
    }
}

/// The devices that a new context is created for.
#[derive(Clone, Copy)]
pub enum DeviceChoice<'a> {
    These(&'a [Arc<Device>]),
    /// Every device of these `CL_DEVICE_TYPE_*` bits.
    OfType(u64),
}

impl Context {
    /// Creates a context. With a `ticket` (a callback's id), the driver's error reports are posted as notices for it.
    pub fn create(
        choice: DeviceChoice,
        properties: &ContextProperties,
        ticket: Option<Ticket>,
    ) -> impl Blocking<Result<Arc<Self>>> {
        blocking(move || {
            platform::with_startup_lock(|| Self::create_now(choice, properties, ticket))
        })
    }

    fn create_now(
        choice: DeviceChoice,
        properties: &ContextProperties,
        ticket: Option<Ticket>,
    ) -> Result<Arc<Self>> {
        let callback = ticket.map(|_| notices::on_error as ErrorCallback);
        let data = ticket.unwrap_or_default().as_user_data();
        let list = properties.as_ptr();
        // SAFETY: the devices are live, the list is closed, and the callback takes its data for a ticket.
        let made = unsafe {
            match choice {
                DeviceChoice::These(devices) => {
                    checked!(
                        clCreateContext,
                        cl_context::create_context(&raw_handles(devices), list, callback, data)
                    )
                }
                DeviceChoice::OfType(device_type) => {
                    checked!(
                        clCreateContextFromType,
                        cl_context::create_context_from_type(device_type, list, callback, data)
                    )
                }
            }
        };
        let made = made.explain(|| match choice {
            DeviceChoice::These(devices) => {
                let names: Vec<_> = devices.iter().map(|device| &device.name).collect();
                format!("devices {names:?}{}", properties.advice())
            }
            DeviceChoice::OfType(device_type) => {
                format!("device type {device_type:#x}{}", properties.advice())
            }
        })?;
        // SAFETY: the new context is ours.
        Self::describe(unsafe { Handle::adopt(made) }?)
    }

    /// The properties that the context was created with.
    pub(in crate::cl) fn properties(&self) -> Result<ContextProperties> {
        Ok(ContextProperties(self.handle.info(CL_CONTEXT_PROPERTIES).many()?))
    }

    /// Fails unless at least one of the context's devices has `feature`.
    pub fn require(&self, feature: Feature) -> Result<()> {
        let able = self.devices.iter().find(|device| device.has(feature));
        able.unwrap_or(&self.device).require(feature)
    }

    /// Fails unless `owner`, the context of the object called `what`, is this context. Not every driver checks that.
    #[inline]
    pub fn must_own(&self, owner: &Self, what: &str) -> Result<()> {
        if owner.address() != self.address() {
            refuse!(CL_INVALID_CONTEXT, "{what} belongs to another context");
        }
        Ok(())
    }

    /// Fails for an event of another context. PoCL does not check this, and may crash.
    pub(in crate::cl) fn must_own_event(&self, event: &Event) -> Result<()> {
        if self.platform.version >= (1, 1)
            && event.info(CL_EVENT_CONTEXT).one::<usize>()? != self.address()
        {
            refuse!(CL_INVALID_CONTEXT, "an event in the wait list belongs to another context");
        }
        Ok(())
    }

    /// The context of `event`, if this binding holds it.
    pub fn of_event(event: &Event) -> Option<Arc<Self>> {
        event.info(CL_EVENT_CONTEXT).one().ok().and_then(Self::known)
    }

    /// The binding's internal queue on `device`. Only commands without dependencies may go on it, so it never stalls.
    pub(in crate::cl) fn private_queue(&self, device: &Device) -> Result<Arc<Handle<QueueKind>>> {
        self.private_queues.get(&self.handle, device)
    }

    /// Allocates `size` bytes of pinned host memory, mapped through `device`. This can block.
    pub(in crate::cl) fn pin(&self, device: &Device, size: usize) -> Result<Pinned> {
        Pinned::new(&self.handle, self.private_queue(device)?, size)
    }

    /// Asks the driver to post a notice for `ticket` as it destroys the context.
    pub fn notify_on_destruction(&self, ticket: Ticket) -> Result<()> {
        self.platform.require((3, 0), "clSetContextDestructorCallback")?;
        let set = cl_context::set_context_destructor_callback;
        // SAFETY: the context is live, and the callback takes its data for a ticket.
        unsafe {
            checked!(
                clSetContextDestructorCallback,
                set(self.raw(), Some(notices::on_destruction), ticket.as_user_data())
            )
        }
    }

    pub fn terminate(&self) -> impl Blocking<Result<()>> {
        blocking(|| {
            self.require(Feature::Extension("cl_khr_terminate_context"))?;
            // SAFETY: the context is live.
            unsafe { extension!(self.platform, clTerminateContextKHR(self.raw() => Raw)) }
        })
    }
}

/// A list of 64-bit properties. It ends in two zeros, so that a driver stops there even after a key with no value.
#[derive(Default)]
pub struct Properties(Vec<u64>);

impl Properties {
    pub fn new(words: impl IntoIterator<Item = u64>) -> Self {
        let mut words = Vec::from_iter(words);
        if !words.is_empty() {
            words.extend([0, 0]);
        }
        Self(words)
    }

    pub(in crate::cl) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::cl) fn as_ptr(&self) -> *const u64 {
        c_list(&self.0)
    }
}
