//! Launches: the checks, the arguments and the command, as one step that no other thread can split.

use super::command::{self, Command, Waits};
use super::types;
use super::views::{self, Route, ViewCopy};
use crate::cl::kernel::{Arg, Bound, Entry};
use crate::cl::range::Range;
use crate::cl::recording::Step;
use crate::cl::region::Region;
use crate::cl::{self, Driver, Event, Explain, Kernel, Program, Queue, lock};
use crate::tables::errors;
use crate::vm::Result;
use std::sync::Arc;

/// The size of the widest type, `double16`. An address that is a multiple of it suits any parameter.
const WIDEST_ALIGNMENT: usize = 128;
/// Processors insist on alignment only for vectors of this size or more.
const STRICT_ALIGNMENT: usize = 16;

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    /// A program's shared kernel object, which keeps no argument past the call.
    Named(&'a Arc<Program>, &'a Entry, &'a [Arg]),
    /// A Kernel, with new arguments or the ones that it holds.
    Object(&'a Kernel, Option<&'a [Arg]>),
}

/// What a launch's arguments need besides being set. Usually nothing.
#[derive(Default)]
pub struct Needs {
    /// Shared memory, to be held until the kernel has ended.
    pub regions: Vec<Arc<Region>>,
    /// Each parameter whose address may be too little aligned for it, with that address.
    doubtful_addresses: Vec<(usize, usize)>,
    has_unaligned_view: bool,
}

impl<'a> Callee<'a> {
    #[inline(always)]
    fn entry(self) -> &'a Entry {
        match self {
            Self::Named(_, entry, _) => entry,
            Self::Object(kernel, _) => &kernel.entry,
        }
    }

    fn program(self) -> &'a Arc<Program> {
        match self {
            Self::Named(program, ..) => program,
            Self::Object(kernel, _) => &kernel.program,
        }
    }

    /// Checks the arguments against `queue`, and finds what they need.
    #[inline(always)]
    pub fn survey(self, queue: &Queue) -> cl::Result<Needs> {
        match self {
            Self::Named(_, entry, args) => survey(queue, entry, args),
            Self::Object(kernel, args) => {
                let bound = lock(&kernel.bound);
                let mut needs = survey(queue, &kernel.entry, args.unwrap_or(&bound.args))?;
                for region in bound.settings.iter().flat_map(|setting| &setting.regions) {
                    needs.regions.push(kernel.entry.hold(region)?);
                }
                Ok(needs)
            }
        }
    }

    #[inline(always)]
    fn bind(self) -> cl::Result<()> {
        match self {
            Self::Named(_, entry, args) => entry.set_all(args),
            Self::Object(kernel, args) => args.map_or(Ok(()), |args| kernel.set_all(args)),
        }
    }

    /// A copy of this launch's arguments, which later calls on the kernel do not change.
    fn capture(self) -> cl::Result<Bound> {
        match self {
            Self::Named(_, _, args) => Ok(Bound { args: args.to_vec(), settings: Vec::new() }),
            Self::Object(kernel, _) => self.bind().map(|()| lock(&kernel.bound).clone()),
        }
    }

    /// A kernel object of its own, with these arguments for good.
    fn snapshot(self) -> cl::Result<Arc<Kernel>> {
        match self {
            Self::Named(program, entry, args) => {
                let kernel = Kernel::new(program.create_entry(entry.name.as_bytes())?, program);
                kernel.set_all(args).map(|()| kernel)
            }
            Self::Object(kernel, _) => {
                self.bind()?;
                match kernel.unset() {
                    unset if unset.is_empty() => kernel.duplicate(),
                    unset => refuse!(INVALID_KERNEL_ARGS, "kernel {}{unset}", kernel.entry.name),
                }
            }
        }
    }
}

#[inline(always)]
fn survey(queue: &Queue, entry: &Entry, args: &[Arg]) -> cl::Result<Needs> {
    let mut needs = Needs::default();
    let mut local_memory = entry.declared_local_memory;
    for (index, arg) in args.iter().enumerate() {
        let mut address = 0;
        match arg {
            Arg::Mem(mem) => {
                mem.used_on(queue)?;
                if mem.host_address != 0 && runs_in_host_memory(queue) {
                    address = mem.host_address;
                }
            }
            Arg::View(view) => {
                view.span.mem.used_on(queue)?;
                needs.has_unaligned_view |= view.buffer.is_none();
            }
            Arg::Local(size) => local_memory = local_memory.saturating_add(*size as u64),
            Arg::Shared(shared, region) => {
                needs.regions.push(entry.hold(region)?);
                address = *shared;
            }
            Arg::Foreign(shared, _) => address = *shared,
            _ => {}
        }
        if !address.is_multiple_of(WIDEST_ALIGNMENT) {
            needs.doubtful_addresses.push((index, address));
        }
    }
    // PoCL does not check this, and overruns its own memory.
    if local_memory > queue.device.local_memory {
        refuse!(
            OUT_OF_RESOURCES,
            "kernel {} needs a local memory size of {local_memory} bytes; the device has {}",
            entry.name,
            queue.device.local_memory
        );
    }
    Ok(needs)
}

/// Whether kernels may be handed a `USE_HOST_PTR` address as it is. The drivers named here are known to
/// cope with any address.
fn runs_in_host_memory(queue: &Queue) -> bool {
    let copes =
        matches!(queue.context.platform.driver, Driver::Intel | Driver::Oclgrind | Driver::Rusticl);
    queue.device.is_cpu() && !copes
}

/// Refuses an address that the kernel's vector instructions would fault on.
fn must_be_aligned(callee: Callee, index: usize, address: usize) -> Result<()> {
    let entry = callee.entry();
    let param = &entry.params[index];
    let alignment = types::declared(callee.program(), entry, param)?.alignment();
    if alignment >= STRICT_ALIGNMENT && !address.is_multiple_of(alignment) {
        refuse!(
            INVALID_ARG_VALUE,
            "{} needs memory that is aligned to {alignment} bytes, and this lies at {address:#x}. Use \
             aligned memory, such as create_host_buffer gives, or a buffer made with COPY_HOST_PTR",
            entry.place(param)
        );
    }
    Ok(())
}

/// Enqueues a kernel. Inside `queue.record` there is no event.
#[inline(always)]
pub fn launch(queue: &Queue, callee: Callee, range: &Range, waits: Waits) -> Result<Option<Event>> {
    let entry = callee.entry();
    queue.context.must_own(&entry.context, "the kernel")?;
    range.check()?;
    let needs = callee.survey(queue)?;
    let launch = Launch { queue, name: &entry.name, range, waits, regions: needs.regions };
    if needs.doubtful_addresses.is_empty() && !needs.has_unaligned_view && !entry.is_spoilt_by_svm()
    {
        return launch.enqueue(callee);
    }
    launch.enqueue_with_care(callee, &needs.doubtful_addresses)
}

/// A launch whose arguments have been surveyed.
struct Launch<'a> {
    queue: &'a Queue,
    /// The name of the user's kernel, even when another is launched in its place.
    name: &'a str,
    range: &'a Range,
    waits: Waits,
    regions: Vec<Arc<Region>>,
}

impl Launch<'_> {
    #[inline(always)]
    fn enqueue(self, callee: Callee) -> Result<Option<Event>> {
        let Self { queue, name, range, waits, regions } = self;
        let mut command = Command::new(queue, name, waits);
        if command::recording(queue) {
            return command.perform(Step::Launch(callee.snapshot()?, *range), String::new);
        }
        if !regions.is_empty() {
            command = command.holding(regions);
        }
        let event = command.submit(|slots| {
            callee.bind()?;
            range.enqueue(callee.entry().raw(), slots).or_else(|error| {
                let advice = advice(callee, queue, error.code());
                Err(error).explain(|| format!("kernel {name}, {range}{advice}"))
            })
        });
        event.map(Some)
    }

    /// Deals with what [`launch`] found unusual. That may run the compiler, and so other threads.
    #[cold]
    fn enqueue_with_care(
        self,
        callee: Callee,
        addresses: &[(usize, usize)],
    ) -> Result<Option<Event>> {
        let program = callee.program();
        let entry = callee.entry();
        let bound = callee.capture()?;
        for (index, address) in addresses {
            must_be_aligned(callee, *index, *address)?;
        }
        if !bound.args.iter().any(|arg| views::unaligned(arg).is_some()) {
            return self.enqueue_captured(callee, bound);
        }
        match views::route(program, entry, &bound)? {
            Route::Offsets(kernel, args) => {
                let callee = Callee::Named(&kernel.program, &kernel.entry, &args);
                self.enqueue_captured(callee, callee.capture()?)
            }
            Route::Copies(copies, args) => {
                let kernel = match callee {
                    Callee::Named(..) => Callee::Named(program, entry, &args).snapshot()?,
                    Callee::Object(kernel, _) => {
                        Callee::Object(&*kernel.duplicate()?, Some(&args)).snapshot()?
                    }
                };
                self.enqueue_between(&copies, kernel)
            }
        }
    }

    /// Enqueues the kernel of `callee` with the arguments in `bound`.
    fn enqueue_captured(self, callee: Callee, bound: Bound) -> Result<Option<Event>> {
        let program = callee.program();
        let entry = callee.entry();
        // Only the driver knows an argument that C code has set, so no other object can stand in.
        let is_complete = !bound.args.iter().any(|arg| matches!(arg, Arg::Unset));
        if entry.is_spoilt_by_svm() && is_complete && !command::recording(self.queue) {
            let stand_in = entry.stand_in(program, &bound.args)?;
            bound.settings.iter().try_for_each(|setting| stand_in.apply(setting))?;
            return self.enqueue(Callee::Named(program, &stand_in, &bound.args));
        }
        match callee {
            Callee::Object(kernel, _) if is_complete => {
                self.enqueue(Callee::Object(kernel, Some(&bound.args)))
            }
            _ => self.enqueue(callee),
        }
    }

    /// Enqueues `kernel` between the copies of its views, as one command.
    fn enqueue_between(self, copies: &[ViewCopy], kernel: Arc<Kernel>) -> Result<Option<Event>> {
        let mut steps = Vec::new();
        for ViewCopy { view, scratch, .. } in copies {
            scratch.mem.used_on(self.queue)?;
            steps.push(Step::Copy { from: view.clone(), to: scratch.clone() });
        }
        steps.push(Step::Launch(kernel, *self.range));
        for ViewCopy { view, scratch, .. } in copies.iter().filter(|copy| copy.is_written) {
            steps.push(Step::Copy { from: scratch.clone(), to: view.clone() });
        }
        let command = Command::new(self.queue, self.name, self.waits).holding(self.regions);
        command.perform_as_one(steps, |_| format!("kernel {}, {}", self.name, self.range))
    }
}

/// The end of the message for a launch that the driver has refused with `code`.
#[cold]
fn advice(callee: Callee, queue: &Queue, code: i32) -> String {
    let entry = callee.entry();
    match (code, callee) {
        (errors::INVALID_KERNEL_ARGS, Callee::Object(kernel, None)) => kernel.unset(),
        (errors::INVALID_WORK_GROUP_SIZE | errors::INVALID_WORK_ITEM_SIZE, _) => {
            match entry.required_group_size(&queue.device) {
                Some(size) => format!(
                    "; the kernel requires the local size {size:?} (reqd_work_group_size), which must \
                     divide the global size"
                ),
                None => format!(
                    "; the local size must divide the global size, and hold at most {} work-items",
                    entry.largest_group(&queue.device)
                ),
            }
        }
        _ => String::new(),
    }
}
