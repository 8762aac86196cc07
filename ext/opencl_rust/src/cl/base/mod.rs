//! What every OpenCL call needs: the loaded library, owned handles, errors, queries and driver workarounds.

pub mod blocking;
pub mod device_clock;
pub mod error;
pub mod handle;
pub mod host_bytes;
pub mod info;
pub mod library;
pub mod notices;
pub mod quirks;
pub mod reaper;
pub mod release;
pub mod scalar;
pub mod signals;
pub mod sync;

pub use blocking::{Blocking, Promise};
pub(crate) use error::refuse;
pub use error::{Error, Explain, Result};
pub use handle::{Event, ForeignAddress, Handle, HandleKind, Object};
pub(in crate::cl) use handle::{HasRaw, Registry};
pub use host_bytes::{Direction, HostBytes};
pub use info::{Info, InfoGetter};
pub(in crate::cl) use library::Raw;
pub use notices::{Notice, Ticket};
pub use reaper::Reaper;
pub(in crate::cl) use release::HiddenEvent;
pub use scalar::{Number, Numeric};
pub use sync::lock;
