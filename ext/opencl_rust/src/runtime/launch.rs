//! Launches: the checks, the arguments and the command, as one step that no other thread can split.

use crate::cl;
use crate::cl::base::refuse;
use crate::cl::commands::Step;
use crate::cl::program::{
    Arg, Arguments, Callee, DoubtfulAddress, Kernel, Needs, PlainArg, Program, Range,
    ResidentKernel,
};
use crate::cl::queue::Enqueued;
use crate::runtime::{Mirrors, Route, Submission, checking, frozen, recorder, types, views, wait};
use crate::tables::errors::CL_INVALID_ARG_VALUE;
use crate::vm::Result;
use std::sync::Arc;

/// Processors insist on alignment only for vectors of this size or more.
const STRICT_ALIGNMENT: usize = 16;

/// Enqueues a kernel. Inside `queue.record` there is no event.
#[inline(always)]
pub fn launch(submission: Submission, callee: Callee, range: &Range) -> Result<Enqueued> {
    let kernel = callee.bare();
    submission.queue.context.must_own(&kernel.context, "the kernel")?;
    range.check()?;
    let Needs { regions, doubtful_addresses, has_unaligned_view, written_arrays } =
        callee.survey(submission.queue)?;
    frozen::must_not_be_set(&written_arrays, &kernel.name)?;
    written_arrays.iter().for_each(frozen::watch_in_replays);
    let submission = if regions.is_empty() { submission } else { submission.holding(regions) };
    let launch = Launch { submission, name: &kernel.name, range };
    if checking::is_on() {
        return launch.enqueue_for_check(callee, &doubtful_addresses);
    }
    if doubtful_addresses.is_empty() && !has_unaligned_view && !kernel.is_spoilt_by_svm() {
        return launch.enqueue(callee);
    }
    launch.enqueue_with_care(callee, &doubtful_addresses)
}

/// Enqueues a kernel of our own, whose arguments need none of the care that a user's may. One that `is_planned`
/// is a step of a loop, and may be relayed.
#[inline]
pub fn launch_resident(
    submission: Submission,
    (program, kernel): (&Arc<Program>, &ResidentKernel),
    args: &[PlainArg],
    range: &Range,
    is_planned: bool,
) -> Result<Enqueued> {
    // The setting holds for the whole process, so no kernel is launched in both ways.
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

/// A launch whose arguments have been surveyed.
struct Launch<'a> {
    submission: Submission<'a>,
    /// The name of the user's kernel, even when another is launched in its place.
    name: &'a str,
    range: &'a Range,
}

impl Launch<'_> {
    #[inline(always)]
    fn enqueue(self, callee: Callee) -> Result<Enqueued> {
        let Self { submission, name, range } = self;
        let queue = submission.queue;
        if recorder::is_recording(queue) {
            return submission.perform(Step::Launch { kernel: callee.snapshot()?, range: *range });
        }
        submission.submit(&callee.launch(name, range, &queue.device))
    }

    /// Deals with what [`launch`] found unusual. That may run the compiler, and so other threads.
    #[cold]
    fn enqueue_with_care(self, callee: Callee, addresses: &[DoubtfulAddress]) -> Result<Enqueued> {
        let arguments = callee.capture()?;
        for doubtful in addresses {
            must_be_aligned(callee, doubtful)?;
        }
        if arguments.args.iter().all(|arg| arg.unaligned_view().is_none()) {
            return self.enqueue_captured(callee, arguments);
        }
        match views::route(callee.program(), callee.bare(), &arguments)? {
            Route::Offsets(with_offsets, args) => {
                let callee = Callee::Shared {
                    program: &with_offsets.program,
                    kernel: &with_offsets.kernel,
                    args: &args,
                };
                self.enqueue_captured(callee, callee.capture()?)
            }
            Route::Copies(copies, args) => {
                self.enqueue_between(copies, snapshot_with(callee, &args)?)
            }
        }
    }

    /// Gives the kernel a copy of each view where it can, and runs it at once, so that what Oclgrind finds follows its
    /// announcement.
    #[cold]
    fn enqueue_for_check(self, callee: Callee, addresses: &[DoubtfulAddress]) -> Result<Enqueued> {
        let queue = self.submission.queue;
        let arguments = callee.capture()?;
        checking::announce(callee, &queue.device)?;
        let apart: Vec<_> = arguments.args.iter().map(checking::set_apart).collect();
        let enqueued = match views::copies_if_possible(callee.bare(), &apart)? {
            Some(Route::Copies(copies, args)) if arguments.is_complete() => {
                self.enqueue_between(copies, snapshot_with(callee, &args)?)?
            }
            _ => self.enqueue_with_care(callee, addresses)?,
        };
        if !recorder::is_recording(queue) && !queue.user_events().may_hold_back() {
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
        if callee.bare().is_spoilt_by_svm() && !recorder::is_recording(self.submission.queue) {
            let stand_in = program.stand_in(callee.bare(), args)?;
            arguments.settings.iter().try_for_each(|setting| stand_in.apply(setting))?;
            return self.enqueue(Callee::Shared { program, kernel: &stand_in, args });
        }
        match callee {
            Callee::Own { kernel, .. } => {
                self.enqueue(Callee::Own { kernel, new_args: Some(args) })
            }
            Callee::Shared { .. } => self.enqueue(callee),
        }
    }

    /// Enqueues `kernel` between the copies of its views, as one command.
    fn enqueue_between(self, mirrors: Mirrors, kernel: Arc<Kernel>) -> Result<Enqueued> {
        mirrors.0.iter().try_for_each(|(mirror, _)| mirror.dense.use_on(self.submission.queue))?;
        let [mut steps, scatters] = mirrors.steps_on(self.submission.queue)?;
        steps.push(Step::Launch { kernel, range: *self.range });
        steps.extend(scatters);
        self.submission.perform_as_one(self.name, steps)
    }
}

/// A kernel object of its own for the kernel of `callee`, with `args` in place of its arguments.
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
    &DoubtfulAddress { index, address }: &DoubtfulAddress,
) -> Result<()> {
    let kernel = callee.bare();
    let Some(param) = kernel.params.get(index) else { return Ok(()) };
    let alignment = types::declared(callee.program(), kernel, param)?.alignment();
    if alignment >= STRICT_ALIGNMENT && !address.is_multiple_of(alignment) {
        refuse!(
            CL_INVALID_ARG_VALUE,
            "{} needs memory that is aligned to {alignment} bytes, and this lies at {address:#x}. Use \
             aligned memory, such as create_host_buffer gives, or a buffer made with COPY_HOST_PTR",
            kernel.place(param)
        );
    }
    Ok(())
}
