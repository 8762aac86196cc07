//! A program, and the kernels that are called by name through it.

pub mod arg;
pub mod bare_kernel;
pub mod build_options;
pub mod compiler;
mod const_pointers;
pub mod creation;
pub mod includes;
pub mod kernel;
pub mod launch;
pub mod linker;
pub mod mirror;
pub mod offset_kernel;
pub mod range;
pub mod resident;
pub mod signature;
pub mod source;
mod targets;
pub mod typedef;
pub mod variable;
pub mod whole_source;

pub use arg::{Arg, Args, Arguments, Bytes, FrozenFlag, Setting, View};
pub use bare_kernel::BareKernel;
pub use compiler::BuildRequest;
pub use creation::Loaded;
pub use includes::Include;
pub use kernel::Kernel;
pub use launch::{Callee, DoubtfulAddress, Needs};
pub use mirror::{Mirror, ReadyLaunch, Route};
pub use range::Range;
pub use resident::{PlainArg, ResidentKernel};
pub use signature::{Param, Takes, Type};
pub use source::Kind;

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::{KernelKind, ProgramKind};
use crate::cl::base::info::{self, ask};
use crate::cl::base::library::{self, call, checked};
use crate::cl::base::{
    Ask, Blocking, Error, Explain, Handle, HasRaw, Info, Object, Registry, Result, lock, refuse,
};
use crate::cl::objects::{Context, Device, Feature};
use crate::tables::constants::{
    CL_KERNEL_FUNCTION_NAME, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_CONTEXT,
    CL_PROGRAM_DEBUG_INFO_INTEL, CL_PROGRAM_DEBUG_INFO_SIZES_INTEL, CL_PROGRAM_DEVICES,
    CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_SOURCE,
};
use crate::tables::errors::{CL_INVALID_KERNEL_NAME, CL_INVALID_OPERATION};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::CString;
use std::sync::{Arc, Mutex};

/// PoCL puts this before the name of a kernel that is called like a built-in function, such as `step`.
const POCL_PREFIX: &str = "_cl_";

const UNBUILT: &str = "the program has not been built; call build first";

pub struct Program {
    state: Mutex<ProgramState>,
    handle: Handle<ProgramKind>,
    pub context: Arc<Context>,
    source: Option<Source>,
}

struct Source {
    as_given: Vec<u8>,
    /// What the compiler got: the same, without byte order marks and closing NULs.
    as_compiled: Arc<[u8]>,
}

#[derive(Default)]
struct ProgramState {
    is_building: bool,
    /// Whether the caller of the running build has stopped waiting for it.
    is_build_abandoned: bool,
    /// The kernel objects that calls by name share.
    kernels: FxHashMap<Box<[u8]>, Arc<BareKernel>>,
    /// What the typedefs and structs that have been asked about stand for.
    pub(in crate::cl) types: FxHashMap<String, Type>,
    /// By the name of the user's kernel. `None` for one that cannot have an offset kernel.
    offset_kernels: FxHashMap<String, Option<Arc<OffsetKernel>>>,
    /// The user's own build options, by the device's address.
    pub(in crate::cl) options: FxHashMap<usize, CString>,
    /// One for each source in the executable.
    recipes: Vec<Recipe>,
    /// The devices that the last build named. None stands for all.
    last_device_list: Vec<Arc<Device>>,
    /// The same source, by the address of a device that this program was not built for.
    for_other_devices: FxHashMap<usize, Arc<Program>>,
}

/// A program that another is compiled with, under the name that `#include` gives it.
#[derive(Clone)]
pub struct NamedHeader {
    pub name: CString,
    pub program: Arc<Program>,
}

/// How a source was compiled, so that it can be done again with more text after it.
#[derive(Clone)]
struct Recipe {
    pub(in crate::cl) source: Arc<[u8]>,
    pub(in crate::cl) options: CString,
    /// Present if it was compiled and not built.
    pub(in crate::cl) headers: Option<Vec<NamedHeader>>,
    /// The programs that it was then linked with.
    partners: Vec<Arc<Program>>,
    pub(in crate::cl) device: Arc<Device>,
    /// Of the source and its headers as the compiler began: see `whole_source.rs`.
    digest: Option<u64>,
}

/// A generated kernel that adds offsets to pointers, and calls one of the user's: see `offset_kernel.rs`.
pub struct OffsetKernel {
    pub program: Arc<Program>,
    pub kernel: Arc<BareKernel>,
    /// The most that a pointer cast anywhere in the source needs of an address.
    pub cast_alignment: usize,
}

/// Marks a program as being built, until it is dropped.
struct Building<'a>(&'a Program);

impl Drop for Building<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.is_building = false;
        state.is_build_abandoned = false;
    }
}

static PROGRAMS: Registry<Program> = Registry::new();

impl Handle<ProgramKind> {
    #[inline]
    pub fn info(&self, param: u32) -> Info<impl Ask> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetProgramInfo(self.raw()); param) }
    }

    pub fn build_info(&self, device: &Device, param: u32) -> Info<impl Ask> {
        // SAFETY: both are live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetProgramBuildInfo(self.raw(), device.raw()); param) }
    }
}

impl Object for Program {
    type Kind = ProgramKind;

    fn handle(&self) -> &Handle<ProgramKind> {
        &self.handle
    }

    fn describe(handle: Handle<ProgramKind>) -> Result<Arc<Self>> {
        // SAFETY: this query gives a context.
        let context = unsafe { handle.info(CL_PROGRAM_CONTEXT).object() }?;
        Ok(Self::new(handle, &context, None))
    }

    fn known(address: usize) -> Option<Arc<Self>> {
        PROGRAMS.get(address)
    }
}

impl Program {
    fn new(
        handle: Handle<ProgramKind>,
        context: &Arc<Context>,
        source: Option<Source>,
    ) -> Arc<Self> {
        PROGRAMS.add(Self { state: Mutex::default(), handle, context: context.clone(), source })
    }

    /// The source as the user gave it, or else as the driver has it.
    pub fn source_text(&self) -> Result<Vec<u8>> {
        match &self.source {
            Some(source) => Ok(source.as_given.clone()),
            None => self.handle.info(CL_PROGRAM_SOURCE).c_string(),
        }
    }

    pub fn has_source(&self) -> Result<bool> {
        Ok(self.source.is_some() || !self.source_text()?.is_empty())
    }

    /// What the compiler got. It is empty for a program that was not made from source here.
    fn compiled_text(&self) -> &[u8] {
        self.source.as_ref().map_or(&[], |source| &source.as_compiled)
    }

    pub fn devices(&self) -> Result<Vec<Arc<Device>>> {
        // SAFETY: this query gives devices.
        unsafe { self.handle.info(CL_PROGRAM_DEVICES).objects() }
    }

    /// The options that the user gave the last build for `device`, without those that we add.
    pub fn own_options(&self, device: &Device) -> Option<CString> {
        lock(&self.state).options.get(&device.address()).cloned()
    }

    /// Forgets the kernels called by name, since the driver builds no program that has any.
    fn begin_build(&self) -> Result<Building<'_>> {
        let mut state = lock(&self.state);
        if state.is_building {
            return refuse_as_busy();
        }
        state.is_building = true;
        state.kernels.clear();
        state.types.clear();
        state.offset_kernels.clear();
        Ok(Building(self))
    }

    /// Notes that nobody is waiting for the running build any more.
    pub fn abandon_build(&self) {
        let mut state = lock(&self.state);
        state.is_build_abandoned = state.is_building;
    }

    pub fn has_abandoned_build(&self) -> bool {
        !library::is_abandoned() && lock(&self.state).is_build_abandoned
    }

    /// Refuses a program whose lock in the driver is held by a build.
    pub fn must_be_idle(&self) -> Result<()> {
        if lock(&self.state).is_building { refuse_as_busy() } else { Ok(()) }
    }

    pub fn is_built(&self) -> bool {
        self.must_be_idle().is_ok() && !self.built_devices().is_empty()
    }

    /// A kernel object of its own.
    pub fn create_kernel(&self, name: &[u8]) -> Result<BareKernel> {
        self.must_be_idle()?;
        let mut made = self.create_kernel_handle(name);
        if self.context.platform.quirks.renames_kernels
            && made.as_ref().is_err_and(|error| error.code() == CL_INVALID_KERNEL_NAME)
        {
            made = self.create_kernel_handle(&[POCL_PREFIX.as_bytes(), name].concat());
        }
        self.describe_kernel(made.explain(|| self.why_no_kernel(&String::from_utf8_lossy(name)))?)
    }

    fn create_kernel_handle(&self, name: &[u8]) -> Result<Handle<KernelKind>> {
        let name = CString::new(name)
            .map_err(|_| Error::driver(CL_INVALID_KERNEL_NAME, "clCreateKernel"))?;
        // SAFETY: the program is live, and the new kernel is ours.
        unsafe {
            Handle::adopt(checked!(
                clCreateKernel,
                opencl3::kernel::create_kernel(self.raw(), &name)
            )?)
        }
    }

    /// A kernel object of its own for each of the program's kernels.
    pub fn create_kernels(&self) -> Result<Vec<BareKernel>> {
        self.must_be_idle()?;
        // SAFETY: the program is live, `created` passes the length of its list, and the kernels are ours.
        let made = unsafe {
            info::created(|room, into, count| {
                call!(clCreateKernelsInProgram(self.raw(), room, into, count))
            })
        };
        made.explain(|| UNBUILT.into())?
            .into_iter()
            .map(|handle| self.describe_kernel(handle))
            .collect()
    }

    /// Reads the name and signature of one of this program's kernel objects.
    fn describe_kernel(&self, handle: Handle<KernelKind>) -> Result<BareKernel> {
        let name = handle.info(CL_KERNEL_FUNCTION_NAME).text()?;
        let targets = (self.context.devices.len() > 1).then(|| self.built_devices());
        BareKernel::new(handle, self.name_in_source(&name).into(), &self.context, targets)
    }

    /// What the source calls the kernel that the driver lists as `listed`.
    fn name_in_source<'a>(&self, listed: &'a str) -> &'a str {
        match listed.strip_prefix(POCL_PREFIX) {
            Some(name)
                if self.context.platform.quirks.renames_kernels
                    && !source::mentions(self.compiled_text(), listed) =>
            {
                name
            }
            _ => listed,
        }
    }

    /// The kernel object that all calls by this name share.
    #[inline]
    pub fn shared_kernel(&self, name: &[u8]) -> Result<Arc<BareKernel>> {
        if let Some(kernel) = lock(&self.state).kernels.get(name) {
            return Ok(kernel.clone());
        }
        let kernel = Arc::new(self.create_kernel(name)?);
        lock(&self.state).kernels.insert(name.into(), kernel.clone());
        Ok(kernel)
    }

    /// Another object for the function of `kernel`, which has had addresses only where `args` has them.
    pub fn stand_in(&self, kernel: &BareKernel, args: &[Arg]) -> Result<Arc<BareKernel>> {
        let takes_addresses: Vec<_> = args.iter().map(Arg::is_address).collect();
        let mut stand_ins = lock(&kernel.stand_ins);
        if let Some(stand_in) = stand_ins.get(&takes_addresses) {
            return Ok(stand_in.clone());
        }
        let stand_in = Arc::new(self.create_kernel(kernel.name.as_bytes())?);
        stand_ins.insert(takes_addresses, stand_in.clone());
        Ok(stand_in)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        if self.context.platform.version < (1, 2) {
            return Ok(self.create_kernels()?.into_iter().map(|kernel| kernel.name).collect());
        }
        self.must_be_idle()?;
        // NVIDIA crashes when asked for the names of no kernels.
        if self.handle.info(CL_PROGRAM_NUM_KERNELS).one::<usize>().explain(|| UNBUILT.into())? == 0
        {
            return Ok(Vec::new());
        }
        let names = self.handle.info(CL_PROGRAM_KERNEL_NAMES).text()?;
        // Rusticl lists a kernel once for each time that the program has been built.
        let mut seen = FxHashSet::default();
        let names = names.split(';').filter(|name| !name.is_empty() && seen.insert(*name));
        Ok(names.map(|name| self.name_in_source(name).into()).collect())
    }

    pub fn why_no_kernel(&self, name: &str) -> String {
        if !self.is_built() {
            return format!("kernel {name:?} is not there yet: {UNBUILT}");
        }
        let names = self.kernel_names().unwrap_or_default();
        if names.iter().any(|each| each == name) {
            return format!("kernel {name:?}");
        }
        format!("the program has no kernel {name:?}; its kernels are {names:?}")
    }

    /// The recipes of the program's sources, the likeliest to define `kernel` first.
    fn recipes_for(&self, kernel: &str) -> Vec<Recipe> {
        let mut recipes = lock(&self.state).recipes.clone();
        recipes.sort_by_key(|recipe| !source::mentions(&recipe.source, kernel));
        recipes
    }

    /// The binary for each device. Some drivers only now compile for it.
    pub fn binaries(self: Arc<Self>) -> impl Blocking<Result<Vec<Vec<u8>>>> {
        blocking(move || self.blobs(CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARIES))
    }

    /// Intel's debug information for each device.
    pub fn debug_info(self: Arc<Self>) -> impl Blocking<Result<Vec<Vec<u8>>>> {
        blocking(move || self.blobs(CL_PROGRAM_DEBUG_INFO_SIZES_INTEL, CL_PROGRAM_DEBUG_INFO_INTEL))
    }

    fn blobs(&self, sizes_query: u32, query: u32) -> Result<Vec<Vec<u8>>> {
        self.must_be_idle()?;
        let sizes = self.handle.info(sizes_query).many()?;
        // SAFETY: the driver has just reported these sizes.
        self.for_each_device(unsafe { self.handle.info(query).blobs(&sizes) }?)
    }

    pub fn set_specialization_constant(&self, id: u32, value: &[u8]) -> Result<()> {
        self.context.platform.require((2, 2), "clSetProgramSpecializationConstant")?;
        self.context.require(Feature::Il)?;
        self.must_be_idle()?;
        let set = opencl3::program::set_program_specialization_constant;
        // SAFETY: the program is live, the function is there, and the value goes with its size.
        unsafe {
            checked!(
                clSetProgramSpecializationConstant,
                set(self.raw(), id, value.len(), value.as_ptr().cast())
            )
        }
        .explain(|| format!("constant {id}, size {}", value.len()))
    }
}

fn refuse_as_busy<T>() -> Result<T> {
    refuse!(CL_INVALID_OPERATION, "another thread is building this program")
}
