//! `OpenCL::Compute`: a queue, the programs built for it, and the shape that kernels take on its device.

use super::location;
use super::mailbox::Mailbox;
use super::pool::Pool;
use super::prelude::*;
use crate::cl::arg::Bytes;
use crate::cl::compiler::{self, BuildRequest};
use crate::cl::driver::Driver;
use crate::cl::launch::Callee;
use crate::cl::range::Range;
use crate::runtime::builds;
use crate::runtime::launch::launch;
use crate::runtime::objects::Releasable;
use crate::runtime::submission::Waits;
use crate::vm::object::shared;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::CString;
use std::sync::Mutex;

/// The work-group size of the GPU shape, as in `kernels/common.cl`.
const GPU_GROUP: usize = 256;
/// A CPU work-item takes at least this many elements, so that starting it costs little beside them.
const CPU_SHARE: usize = 1 << 14;
/// The work-groups that fill any device.
const MOST_GROUPS: usize = 2048;
/// When this many programs are kept, all are forgotten: generated source must not fill the memory.
const MOST_PROGRAMS: usize = 2048;

/// OpenCL C that is completed by definitions put before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Template {
    Histogram,
    Map,
    Random,
    Reduce,
    Scan,
    Sort,
}

impl Template {
    fn text(self) -> &'static str {
        match self {
            Self::Histogram => include_str!("kernels/histogram.cl"),
            Self::Map => include_str!("kernels/map.cl"),
            Self::Random => include_str!("kernels/random.cl"),
            Self::Reduce => include_str!("kernels/reduce.cl"),
            Self::Scan => include_str!("kernels/scan.cl"),
            Self::Sort => include_str!("kernels/sort.cl"),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Template(Template, String),
    Source(Vec<u8>, CString),
}

pub struct Engine {
    pub queue: Arc<Queue>,
    pub pool: Arc<Pool>,
    pub mailbox: Mailbox,
    /// Whether kernels take the CPU shape.
    pub serial: bool,
    pub doubles: bool,
    units: usize,
    options: CString,
    programs: Mutex<FxHashMap<Key, Arc<Program>>>,
    /// What the user has been warned about.
    warned: Mutex<FxHashSet<String>>,
}

shared!(Engine);
impl Releasable for Engine {}

pub fn init() -> Result<()> {
    memory::EMPTY_POOLS.get_or_init(|| Pool::empty_all);
    methods!(object::define::<Arc<Engine>>("Compute")?; "_adopt" => adopt / 1);
    Ok(())
}

fn adopt(this: Value, This(queue): This<Queue>) -> Result<()> {
    cl::library::open()?;
    let device = &queue.device;
    let roomy = device.fact::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE) >= GPU_GROUP
        && device.local_memory >= 24 << 10;
    // On a CPU, Rusticl silently ends a work-item's loops after 65,535 rounds. The GPU shape, spread
    // over many work-groups, stays far below that.
    let cuts_loops_short = device.is_cpu() && device.platform.driver == Driver::Rusticl;
    let serial =
        match std::env::var("OPENCL_KERNEL_SHAPE").unwrap_or_default().to_lowercase().as_str() {
            "" => device.is_cpu(),
            "cpu" => true,
            "gpu" => false,
            other => {
                raise!(exception_arg_error, "OPENCL_KERNEL_SHAPE is cpu or gpu, not {other:?}")
            }
        };
    let units = if cuts_loops_short {
        MOST_GROUPS
    } else {
        device.fact::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).max(1) as usize
    };
    let exact =
        device.fact::<u64>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
    let engine = Engine {
        pool: Pool::new(&queue),
        mailbox: Mailbox::default(),
        serial: (serial && !cuts_loops_short) || !roomy,
        doubles: device.has(Feature::Doubles),
        units,
        options: if exact { c"-w -cl-fp32-correctly-rounded-divide-sqrt" } else { c"-w" }.into(),
        programs: Mutex::default(),
        warned: Mutex::default(),
        queue,
    };
    object::replace(this, Some(Arc::new(engine)));
    Ok(())
}

/// A `ulong` argument.
pub fn arg(number: usize) -> Arg {
    Arg::Bytes(Bytes::from_slice(&(number as u64).to_ne_bytes()))
}

impl Engine {
    pub fn group(&self) -> usize {
        if self.serial { 1 } else { GPU_GROUP }
    }

    /// Enough work-groups for each of `items` to have a work-item of its own, on a GPU.
    pub fn groups_to_cover(&self, items: usize) -> usize {
        if self.serial {
            self.groups_to_fill(items)
        } else {
            items.div_ceil(GPU_GROUP).clamp(1, 1 << 22)
        }
    }

    /// Enough work-groups to keep the device busy with `items`, and no more.
    pub fn groups_to_fill(&self, items: usize) -> usize {
        items
            .div_ceil(if self.serial { CPU_SHARE } else { GPU_GROUP })
            .clamp(1, (8 * self.units).min(MOST_GROUPS))
    }

    /// Cuts `count` elements into chunks of whole tiles: their size and their number.
    pub fn chunks(&self, count: usize, tile: usize) -> (usize, usize) {
        let chunk =
            count.div_ceil(self.groups_to_fill(count)).clamp(1, 1 << 30).next_multiple_of(tile);
        (chunk, count.div_ceil(chunk))
    }

    /// What the next command waits for. This layer keeps its order on an out-of-order queue too.
    pub fn waits(&self) -> Result<Waits> {
        let mut waits = Waits::new();
        if self.queue.in_order {
            return Ok(waits);
        }
        if drafts::is_recording(&self.queue) {
            drafts::edit(&self.queue, |draft| draft.follows_queue = true);
        } else {
            waits.push(self.queue.tail()?);
        }
        Ok(waits)
    }

    /// For the next command, whose Event nobody will receive.
    pub fn submission(&self) -> Result<Submission<'_>> {
        Ok(Submission::new(&self.queue, self.waits()?).without_receiver())
    }

    pub fn must_support(&self, scalar: Scalar) -> Result<()> {
        if scalar == Scalar::Double && !self.doubles {
            refuse!(
                CL_INVALID_OPERATION,
                "{} does not support :double (cl_khr_fp64); use :float",
                self.queue.device.name
            );
        }
        Ok(())
    }

    /// Whether a warning about `subject` has not been given yet. Past a limit none is given any more.
    pub fn is_first_warning(&self, subject: &str) -> bool {
        let mut warned = lock(&self.warned);
        warned.len() < MOST_PROGRAMS && warned.insert(subject.into())
    }

    /// The widest float type of the device.
    pub fn widest_float(&self) -> Scalar {
        if self.doubles { Scalar::Double } else { Scalar::Float }
    }

    /// Builds a source that is not kept.
    pub fn build(&self, source: &[u8], options: &CString) -> Result<Arc<Program>> {
        let request =
            BuildRequest { devices: vec![self.queue.device.clone()], options: options.clone() };
        let context = &self.queue.context;
        let built = builds::run(compiler::build_source(context.clone(), source.to_vec(), request))?;
        let relocate = |log: &str| location::relocated(log, source, &context.platform);
        Ok(built.map_err(|error| error.reworded(relocate))?)
    }

    fn cached(&self, key: Key) -> Result<Arc<Program>> {
        cl::library::open()?;
        if let Some(program) = lock(&self.programs).get(&key) {
            return Ok(program.clone());
        }
        let program = match &key {
            Key::Source(source, options) => self.build(source, options),
            Key::Template(template, head) => {
                let (first, common) =
                    (include_str!("kernels/arithmetic.cl"), include_str!("kernels/common.cl"));
                let source = format!(
                    "{first}\n{head}\n#define SERIAL {}\n{common}\n{}",
                    u8::from(self.serial),
                    template.text()
                );
                // Oclgrind runs the optimizer's vectors of comparisons wrongly.
                let plain =
                    *template == Template::Map && self.queue.context.platform.is_simulator();
                self.build(
                    source.as_bytes(),
                    &if plain { c"-w -cl-opt-disable".into() } else { self.options.clone() },
                )
            }
        }?;
        let mut programs = lock(&self.programs);
        if programs.len() >= MOST_PROGRAMS {
            programs.clear();
        }
        Ok(programs.entry(key).or_insert(program).clone())
    }

    /// A user's source, built once.
    pub fn compiled(&self, source: Vec<u8>, options: CString) -> Result<Arc<Program>> {
        self.cached(Key::Source(source, options))
    }

    /// A template under the definitions in `head`, built once.
    pub fn program(&self, template: Template, head: String) -> Result<Arc<Program>> {
        self.cached(Key::Template(template, head))
    }

    /// Launches one of our own kernels.
    pub fn run(
        &self,
        program: &Arc<Program>,
        name: &str,
        groups: usize,
        args: &[Arg],
    ) -> Result<()> {
        let kernel = memory::retrying(|| program.shared_kernel(name.as_bytes()))?;
        let range = Range::line(groups * self.group(), Some(self.group()));
        let callee = Callee::Shared { program, kernel: &kernel, args };
        let event = launch(self.submission()?, callee, &range)?.event;
        for arg in args {
            if let Arg::Mem(mem) = arg {
                mem.first_write.note(event.as_ref())?;
            }
        }
        Ok(())
    }
}
