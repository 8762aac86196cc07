//! `cl_program`: its state, its queries, and the creation and caching of its kernels.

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

pub use arg::{Arg, ArgList, Arguments, BufferView, Bytes, ExecInfo, FrozenFlag};
pub use bare_kernel::BareKernel;
pub use compiler::BuildRequest;
pub use creation::LoadedBinaries;
pub use includes::Include;
pub use kernel::Kernel;
pub use launch::{Callee, LaunchRequirements, MaybeMisaligned};
pub use mirror::{Mirror, MirrorRoute, ReadyLaunch};
pub use range::Range;
pub use resident::{PlainArg, ResidentKernel};
pub use signature::{Param, ParamKind, Type};
pub use source::TokenKind;

use crate::cl::base::blocking::blocking;
use crate::cl::base::handle::{KernelKind, ProgramKind};
use crate::cl::base::info::{self, ask};
use crate::cl::base::library::{self, call, checked};
use crate::cl::base::{
    Blocking, Error, Explain, Handle, HasRaw, Info, InfoGetter, Object, Registry, Result, lock,
    refuse,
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

/// PoCL prepends this to the name of a kernel that is named like a built-in function, such as `step`.
const POCL_PREFIX: &str = "_cl_";

const UNBUILT: &str = "the program has not been built; call build first";

pub struct Program {
    state: Mutex<ProgramState>,
    handle: Handle<ProgramKind>,
    pub context: Arc<Context>,
    source: Option<ProgramSource>,
}

struct ProgramSource {
    as_given: Vec<u8>,
    /// The text passed to the compiler: `as_given` without byte order marks and trailing NULs.
    as_compiled: Arc<[u8]>,
}

#[derive(Default)]
struct ProgramState {
    is_building: bool,
    /// Whether the caller of the running build has stopped waiting for it.
    is_build_abandoned: bool,
    /// The kernel objects that all calls by name (`program.my_kernel(...)`) share.
    kernels: FxHashMap<Box<[u8]>, Arc<BareKernel>>,
    /// The typedefs and structs that have been resolved, by name.
    pub(in crate::cl) types: FxHashMap<String, Type>,
    /// Offset kernels, by the name of the user's kernel. `None` for a kernel that cannot have an offset kernel.
    offset_kernels: FxHashMap<String, Option<Arc<OffsetKernel>>>,
    /// The user's own build options, by the device's address.
    pub(in crate::cl) options: FxHashMap<usize, CString>,
    /// How each source in the executable was compiled.
    recipes: Vec<Recipe>,
    /// The devices that the last build named. An empty list means all devices.
    last_device_list: Vec<Arc<Device>>,
    /// Separate builds of the same source, by the address of a device that this program was not built for.
    for_other_devices: FxHashMap<usize, Arc<Program>>,
}

/// An input header of `clCompileProgram`, with the name that `#include` refers to it by.
#[derive(Clone)]
pub struct NamedHeader {
    pub name: CString,
    pub program: Arc<Program>,
}

/// How a source was compiled, so that it can be compiled again with generated kernels appended.
#[derive(Clone)]
struct Recipe {
    pub(in crate::cl) source: Arc<[u8]>,
    pub(in crate::cl) options: CString,
    /// `Some` if the source went through `clCompileProgram`, and `None` for `clBuildProgram`.
    pub(in crate::cl) headers: Option<Vec<NamedHeader>>,
    /// The programs that the compiled source was then linked with.
    linked_with: Vec<Arc<Program>>,
    pub(in crate::cl) device: Arc<Device>,
    /// The hash of the source and its headers when the build began, to detect header files that have changed since.
    digest: Option<u64>,
}

/// A generated kernel that adds offsets to pointers, and calls one of the user's: see `offset_kernel.rs`.
pub struct OffsetKernel {
    pub program: Arc<Program>,
    pub kernel: Arc<BareKernel>,
    /// The largest alignment that any pointer cast in the source requires.
    pub cast_alignment: usize,
}

/// A guard that marks a program as being built.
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
    pub fn info(&self, param: u32) -> Info<impl InfoGetter> {
        // SAFETY: the handle is live, and `Info` passes the size of the memory that it gives.
        unsafe { ask!(clGetProgramInfo(self.raw()); param) }
    }

    pub fn build_info(&self, device: &Device, param: u32) -> Info<impl InfoGetter> {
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
        source: Option<ProgramSource>,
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

    /// The text passed to the compiler. Empty unless this binding created the program from source.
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

    /// Marks the program as being built, and clears its caches. The cached kernel objects must go, because the driver
    /// refuses to build a program that has any.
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

    /// Fails while a build is running, since the build holds the driver's lock on the program.
    pub fn must_be_idle(&self) -> Result<()> {
        if lock(&self.state).is_building { refuse_as_busy() } else { Ok(()) }
    }

    pub fn is_built(&self) -> bool {
        self.must_be_idle().is_ok() && !self.built_devices().is_empty()
    }

    /// Creates a new kernel object, which is not shared with calls by name.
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

    /// Creates a new kernel object for each of the program's kernels.
    pub fn create_kernels(&self) -> Result<Vec<BareKernel>> {
        self.must_be_idle()?;
        // SAFETY: the program is live, `create_list` passes the length of its list, and the kernels are ours.
        let made = unsafe {
            info::create_list(|capacity, into, count| {
                call!(clCreateKernelsInProgram(self.raw(), capacity, into, count))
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

    /// Returns a cached kernel object for the same function as `kernel`, which has only ever had SVM or USM pointers in
    /// the positions where `args` has them. On NVIDIA's driver, a parameter that has had an SVM pointer rejects
    /// buffers.
    pub fn svm_variant(&self, kernel: &BareKernel, args: &[Arg]) -> Result<Arc<BareKernel>> {
        let takes_addresses: Vec<_> = args.iter().map(Arg::is_address).collect();
        let mut svm_variants = lock(&kernel.svm_variants);
        if let Some(svm_variant) = svm_variants.get(&takes_addresses) {
            return Ok(svm_variant.clone());
        }
        let svm_variant = Arc::new(self.create_kernel(kernel.name.as_bytes())?);
        svm_variants.insert(takes_addresses, svm_variant.clone());
        Ok(svm_variant)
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

    /// Explains why the kernel called `name` could not be created, for an error message.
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

    /// The recipes of the program's sources. Sources that mention `kernel` come first.
    fn recipes_for(&self, kernel: &str) -> Vec<Recipe> {
        let mut recipes = lock(&self.state).recipes.clone();
        recipes.sort_by_key(|recipe| !source::mentions(&recipe.source, kernel));
        recipes
    }

    /// The binary for each device. Some drivers generate the code only during this query.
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
