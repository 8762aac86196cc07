//! What stands behind an `OpenCL::Compute`: a queue, with its programs, memory and pending work.

use crate::cl::base::{library, lock, refuse};
use crate::cl::objects::{Device, Feature};
use crate::cl::program::{Arg, Bytes};
use crate::cl::queue::Queue;
use crate::compute::exec::chains::Chains;
use crate::compute::exec::fusion::Deferred;
use crate::compute::exec::{Alarm, Block, Compiler, Elements, Pool, Scope, Tables, WeakList};
use crate::compute::model::{DType, dtype};
use crate::runtime::{Submission, Waits, recorder, wait};
use crate::tables::constants::{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM};
use crate::tables::errors::{CL_INVALID_BUFFER_SIZE, CL_INVALID_OPERATION};
use crate::vm::Result;
use crate::vm::base::raise;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

/// Past this many subjects, no warning is given any more.
const MOST_WARNINGS: usize = 2048;

static ENGINES: Mutex<WeakList<Engine>> = Mutex::new(WeakList::new());

pub struct Engine {
    pub queue: Arc<Queue>,
    pub pool: Arc<Pool>,
    pub compiler: Compiler,
    pub has_doubles: bool,
    /// Whether floats below the smallest normal one are kept, and not taken for 0.
    pub has_denormals: bool,
    pub(super) alarm: Alarm,
    /// Bytes of 0, for flags.
    pub(super) clear_bytes: Mutex<Vec<Elements>>,
    pub(super) tables: Tables,
    pub(super) chains: Chains,
    /// Whether operators may be put off at all.
    pub(super) fuses: bool,
    pub(super) deferred: Mutex<Deferred>,
    /// How many threads are making a user event.
    pub(super) pauses: AtomicUsize,
    /// The scopes that are open, the innermost of each fiber last.
    pub(super) scopes: Mutex<WeakList<Scope>>,
    /// Whether deferred work has been enqueued and not been waited for.
    pub(super) has_late_work: AtomicBool,
    /// What the user has been warned about.
    warned: Mutex<FxHashSet<String>>,
}

/// A `ulong` argument.
pub fn long_arg(number: usize) -> Arg {
    wide_arg(number as u64)
}

/// A `ulong` argument that may be more than a host of 32 bits can count.
pub fn wide_arg(number: u64) -> Arg {
    Arg::Bytes(Bytes::from_slice(&number.to_ne_bytes()))
}

/// A `long` argument.
pub fn signed_arg(number: isize) -> Arg {
    wide_arg(number as i64 as u64)
}

/// A `uint` argument.
pub fn int_arg(number: usize) -> Arg {
    Arg::Bytes(Bytes::from_slice(&(number as u32).to_ne_bytes()))
}

fn is_fusion_wanted() -> Result<bool> {
    match std::env::var("OPENCL_FUSION").unwrap_or_default().to_lowercase().as_str() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => raise!(exception_arg_error, "OPENCL_FUSION is on or off, not {other:?}"),
    }
}

impl Engine {
    pub fn new(queue: Arc<Queue>) -> Result<Arc<Self>> {
        library::open()?;
        let engine = Arc::new(Self {
            pool: Pool::new(&queue),
            compiler: Compiler::new(&queue)?,
            has_doubles: queue.device.has(Feature::Doubles),
            has_denormals: queue.device.fact::<u64>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM != 0,
            alarm: Alarm::default(),
            clear_bytes: Mutex::default(),
            tables: Tables::new(),
            chains: Chains::new(),
            // On an out-of-order queue, the program's own commands would not wait for late work.
            fuses: is_fusion_wanted()? && queue.in_order,
            deferred: Mutex::default(),
            pauses: AtomicUsize::new(0),
            scopes: Mutex::default(),
            has_late_work: AtomicBool::new(false),
            warned: Mutex::default(),
            queue,
        });
        lock(&ENGINES).push(&engine);
        Ok(engine)
    }

    pub(super) fn all() -> Vec<Arc<Self>> {
        lock(&ENGINES).living()
    }

    /// Whether its kernels take the CPU shape.
    pub fn is_serial(&self) -> bool {
        self.compiler.grid.is_serial()
    }

    /// Whether the running fiber is inside `queue.record`.
    pub fn is_recording(&self) -> bool {
        recorder::is_recording(&self.queue)
    }

    /// What the next command waits for. This layer keeps its order on an out-of-order queue too.
    pub fn waits(&self) -> Result<Waits> {
        // Behind an unset user event that would not end, and there a first write is watched anyway.
        if self.queue.may_pass_on_a_failure()
            && !self.queue.user_events().is_any_awaited()
            && !self.is_recording()
        {
            wait::finish(&self.queue)?;
        }
        let mut waits = Waits::new();
        if self.queue.in_order {
            return Ok(waits);
        }
        if self.is_recording() {
            recorder::edit(&self.queue, |open| open.script.follows_queue = true);
        } else {
            waits.push(self.queue.tail()?);
        }
        Ok(waits)
    }

    /// For the next command, whose Event nobody will receive.
    pub fn submission(&self) -> Result<Submission<'_>> {
        Ok(Submission::new(&self.queue, self.waits()?).without_receiver())
    }

    pub fn must_support(&self, dtype: DType) -> Result<()> {
        if dtype.part() == DType::Double && !self.has_doubles {
            refuse!(
                CL_INVALID_OPERATION,
                "{} does not support :{} (cl_khr_fp64); use :{}",
                self.queue.device.name,
                dtype.name(),
                if dtype.is_complex() { "complex" } else { "float" }
            );
        }
        Ok(())
    }

    /// The bytes of an array, if the device can hold one.
    pub fn room(&self, shape: &[usize], dtype: DType) -> Result<usize> {
        self.must_support(dtype)?;
        let bytes = shape
            .iter()
            .fold(dtype.size() as u128, |bytes, length| bytes.saturating_mul(*length as u128));
        let Device { name, max_allocation, .. } = &*self.queue.device;
        if bytes > u128::from(*max_allocation) {
            refuse!(
                CL_INVALID_BUFFER_SIZE,
                "an array of :{} with the shape {shape:?} takes {bytes} bytes, and the limit of {name} is {max_allocation}",
                dtype.name()
            );
        }
        Ok(bytes as usize)
    }

    /// A buffer for an array, with whatever it held before.
    pub fn allocate(&self, shape: &[usize], dtype: DType) -> Result<Arc<Block>> {
        Ok(Arc::new(self.pool.take(self.room(shape, dtype)?.max(1))?))
    }

    /// Whether a warning about `subject` has not been given yet.
    pub fn is_first_warning(&self, subject: &str) -> bool {
        let mut warned = lock(&self.warned);
        warned.len() < MOST_WARNINGS && warned.insert(subject.into())
    }

    pub fn widest_float(&self) -> DType {
        if self.has_doubles { DType::Double } else { DType::Float }
    }

    /// The most exact type of the same kind as `dtype`, real or complex, that is made of floats.
    pub fn widest(&self, dtype: DType) -> DType {
        dtype::upcast(dtype, self.widest_float())
    }

    /// `dtype`, or if it is made of floats and one of the `sources` would lose digits in it, the widest of its kind.
    pub fn keeping_digits(&self, dtype: DType, sources: impl IntoIterator<Item = DType>) -> DType {
        let is_widened = dtype.is_float() && sources.into_iter().any(dtype::is_wide_integer);
        if is_widened { self.widest(dtype) } else { dtype }
    }

    /// The type of a mean or another statistic of `dtype`.
    pub fn summary_type(&self, dtype: DType) -> DType {
        self.keeping_digits(dtype::floating(dtype), [dtype])
    }
}
