//! Platforms, devices, contexts and events, and the small objects of a context.

pub mod completion;
pub mod context;
pub mod device;
pub mod event;
pub mod extension_object;
pub mod pinned;
pub mod platform;
pub mod private_queues;
pub mod sampler;
pub mod user_events;

pub use completion::Wait;
pub use context::{Context, ContextProperties, DeviceChoice, Properties};
pub use device::{ApiVariant, Device, Feature};
pub use extension_object::{
    Accelerator, Accelerators, ExtensionKind, ExtensionObject, Semaphore, Semaphores,
};
pub use pinned::Pinned;
pub use platform::Platform;
pub use sampler::{Sampler, SamplerSettings};
pub use user_events::{UnsetUserEvent, UserEvents};
