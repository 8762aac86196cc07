//! Builds a Compute's programs, and keeps those that were used last.

use crate::cl::base::{Object, library, refuse};
use crate::cl::objects::Device;
use crate::cl::program::{BuildRequest, Program, ResidentKernel, compiler};
use crate::cl::queue::Queue;
use crate::compute::codegen::{KernelKey, Template, location};
use crate::compute::error::Result;
use crate::compute::model::DType;
use crate::compute::programs::grid::FULL_GROUP;
use crate::compute::programs::{Cache, Grid};
use crate::runtime::{builds, memory, recorder, wait};
use crate::tables::constants::{
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_PROFILE,
    CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use crate::tables::errors::{CL_INVALID_KERNEL_NAME, CL_INVALID_OPERATION};
use rustc_hash::FxHashSet;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

/// The programs that are kept, of ours and of the user's each. Generated source must not fill the memory.
const MOST_PROGRAMS: usize = 2048;
/// A kernel that the driver refuses is tried in smaller work-groups, down to this size.
const SMALLEST_RETRY: usize = 16;
/// The compute capability of Volta, which has every instruction that most of our kernels name.
const FIRST_WITH_PTX: u32 = 7;
/// That of Ampere, which has those of `tensor.cl` too.
const FIRST_WITH_TENSOR_CORES: u32 = 8;

pub struct Compiler {
    queue: Arc<Queue>,
    /// What kernels are first built for.
    pub grid: Grid,
    /// Whether kernels may use the instructions of NVIDIA's recent GPUs.
    has_ptx: bool,
    pub has_tensor_cores: bool,
    /// The templates whose tuned form has failed.
    untuned: RefCell<FxHashSet<&'static Template>>,
    /// Counts the kernels that have been given up, and have another form to try.
    pub retreats: Cell<u64>,
    keys: Cache<KernelKey, Rc<Compiled>>,
    sources: Cache<Source, Arc<Program>>,
    /// The users' expressions that are known to compile.
    pub sound_expressions: Cache<TypedExpression, ()>,
    /// One for each profile that is running.
    pub listeners: RefCell<Slab<Builds>>,
}

/// A text, the type of its result, and the name and type of each input.
pub type TypedExpression = (String, DType, Vec<(String, DType)>);

/// The name of each program that has been built, and the seconds that it took.
pub type Builds = Vec<(String, f64)>;

#[derive(PartialEq, Eq, Hash)]
struct Source {
    text: Vec<u8>,
    options: CString,
}

/// One of our programs.
pub struct Compiled {
    pub program: Arc<Program>,
    /// The largest work-groups that all its kernels allow.
    pub grid: Grid,
    template: &'static Template,
    is_tuned: bool,
    /// Whether the driver has refused to launch it.
    is_refused: Cell<bool>,
    /// One for each of the template's suffixes.
    pub(super) kernels: Vec<ResidentKernel>,
}

impl Compiled {
    /// The place of the kernel whose name is the key's, followed by `suffix`.
    pub(super) fn kernel_named(&self, suffix: &str) -> Result<usize> {
        match self.template.suffixes.iter().position(|each| *each == suffix) {
            Some(index) => Ok(index),
            None => refuse!(CL_INVALID_KERNEL_NAME, "there is no kernel that ends in {suffix:?}"),
        }
    }

    /// A kernel can allow less than its device does, such as when it needs many registers.
    fn fits(&self, device: &Device) -> bool {
        let quirks = device.platform.quirks;
        // Smaller work-groups would have longer loops.
        if device.is_cpu() && quirks.cuts_loops_on_cpus {
            return true;
        }
        let is_made_to_fit = quirks.understates_work_groups && self.grid.group > FULL_GROUP;
        self.kernels.iter().map(|kernel| &kernel.bare).all(|kernel| {
            (is_made_to_fit || kernel.largest_group(device) >= self.grid.group)
                && kernel.local_memory(device).unwrap_or(0) <= device.local_memory
        })
    }
}

impl Compiler {
    pub fn new(queue: &Arc<Queue>) -> Result<Self> {
        let device = &queue.device;
        let has_ptx = device.platform.quirks.has_ptx;
        let capability =
            if has_ptx { device.fact(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) } else { 0 };
        Ok(Self {
            queue: queue.clone(),
            grid: Grid::of(&queue.device)?,
            has_ptx: capability >= FIRST_WITH_PTX,
            has_tensor_cores: capability >= FIRST_WITH_TENSOR_CORES,
            untuned: RefCell::default(),
            retreats: Cell::new(0),
            keys: Cache::new(MOST_PROGRAMS),
            sources: Cache::new(MOST_PROGRAMS),
            sound_expressions: Cache::new(MOST_PROGRAMS),
            listeners: RefCell::default(),
        })
    }

    /// Builds a source that is not kept.
    pub fn build(&self, source: &[u8], options: &CStr) -> Result<Arc<Program>> {
        let request =
            BuildRequest { devices: vec![self.queue.device.clone()], options: options.into() };
        let context = &self.queue.context;
        let compiled =
            builds::run(compiler::build_source(context.clone(), source.to_vec(), request))?;
        let relocate = |log: &str| location::relocated(log, source, &context.platform);
        Ok(compiled.map_err(|error| error.reworded(relocate))?)
    }

    /// A user's source, built once.
    pub fn user_program(&self, text: Vec<u8>, options: CString) -> Result<Arc<Program>> {
        library::open()?;
        let source = Source { text, options };
        if let Some(program) = self.sources.get(&source) {
            return Ok(program);
        }
        let program =
            self.timed("your program".into(), || self.build(&source.text, &source.options))?;
        Ok(self.sources.keep(source, program))
    }

    fn timed<T>(&self, name: String, build: impl FnOnce() -> Result<T>) -> Result<T> {
        // Code that is being made for earlier launches would hold up this build, and so be counted twice.
        let is_profiled = !self.listeners.borrow().is_empty();
        let queue = &self.queue;
        if is_profiled
            && queue.device.platform.quirks.generates_code_at_launch
            && !queue.user_events().may_hold_back()
        {
            recorder::set_aside(queue, || wait::finish(queue))?;
        }
        let started = Instant::now();
        let built = build()?;
        for (_, builds) in self.listeners.borrow_mut().iter_mut() {
            builds.push((name.clone(), started.elapsed().as_secs_f64()));
        }
        Ok(built)
    }

    /// Whether kernels of this template use the instructions of NVIDIA's recent GPUs.
    pub fn has_ptx_for(&self, template: &'static Template) -> bool {
        self.has_ptx && !self.untuned.borrow().contains(template)
    }

    /// One of our programs, built once, and again in a smaller form if the driver refuses to launch it.
    pub fn compile(&self, key: KernelKey) -> Result<Rc<Compiled>> {
        library::open()?;
        let most = match self.keys.get(&key) {
            Some(compiled)
                if compiled.is_tuned
                    && key.template.is_shaped_by_ptx
                    && !self.has_ptx_for(key.template) =>
            {
                usize::MAX
            }
            Some(compiled) if !compiled.is_refused.get() => return Ok(compiled),
            Some(refused) if refused.grid.group > SMALLEST_RETRY => refused.grid.group / 2,
            _ => usize::MAX,
        };
        let compiled = Rc::new(self.timed(key.name(), || self.build_to_fit(&key, most))?);
        Ok(self.keys.keep(key, compiled))
    }

    /// Notes that the driver will not launch `compiled`.
    #[cold]
    pub(super) fn give_up(&self, compiled: &Compiled) {
        if compiled.is_tuned && compiled.template.is_shaped_by_ptx {
            return self.untune(compiled.template);
        }
        if !compiled.grid.is_serial() {
            compiled.is_refused.set(true);
        }
        if compiled.grid.group > SMALLEST_RETRY {
            self.retreats.set(self.retreats.get() + 1);
        }
    }

    fn untune(&self, template: &'static Template) {
        self.untuned.borrow_mut().insert(template);
        self.retreats.set(self.retreats.get() + 1);
    }

    /// Tries the portable form after the tuned one, and smaller work-groups than `most` until the kernels allow them.
    #[cold]
    fn build_to_fit(&self, key: &KernelKey, most: usize) -> Result<Compiled> {
        let device = &self.queue.device;
        must_have_long_integers(device)?;
        let largest = 1 << device.fact::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1).ilog2();
        let mut group = match key.group {
            Some(wanted) if !self.grid.is_serial() => wanted.min(largest).min(most),
            _ => self.grid.group.min(most),
        };
        let mut is_tuned = self.options(key, true) != self.options(key, false);
        loop {
            let needed = key.template.local_memory;
            if needed > 0 && (group != FULL_GROUP || device.local_memory < needed) {
                group = 1;
            }
            let error = match self.build_for(key, self.grid.with_group(group), is_tuned) {
                Ok(compiled) if group == 1 || compiled.fits(device) => return Ok(compiled),
                Ok(_) => {
                    group /= 2;
                    continue;
                }
                Err(interrupt) if !interrupt.is_from_driver() => return Err(interrupt),
                Err(error) => error,
            };
            if self.has_ptx_for(key.template) && key.template.is_shaped_by_ptx {
                self.untune(key.template);
                return Err(error);
            }
            // A user's expression most likely has a mistake, which no smaller form mends.
            let has_no_smaller_form = group <= SMALLEST_RETRY || key.has_users_text();
            match (is_tuned, has_no_smaller_form) {
                (true, _) => is_tuned = false,
                (false, false) => group /= 2,
                (false, true) => return Err(error),
            }
        }
    }

    fn build_for(&self, key: &KernelKey, grid: Grid, is_tuned: bool) -> Result<Compiled> {
        let options = CString::new(self.options(key, is_tuned)).unwrap_or_default();
        let mut source = key.source(grid.group);
        // Oclgrind disregards `-w`, and would print a count of warnings among the user's output.
        if self.queue.context.platform.quirks.is_simulator {
            source.insert_str(0, "#pragma clang diagnostic ignored \"-Weverything\"\n");
        }
        let program = self.build(source.as_bytes(), &options)?;
        let mut kernels = Vec::new();
        for suffix in key.template.suffixes {
            let name = key.name() + suffix;
            let kernel = memory::retrying(|| program.shared_kernel(name.as_bytes()))?;
            kernels.push(ResidentKernel::new(kernel));
        }
        let is_tuned = is_tuned && self.has_ptx_for(key.template);
        Ok(Compiled {
            program,
            grid,
            template: key.template,
            is_tuned,
            is_refused: false.into(),
            kernels,
        })
    }

    /// The portable form has only the options that the standard allows on this device.
    fn options(&self, key: &KernelKey, is_tuned: bool) -> String {
        let device = &self.queue.device;
        // Oclgrind runs the optimizer's vectors of comparisons wrongly, and cannot load an inlined function that
        // returns a struct or has a `restrict` parameter.
        match (device.platform.quirks.is_simulator, key.bodies().next()) {
            (true, Some(_)) => return "-w -cl-opt-disable -DOPENCL_RUST_NO_INLINE".into(),
            (true, None) => return "-w -Drestrict=".into(),
            _ => {}
        }
        let mut options = String::from("-w");
        let features = device.fact::<u64>(CL_DEVICE_SINGLE_FP_CONFIG);
        let divides_exactly = features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        if divides_exactly || (is_tuned && device.platform.quirks.refines_division_unasked) {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if !divides_exactly {
            options += " -DOPENCL_RUST_REFINES";
        }
        if device.is_cpu() {
            options += " -DOPENCL_RUST_CPU";
        }
        if is_tuned && self.has_ptx_for(key.template) {
            options += " -DOPENCL_RUST_PTX";
            if let Some(registers) = key.registers {
                options += &format!(" -cl-nv-maxrregcount={registers} -DOPENCL_RUST_FEW_REGISTERS");
            }
        }
        options
    }
}

/// Our kernels count in 64 bits, which are optional in the embedded profile.
fn must_have_long_integers(device: &Device) -> Result<()> {
    let profile = device.handle().info(CL_DEVICE_PROFILE).text()?;
    if profile == "EMBEDDED_PROFILE" && !device.has_extension("cles_khr_int64") {
        refuse!(
            CL_INVALID_OPERATION,
            "{} has no 64-bit integers (cles_khr_int64), which operations on arrays need. Your own kernels still run",
            device.name
        );
    }
    Ok(())
}
