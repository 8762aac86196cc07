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
