//! Builds a Compute's programs, and keeps those that were used last.

use crate::cl::base::error::refuse;
use crate::cl::base::handle::Object;
use crate::cl::base::library;
use crate::cl::base::sync::lock;
use crate::cl::objects::device::Device;
use crate::cl::program::Program;
use crate::cl::program::bare_kernel::BareKernel;
use crate::cl::program::compiler::{self, BuildRequest};
use crate::cl::queue::Queue;
use crate::compute::codegen::location;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::grid::{FULL_GROUP, Grid};
use crate::compute::exec::tables::Cache;
use crate::runtime::{builds, errors, memory};
use crate::tables::constants::{
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_PROFILE,
    CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use crate::tables::errors::{CL_INVALID_KERNEL_NAME, CL_INVALID_OPERATION};
use crate::vm::base::Result;
use rustc_hash::FxHashSet;
use std::ffi::{CStr, CString};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

/// The programs that are kept, of ours and of the user's each. Generated source must not fill the memory.
const MOST_PROGRAMS: usize = 2048;
/// The local memory that `kernels/scatter_tiles.cl` takes with its smallest tiles.
pub const SORT_LOCAL_MEMORY: u64 = 24 << 10;
/// A kernel that the driver refuses is tried in smaller work-groups, down to this size.
const SMALLEST_RETRY: usize = 16;
/// The compute capability of Volta, which has every instruction that most of our kernels name.
const FIRST_WITH_PTX: u32 = 7;
/// That of Ampere, which has those of `kernels/algebra/product_tensor.cl` too.
const FIRST_WITH_TENSOR_CORES: u32 = 8;

pub struct Compiler {
    queue: Arc<Queue>,
    /// What kernels are first built for.
    pub grid: Grid,
    /// Whether kernels may use the instructions of NVIDIA's recent GPUs.
    has_ptx: bool,
    pub has_tensor_cores: bool,
    /// The templates whose tuned form has failed.
    untuned: Mutex<FxHashSet<Template>>,
    /// Counts the kernels that have been given up, and have another form to try.
    pub(super) retreats: AtomicU64,
    recipes: Cache<Recipe, Arc<Built>>,
    sources: Cache<Source, Arc<Program>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Source {
    text: Vec<u8>,
    options: CString,
}

/// One of our programs.
pub struct Built {
    pub program: Arc<Program>,
    /// The largest work-groups that all its kernels allow.
    pub grid: Grid,
    template: Template,
    is_tuned: bool,
    /// Whether the driver has refused to launch it.
    is_refused: AtomicBool,
    /// One for each of the template's suffixes.
    kernels: Vec<Arc<BareKernel>>,
}

impl Built {
    /// The kernel whose name is the recipe's, followed by `suffix`.
    pub fn kernel(&self, suffix: &str) -> Result<&BareKernel> {
        let index = self.template.suffixes().iter().position(|each| *each == suffix);
        match index.and_then(|index| self.kernels.get(index)) {
            Some(kernel) => Ok(kernel),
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
        self.kernels.iter().all(|kernel| {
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
            untuned: Mutex::default(),
            retreats: AtomicU64::new(0),
            recipes: Cache::new(MOST_PROGRAMS),
            sources: Cache::new(MOST_PROGRAMS),
        })
    }

    /// Builds a source that is not kept.
    pub fn build(&self, source: &[u8], options: &CStr) -> Result<Arc<Program>> {
        let request =
            BuildRequest { devices: vec![self.queue.device.clone()], options: options.into() };
        let context = &self.queue.context;
        let built = builds::run(compiler::build_source(context.clone(), source.to_vec(), request))?;
        let relocate = |log: &str| location::relocated(log, source, &context.platform);
        Ok(built.map_err(|error| error.reworded(relocate))?)
    }

    /// A user's source, built once.
    pub fn compiled(&self, text: Vec<u8>, options: CString) -> Result<Arc<Program>> {
        library::open()?;
        let source = Source { text, options };
        if let Some(program) = self.sources.get(&source) {
            return Ok(program);
        }
        let program = self.build(&source.text, &source.options)?;
        Ok(self.sources.keep(source, program))
    }

    /// Whether kernels of this template use the instructions of NVIDIA's recent GPUs.
    pub fn has_ptx_for(&self, template: Template) -> bool {
        self.has_ptx && !lock(&self.untuned).contains(&template)
    }

    /// One of our programs, built once, and again in a smaller form if the driver refuses to launch it.
    pub fn built(&self, recipe: Recipe) -> Result<Arc<Built>> {
        library::open()?;
        let most = match self.recipes.get(&recipe) {
            Some(built)
                if built.is_tuned
                    && recipe.template.is_shaped_by_ptx()
                    && !self.has_ptx_for(recipe.template) =>
            {
                usize::MAX
            }
            Some(built) if !built.is_refused.load(Relaxed) => return Ok(built),
            Some(refused) if refused.grid.group > SMALLEST_RETRY => refused.grid.group / 2,
            _ => usize::MAX,
        };
        let built = Arc::new(self.build_to_fit(&recipe, most)?);
        Ok(self.recipes.keep(recipe, built))
    }

    /// Notes that the driver will not launch `built`.
    #[cold]
    pub(super) fn give_up(&self, built: &Built) {
        if built.is_tuned && built.template.is_shaped_by_ptx() {
            return self.untune(built.template);
        }
        if !built.grid.is_serial() {
            built.is_refused.store(true, Relaxed);
        }
        if built.grid.group > SMALLEST_RETRY {
            self.retreats.fetch_add(1, Relaxed);
        }
    }

    fn untune(&self, template: Template) {
        lock(&self.untuned).insert(template);
        self.retreats.fetch_add(1, Relaxed);
    }

    /// Tries the portable form after the tuned one, and smaller work-groups than `most` until the kernels allow them.
    #[cold]
    fn build_to_fit(&self, recipe: &Recipe, most: usize) -> Result<Built> {
        let device = &self.queue.device;
        must_have_long_integers(device)?;
        let largest = 1 << device.fact::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1).ilog2();
        let mut group = match recipe.group {
            Some(wanted) if !self.grid.is_serial() => wanted.min(largest).min(most),
            _ => self.grid.group.min(most),
        };
        let mut is_tuned = self.options(recipe, true) != self.options(recipe, false);
        loop {
            let has_room_to_sort = group == FULL_GROUP && device.local_memory >= SORT_LOCAL_MEMORY;
            if recipe.template == Template::Radix && !has_room_to_sort {
                group = 1;
            }
            let error = match self.build_for(recipe, self.grid.with_group(group), is_tuned) {
                Ok(built) if group == 1 || built.fits(device) => return Ok(built),
                Ok(_) => {
                    group /= 2;
                    continue;
                }
                Err(interrupt) if !errors::is_ours(&interrupt) => return Err(interrupt),
                Err(error) => error,
            };
            if self.has_ptx_for(recipe.template) && recipe.template.is_shaped_by_ptx() {
                self.untune(recipe.template);
                return Err(error);
            }
            // A user's expression most likely has a mistake, which no smaller form mends.
            let has_no_smaller_form = group <= SMALLEST_RETRY || recipe.has_users_text();
            match (is_tuned, has_no_smaller_form) {
                (true, _) => is_tuned = false,
                (false, false) => group /= 2,
                (false, true) => return Err(error),
            }
        }
    }

    fn build_for(&self, recipe: &Recipe, grid: Grid, is_tuned: bool) -> Result<Built> {
        let options = CString::new(self.options(recipe, is_tuned)).unwrap_or_default();
        let mut source = recipe.source(grid.group);
        // Oclgrind disregards `-w`, and would print a count of warnings among the user's output.
        if self.queue.context.platform.quirks.is_simulator {
            source.insert_str(0, "#pragma clang diagnostic ignored \"-Weverything\"\n");
        }
        let program = self.build(source.as_bytes(), &options)?;
        let mut kernels = Vec::new();
        for suffix in recipe.template.suffixes() {
            let name = recipe.name() + suffix;
            kernels.push(memory::retrying(|| program.shared_kernel(name.as_bytes()))?);
        }
        let is_tuned = is_tuned && self.has_ptx_for(recipe.template);
        Ok(Built {
            program,
            grid,
            template: recipe.template,
            is_tuned,
            is_refused: false.into(),
            kernels,
        })
    }

    /// The portable form has only the options that the standard allows on this device.
    fn options(&self, recipe: &Recipe, is_tuned: bool) -> String {
        let device = &self.queue.device;
        // Oclgrind runs the optimizer's vectors of comparisons wrongly, and cannot load an inlined function that
        // returns a struct or has a `restrict` parameter.
        match (device.platform.quirks.is_simulator, &recipe.body) {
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
        if is_tuned && self.has_ptx_for(recipe.template) {
            options += " -DOPENCL_RUST_PTX";
            if let Some(registers) = recipe.registers {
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
