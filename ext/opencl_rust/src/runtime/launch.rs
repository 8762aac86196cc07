//! Launches: the checks, the arguments and the command, as one step that no other thread can split.

use super::command::{self, Command, Waits};
use crate::cl::kernel::{Arg, Detour, Entry};
use crate::cl::mem::Span;
use crate::cl::range::Range;
use crate::cl::recording::Step;
use crate::cl::region::Region;
use crate::cl::{self, Event, Explain, Kernel, Program, Queue, lock};
use crate::tables::constants::*;
use crate::tables::errors;
use crate::vm::Result;
use std::sync::Arc;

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
    pub regions: Vec<Arc<Region>>,
    detours: Vec<(Arc<Detour>, bool)>,
}

impl<'a> Callee<'a> {
    #[inline(always)]
    fn entry(self) -> &'a Entry {
        match self {
            Self::Named(_, entry, _) => entry,
            Self::Object(kernel, _) => &kernel.entry,
        }
    }

    #[inline(always)]
    pub fn survey(self, queue: &Queue) -> cl::Result<Needs> {
        match self {
            Self::Named(_, entry, args) => survey(queue, entry, args),
            Self::Object(kernel, args) => {
                let bound = lock(&kernel.bound);
                let mut needs = survey(queue, &kernel.entry, args.unwrap_or(&bound.args))?;
                for (_, region) in &bound.indirect {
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

    #[cold]
    fn describe(self, queue: &Queue, range: &Range, code: i32) -> String {
        let entry = self.entry();
        let advice = match (code, self) {
            (errors::INVALID_KERNEL_ARGS, Self::Object(kernel, None)) => kernel.unset(),
            (errors::INVALID_WORK_GROUP_SIZE | errors::INVALID_WORK_ITEM_SIZE, _) => format!(
                "; the local size must divide the global size, match any that the kernel requires, and hold \
                 at most {} work-items",
                queue.device.fact::<usize>(DEVICE_MAX_WORK_GROUP_SIZE)
            ),
            _ => String::new(),
        };
        format!("kernel {}, {range}{advice}", entry.name)
    }
}

#[inline(always)]
fn survey(queue: &Queue, entry: &Entry, args: &[Arg]) -> cl::Result<Needs> {
    let (mut needs, mut local) = (Needs::default(), 0u64);
    for arg in args {
        match arg {
            Arg::Mem(mem) => drop(mem.used_on(queue)?),
            Arg::Local(size) => local = local.saturating_add(*size as u64),
            Arg::Shared(_, region) => needs.regions.push(entry.hold(region)?),
            Arg::Detour(detour, written) => {
                match needs.detours.iter_mut().find(|seen| Arc::ptr_eq(&seen.0, detour)) {
                    Some(seen) => seen.1 |= written,
                    None => needs
                        .detours
                        .push((detour.span.mem.used_on(queue).map(|_| detour.clone())?, *written)),
                }
            }
            _ => {}
        }
    }
    // PoCL does not check this, and overruns its own memory.
    if local > queue.device.local_memory {
        let (name, limit) = (&entry.name, queue.device.local_memory);
        refuse!(
            OUT_OF_RESOURCES,
            "kernel {name} was given a local memory size of {local} bytes; the device has {limit}"
        );
    }
    Ok(needs)
}

/// Enqueues a kernel. Inside `queue.record` there is no event.
#[inline(always)]
pub fn launch(queue: &Queue, callee: Callee, range: &Range, waits: Waits) -> Result<Option<Event>> {
    queue.context.must_own(&callee.entry().context, "the kernel")?;
    range.check()?;
    let Needs { regions, detours } = callee.survey(queue)?;
    if detours.is_empty() {
        return enqueue(queue, callee, range, waits, regions);
    }
    let copy = |from: Span, to: Span, waits: Waits| {
        Command::new(queue, "copy_buffer", waits)
            .moving(from.size)
            .perform(Step::Copy { from, to }, String::new)
    };
    let mut waits = waits;
    for (detour, _) in &detours {
        waits = copy(detour.span.clone(), Span::whole(detour.scratch.clone()), waits)?
            .into_iter()
            .collect();
    }
    let mut last = enqueue(queue, callee, range, waits, regions)?;
    for (detour, _) in detours.iter().filter(|(_, written)| *written) {
        last = copy(
            Span::whole(detour.scratch.clone()),
            detour.span.clone(),
            last.into_iter().collect(),
        )?;
    }
    Ok(last)
}

#[inline(always)]
fn enqueue(
    queue: &Queue,
    callee: Callee,
    range: &Range,
    waits: Waits,
    regions: Vec<Arc<Region>>,
) -> Result<Option<Event>> {
    let entry = callee.entry();
    let mut command = Command::new(queue, &entry.name, waits);
    if command::recording(queue) {
        return command.perform(Step::Launch(callee.snapshot()?, *range), String::new);
    }
    if !regions.is_empty() {
        command = command.holding(regions);
    }
    let event = command.submit(|slots| {
        callee.bind()?;
        range.enqueue(entry.raw(), slots).or_else(|error| {
            let code = error.code();
            Err(error).explain(|| callee.describe(queue, range, code))
        })
    });
    event.map(Some)
}
