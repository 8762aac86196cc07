//! Builds a Compute's programs, and keeps those that were used last.

use crate::cl::bare_kernel::BareKernel;
use crate::cl::compiler::{self, BuildRequest};
use crate::cl::device::Device;
use crate::cl::driver::Driver;
use crate::cl::error::refuse;
use crate::cl::handle::Object;
use crate::cl::library;
use crate::cl::program::Program;
use crate::cl::queue::Queue;
use crate::cl::sync::lock;
use crate::compute::codegen::location;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::grid::{FULL_GROUP, Grid};
use crate::compute::exec::lru::Lru;
use crate::runtime::{builds, memory};
use crate::tables::constants::{
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_PROFILE,
    CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};
use crate::tables::errors::{CL_INVALID_KERNEL_NAME, CL_INVALID_OPERATION};
use crate::vm::base::Result;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

/// The programs that are kept, of ours and of the user's each. Generated source must not fill the memory.
const MOST_PROGRAMS: usize = 2048;
/// The local memory that `kernels/scatter_tiles.cl` takes with its smallest tiles.
pub const SORT_LOCAL_MEMORY: u64 = 24 << 10;
/// The compute capability of Volta, which has every instruction that most of our kernels name.
const FIRST_WITH_PTX: u32 = 7;
/// That of Ampere, which has those of `kernels/algebra/product_tensor.cl` too.
const FIRST_WITH_TENSOR_CORES: u32 = 8;

pub struct Compiler {
    queue: Arc<Queue>,
    /// What kernels are first built for.
    pub grid: Grid,
    /// Whether kernels may use the instructions of NVIDIA's recent GPUs.
    pub has_ptx: bool,
    pub has_tensor_cores: bool,
    recipes: Mutex<Lru<Recipe, Arc<Built>>>,
    sources: Mutex<Lru<Source, Arc<Program>>>,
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
        // On a CPU, Rusticl answers 32 work-items and twice the local memory, but runs what the device allows. Smaller
        // work-groups would have longer loops, which it cuts short.
        if device.is_cpu() && device.platform.driver == Driver::Rusticl {
            return true;
        }
        // NVIDIA's compiler makes a kernel fit the size that it states, but its driver never answers more than 256.
        let is_made_to_fit =
            device.platform.driver == Driver::Nvidia && self.grid.group > FULL_GROUP;
        self.kernels.iter().all(|kernel| {
            (is_made_to_fit || kernel.largest_group(device) >= self.grid.group)
                && kernel.local_memory(device).unwrap_or(0) <= device.local_memory
        })
    }
}

impl Compiler {
    pub fn new(queue: &Arc<Queue>) -> Result<Self> {
        let capability = match queue.device.platform.driver {
            Driver::Nvidia => queue.device.fact::<u32>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
            _ => 0,
        };
        Ok(Self {
            queue: queue.clone(),
            grid: Grid::of(&queue.device)?,
            has_ptx: capability >= FIRST_WITH_PTX,
            has_tensor_cores: capability >= FIRST_WITH_TENSOR_CORES,
            recipes: Mutex::new(Lru::new(MOST_PROGRAMS)),
            sources: Mutex::new(Lru::new(MOST_PROGRAMS)),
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
        if let Some(program) = lock(&self.sources).get(&source) {
            return Ok(program);
        }
        let program = self.build(&source.text, &source.options)?;
        Ok(lock(&self.sources).insert(source, program))
    }

    /// One of our programs, built once.
    pub fn built(&self, recipe: Recipe) -> Result<Arc<Built>> {
        library::open()?;
        if let Some(built) = lock(&self.recipes).get(&recipe) {
            return Ok(built);
        }
        let built = Arc::new(self.build_to_fit(&recipe)?);
        Ok(lock(&self.recipes).insert(recipe, built))
    }

    /// Tries smaller work-groups until the kernels allow them.
    #[cold]
    fn build_to_fit(&self, recipe: &Recipe) -> Result<Built> {
        let device = &self.queue.device;
        must_have_long_integers(device)?;
        let largest = 1 << device.fact::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1).ilog2();
        let mut group = match recipe.group {
            Some(wanted) if !self.grid.is_serial() => wanted.min(largest),
            _ => self.grid.group,
        };
        loop {
            let has_room_to_sort = group == FULL_GROUP && device.local_memory >= SORT_LOCAL_MEMORY;
            if recipe.template == Template::Radix && !has_room_to_sort {
                group = 1;
            }
            let built = self.build_for(recipe, self.grid.with_group(group))?;
            if group == 1 || built.fits(device) {
                return Ok(built);
            }
            group /= 2;
        }
    }

    fn build_for(&self, recipe: &Recipe, grid: Grid) -> Result<Built> {
        let mut options = self.options(recipe).to_bytes().to_vec();
        if let Some(registers) = recipe.registers.filter(|_| self.has_ptx) {
            options.extend(
                format!(" -cl-nv-maxrregcount={registers} -DOPENCL_RUST_FEW_REGISTERS").bytes(),
            );
        }
        let options = CString::new(options).unwrap_or_default();
        let mut source = recipe.source(grid.group);
        // Oclgrind disregards `-w`, and would print a count of warnings among the user's output.
        if self.queue.context.platform.is_simulator() {
            source.insert_str(0, "#pragma clang diagnostic ignored \"-Weverything\"\n");
        }
        let program = self.build(source.as_bytes(), &options)?;
        let mut kernels = Vec::new();
        for suffix in recipe.template.suffixes() {
            let name = recipe.name() + suffix;
            kernels.push(memory::retrying(|| program.shared_kernel(name.as_bytes()))?);
        }
        Ok(Built { program, grid, template: recipe.template, kernels })
    }

    fn options(&self, recipe: &Recipe) -> &'static CStr {
        let float_features = self.queue.device.fact::<u64>(CL_DEVICE_SINGLE_FP_CONFIG);
        let is_simulator = self.queue.context.platform.is_simulator();
        // Oclgrind runs the optimizer's vectors of comparisons wrongly, and cannot load an inlined function that
        // returns a struct or has a `restrict` parameter.
        if is_simulator && recipe.body.is_some() {
            c"-w -cl-opt-disable -DOPENCL_RUST_NO_INLINE"
        } else if is_simulator {
            c"-w -Drestrict="
        } else if self.has_ptx {
            c"-w -cl-fp32-correctly-rounded-divide-sqrt -DOPENCL_RUST_PTX"
        } else if float_features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
            c"-w -cl-fp32-correctly-rounded-divide-sqrt"
        } else {
            c"-w"
        }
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
