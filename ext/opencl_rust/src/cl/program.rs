//! A program, and the kernels that are called by name through it.

use super::Driver;
use super::compiler::{self, Recipe};
use super::handle::{Handle, KernelKind, Object, ProgramKind, Raw, Registry};
use super::info::{self, source};
use super::kernel::Entry;
use super::offset_kernel::OffsetKernel;
use super::signature::Type;
use super::{Context, Device, Explain, Result, lock, typedef};
use crate::tables::{constants::*, errors};
use rustc_hash::FxHashMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// PoCL puts this before the name of a kernel that is called like a built-in function, such as `step`.
const POCL_PREFIX: &str = "_cl_";

pub struct Program {
    pub state: Mutex<State>,
    handle: Handle<ProgramKind>,
    pub context: Arc<Context>,
    /// The source as the user gave it, and as the compiler got it.
    pub source: Option<Arc<[u8]>>,
    pub compiled: Option<Arc<[u8]>>,
}

#[derive(Default)]
pub struct State {
    building: bool,
    /// Whether the caller of the running build has stopped waiting for it.
    abandoned: bool,
    entries: FxHashMap<Box<[u8]>, Arc<Entry>>,
    types: FxHashMap<String, Type>,
    /// By the name of the user's kernel. `None` for one that cannot have an offset kernel.
    pub offset_kernels: FxHashMap<String, Option<Arc<OffsetKernel>>>,
    /// The user's own build options, by device.
    pub options: FxHashMap<usize, CString>,
    /// One for each source in the executable.
    pub recipes: Vec<Recipe>,
}

/// Marks a program as being built, until it is dropped.
pub struct Building<'a>(&'a Program);

impl Drop for Building<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.building = false;
        state.abandoned = false;
    }
}

static PROGRAMS: Registry<Program> = Registry::new();

impl Object for Program {
    type Kind = ProgramKind;

    fn raw(&self) -> Raw {
        self.handle.raw()
    }

    fn describe(handle: Handle<ProgramKind>) -> Result<Arc<Self>> {
        let context = info::handle(source!(clGetProgramInfo(handle.raw(), PROGRAM_CONTEXT)))?;
        Ok(Self::new(handle, &Context::find(context)?))
    }

    fn known(raw: Raw) -> Option<Arc<Self>> {
        PROGRAMS.get(raw)
    }
}

impl Program {
    pub fn new(handle: Handle<ProgramKind>, context: &Arc<Context>) -> Arc<Self> {
        let (state, context) = (Mutex::default(), context.clone());
        PROGRAMS.add(Self { state, handle, context, source: None, compiled: None })
    }

    pub fn from_source(context: &Arc<Context>, pieces: &[Vec<u8>]) -> Result<Arc<Self>> {
        let mut compiled = Vec::new();
        for piece in pieces {
            compiled.extend_from_slice(without_marks(piece)?);
        }
        let terminated = [&compiled[..], &[0]].concat();
        let text = terminated.as_ptr().cast();
        let made = create!(clCreateProgramWithSource(context.raw(), 1, &text, &compiled.len()));
        let handle =
            Handle::adopt(made.explain(|| format!("a source of {} bytes", compiled.len()))?)?;
        let (source, compiled) = (Some(pieces.concat().into()), Some(compiled.into()));
        Ok(PROGRAMS.add(Self {
            state: Mutex::default(),
            handle,
            context: context.clone(),
            source,
            compiled,
        }))
    }

    pub fn devices(&self) -> Result<Vec<Arc<Device>>> {
        Device::find_all(&info::many(source!(clGetProgramInfo(self.raw(), PROGRAM_DEVICES)))?)
    }

    /// Forgets the kernels called by name, since the driver builds no program that has any.
    pub fn begin_build(&self) -> Result<Building<'_>> {
        let mut state = lock(&self.state);
        if std::mem::replace(&mut state.building, true) {
            return busy();
        }
        state.entries.clear();
        state.types.clear();
        state.offset_kernels.clear();
        Ok(Building(self))
    }

    /// Notes that nobody is waiting for the running build any more.
    pub fn abandon_build(&self) {
        let mut state = lock(&self.state);
        state.abandoned = state.building;
    }

    pub fn has_abandoned_build(&self) -> bool {
        !super::library::abandoned() && lock(&self.state).abandoned
    }

    /// Refuses a program whose lock in the driver is held by a build.
    pub fn must_be_idle(&self) -> Result<()> {
        if lock(&self.state).building { busy() } else { Ok(()) }
    }

    /// A kernel object of its own.
    pub fn create_entry(&self, name: &[u8]) -> Result<Entry> {
        self.must_be_idle()?;
        let mut made = self.create_kernel(name);
        if self.context.platform.driver == Driver::Pocl
            && made.as_ref().is_err_and(|error| error.code() == errors::INVALID_KERNEL_NAME)
        {
            made = self.create_kernel(&[POCL_PREFIX.as_bytes(), name].concat());
        }
        self.describe_kernel(made.explain(|| self.why_no_kernel(&String::from_utf8_lossy(name)))?)
    }

    fn create_kernel(&self, name: &[u8]) -> Result<Handle<KernelKind>> {
        match CString::new(name) {
            Ok(name) => Handle::adopt(create!(clCreateKernel(self.raw(), name.as_ptr()))?),
            Err(_) => Err(super::Error::driver(errors::INVALID_KERNEL_NAME, "clCreateKernel")),
        }
    }

    /// Reads the name and signature of one of this program's kernel objects.
    pub fn describe_kernel(&self, handle: Handle<KernelKind>) -> Result<Entry> {
        let name = info::text(source!(clGetKernelInfo(handle.raw(), KERNEL_FUNCTION_NAME)))?;
        Entry::new(handle, self.name_in_source(&name).into(), &self.context)
    }

    /// What the source calls the kernel that the driver lists as `listed`.
    fn name_in_source<'a>(&self, listed: &'a str) -> &'a str {
        let is_renamed = || {
            self.context.platform.driver == Driver::Pocl
                && !compiler::mentions(self.compiled.as_deref().unwrap_or_default(), listed)
        };
        listed.strip_prefix(POCL_PREFIX).filter(|_| is_renamed()).unwrap_or(listed)
    }

    /// The kernel object that all calls by this name share.
    #[inline]
    pub fn entry(&self, name: &[u8]) -> Result<Arc<Entry>> {
        if let Some(entry) = lock(&self.state).entries.get(name) {
            return Ok(entry.clone());
        }
        let entry = Arc::new(self.create_entry(name)?);
        lock(&self.state).entries.insert(name.into(), entry.clone());
        Ok(entry)
    }

    pub fn is_built(&self) -> bool {
        self.must_be_idle().is_ok() && !self.built_devices().is_empty()
    }

    /// The devices that the program has an executable for.
    pub fn built_devices(&self) -> Vec<Arc<Device>> {
        let built = |device: &Arc<Device>| {
            let ask = |param| {
                info::one::<i32>(source!(clGetProgramBuildInfo(self.raw(), device.raw(), param)))
            };
            let linked = || {
                ask(PROGRAM_BINARY_TYPE)
                    .is_ok_and(|kind| kind as u32 == PROGRAM_BINARY_TYPE_EXECUTABLE)
            };
            ask(PROGRAM_BUILD_STATUS).is_ok_and(|status| status == BUILD_SUCCESS)
                && (self.context.platform.version < (1, 2) || linked())
        };
        self.devices().unwrap_or_default().into_iter().filter(built).collect()
    }

    pub fn create_entries(&self) -> Result<Vec<Entry>> {
        self.must_be_idle()?;
        let ask = |room, into: *mut usize, count| {
            call!(clCreateKernelsInProgram(self.raw(), room, into.cast(), count))
        };
        let made = info::counted(ask).explain(|| UNBUILT.into())?;
        let handles: Vec<_> =
            made.into_iter().map(|address| Handle::adopt(address as Raw)).collect();
        handles.into_iter().map(|handle| self.describe_kernel(handle?)).collect()
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        if self.context.platform.version < (1, 2) {
            return Ok(self.create_entries()?.into_iter().map(|entry| entry.name).collect());
        }
        self.must_be_idle()?;
        // NVIDIA crashes when asked for the names of no kernels.
        let count = info::one::<usize>(source!(clGetProgramInfo(self.raw(), PROGRAM_NUM_KERNELS)));
        if count.explain(|| UNBUILT.into())? == 0 {
            return Ok(Vec::new());
        }
        let names = info::text(source!(clGetProgramInfo(self.raw(), PROGRAM_KERNEL_NAMES)))?;
        // Rusticl lists a kernel once for each time that the program has been built.
        let mut seen = rustc_hash::FxHashSet::default();
        let names = names.split(';').filter(|name| !name.is_empty() && seen.insert(*name));
        Ok(names.map(|name| self.name_in_source(name).into()).collect())
    }

    pub fn why_no_kernel(&self, name: &str) -> String {
        match self.is_built().then(|| self.kernel_names().unwrap_or_default()) {
            None => format!("kernel {name:?} is not there yet: {UNBUILT}"),
            Some(names) if names.iter().any(|each| each == name) => format!("kernel {name:?}"),
            Some(names) => format!("the program has no kernel {name:?}; its kernels are {names:?}"),
        }
    }

    /// The recipes of the program's sources, the likeliest to define `kernel` first.
    pub fn recipes_for(&self, kernel: &str) -> Vec<Recipe> {
        let mut recipes = lock(&self.state).recipes.clone();
        recipes.sort_by_key(|recipe| !recipe.mentions(kernel));
        recipes
    }

    /// What a typedef or struct stands for, once [`Self::probe_types`] has been given its name.
    pub fn type_named(&self, name: &str) -> Option<Type> {
        lock(&self.state).types.get(name).copied()
    }

    /// Finds the types called `names` in the source of `kernel`. It runs the compiler.
    pub fn probe_types(&self, kernel: &str, names: &[String]) {
        let recipes = self.recipes_for(kernel);
        let found = recipes.iter().find_map(|recipe| typedef::resolve(self, recipe, names).ok());
        let types = found.unwrap_or_else(|| vec![Type::Unknown; names.len()]);
        lock(&self.state).types.extend(names.iter().cloned().zip(types));
    }
}

/// A piece of source without the byte order mark of a file, or the NULs that end a C string.
pub fn without_marks(piece: &[u8]) -> Result<&[u8]> {
    let text = &piece[..piece.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)];
    if let Some(place) = text.iter().position(|byte| *byte == 0) {
        refuse!(
            INVALID_VALUE,
            "the source has a NUL at byte {place}. If the file is UTF-16, save it as UTF-8"
        );
    }
    Ok(text.strip_prefix(BOM).unwrap_or(text))
}

const UNBUILT: &str = "the program has not been built; call build first";

fn busy<T>() -> Result<T> {
    refuse!(INVALID_OPERATION, "another thread is building this program")
}
