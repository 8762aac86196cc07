//! Launches kernels. Checking, setting the arguments and enqueueing form one step that no other thread can interleave
//! with.

use crate::cl;
use crate::cl::base::refuse;
use crate::cl::commands::RecordableStep;
use crate::cl::program::{
    Arg, Arguments, Callee, Kernel, LaunchRequirements, MaybeMisaligned, PlainArg, Program, Range,
    ResidentKernel,
};
use crate::cl::queue::Enqueued;
use crate::runtime::{
    Mirrors, Submission, ViewRoute, checking, frozen, recorder, types, views, wait,
};
use crate::tables::errors::CL_INVALID_ARG_VALUE;
use crate::vm::Result;
use std::sync::Arc;

/// Processors require aligned addresses only for vectors of at least this many bytes.
const STRICT_ALIGNMENT: usize = 16;

/// Enqueues a kernel. Inside `queue.record` there is no event.
#[inline(always)]
pub fn launch(submission: Submission, callee: Callee, range: &Range) -> Result<Enqueued> {
    let kernel = callee.bare();
    submission.queue.context.must_own(&kernel.context, "the kernel")?;
    range.check()?;
    let LaunchRequirements { regions, maybe_misaligned, has_unaligned_view, written_arrays } =
        callee.check_args(submission.queue)?;
    frozen::must_not_be_set(&written_arrays, &kernel.name)?;
    written_arrays.iter().for_each(frozen::watch_in_replays);
    let submission = if regions.is_empty() { submission } else { submission.holding(regions) };
    let launch = CheckedLaunch { submission, name: &kernel.name, range };
    if checking::is_on() {
        return launch.enqueue_for_check(callee, &maybe_misaligned);
    }
    if maybe_misaligned.is_empty() && !has_unaligned_view && !kernel.has_had_svm_arg() {
        return launch.enqueue(callee);
    }
    launch.enqueue_slow_path(callee, &maybe_misaligned)
}

/// Enqueues one of the array library's kernels, whose arguments need none of the checks that a user's may. A launch
/// that `is_planned` is likely part of a loop, and may be handed to the queue's background launch thread.
#[inline]
pub fn launch_resident(
    submission: Submission,
    (program, kernel): (&Arc<Program>, &ResidentKernel),
    args: &[PlainArg],
    range: &Range,
    is_planned: bool,
) -> Result<Enqueued> {
    // Check mode holds for the whole process, so this path never makes a kernel's argument cache stale.
    if checking::is_on() {
        let args: Vec<_> = args.iter().map(|arg| arg.to_arg()).collect();
        return launch(
            submission,
            Callee::Shared { program, kernel: &kernel.bare, args: &args },
            range,
        );
    }
    let queue = submission.queue;
    let is_relayed = is_planned
        && queue.is_worth_relaying()
        && kernel.is_proven_with(args, range)
        && submission.may_omit_event(&kernel.label());
    kernel.use_buffers(args, queue)?;
    if is_relayed {
        return submission
            .submit_without_event(&kernel.label(), || Ok(kernel.relay(args, *range, queue)?));
    }
    submission.submit(&kernel.launch(args, range))
}

/// A launch whose arguments have been checked.
struct CheckedLaunch<'a> {
    submission: Submission<'a>,
    /// The name of the user's kernel, even when another is launched in its place.
    name: &'a str,
    range: &'a Range,
}

impl CheckedLaunch<'_> {
    #[inline(always)]
    fn enqueue(self, callee: Callee) -> Result<Enqueued> {
        let Self { submission, name, range } = self;
        let queue = submission.queue;
        if recorder::is_recording(queue) {
            return submission
                .perform(RecordableStep::Launch { kernel: callee.snapshot()?, range: *range });
        }
        submission.submit(&callee.launch(name, range, &queue.device))
    }

    /// The slow path, for possibly misaligned addresses, views without a sub-buffer, and kernels that have had SVM
    /// arguments. It may run the compiler, which lets other threads run.
    #[cold]
    fn enqueue_slow_path(self, callee: Callee, addresses: &[MaybeMisaligned]) -> Result<Enqueued> {
        let arguments = callee.capture()?;
        for suspect in addresses {
            must_be_aligned(callee, suspect)?;
        }
        if arguments.args.iter().all(|arg| arg.unaligned_view().is_none()) {
            return self.enqueue_captured(callee, arguments);
        }
        match views::route(callee.program(), callee.bare(), &arguments)? {
            ViewRoute::Offsets(with_offsets, args) => {
                let callee = Callee::Shared {
                    program: &with_offsets.program,
                    kernel: &with_offsets.kernel,
                    args: &args,
                };
                self.enqueue_captured(callee, callee.capture()?)
            }
            ViewRoute::Copies(copies, args) => {
                self.enqueue_between(copies, snapshot_with(callee, &args)?)
            }
        }
    }

    /// The path for `opencl-rust check`. It passes a copy of each view where possible, and waits for the kernel, so
    /// that Oclgrind's findings directly follow the launch's journal entry.
    #[cold]
    fn enqueue_for_check(self, callee: Callee, addresses: &[MaybeMisaligned]) -> Result<Enqueued> {
        let queue = self.submission.queue;
        let arguments = callee.capture()?;
        checking::announce(callee, &queue.device)?;
        let copied_args: Vec<_> = arguments.args.iter().map(checking::force_copy).collect();
        let enqueued = match views::copies_if_possible(callee.bare(), &copied_args)? {
            Some(ViewRoute::Copies(copies, args)) if arguments.is_complete() => {
                self.enqueue_between(copies, snapshot_with(callee, &args)?)?
            }
            _ => self.enqueue_slow_path(callee, addresses)?,
        };
        if !recorder::is_recording(queue) && !queue.user_events().may_block_commands() {
            wait::finish(queue)?;
        }
        Ok(enqueued)
    }

    /// Enqueues the kernel of `callee` with `arguments`, which were captured from it.
    fn enqueue_captured(self, callee: Callee, arguments: Arguments) -> Result<Enqueued> {
        if !arguments.is_complete() {
            return self.enqueue(callee);
        }
        let program = callee.program();
        let args = &arguments.args;
        if callee.bare().has_had_svm_arg() && !recorder::is_recording(self.submission.queue) {
            let svm_variant = program.svm_variant(callee.bare(), args)?;
            arguments.settings.iter().try_for_each(|setting| svm_variant.apply(setting))?;
            return self.enqueue(Callee::Shared { program, kernel: &svm_variant, args });
        }
        match callee {
            Callee::Own { kernel, .. } => {
                self.enqueue(Callee::Own { kernel, new_args: Some(args) })
            }
            Callee::Shared { .. } => self.enqueue(callee),
        }
    }

    /// Enqueues `kernel` as one command with the copies of its views: into the mirrors before it, and back afterwards.
    fn enqueue_between(self, mirrors: Mirrors, kernel: Arc<Kernel>) -> Result<Enqueued> {
        mirrors.0.iter().try_for_each(|(mirror, _)| mirror.dense.use_on(self.submission.queue))?;
        let [mut steps, scatters] = mirrors.steps_on(self.submission.queue)?;
        steps.push(RecordableStep::Launch { kernel, range: *self.range });
        steps.extend(scatters);
        self.submission.perform_as_one(self.name, steps)
    }
}

/// Creates a separate kernel object for the kernel of `callee`, with `args` in place of its arguments.
fn snapshot_with(callee: Callee, args: &[Arg]) -> cl::Result<Arc<Kernel>> {
    match callee {
        Callee::Shared { program, kernel, .. } => {
            Callee::Shared { program, kernel, args }.snapshot()
        }
        Callee::Own { kernel, .. } => {
            Callee::Own { kernel: &*kernel.duplicate()?, new_args: Some(args) }.snapshot()
        }
    }
}

/// Refuses an address that the kernel's vector instructions would fault on.
fn must_be_aligned(
    callee: Callee,
    &MaybeMisaligned { index, address }: &MaybeMisaligned,
) -> Result<()> {
    let kernel = callee.bare();
    let Some(param) = kernel.params.get(index) else { return Ok(()) };
    let alignment = types::declared(callee.program(), kernel, param)?.alignment();
    if alignment >= STRICT_ALIGNMENT && !address.is_multiple_of(alignment) {
        refuse!(
            CL_INVALID_ARG_VALUE,
            "{} needs memory that is aligned to {alignment} bytes, and this lies at {address:#x}. Use \
             aligned memory, such as create_host_buffer gives, or a buffer made with COPY_HOST_PTR",
            kernel.describe_param(param)
        );
    }
    Ok(())
}
