//! `Compute#profile`: collects the device times of a queue's commands, and reports them.

use crate::cl::base::{library, refuse};
use crate::cl::queue::ProfiledCommand;
use crate::compute::arrays::{Engine, deferral};
use crate::runtime::{Releasable, This, wait};
use crate::tables::constants::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};
use crate::tables::errors::CL_PROFILING_INFO_NOT_AVAILABLE;
use crate::vm::local::confined;
use crate::vm::object::{self, shared};
use crate::vm::values::{self, to_ruby};
use crate::vm::{Local, Result, methods, natives, ruby};
use magnus::Value;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

/// The shortest delay before a kernel's start that counts as code generation. A shorter delay is a thread waking up.
const MIN_CODE_GENERATION_NS: u64 = 5_000_000;

/// One command, with its times in nanoseconds of the device's clock.
struct TimedCommand {
    name: String,
    /// The size of a transfer. `None` for a kernel.
    bytes: Option<usize>,
    queued: u64,
    start: u64,
    duration: u64,
}

/// The payload of a `Compute::Report`.
struct Report {
    commands: Vec<TimedCommand>,
    /// The name of each program that was built, and the seconds that its build took.
    builds: Vec<(String, f64)>,
}
shared!(Report);
impl Releasable for Report {}

/// The totals of all commands that have the same name: one row of the report.
#[derive(Default)]
struct CommandTotals {
    calls: usize,
    seconds: f64,
    /// The fraction of the device time of all commands.
    share: f64,
    bytes: Option<usize>,
}

pub fn init() -> Result<()> {
    methods!(object::define::<Arc<Report>>("Compute::Report")?; "to_s" => table / 0, "rows" => rows / 0, "builds" => builds / 0, "_spans" => spans / 0);
    methods!(object::define::<Local<Profiler>>("Compute::Profiler")?; "report" => report / 0, "stop" => stop / 0);
    natives!("profiler" => profiler / 1);
    Ok(())
}

/// Collects a queue's commands until it is dropped.
///
/// A Ruby object owns the profiler, because an abandoned Fiber never runs its `ensure` blocks. The garbage collector
/// then ends the profiling.
struct Profiler {
    engine: Rc<Engine>,
    /// The number under which the queue collects samples for this profiler.
    number: u64,
    /// The key of this profiler's list of builds among the compiler's listeners.
    listener: usize,
}
confined!(Profiler);

impl Drop for Profiler {
    fn drop(&mut self) {
        self.engine.compiler.build_logs.borrow_mut().try_remove(self.listener);
        if !library::is_abandoned() {
            self.engine.queue.stop_sampling(self.number);
        }
    }
}

/// Starts profiling, and returns the `Compute::Profiler`.
fn profiler(Local(engine): Local<Engine>) -> Result<Value> {
    library::open()?;
    let queue = &engine.queue;
    if !queue.profiling {
        refuse!(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "this Compute's queue was made without CommandQueue::PROFILING_ENABLE"
        );
    }
    // Work that was deferred before the block does not belong in the report, so it is enqueued first.
    deferral::start_unread(&engine)?;
    let number = queue.start_sampling();
    let listener = engine.compiler.build_logs.borrow_mut().insert(Vec::new());
    Ok(object::wrap(Local(Rc::new(Profiler { engine, number, listener }))))
}

fn stop(this: Value) {
    object::replace::<Local<Profiler>>(this, None);
}

/// Stops collecting, waits for the commands, and returns the `Compute::Report`.
fn report(Local(profiler): Local<Profiler>) -> Result<Value> {
    let engine = &profiler.engine;
    deferral::start_unread(engine)?;
    let samples = engine.queue.stop_sampling(profiler.number);
    wait::finish(&engine.queue)?;
    // A command that failed has no times.
    let time = |sample: &Arc<ProfiledCommand>| {
        let first = sample.first.as_ref().unwrap_or(&sample.last);
        let queued = first.timestamp(CL_PROFILING_COMMAND_QUEUED).ok()?;
        let start = first.timestamp(CL_PROFILING_COMMAND_START).ok()?;
        let duration = sample.last.timestamp(CL_PROFILING_COMMAND_END).ok()?.saturating_sub(start);
        Some(TimedCommand {
            name: sample.name.clone(),
            bytes: sample.bytes,
            queued,
            start,
            duration,
        })
    };
    let commands: Vec<_> = samples.iter().filter_map(time).collect();
    let mut builds = engine.compiler.build_logs.borrow()[profiler.listener].clone();
    if engine.queue.device.platform.quirks.generates_code_at_launch {
        add_code_generation(&mut builds, &commands);
    }
    Ok(object::wrap(Arc::new(Report { commands, builds })))
}

/// For a driver that generates machine code at a kernel's first launch: adds to each build the time that its kernels
/// waited to start while the device was idle.
///
/// A kernel is matched to the program with the longest name that begins the kernel's name. Programs that have the same
/// name are first launched in the order in which they were built.
fn add_code_generation(builds: &mut [(String, f64)], commands: &[TimedCommand]) {
    let mut waits = BTreeMap::<&str, usize>::new();
    let mut idle_from = 0;
    for TimedCommand { name, queued, start, duration, .. } in commands {
        let wait = start.saturating_sub(idle_from.max(*queued));
        idle_from = start + duration;
        if wait < MIN_CODE_GENERATION_NS {
            continue;
        }
        let begins_name = |(program, _): &&(String, f64)| name.starts_with(program.as_str());
        let longest = builds.iter().filter(begins_name).map(|(program, _)| program.len()).max();
        let earlier = waits.entry(name).and_modify(|count| *count += 1).or_default();
        let same_name = builds.iter_mut().filter(|(program, _)| {
            Some(program.len()) == longest && name.starts_with(program.as_str())
        });
        if let Some((_, seconds)) = same_name.take(*earlier + 1).last() {
            *seconds += wait as f64 / 1e9;
        }
    }
}

impl Report {
    /// The totals for each name, with the longest device time first.
    fn rows(&self) -> Vec<(&str, CommandTotals)> {
        let total = self.commands.iter().map(|timed| timed.duration).sum::<u64>().max(1) as f64;
        let mut rows = BTreeMap::<&str, CommandTotals>::new();
        for timed in &self.commands {
            let row = rows.entry(&timed.name).or_default();
            row.calls += 1;
            row.seconds += timed.duration as f64 / 1e9;
            row.share += timed.duration as f64 / total;
            row.bytes = timed.bytes.map(|bytes| bytes + row.bytes.unwrap_or(0));
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by(|(_, one), (_, other)| other.seconds.total_cmp(&one.seconds));
        rows
    }
}

/// `Report#to_s`
fn table(This(report): This<Report>) -> String {
    let rows = report.rows();
    let width = rows.iter().map(|(name, _)| name.chars().count()).fold("command".len(), usize::max);
    let line = |name: &str, calls: &str, time: &str, share: &str, rate: &str| {
        format!("{name:width$}  {calls:>7}  {time:>12}  {share:>6}  {rate:>8}")
            .trim_end()
            .to_string()
            + "\n"
    };
    let show = |name, row: &CommandTotals| {
        let rate = row
            .bytes
            .filter(|_| row.seconds > 0.0)
            .map(|bytes| format!("{:.2}", bytes as f64 / row.seconds / 1e9));
        let (time, share) =
            (format!("{:.3} ms", row.seconds * 1e3), format!("{:.1}%", row.share * 100.0));
        line(name, &row.calls.to_string(), &time, &share, &rate.unwrap_or_default())
    };
    let sum = |part: fn(&CommandTotals) -> f64| {
        rows.iter().map(|(_, row)| part(row)).fold(0.0, |sum, part| sum + part)
    };
    let total = CommandTotals {
        calls: report.commands.len(),
        seconds: sum(|row| row.seconds),
        share: sum(|row| row.share),
        bytes: None,
    };
    let body: String = rows.iter().map(|(name, row)| show(name, row)).collect();
    let milliseconds = 1e3 * report.builds.iter().map(|(_, seconds)| seconds).sum::<f64>();
    let builds = match report.builds.len() {
        0 => String::new(),
        count => format!(
            "{count} {} took {milliseconds:.0} ms on the host\n",
            if count == 1 { "build" } else { "builds" }
        ),
    };
    line("command", "calls", "device time", "share", "GB/s")
        + &body
        + &show("total", &total)
        + &builds
}

fn rows(This(report): This<Report>) -> Result<Value> {
    values::array(report.rows(), |(name, CommandTotals { calls, seconds, share, bytes })| {
        let cells = [
            ("name", to_ruby(name)),
            ("calls", to_ruby(calls)),
            ("seconds", to_ruby(seconds)),
            ("share", to_ruby(share)),
            ("bytes", to_ruby(bytes)),
        ];
        Ok(ruby().hash_from_iter(cells.map(|(key, cell)| (ruby().to_symbol(key), cell))))
    })
}

fn builds(This(report): This<Report>) -> Result<Value> {
    values::array(&report.builds, |(name, seconds)| {
        let cells = [("name", to_ruby(name.as_str())), ("seconds", to_ruby(*seconds))];
        Ok(ruby().hash_from_iter(cells.map(|(key, cell)| (ruby().to_symbol(key), cell))))
    })
}

/// For the trace that `Report#save` writes: each command's name, its start and duration in microseconds, and its bytes.
fn spans(This(report): This<Report>) -> Result<Value> {
    let origin = report.commands.iter().map(|timed| timed.start).min().unwrap_or(0);
    values::array(&report.commands, |timed| {
        Ok((
            timed.name.as_str(),
            (timed.start - origin) as f64 / 1e3,
            timed.duration as f64 / 1e3,
            timed.bytes,
        ))
    })
}
