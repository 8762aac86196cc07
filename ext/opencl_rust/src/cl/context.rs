//! A context and its devices.

use super::device::Feature;
use super::handle::{ContextKind, Handle, Object, Raw, Registry};
use super::info::{self, source};
use super::staging::Stage;
use super::{Device, Platform, Result};
use crate::tables::constants::CONTEXT_DEVICES;
use std::sync::Arc;

pub struct Context {
    pub stage: Stage,
    handle: Handle<ContextKind>,
    pub platform: Arc<Platform>,
    /// The first of `devices`.
    pub device: Arc<Device>,
    pub devices: Vec<Arc<Device>>,
}

static CONTEXTS: Registry<Context> = Registry::new();

impl Object for Context {
    type Kind = ContextKind;

    #[inline]
    fn raw(&self) -> Raw {
        self.handle.raw()
    }

    fn describe(handle: Handle<ContextKind>) -> Result<Arc<Self>> {
        let addresses = info::many(source!(clGetContextInfo(handle.raw(), CONTEXT_DEVICES)))?;
        Self::new(handle, Device::find_all(&addresses)?)
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        CONTEXTS.get(raw)
    }
}

impl Context {
    pub fn new(handle: Handle<ContextKind>, devices: Vec<Arc<Device>>) -> Result<Arc<Self>> {
        let Some(device) = devices.first().cloned() else {
            refuse!(DEVICE_NOT_FOUND, "the context has no device");
        };
        let (platform, stage) = (device.platform.clone(), Stage::default());
        Ok(CONTEXTS.add(Self { stage, handle, platform, device, devices }))
    }

    /// Refuses `feature` unless one of the devices has it.
    pub fn require(&self, feature: Feature) -> Result<()> {
        let able = self.devices.iter().find(|device| device.has(feature));
        able.unwrap_or(&self.device).require(feature)
    }

    /// Refuses an object of another context, which not every driver notices.
    #[inline]
    pub fn must_own(&self, owner: &Self, what: &str) -> Result<()> {
        if owner.raw() != self.raw() {
            refuse!(INVALID_CONTEXT, "{what} belongs to another context");
        }
        Ok(())
    }
}
