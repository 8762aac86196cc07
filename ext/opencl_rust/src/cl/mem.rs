//! Memory objects, and stretches of buffers.

use super::first_write::FirstWrite;
use super::handle::{Handle, MemKind, Object, Raw};
use super::info::{self, source};
use super::scalar::Scalar;
use super::{Context, Device, Explain, Queue, Result, reaper};
use crate::tables::constants::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Freeing this much takes long enough to be left to the reaper.
const LARGE: usize = 1 << 20;

const HOST_FLAGS: u64 = MEM_USE_HOST_PTR | MEM_ALLOC_HOST_PTR | MEM_COPY_HOST_PTR;

/// Bytes of released memory that the collector has not been told about.
pub static RETURNED: AtomicUsize = AtomicUsize::new(0);

/// A word wide, since a `Result<Mem>` keeps its tag here, and a byte would make every move unaligned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum Class {
    Buffer,
    Image,
    Pipe,
}

pub struct Mem {
    /// Empty only while it is being dropped.
    handle: Option<Handle<MemKind>>,
    pub context: Arc<Context>,
    pub class: Class,
    pub size: usize,
    /// The flags that it was asked for with.
    pub flags: u64,
    /// The object whose storage this one uses. Not every driver keeps that alive.
    pub parent: Option<Arc<Mem>>,
    /// Where a sub-buffer begins in its parent.
    pub origin: usize,
    /// The address of the host memory that a `USE_HOST_PTR` buffer lives in, or 0.
    pub host_address: usize,
    /// The bytes that it counts for with the collector.
    pub weight: usize,
    /// The one queue that has used it, and whether anything else may have.
    home: AtomicUsize,
    strayed: AtomicBool,
    pub first_write: FirstWrite,
}

impl Object for Mem {
    type Kind = MemKind;

    #[inline]
    fn raw(&self) -> Raw {
        self.handle.as_ref().map_or(std::ptr::null_mut(), Handle::raw)
    }

    fn describe(handle: Handle<MemKind>) -> Result<Arc<Self>> {
        Self::inspect(handle).map(Arc::new)
    }

    fn expose(&self) {
        self.parent.as_deref().unwrap_or(self).strayed.store(true, Relaxed);
    }
}

impl Mem {
    #[inline]
    pub fn new(
        handle: Handle<MemKind>,
        context: Arc<Context>,
        class: Class,
        size: usize,
        flags: u64,
    ) -> Self {
        let (home, strayed) = Default::default();
        Self {
            handle: Some(handle),
            context,
            class,
            size,
            flags,
            parent: None,
            origin: 0,
            host_address: 0,
            weight: 0,
            home,
            strayed,
            first_write: FirstWrite::default(),
        }
    }

    pub fn inspect(handle: Handle<MemKind>) -> Result<Self> {
        let raw = handle.raw();
        let class = match info::one(source!(clGetMemObjectInfo(raw, MEM_TYPE)))? {
            MEM_OBJECT_BUFFER => Class::Buffer,
            MEM_OBJECT_PIPE => Class::Pipe,
            _ => Class::Image,
        };
        let context = Context::find(info::handle(source!(clGetMemObjectInfo(raw, MEM_CONTEXT)))?)?;
        let size = info::one(source!(clGetMemObjectInfo(raw, MEM_SIZE)))?;
        let flags = info::one(source!(clGetMemObjectInfo(raw, MEM_FLAGS)))?;
        Ok(Self::new(handle, context, class, size, flags))
    }

    /// A new buffer. `host` is null, or holds `size` bytes for as long as `flags` need them.
    #[inline(always)]
    pub fn buffer(
        context: &Arc<Context>,
        flags: u64,
        size: usize,
        host: Raw,
        properties: &[u64],
    ) -> Result<Self> {
        // NVIDIA takes any size, and fails only when the buffer is first used.
        if context.devices.iter().all(|device| size as u64 > device.global_memory) {
            let Device { name, global_memory, .. } = &*context.device;
            refuse!(
                INVALID_BUFFER_SIZE,
                "size {size} is more than the {global_memory} bytes that {name} has"
            );
        }
        let raw = context.raw();
        let made = if properties.is_empty() || context.platform.version < (3, 0) {
            create!(clCreateBuffer(raw, flags, size, host))
        } else {
            create!(clCreateBufferWithProperties(raw, properties.as_ptr(), flags, size, host))
        };
        let made = made.explain(|| {
            let limit = context.device.max_allocation;
            format!("size {size}, flags {flags:#x}; the device allows 1 to {limit} bytes")
        });
        let mut buffer =
            Self::new(Handle::adopt(made?)?, context.clone(), Class::Buffer, size, flags);
        if flags & MEM_USE_HOST_PTR != 0 {
            buffer.host_address = host as usize;
        }
        Ok(buffer)
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: u64, origin: usize, size: usize) -> Result<Self> {
        self.context.platform.require((1, 1), "clCreateSubBuffer")?;
        Span::whole(self.clone()).part(origin, Some(size), "the sub-buffer")?;
        let region = [origin, size];
        let made = create!(clCreateSubBuffer(
            self.raw(),
            flags,
            BUFFER_CREATE_TYPE_REGION,
            region.as_ptr().cast()
        ));
        let made = made.explain(|| {
            format!(
                "origin {origin}, size {size}; origins must be multiples of {} bytes",
                self.alignment()
            )
        });
        let mut part = Self::inspect(Handle::adopt(made?)?)?;
        part.flags |= self.flags & MEM_COPY_HOST_PTR;
        part.parent = Some(self.clone());
        part.origin = origin;
        if self.host_address != 0 {
            part.host_address = self.host_address + origin;
        }
        Ok(part)
    }

    /// What the origin of a sub-buffer must be a multiple of, on every device.
    pub fn alignment(&self) -> usize {
        let bits = self
            .context
            .devices
            .iter()
            .map(|device| device.fact::<u32>(DEVICE_MEM_BASE_ADDR_ALIGN));
        (bits.max().unwrap_or(0) as usize / 8).max(1)
    }

    /// Checks that `queue` may use the object, and notes that it does.
    #[inline(always)]
    pub fn used_on(&self, queue: &Queue) -> Result<Raw> {
        queue.context.must_own(&self.context, "the memory object")?;
        let storage = self.parent.as_deref().unwrap_or(self);
        match storage.home.load(Relaxed) {
            0 => {
                storage.home.store(queue.raw() as usize, Relaxed);
                queue.note_new_buffer(storage.weight);
            }
            home if home != queue.raw() as usize => storage.expose(),
            _ => {}
        }
        storage.first_write.must_not_have_failed()?;
        Ok(self.raw())
    }

    /// Whether only `queue` has used it, so that queue order alone makes it safe to reuse.
    pub fn stayed_on(&self, queue: &Queue) -> bool {
        !self.strayed.load(Relaxed) && [0, queue.raw() as usize].contains(&self.home.load(Relaxed))
    }
}

impl Drop for Mem {
    #[inline]
    fn drop(&mut self) {
        RETURNED.fetch_add(self.weight, Relaxed);
        // NVIDIA's release waits for any running kernel, once the object has memory on the device.
        let placed =
            *self.home.get_mut() != 0 || *self.strayed.get_mut() || self.flags & HOST_FLAGS != 0;
        if self.size >= LARGE || (placed && !self.context.device.is_cpu()) {
            let owned = (self.handle.take(), self.parent.take());
            reaper::MEMORY.run(|| drop(owned));
        }
    }
}

/// Bytes of a buffer: all of a Buffer, or the part that an array covers.
#[derive(Clone)]
pub struct Span {
    pub mem: Arc<Mem>,
    pub offset: usize,
    pub size: usize,
    pub elements: Option<Elements>,
}

/// What the bytes of an array stand for.
#[derive(Clone, Copy)]
pub struct Elements {
    pub scalar: Scalar,
    /// The length of the last axis, if there is more than one row.
    pub row_length: Option<usize>,
}

impl Span {
    #[inline]
    pub fn whole(mem: Arc<Mem>) -> Self {
        Self { offset: 0, size: mem.size, elements: None, mem }
    }

    /// The buffer that owns the storage, and the bytes of it that the span covers.
    pub fn in_storage(&self) -> (Raw, std::ops::Range<usize>) {
        let start = self.mem.origin + self.offset;
        (self.mem.parent.as_ref().unwrap_or(&self.mem).raw(), start..start + self.size)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (storage, bytes) = self.in_storage();
        let (other_storage, other_bytes) = other.in_storage();
        storage == other_storage && bytes.start < other_bytes.end && other_bytes.start < bytes.end
    }

    /// The `size` bytes from `offset`, or all that follow it.
    #[inline]
    pub fn part(mut self, offset: usize, size: Option<usize>, what: &str) -> Result<Self> {
        let total = self.size;
        let Some(rest) = total.checked_sub(offset) else {
            refuse!(
                INVALID_VALUE,
                "{what} begins at offset {offset}, past the buffer's size of {total} bytes"
            );
        };
        let size = size.unwrap_or(rest);
        if size > rest {
            refuse!(
                INVALID_VALUE,
                "{what} has offset {offset} and size {size}, but the buffer holds {total} bytes"
            );
        }
        (self.offset, self.size) = (self.offset + offset, size);
        Ok(self)
    }
}
