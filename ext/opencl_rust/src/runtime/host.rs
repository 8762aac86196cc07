//! Host memory as commands use it: checked for length, and tied to the region that it may lie in.

use crate::cl::kernel::Bytes;
use crate::cl::region::Region;
use crate::cl::{self, Raw};
use crate::tables::errors::INVALID_VALUE;
use crate::vm::host_memory::{Access, Lease, ffi};
use crate::vm::object::Found;
use crate::vm::*;
use std::sync::Arc;

pub struct Host {
    lease: Lease,
    /// Present if this is mapped, pinned or shared memory.
    pub region: Option<Arc<Region>>,
}

/// The region that one of our pointers lies in.
pub fn region_of(pointer: Value) -> Result<Option<Arc<Region>>> {
    match object::peek(object::attribute(pointer, id!("@region")), Arc::<Region>::clone) {
        Found::Other => Ok(None),
        Found::Holding(region) if !region.is_revoked() => Ok(Some(region)),
        _ => refuse!(INVALID_VALUE, "the memory behind this pointer has been freed or unmapped"),
    }
}

impl Host {
    pub fn take(value: Value, access: Access) -> Result<Self> {
        let host = Self::take_any(value, access)?;
        // A handle has `to_ptr` too, but what lies there is the driver's own.
        match values::given(object::attribute(host.lease.source(), id!("@opencl_handle"))) {
            Some(handle) => {
                raise!(exception_type_error, "expected host memory, got an {}", handle.class())
            }
            None => Ok(host),
        }
    }

    /// For an address that is passed along and never followed, and so may be a handle's.
    pub fn take_any(value: Value, access: Access) -> Result<Self> {
        let lease = Lease::take(value, access)?;
        Ok(Self { region: region_of(lease.source())?, lease })
    }

    pub fn address(&self) -> Raw {
        self.lease.address as Raw
    }

    /// The object that the address came from.
    pub fn source(&self) -> Value {
        self.lease.source()
    }

    pub fn length(&self) -> Option<usize> {
        self.lease.length
    }

    /// Whether Ruby may move or free the bytes after the lease, even while their object lives.
    pub fn can_move_later(&self) -> bool {
        self.lease.can_move_later
    }

    /// Writes each byte in which `after` differs from `before`. The memory was taken for writing.
    pub fn write_changes(&self, before: &[u8], after: &[u8]) {
        if before == after {
            return;
        }
        let pairs = before.iter().zip(after).take(self.length().unwrap_or(0)).enumerate();
        for (offset, (_, byte)) in pairs.filter(|(_, (old, new))| old != new) {
            // SAFETY: the lease keeps that many writable bytes in place.
            unsafe { self.address().cast::<u8>().add(offset).write(*byte) };
        }
    }

    /// The address, once `needed` bytes are seen to be there.
    #[inline]
    pub fn reach(&self, needed: usize) -> cl::Result<Raw> {
        self.reach_or(INVALID_VALUE, needed)
    }

    #[inline]
    pub fn reach_or(&self, code: i32, needed: usize) -> cl::Result<Raw> {
        let detail = match self.lease.length.unwrap_or(isize::MAX as usize) {
            length if length < needed => format!(
                "the host memory is too small: it holds {length} bytes, and {needed} are needed"
            ),
            _ if self.lease.address == 0 => "the host memory is a NULL pointer".into(),
            _ => return Ok(self.address()),
        };
        Err(cl::Error::new(code, detail))
    }

    /// The C struct at the start of the memory.
    pub fn read_as<T: cl::info::Plain>(&self) -> cl::Result<T> {
        // SAFETY: the lease holds that many bytes there, and any bytes are a `T`.
        self.reach(size_of::<T>()).map(|address| unsafe { address.cast::<T>().read_unaligned() })
    }

    /// A copy of the first `length` bytes.
    pub fn copy(&self, length: usize) -> cl::Result<Bytes> {
        self.reach(length)?;
        Ok(self.lease.read(length, Bytes::from_slice).unwrap_or_default())
    }
}

/// A copy of a small value's bytes: `size` of them, or else all that it has.
pub fn small_value(value: Value, size: Option<usize>, limit: usize, what: &str) -> Result<Bytes> {
    let host = Host::take(value, Access::Read)?;
    let own =
        if ffi::is_struct(value)? { Some(value.funcall(id!("size"), ())?) } else { host.length() };
    match size.or(own) {
        Some(size) if size <= limit => Ok(host.copy(size)?),
        Some(size) => {
            refuse!(INVALID_VALUE, "{what} has a size of {size} bytes, and the limit is {limit}")
        }
        None => refuse!(INVALID_VALUE, "{what} is a pointer of unknown size; give its size"),
    }
}
