//! Launches the array library's kernels. A launch that could run too long is cut into slices, and one that the driver
//! refuses is retried in a fallback form.
//!
//! A launcher can also be drafting, which is a dry run: it launches and allocates nothing, but writes both down in a
//! [`Draft`]. Drafts make up a plan, which is cached and run many times.

use crate::cl::base::{Object, refuse};
use crate::cl::commands::RecordableStep;
use crate::cl::memory::Span;
use crate::cl::objects::{Device, Feature};
use crate::cl::program::{Callee, PlainArg, Range, ReadyLaunch};
use crate::cl::queue::Queue;
use crate::compute::error::{Error, Result};
use crate::compute::memory::{Block, BufferPool, DeferredChecks};
use crate::compute::model::DType;
use crate::compute::programs::args::Bindings;
use crate::compute::programs::{BufferRef, Compiled, Compiler, LaunchArg};
use crate::runtime::launch::launch_resident;
use crate::runtime::{Submission, Waits, memory, recorder, wait, without_gvl};
use crate::tables::constants::{CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM};
use crate::tables::errors::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_OPERATION, CL_INVALID_WORK_GROUP_SIZE,
    CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES,
};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// The error codes with which drivers refuse a kernel whose work-groups need more than the device has.
const REFUSALS: [i32; 3] =
    [CL_OUT_OF_RESOURCES, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE];
/// The limit on retries. An operation has a few kernels, and each kernel a few fallback forms.
const MAX_TRIES: usize = 16;

/// The float multiplications that one launch may give each compute unit. A display's watchdog resets a GPU that runs
/// one launch for two seconds. The smallest units have 8 ALUs at about 1 GHz, and need a fifth of a second for this
/// work if they reach a third of their peak.
const UNIT_WORK: u64 = 1 << 29;
/// The same limit for NVIDIA's compute units, which have 128 ALUs, of which at least 2 take doubles.
const WIDE_UNIT_WORK: u64 = 1 << 30;
/// A slice has a multiple of this many work-groups for each compute unit, so that no unit is idle at the slice's end.
const WAVE: usize = 8;

/// Access to one device through one queue: allocates buffers, builds programs and enqueues kernels.
#[derive(Clone)]
pub struct Launcher {
    pub queue: Arc<Queue>,
    pub pool: Rc<BufferPool>,
    pub compiler: Rc<Compiler>,
    pub has_doubles: bool,
    /// Whether the device keeps denormal floats, rather than flushing them to 0.
    pub has_denormals: bool,
    /// Present during a dry run.
    draft: Option<RefCell<Draft>>,
}

/// The allocations and launches that one step of a plan is to make.
#[derive(Clone, Default)]
pub struct Draft {
    /// The bytes of each scratch buffer. Their slots are numbered from `first_slot`.
    pub scratch: Vec<usize>,
    first_slot: usize,
    pub launches: Vec<PlannedLaunch>,
}

/// A launch that has been recorded in a [`Draft`].
#[derive(Clone)]
pub struct PlannedLaunch {
    compiled: Rc<Compiled>,
    call: KernelCall,
    args: Box<[LaunchArg]>,
}

/// Which kernel of a program runs, and over what range.
#[derive(Clone, Copy)]
struct KernelCall {
    kernel: usize,
    /// The range has a global offset if it is one slice of several.
    range: Range,
}

/// The one-dimensional range of `groups` work-groups.
fn range(compiled: &Compiled, groups: usize) -> Range {
    Range::line(groups * compiled.grid.group, Some(compiled.grid.group))
}

/// Appends to `plain` the driver's form of each of `args`, with placeholders filled from `bindings`.
#[inline]
fn resolve<'a>(
    args: &'a [LaunchArg],
    bindings: Bindings<'a>,
    plain: &mut SmallVec<[PlainArg<'a>; 48]>,
) -> Result<()> {
    for arg in args {
        plain.push(bindings.resolve(arg).map_or_else(broken_plan, Ok)?);
    }
    Ok(())
}

/// The error for a broken invariant: a value or a binding is missing, which only a bug in planning can cause.
#[cold]
pub fn broken_plan<T>() -> Result<T> {
    refuse!(
        CL_INVALID_OPERATION,
        "a plan has lost a value, which is a fault of opencl_rust; please report it"
    )
}

impl Launcher {
    pub fn new(queue: Arc<Queue>) -> Result<Self> {
        Ok(Self {
            pool: Rc::new(BufferPool::new(&queue)),
            compiler: Rc::new(Compiler::new(&queue)?),
            has_doubles: queue.device.has(Feature::Doubles),
            has_denormals: queue.device.query_or_zero::<u64>(CL_DEVICE_SINGLE_FP_CONFIG)
                & CL_FP_DENORM
                != 0,
            draft: None,
            queue,
        })
    }

    /// Runs `work` dry, and returns what it would allocate and launch. Its scratch buffers get the slots from
    /// `first_slot` on.
    pub fn draft(
        &self,
        first_slot: usize,
        work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Draft> {
        let draft = Some(RefCell::new(Draft { first_slot, ..Draft::default() }));
        let drafter = Self { draft, ..self.clone() };
        work(&drafter)?;
        Ok(drafter.draft.unwrap_or_default().into_inner())
    }

    /// Whether kernels use the CPU variant, in which a work-group is one work-item.
    pub fn is_cpu_variant(&self) -> bool {
        self.compiler.grid.is_cpu_variant()
    }

    /// Fails if `dtype` is made of doubles, and the device has none.
    #[inline]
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

    /// The bytes of an array of this shape and type. It fails if the device cannot hold such an array.
    #[inline]
    pub fn array_bytes(&self, shape: &[usize], dtype: DType) -> Result<usize> {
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

    /// Fails inside `queue.record`, where operations on arrays are not allowed.
    #[inline]
    pub fn must_not_be_recording(&self) -> Result<()> {
        if recorder::is_recording(&self.queue) {
            refuse!(
                CL_INVALID_OPERATION,
                "an operation on arrays cannot be recorded, since a replay runs no Ruby and would repeat stale \
                 numbers. A recording takes launches of your own kernels, copies and fills. Run each step of a loop \
                 in a scope, which is as quick: steps.times {{ gpu.scope {{ w[true] = w - rate * slope(w) }} }}"
            );
        }
        Ok(())
    }

    /// A buffer for an array, with undefined contents.
    pub fn allocate(&self, shape: &[usize], dtype: DType) -> Result<Rc<Block>> {
        self.must_not_be_recording()?;
        Block::take(&self.pool, self.array_bytes(shape, dtype)?.max(1))
    }

    /// A buffer that is needed only between the launches of one operation. A dry run gets a placeholder.
    pub fn scratch(&self, shape: &[usize], dtype: DType) -> Result<BufferRef> {
        let Some(draft) = &self.draft else {
            return self.allocate(shape, dtype).map(BufferRef::Block);
        };
        let bytes = self.array_bytes(shape, dtype)?.max(1);
        let mut draft = draft.borrow_mut();
        draft.scratch.push(bytes);
        Ok(BufferRef::Planned(draft.first_slot + draft.scratch.len() - 1))
    }

    /// The wait list of the next command. It keeps the array library's commands in order on an out-of-order queue too.
    #[inline]
    pub fn waits(&self) -> Result<Waits> {
        // Finish first, so that an earlier failure cannot spread to this command. Behind an unset user event that wait
        // would never end, and there the first write of each buffer is watched anyway.
        if self.queue.may_pass_on_a_failure() && !self.queue.user_events().is_any_awaited() {
            wait::finish(&self.queue)?;
        }
        let mut waits = Waits::new();
        if !self.queue.in_order {
            waits.push(self.queue.tail()?);
        }
        Ok(waits)
    }

    /// The submission for the next command, whose Event no Ruby code will receive.
    #[inline]
    pub fn submission(&self) -> Result<Submission<'_>> {
        self.must_not_be_recording()?;
        Ok(Submission::new(&self.queue, self.waits()?).without_receiver())
    }

    /// Runs `work`, and runs it again whenever it fails in a kernel that has a fallback form. `work` must be safe to
    /// repeat: only its last launch may overwrite what it has read.
    #[inline]
    pub fn retrying<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let drafted = self.draft.as_ref().map(|draft| draft.borrow().launches.len());
        for _ in 1..MAX_TRIES {
            let fallbacks = self.compiler.fallbacks.get();
            match work() {
                Err(error)
                    if self.compiler.fallbacks.get() != fallbacks && error.is_from_driver() => {}
                outcome => return outcome,
            }
            if let Some((draft, count)) = self.draft.as_ref().zip(drafted) {
                draft.borrow_mut().launches.truncate(count);
            }
        }
        work()
    }

    /// Launches the kernel of `compiled` whose name ends in `suffix`, in `groups` work-groups.
    pub fn run(
        &self,
        compiled: &Rc<Compiled>,
        suffix: &str,
        groups: usize,
        args: &[LaunchArg],
    ) -> Result<()> {
        let call =
            KernelCall { kernel: compiled.kernel_named(suffix)?, range: range(compiled, groups) };
        self.run_over(compiled, call, args)
    }

    /// [`Self::run`] in slices that are each short enough for a GPU's watchdog, for a kernel whose work can grow faster
    /// than its memory. The kernel must find its work-group's index by `GROUP_ID`.
    ///
    /// `work` is a count and a type: one work-group takes as long as that many multiplications do in a matrix product.
    pub fn run_in_slices(
        &self,
        compiled: &Rc<Compiled>,
        groups: usize,
        work: (usize, DType),
        args: &[LaunchArg],
    ) -> Result<()> {
        self.run_named_in_slices(compiled, "", groups, work, args)
    }

    /// [`Self::run_in_slices`] for the kernel whose name ends in `suffix`.
    pub fn run_named_in_slices(
        &self,
        compiled: &Rc<Compiled>,
        suffix: &str,
        groups: usize,
        (work, dtype): (usize, DType),
        args: &[LaunchArg],
    ) -> Result<()> {
        let slice = self.groups_in_a_slice(work, dtype);
        // The CPU variant cannot be sliced, since a work-item finds its share from the size of the launch.
        if groups <= slice || compiled.grid.is_cpu_variant() {
            return self.run(compiled, suffix, groups, args);
        }
        for first in (0..groups).step_by(slice) {
            let offset = Some([first * compiled.grid.group, 0, 0]);
            let range = Range { offset, ..range(compiled, slice.min(groups - first)) };
            self.run_over(
                compiled,
                KernelCall { kernel: compiled.kernel_named(suffix)?, range },
                args,
            )?;
        }
        Ok(())
    }

    /// How many work-groups one slice may have, if each takes as long as `work` multiplications of `dtype`.
    fn groups_in_a_slice(&self, work: usize, dtype: DType) -> usize {
        let device = &self.queue.device;
        if device.is_cpu() {
            return usize::MAX;
        }
        let unit_work = match dtype.part().size() {
            _ if device.platform.quirks.has_ptx => WIDE_UNIT_WORK,
            8 => UNIT_WORK / 8,
            _ => UNIT_WORK,
        };
        let work = work.max(1) as u64 * if dtype.is_complex() { 4 } else { 1 };
        let for_each_unit = (unit_work / work).max(1) as usize;
        let in_waves =
            if for_each_unit < WAVE { for_each_unit } else { for_each_unit / WAVE * WAVE };
        in_waves.saturating_mul(self.compiler.grid.units)
    }

    fn run_over(
        &self,
        compiled: &Rc<Compiled>,
        call: KernelCall,
        args: &[LaunchArg],
    ) -> Result<()> {
        call.range.check()?;
        if let Some(draft) = &self.draft {
            let launch = PlannedLaunch { compiled: compiled.clone(), call, args: args.into() };
            draft.borrow_mut().launches.push(launch);
            return Ok(());
        }
        propagate_deferred_checks(args);
        self.enqueue(compiled, &call, args, Bindings::default())
    }

    /// Enqueues a launch of a plan, with its placeholders filled from `bindings`.
    #[inline]
    pub fn run_planned(&self, launch: &PlannedLaunch, bindings: Bindings) -> Result<()> {
        self.enqueue(&launch.compiled, &launch.call, &launch.args, bindings)
    }

    fn enqueue(
        &self,
        compiled: &Compiled,
        call: &KernelCall,
        args: &[LaunchArg],
        bindings: Bindings,
    ) -> Result<()> {
        let KernelCall { kernel, range } = call;
        let mut plain = SmallVec::new();
        resolve(args, bindings, &mut plain)?;
        let is_planned = !bindings.slots.is_empty();
        let callee = (&compiled.program, &compiled.kernels[*kernel]);
        let event = match launch_resident(self.submission()?, callee, &plain, range, is_planned) {
            Ok(enqueued) => enqueued.event,
            Err(raised) => return Err(self.note_refusal(compiled, range, raised.into())),
        };
        for arg in &plain {
            if let PlainArg::Buffer(mem) = arg {
                mem.first_write.note(event.as_ref(), &self.queue)?;
            }
        }
        // Flush after each slice: a driver may hand the GPU everything of one flush as a single job.
        if range.offset.is_some() { self.start() } else { Ok(()) }
    }

    /// Returns `error`. If it means that the kernel is too large for the device, the next try gets a fallback form.
    #[cold]
    fn note_refusal(&self, compiled: &Compiled, range: &Range, error: Error) -> Error {
        // Once a slice has run, the work cannot begin again.
        let is_first = range.offset.is_none_or(|[first, ..]| first == 0);
        if is_first && REFUSALS.iter().any(|code| error.has_code(*code)) {
            self.compiler.give_up(compiled);
        }
        error
    }

    /// Prepares what [`Self::run`] would launch, with its arguments set, for another queue or a recording to enqueue.
    pub fn ready_launch(
        &self,
        compiled: &Compiled,
        groups: usize,
        args: &[LaunchArg],
    ) -> Result<ReadyLaunch> {
        let mut plain = SmallVec::new();
        resolve(args, Bindings::default(), &mut plain)?;
        let args: Vec<_> = plain.iter().map(|arg| arg.to_arg()).collect();
        let kernel = &compiled.kernels[compiled.kernel_named("")?].bare;
        let callee = Callee::Shared { program: &compiled.program, kernel, args: &args };
        Ok(ReadyLaunch {
            kernel: memory::retrying(|| callee.snapshot())?,
            range: range(compiled, groups),
        })
    }

    /// Copies `block` into a new buffer.
    pub fn duplicate(&self, block: &Block) -> Result<Rc<Block>> {
        let copy = Block::take(&self.pool, block.size)?;
        copy.set_deferred_checks(block.deferred_checks());
        let [from, to] =
            [block, &copy].map(|each| Span { size: block.size, ..Span::whole(each.mem.clone()) });
        from.mem.use_on(&self.queue)?;
        to.mem.use_on(&self.queue)?;
        to.mem.note_write(&self.queue);
        let event = self.submission()?.submit(&RecordableStep::Copy { from, to })?.event;
        copy.mem.first_write.note(event.as_ref(), &self.queue)?;
        Ok(copy)
    }

    /// Flushes the queue, on drivers that would otherwise hold back its commands until a wait.
    pub fn start(&self) -> Result<()> {
        let device = &self.queue.device;
        // Some drivers block in a flush of work that waits for a user event.
        let is_needless = device.platform.quirks.starts_at_once(device.is_cpu());
        if !is_needless && !self.queue.user_events().may_block_commands() {
            without_gvl(&self.queue.handle().flush())??;
        }
        Ok(())
    }
}

/// Gives each buffer that a launch writes the deferred checks of all the launch's buffers. Launches of a plan do not
/// need this, since pending values carry their own checks.
fn propagate_deferred_checks(args: &[LaunchArg]) {
    let blocks = || {
        args.iter().filter_map(|arg| match arg {
            LaunchArg::Buffer(BufferRef::Block(block)) => Some(block),
            _ => None,
        })
    };
    let mut checks = DeferredChecks::default();
    blocks().for_each(|block| checks.extend(&block.deferred_checks()));
    if !checks.is_empty() {
        blocks().for_each(|block| block.inherit(&checks));
    }
}
