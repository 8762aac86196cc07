//! What stands behind an `OpenCL::Compute`: a queue, with its programs, memory and pending work.

use crate::cl::base::error::refuse;
use crate::cl::base::library;
use crate::cl::base::scalar::Scalar;
use crate::cl::base::sync::lock;
use crate::cl::objects::device::{Device, Feature};
use crate::cl::program::arg::{Arg, Bytes};
use crate::cl::queue::Queue;
use crate::compute::exec::alarm::Alarm;
use crate::compute::exec::compiler::Compiler;
use crate::compute::exec::graph::Contents;
use crate::compute::exec::pool::Pool;
use crate::compute::exec::tables::Tables;
use crate::compute::exec::weak_list::WeakList;
use crate::compute::model::types;
use crate::runtime::submission::{Submission, Waits};
use crate::runtime::{drafts, wait};
use crate::tables::constants::{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM};
use crate::tables::errors::{CL_INVALID_BUFFER_SIZE, CL_INVALID_OPERATION};
use crate::vm::base::{Result, raise};
use rustc_hash::FxHashSet;
use std::sync::atomic::AtomicBool;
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
    pub alarm: Alarm,
    pub(super) tables: Tables,
    /// Whether operators may be put off at all.
    pub(super) fuses: bool,
    /// The results that were put off, oldest first. Some have been computed since.
    pub(super) deferred: Mutex<WeakList<Contents>>,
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
            tables: Tables::new(),
            // On an out-of-order queue, the program's own commands would not wait for late work.
            fuses: is_fusion_wanted()? && queue.in_order,
            deferred: Mutex::new(WeakList::new()),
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
        drafts::is_recording(&self.queue)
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
            drafts::edit(&self.queue, |draft| draft.script.follows_queue = true);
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
        if scalar.part() == Scalar::Double && !self.has_doubles {
            refuse!(
                CL_INVALID_OPERATION,
                "{} does not support :{} (cl_khr_fp64); use :{}",
                self.queue.device.name,
                scalar.name(),
                if scalar.is_complex() { "complex" } else { "float" }
            );
        }
        Ok(())
    }

    /// The bytes of an array, if the device can hold one.
    pub fn room(&self, shape: &[usize], scalar: Scalar) -> Result<usize> {
        self.must_support(scalar)?;
        let bytes = shape
            .iter()
            .fold(scalar.size() as u128, |bytes, length| bytes.saturating_mul(*length as u128));
        let Device { name, max_allocation, .. } = &*self.queue.device;
        if bytes > u128::from(*max_allocation) {
            refuse!(
                CL_INVALID_BUFFER_SIZE,
                "an array of :{} with the shape {shape:?} takes {bytes} bytes, and the limit of {name} is {max_allocation}",
                scalar.name()
            );
        }
        Ok(bytes as usize)
    }

    /// Whether a warning about `subject` has not been given yet.
    pub fn is_first_warning(&self, subject: &str) -> bool {
        let mut warned = lock(&self.warned);
        warned.len() < MOST_WARNINGS && warned.insert(subject.into())
    }

    pub fn widest_float(&self) -> Scalar {
        if self.has_doubles { Scalar::Double } else { Scalar::Float }
    }

    /// The most exact type of the same kind as `scalar`, real or complex, that is made of floats.
    pub fn widest(&self, scalar: Scalar) -> Scalar {
        types::upcast(scalar, self.widest_float())
    }

    /// `scalar`, or if it is made of floats and one of the `sources` would lose digits in it, the widest of its kind.
    pub fn keeping_digits(
        &self,
        scalar: Scalar,
        sources: impl IntoIterator<Item = Scalar>,
    ) -> Scalar {
        let is_widened = scalar.is_float() && sources.into_iter().any(types::is_wide_integer);
        if is_widened { self.widest(scalar) } else { scalar }
    }

    /// The type of a mean or another statistic of `scalar`.
    pub fn summary_type(&self, scalar: Scalar) -> Scalar {
        self.keeping_digits(types::floating(scalar), [scalar])
    }
}
