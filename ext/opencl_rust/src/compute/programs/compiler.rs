//! Builds and caches the programs of one Compute, and falls back to simpler forms of those that a driver rejects.
//!
//! ```text
//! tuned form (inline PTX, vendor options) -> portable form -> work-groups of half the size, again and again
//! ```
//!
//! A fallback can follow a failed build, a kernel that does not fit the device, or a launch that the driver refuses.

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

/// The capacity of each cache: of generated programs, of users' programs and of checked expressions. A program that
/// generates source without end must not fill the memory.
const MAX_PROGRAMS: usize = 2048;
/// A kernel that the driver refuses is retried with smaller work-groups, down to this size.
const MIN_RETRY_GROUP: usize = 16;
/// The compute capability of Volta, which has every PTX instruction that the kernels use, except for tensor cores.
const FIRST_WITH_PTX: u32 = 7;
/// The compute capability of Ampere, which also has the instructions of the tensor-core kernel.
const FIRST_WITH_TENSOR_CORES: u32 = 8;

pub struct Compiler {
    queue: Arc<Queue>,
    /// The work-group size and device limits that kernels are first built for.
    pub grid: Grid,
    /// Whether kernels may use inline PTX, the assembly language of NVIDIA's GPUs.
    has_ptx: bool,
    pub has_tensor_cores: bool,
    /// The templates whose PTX form has failed, and which are built in portable form from then on.
    without_ptx: RefCell<FxHashSet<&'static Template>>,
    /// How many kernels have been given up while another form remains to try. A change tells callers to retry, and
    /// invalidates cached plans.
    pub fallbacks: Cell<u64>,
    /// The generated programs.
    keys: Cache<KernelKey, Rc<Compiled>>,
    /// The users' own programs.
    sources: Cache<UserSource, Arc<Program>>,
    /// The users' expressions that are known to compile.
    pub valid_expressions: Cache<TypedExpression, ()>,
    /// A log of builds for each `profile` block that is running.
    pub build_logs: RefCell<Slab<Builds>>,
}

/// A user's expression: its text, the type of its result, and the name and type of each input.
pub type TypedExpression = (String, DType, Vec<(String, DType)>);

/// The name of each program that has been built, and the seconds that it took.
pub type Builds = Vec<(String, f64)>;

#[derive(PartialEq, Eq, Hash)]
struct UserSource {
    text: Vec<u8>,
    options: CString,
}

/// A generated program that has been built, with its kernels.
pub struct Compiled {
    pub program: Arc<Program>,
    /// The work-group size that the program was built for, which all its kernels allow.
    pub grid: Grid,
    template: &'static Template,
    /// Whether the program was built with inline PTX.
    is_tuned: bool,
    /// Whether the driver has refused to launch the program.
    is_refused: Cell<bool>,
    /// One kernel for each of the template's suffixes.
    pub(super) kernels: Vec<ResidentKernel>,
}

impl Compiled {
    /// The index of the kernel whose name ends in `suffix`.
    pub(super) fn kernel_named(&self, suffix: &str) -> Result<usize> {
        match self.template.suffixes.iter().position(|each| *each == suffix) {
            Some(index) => Ok(index),
            None => refuse!(CL_INVALID_KERNEL_NAME, "there is no kernel that ends in {suffix:?}"),
        }
    }

    /// Whether the device can run every kernel at the size it was built for. A kernel may allow smaller work-groups
    /// than its device does, for example when it needs many registers.
    fn fits(&self, device: &Device) -> bool {
        let quirks = device.platform.quirks;
        // This driver understates its limits, and cuts long loops short. Smaller work-groups would have longer loops.
        if device.is_cpu() && quirks.cuts_loops_on_cpus {
            return true;
        }
        let is_made_to_fit = quirks.understates_work_groups && self.grid.group > FULL_GROUP;
        self.kernels.iter().map(|kernel| &kernel.bare).all(|kernel| {
            (is_made_to_fit || kernel.max_work_group_size(device) >= self.grid.group)
                && kernel.local_memory(device).unwrap_or(0) <= device.local_memory
        })
    }
}

impl Compiler {
    pub fn new(queue: &Arc<Queue>) -> Result<Self> {
        let device = &queue.device;
        let has_ptx = device.platform.quirks.has_ptx;
        let capability =
            if has_ptx { device.query_or_zero(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) } else { 0 };
        Ok(Self {
            queue: queue.clone(),
            grid: Grid::of(&queue.device)?,
            has_ptx: capability >= FIRST_WITH_PTX,
            has_tensor_cores: capability >= FIRST_WITH_TENSOR_CORES,
            without_ptx: RefCell::default(),
            fallbacks: Cell::new(0),
            keys: Cache::new(MAX_PROGRAMS),
            sources: Cache::new(MAX_PROGRAMS),
            valid_expressions: Cache::new(MAX_PROGRAMS),
            build_logs: RefCell::default(),
        })
    }

    /// Builds `source` without caching it. Errors refer to the user's own file and lines.
    pub fn build(&self, source: &[u8], options: &CStr) -> Result<Arc<Program>> {
        let request =
            BuildRequest { devices: vec![self.queue.device.clone()], options: options.into() };
        let context = &self.queue.context;
        let compiled =
            builds::run(compiler::build_source(context.clone(), source.to_vec(), request))?;
        let relocate = |log: &str| location::relocated(log, source, &context.platform);
        Ok(compiled.map_err(|error| error.reworded(relocate))?)
    }

    /// The program for a user's source and options, from the cache or newly built.
    pub fn user_program(&self, text: Vec<u8>, options: CString) -> Result<Arc<Program>> {
        library::open()?;
        let source = UserSource { text, options };
        if let Some(program) = self.sources.get(&source) {
            return Ok(program);
        }
        let program =
            self.timed("your program".into(), || self.build(&source.text, &source.options))?;
        Ok(self.sources.insert(source, program))
    }

    /// Runs `build`, and logs its duration under `name` for each running profile.
    fn timed<T>(&self, name: String, build: impl FnOnce() -> Result<T>) -> Result<T> {
        // Some drivers generate machine code at the first launch. Doing so for earlier launches would hold up this
        // build, and that time would be counted twice.
        let is_profiled = !self.build_logs.borrow().is_empty();
        let queue = &self.queue;
        if is_profiled
            && queue.device.platform.quirks.generates_code_at_launch
            && !queue.user_events().may_block_commands()
        {
            recorder::suspend(queue, || wait::finish(queue))?;
        }
        let started = Instant::now();
        let built = build()?;
        for (_, builds) in self.build_logs.borrow_mut().iter_mut() {
            builds.push((name.clone(), started.elapsed().as_secs_f64()));
        }
        Ok(built)
    }

    /// Whether kernels of this template use inline PTX.
    pub fn has_ptx_for(&self, template: &'static Template) -> bool {
        self.has_ptx && !self.without_ptx.borrow().contains(template)
    }

    /// The program for `key`, from the cache or newly built. If the driver has refused to launch the cached program, it
    /// is rebuilt in a fallback form.
    pub fn compile(&self, key: KernelKey) -> Result<Rc<Compiled>> {
        library::open()?;
        let max_group = match self.keys.get(&key) {
            Some(compiled)
                if compiled.is_tuned
                    && key.template.has_ptx_only_sizes
                    && !self.has_ptx_for(key.template) =>
            {
                usize::MAX
            }
            Some(compiled) if !compiled.is_refused.get() => return Ok(compiled),
            Some(refused) if refused.grid.group > MIN_RETRY_GROUP => refused.grid.group / 2,
            _ => usize::MAX,
        };
        let compiled = Rc::new(self.timed(key.name(), || self.build_to_fit(&key, max_group))?);
        Ok(self.keys.insert(key, compiled))
    }

    /// Records that the driver will not launch `compiled`, so that the next `compile` falls back.
    #[cold]
    pub(super) fn give_up(&self, compiled: &Compiled) {
        if compiled.is_tuned && compiled.template.has_ptx_only_sizes {
            return self.disable_ptx(compiled.template);
        }
        if !compiled.grid.is_cpu_variant() {
            compiled.is_refused.set(true);
        }
        if compiled.grid.group > MIN_RETRY_GROUP {
            self.fallbacks.set(self.fallbacks.get() + 1);
        }
    }

    /// Stops using inline PTX for `template`.
    fn disable_ptx(&self, template: &'static Template) {
        self.without_ptx.borrow_mut().insert(template);
        self.fallbacks.set(self.fallbacks.get() + 1);
    }

    /// Builds `key` with work-groups of at most `max_group`. It tries the tuned form and then the portable one, and
    /// halves the work-groups until the kernels fit the device.
    #[cold]
    fn build_to_fit(&self, key: &KernelKey, max_group: usize) -> Result<Compiled> {
        let device = &self.queue.device;
        must_have_long_integers(device)?;
        let largest =
            1 << device.query_or_zero::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1).ilog2();
        let mut group = match key.group {
            Some(wanted) if !self.grid.is_cpu_variant() => wanted.min(largest).min(max_group),
            _ => self.grid.group.min(max_group),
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
            if self.has_ptx_for(key.template) && key.template.has_ptx_only_sizes {
                self.disable_ptx(key.template);
                return Err(error);
            }
            // If a user's C is in the program, the likely cause is a mistake there, which smaller work-groups do not
            // mend.
            let has_no_smaller_form = group <= MIN_RETRY_GROUP || key.has_user_code();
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
        // Oclgrind ignores `-w`, and would print a count of warnings among the user's output.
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

    /// The build options for `key`. Without `is_tuned` they are only those that the standard allows on this device.
    fn options(&self, key: &KernelKey, is_tuned: bool) -> String {
        let device = &self.queue.device;
        // Oclgrind miscomputes comparisons that the optimizer has vectorized, and cannot load an inlined function that
        // returns a struct or has a `restrict` parameter.
        match (device.platform.quirks.is_simulator, key.bodies().next()) {
            (true, Some(_)) => return "-w -cl-opt-disable -DOPENCL_RUST_NO_INLINE".into(),
            (true, None) => return "-w -Drestrict=".into(),
            _ => {}
        }
        let mut options = String::from("-w");
        let features = device.query_or_zero::<u64>(CL_DEVICE_SINGLE_FP_CONFIG);
        let divides_exactly = features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        if divides_exactly || (is_tuned && device.platform.quirks.refines_division_unasked) {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        if !divides_exactly {
            options += " -DOPENCL_RUST_REFINE_DIVIDE_SQRT";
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

/// Fails on a device without 64-bit integers, which the kernels index with and the embedded profile makes optional.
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
