//! `cl_mem` objects ([`Mem`]), and byte ranges of buffers ([`Span`]).

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::MemKind;
use crate::cl::base::info::ask;
use crate::cl::base::library::checked;
use crate::cl::base::scalar::Scalar;
use crate::cl::base::{
    Blocking, Explain, Handle, HasRaw, HostBytes, Info, InfoGetter, Object, Raw, Result, Ticket,
    notices, reaper, refuse,
};
use crate::cl::memory::Footprint;
use crate::cl::objects::{Context, Device, Feature, Properties};
use crate::cl::queue::{ContentValidity, DeferredWork, FirstWrite, Queue};
use crate::tables::constants::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_DEVICE_MEM_BASE_ADDR_ALIGN, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_CONTEXT, CL_MEM_COPY_HOST_PTR, CL_MEM_FLAGS, CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE,
    CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_SIZE, CL_MEM_TYPE, CL_MEM_USE_HOST_PTR,
};
use crate::tables::errors::{CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Freeing this many bytes takes long enough to be left to a background thread.
const SLOW_RELEASE_BYTES: usize = 1 << 20;

const HOST_FLAGS: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Bytes of released memory that have not yet been reported to Ruby's garbage collector.
pub static RETURNED_BYTES: AtomicUsize = AtomicUsize::new(0);

static SERIALS: AtomicU64 = AtomicU64::new(0);

/// The kind of a memory object. It is a word wide, since a `Result<Mem>` keeps its tag here, and a byte would make
/// every move unaligned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum MemClass {
    Buffer,
    Image,
    Pipe,
}

/// A buffer, image or pipe, and what the binding tracks about its use.
pub struct Mem {
    handle: ManuallyDrop<Handle<MemKind>>,
    pub context: Arc<Context>,
    pub class: MemClass,
    pub size: usize,
    /// The `CL_MEM_*` flags that the caller asked for.
    pub flags: u64,
    /// The object whose storage this object uses. Not every driver keeps the parent alive.
    pub parent: Option<Arc<Mem>>,
    /// Where a sub-buffer begins in its parent.
    origin: usize,
    /// The address of the host memory that a `USE_HOST_PTR` buffer lives in, or 0.
    pub(in crate::cl) host_address: usize,
    /// The bytes that the object counts for, towards garbage collection and a queue's backlog.
    pub weight: usize,
    /// The address of the first queue that used the object, or 0.
    first_queue: AtomicUsize,
    /// Whether a second queue, or foreign code, may have used the object.
    is_shared: AtomicBool,
    /// A counter of allocated bytes, from which `size` is subtracted when the object is released.
    pub tally: Option<Arc<AtomicUsize>>,
    pub first_write: FirstWrite,
    pub validity: ContentValidity,
    deferred_work: DeferredWork,
    /// A number that no other memory object has had, unlike the handle's address, which the driver may reuse.
    pub(in crate::cl) serial: u64,
    /// If this object is an export (see [`Self::export`]), the exported buffer, which owns the handle.
    owner: Option<Arc<Mem>>,
    /// How many exports of this buffer exist.
    exports: AtomicUsize,
}

impl Handle<MemKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetMemObjectInfo(self.raw()); param) }
    }
}

impl Object for Mem {
    type Kind = MemKind;

    #[inline]
    fn handle(&self) -> &Handle<MemKind> {
        &self.handle
    }

    fn describe(handle: Handle<MemKind>) -> Result<Arc<Self>> {
        Self::inspect(handle).map(Arc::new)
    }

    fn expose(&self) {
        self.storage().is_shared.store(true, Relaxed);
    }
}

/// The arguments for creating a buffer.
#[derive(Clone, Copy)]
pub struct BufferRequest<'a> {
    pub context: &'a Arc<Context>,
    pub flags: u64,
    pub size: usize,
    pub properties: &'a Properties,
}

impl BufferRequest<'_> {
    /// Creates the buffer, with `memory` as its `host_ptr`.
    ///
    /// # Safety
    /// With `USE_HOST_PTR`, `memory` stays in place until the driver has destroyed the buffer.
    #[inline]
    pub unsafe fn create(self, memory: Option<HostBytes>) -> impl Blocking<Result<Mem>> {
        blocking(move || {
            let Self { context, flags, size, properties } = self;
            let host = HostBytes::for_new_object(memory, flags, size)?;
            must_fit_a_device(context, size)?;
            // SAFETY: the context is live, the list is closed, `host` has `size` bytes for as long as the
            // flags need them, and the new buffer is ours.
            let handle = unsafe {
                let made = if properties.is_empty() || context.platform.version < (3, 0) {
                    checked!(
                        clCreateBuffer,
                        opencl3::memory::create_buffer(context.raw(), flags, size, host)
                    )
                } else {
                    let create = opencl3::memory::create_buffer_with_properties;
                    checked!(
                        clCreateBufferWithProperties,
                        create(context.raw(), properties.as_ptr(), flags, size, host)
                    )
                };
                let limit = context.device.max_allocation;
                let detail = || {
                    format!("size {size}, flags {flags:#x}; the device allows 1 to {limit} bytes")
                };
                Handle::adopt(made.explain(detail)?)
            }?;
            let mut buffer = Mem::new(handle, context.clone(), MemClass::Buffer, size, flags);
            if flags & CL_MEM_USE_HOST_PTR != 0 {
                buffer.host_address = host as usize;
            }
            Ok(buffer)
        })
    }

    /// Makes a buffer that has no host memory.
    #[inline]
    pub fn create_empty(self) -> Result<Mem> {
        // SAFETY: no memory is given.
        unsafe { self.create(None) }.run()
    }
}

/// Fails if `size` exceeds every device's global memory. NVIDIA accepts any size, and fails only when the buffer is
/// first used.
#[inline]
pub(super) fn must_fit_a_device(context: &Context, size: usize) -> Result<()> {
    if context.devices.iter().all(|device| size as u64 > device.global_memory) {
        let Device { name, global_memory, .. } = &*context.device;
        refuse!(
            CL_INVALID_BUFFER_SIZE,
            "size {size} is more than the {global_memory} bytes that {name} has"
        );
    }
    Ok(())
}

impl Mem {
    #[inline]
    fn new(
        handle: Handle<MemKind>,
        context: Arc<Context>,
        class: MemClass,
        size: usize,
        flags: u64,
    ) -> Self {
        Self {
            handle: ManuallyDrop::new(handle),
            context,
            class,
            size,
            flags,
            parent: None,
            origin: 0,
            host_address: 0,
            weight: 0,
            tally: None,
            first_queue: AtomicUsize::new(0),
            is_shared: AtomicBool::new(false),
            first_write: FirstWrite::default(),
            validity: ContentValidity::default(),
            deferred_work: DeferredWork::default(),
            serial: SERIALS.fetch_add(1, Relaxed),
            owner: None,
            exports: AtomicUsize::new(0),
        }
    }

    /// Exports the first `size` bytes of an array's buffer to a holder that the array cannot track: a Buffer, a Kernel
    /// or a recording. The export shares the buffer's handle, and [`Self::is_exported`] holds until the last export is
    /// dropped.
    pub fn export(self: &Arc<Self>, size: usize) -> Arc<Self> {
        // SAFETY: the copy is never dropped, and is used only while `owner` keeps the original alive.
        let handle = unsafe { std::ptr::read(&raw const *self.handle) };
        let mut export = Self::new(handle, self.context.clone(), self.class, size, self.flags);
        export.owner = Some(self.clone());
        self.exports.fetch_add(1, Relaxed);
        Arc::new(export)
    }

    #[inline]
    pub fn is_exported(&self) -> bool {
        self.exports.load(Acquire) > 0
    }

    /// Whether this object is an export of another buffer. Its `size` may then be less than the driver reports.
    pub fn is_export(&self) -> bool {
        self.owner.is_some()
    }

    /// Builds the object for a handle by querying the driver.
    pub(super) fn inspect(handle: Handle<MemKind>) -> Result<Self> {
        let class = match handle.info(CL_MEM_TYPE).one()? {
            CL_MEM_OBJECT_BUFFER => MemClass::Buffer,
            CL_MEM_OBJECT_PIPE => MemClass::Pipe,
            _ => MemClass::Image,
        };
        // SAFETY: this query gives a context.
        let context = unsafe { handle.info(CL_MEM_CONTEXT).object() }?;
        let size = handle.info(CL_MEM_SIZE).one()?;
        let flags = handle.info(CL_MEM_FLAGS).one()?;
        Ok(Self::new(handle, context, class, size, flags))
    }

    /// A buffer that kernels read and write, with no host memory behind it.
    pub fn buffer(context: &Arc<Context>, size: usize) -> Result<Self> {
        BufferRequest {
            context,
            flags: CL_MEM_READ_WRITE,
            size,
            properties: &Properties::default(),
        }
        .create_empty()
    }

    /// A buffer that holds a copy of `bytes`. `access` is the flag that says what kernels may do with it.
    pub fn copy_of(context: &Arc<Context>, access: u64, bytes: &[u8]) -> Result<Self> {
        let flags = (access & (CL_MEM_READ_ONLY | CL_MEM_READ_WRITE)) | CL_MEM_COPY_HOST_PTR;
        let request =
            BufferRequest { context, flags, size: bytes.len(), properties: &Properties::default() };
        // SAFETY: the flags ask for a copy.
        unsafe { request.create(Some(HostBytes::of_slice(bytes))) }.run()
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: u64, origin: usize, size: usize) -> Result<Self> {
        self.context.platform.require((1, 1), "clCreateSubBuffer")?;
        Span::whole(self.clone()).part(origin, Some(size), "the sub-buffer")?;
        let region = opencl3::memory::cl_buffer_region { origin, size };
        let create = opencl3::memory::create_sub_buffer;
        // SAFETY: the buffer is live, the region is of the type that is named, and the new buffer is ours.
        let handle = unsafe {
            let made = checked!(
                clCreateSubBuffer,
                create(self.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())
            );
            let detail = || {
                format!(
                    "origin {origin}, size {size}; origins must be multiples of {} bytes",
                    self.alignment()
                )
            };
            Handle::adopt(made.explain(detail)?)
        }?;
        let mut part = Self::inspect(handle)?;
        part.flags |= self.flags & CL_MEM_COPY_HOST_PTR;
        part.parent = Some(self.clone());
        part.origin = origin;
        if self.host_address != 0 {
            part.host_address = self.host_address + origin;
        }
        Ok(part)
    }

    pub fn pipe(context: &Context, flags: u64, packet_size: u32, packets: u32) -> Result<Self> {
        context.require(Feature::Pipes)?;
        // SAFETY: the context is live and has pipes, and the new one is ours.
        let handle = unsafe {
            let made = checked!(
                clCreatePipe,
                opencl3::memory::create_pipe(context.raw(), flags, packet_size, packets)
            );
            Handle::adopt(made.explain(|| format!("{packets} packets of size {packet_size}"))?)
        }?;
        Self::inspect(handle)
    }

    /// A query of a pipe.
    pub fn pipe_info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the object is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetPipeInfo(self.raw()); param) }
    }

    /// A query of an image.
    pub fn image_info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the object is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetImageInfo(self.raw()); param) }
    }

    /// Asks the driver to call `callback` with `number` as it destroys the object.
    pub(super) fn set_destructor(
        &self,
        callback: extern "C" fn(Raw, Raw),
        number: usize,
    ) -> Result<()> {
        self.context.platform.require((1, 1), "clSetMemObjectDestructorCallback")?;
        let set = opencl3::memory::set_mem_object_destructor_callback;
        // SAFETY: the object is live, and the callback takes its user data for a number.
        unsafe {
            checked!(clSetMemObjectDestructorCallback, set(self.raw(), callback, number as Raw))
        }
    }

    /// Asks the driver to post a notice for `ticket` as it destroys the object.
    pub fn notify_on_destruction(&self, ticket: Ticket) -> Result<()> {
        self.set_destructor(notices::on_destruction, ticket.0)
    }

    /// The alignment in bytes that a sub-buffer's origin needs on every device of the context.
    pub fn alignment(&self) -> usize {
        let bits = self
            .context
            .devices
            .iter()
            .map(|device| device.query_or_zero::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN));
        (bits.max().unwrap_or(0) as usize / 8).max(1)
    }

    /// The object that owns the bytes, found by following `parent` and then `owner`.
    #[inline]
    fn storage(&self) -> &Self {
        let whole = self.parent.as_deref().unwrap_or(self);
        whole.owner.as_deref().unwrap_or(whole)
    }

    pub fn is_sub_buffer(&self) -> bool {
        self.class == MemClass::Buffer && self.parent.is_some()
    }

    pub fn deferred_work(&self) -> &DeferredWork {
        &self.storage().deferred_work
    }

    /// Checks that `queue` may use the object, and records the use. A queue other than the first is made to wait for
    /// any deferred array operations on the object.
    #[inline]
    pub fn use_on(&self, queue: &Queue) -> Result<()> {
        queue.context.must_own(&self.context, "the memory object")?;
        let storage = self.storage();
        let first_queue = storage.first_queue.load(Relaxed);
        if first_queue == 0 {
            storage.first_queue.store(queue.address(), Relaxed);
            queue.note_new_buffer(storage.weight);
        } else if first_queue != queue.address() {
            storage.expose();
            storage.deferred_work.put_before(queue)?;
        }
        storage.must_be_valid()?;
        if queue.is_watched {
            queue.add_uses([storage.validity.used(false)]);
        }
        Ok(())
    }

    /// Records that the command being prepared on `queue` may write the object.
    #[inline]
    pub fn note_write(&self, queue: &Queue) {
        if queue.is_watched {
            queue.add_uses([self.storage().validity.used(true)]);
        }
    }

    /// Fails if the object's contents depend on a command that is known to have failed.
    #[inline]
    pub fn must_be_valid(&self) -> Result<()> {
        let storage = self.storage();
        storage.validity.must_be_valid()?;
        storage.first_write.must_not_have_failed()
    }

    /// Whether any command has used the object. A driver may delay allocating the memory until then.
    pub(in crate::cl) fn was_used(&self) -> bool {
        self.storage().first_queue.load(Relaxed) != 0
    }

    /// Whether no queue but `queue` has used the object, so that queue order alone makes it safe to reuse.
    pub fn stayed_on(&self, queue: &Queue) -> bool {
        !self.is_shared.load(Relaxed)
            && [0, queue.address()].contains(&self.first_queue.load(Relaxed))
    }
}

impl Drop for Mem {
    #[inline]
    fn drop(&mut self) {
        if let Some(owner) = &self.owner {
            owner.exports.fetch_sub(1, Release);
            return;
        }
        RETURNED_BYTES.fetch_add(self.weight, Relaxed);
        self.tally.as_ref().inspect(|tally| _ = tally.fetch_sub(self.size, Relaxed));
        // SAFETY: the field is not used again.
        let handle = unsafe { ManuallyDrop::take(&mut self.handle) };
        // NVIDIA's release waits for any running kernel, once the object has memory on the device.
        let was_used = *self.first_queue.get_mut() != 0 || *self.is_shared.get_mut();
        let is_on_device =
            (was_used || self.flags & HOST_FLAGS != 0) && !self.context.device.is_cpu();
        // A simulator dies if another thread frees memory while it runs a kernel.
        if (self.size >= SLOW_RELEASE_BYTES || is_on_device)
            && !self.context.platform.quirks.is_simulator
        {
            let parent = self.parent.take();
            reaper::MEMORY.add(|| drop((handle, parent)));
        }
    }
}

/// Bytes of a buffer: all of a Buffer, or the part that an array covers.
#[derive(Clone)]
pub struct Span {
    pub mem: Arc<Mem>,
    pub offset: usize,
    pub size: usize,
    pub elements: Option<ElementType>,
}

/// How an array interprets the bytes of a span.
#[derive(Clone, Copy)]
pub struct ElementType {
    pub scalar: Scalar,
    /// The length of the last axis, if there is more than one row.
    pub row_length: Option<usize>,
    /// Whether these are the bytes of structs, whose fields may have any types.
    pub are_structs: bool,
}

impl Span {
    #[inline]
    pub fn whole(mem: Arc<Mem>) -> Self {
        Self { offset: 0, size: mem.size, elements: None, mem }
    }

    /// The element type of the span's array. `None` for a plain Buffer or an array of structs.
    pub fn scalar(&self) -> Option<Scalar> {
        self.elements.filter(|elements| !elements.are_structs).map(|elements| elements.scalar)
    }

    pub fn footprint(&self) -> Footprint {
        Footprint {
            storage: self.mem.storage().address(),
            start: self.mem.origin + self.offset,
            element_size: self.size,
            axes: Default::default(),
        }
    }

    /// Narrows the span to `size` bytes from `offset`, or to all bytes from there. `what` names the range in an error.
    #[inline]
    pub fn part(mut self, offset: usize, size: Option<usize>, what: &str) -> Result<Self> {
        let total = self.size;
        let Some(rest) = total.checked_sub(offset) else {
            refuse!(
                CL_INVALID_VALUE,
                "{what} begins at offset {offset}, past the buffer's size of {total} bytes"
            );
        };
        let size = size.unwrap_or(rest);
        if size > rest {
            refuse!(
                CL_INVALID_VALUE,
                "{what} has offset {offset} and size {size}, but the buffer holds {total} bytes"
            );
        }
        self.offset += offset;
        self.size = size;
        Ok(self)
    }
}
