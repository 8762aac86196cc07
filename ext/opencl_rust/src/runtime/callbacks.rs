//! Runs users' Ruby blocks for OpenCL's callbacks.
//!
//! One Ruby thread, the dispatcher, lives while any block is registered. A driver's C callback only posts a notice with
//! the block's ticket (its id); the dispatcher reads the notices and calls the blocks. The dispatcher also polls the
//! watched events, since some drivers never call back for a failure, or call back with the wrong status.

use crate::cl::base::{Event, Notice, Ticket, library, notices};
use crate::cl::objects::completion::SLICE;
use crate::runtime::{in_flight, without_gvl};
use crate::tables::constants::CL_COMPLETE;
use crate::vm::{self, Guarded, Pin, Result, methods};
use magnus::Value;
use magnus::block::Proc;
use magnus::prelude::*;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The assumed cost of polling one registered callback. The polling interval grows with their number to match.
const POLL_COST: Duration = Duration::from_micros(10);

/// When a block is called.
pub enum When {
    /// On the first notice.
    Notified,
    /// On every notice, until the predicate says that no more can come.
    NotifiedUntil(Box<dyn Fn() -> bool>),
    /// Once the predicate is true.
    True(Box<dyn Fn() -> bool>),
    /// Once the event has reached this status, or failed.
    Reached(Event, i32),
}

/// Calls a block with arguments made from the notice and, for an event, its status.
type BlockCaller = dyn Fn(Proc, &Notice, i32) -> Result<()>;

struct Callback {
    when: When,
    block: Pin,
    call: Box<BlockCaller>,
}

struct DispatcherState {
    callbacks: BTreeMap<Ticket, Rc<Callback>>,
    last_ticket: usize,
    /// The current dispatcher's number. A dispatcher that has been replaced exits after its current block.
    generation: usize,
    has_dispatcher: bool,
    /// The dispatcher's fiber, while it is inside a block.
    busy_fiber: Option<usize>,
    next_poll: Option<Instant>,
}

static STATE: Guarded<DispatcherState> = Guarded::new(DispatcherState {
    callbacks: BTreeMap::new(),
    last_ticket: 0,
    generation: 0,
    has_dispatcher: false,
    busy_fiber: None,
    next_poll: None,
});

pub fn init() -> Result<()> {
    let module = vm::opencl()?.define_module("Callbacks")?;
    methods!(module.singleton_class()?; "_run_next" => run_next / 1, "_leave" => leave / 1);
    Ok(())
}

/// A registered callback. Dropping this unregisters the callback, unless [`Self::keep`] is called.
pub struct Registration(Ticket);

impl Registration {
    pub fn ticket(&self) -> Ticket {
        self.0
    }

    pub fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        withdraw(self.0);
    }
}

fn withdraw(ticket: Ticket) {
    drop(STATE.with(|state| state.callbacks.remove(&ticket)));
}

/// Registers `block`, and starts the dispatcher if necessary. `call` builds the block's arguments and calls it.
pub fn register(
    block: Proc,
    when: When,
    call: impl Fn(Proc, &Notice, i32) -> Result<()> + 'static,
) -> Result<Registration> {
    library::open()?;
    let callback = Callback { when, block: Pin::new(block), call: Box::new(call) };
    let registration = STATE.with(|state| {
        state.last_ticket += 1;
        let ticket = Ticket(state.last_ticket);
        state.callbacks.insert(ticket, Rc::new(callback));
        Registration(ticket)
    });
    start_dispatcher()?;
    Ok(registration)
}

/// Calls `block` once `event` has reached `status`.
pub fn watch(
    event: &Event,
    status: i32,
    block: Proc,
    call: impl Fn(Proc, i32) -> Result<()> + 'static,
) -> Result<()> {
    let when = When::Reached(event.share()?, status);
    let registration = register(block, when, move |block, _, status| call(block, status))?;
    // An error is ignored, since polling finds the event anyway. The reminder covers drivers that do not call back for
    // an event which has already reached the status.
    drop(event.notify_at(status, registration.ticket()));
    notices::remind(registration.ticket());
    registration.keep();
    Ok(())
}

/// Starts a dispatcher, if there is work and none is running.
fn start_dispatcher() -> Result<()> {
    if STATE.with(|state| state.has_dispatcher || state.callbacks.is_empty()) {
        return Ok(());
    }
    let generation = STATE.with(|state| {
        state.has_dispatcher = true;
        state.busy_fiber = None;
        state.generation += 1;
        state.generation
    });
    let started = vm::constant("Callbacks")
        .and_then(|module| module.funcall::<_, _, Value>("start", (generation,)));
    if started.is_err() {
        STATE.with(|state| state.has_dispatcher = false);
    }
    started.map(drop)
}

/// If the caller is a block that has begun a long wait, starts a new dispatcher: what the block waits
/// for may need another block to run.
pub fn replace_waiting_dispatcher() -> Result<()> {
    if STATE.with(|state| state.busy_fiber).is_none_or(|fiber| fiber != vm::current_fiber()) {
        return Ok(());
    }
    STATE.with(|state| {
        state.has_dispatcher = false;
        state.busy_fiber = None;
        state.generation += 1;
    });
    start_dispatcher()
}

/// Called when a dispatcher has ended, perhaps because a block killed it. Starts another if callbacks remain.
fn leave(_: Value, generation: usize) -> Result<()> {
    STATE.with(|state| {
        if state.generation == generation {
            state.has_dispatcher = false;
        }
    });
    start_dispatcher()
}

/// Runs one block, or waits a little for one. Returns whether the dispatcher should go on.
fn run_next(_: Value, generation: usize) -> Result<bool> {
    if STATE.with(|state| state.generation != generation || state.callbacks.is_empty()) {
        return Ok(false);
    }
    poll();
    match notices::take_next() {
        Some(notice) => dispatch(&notice)?,
        None => without_gvl(&notices::wait_for_one(SLICE))?,
    }
    Ok(true)
}

/// Calls the block that `notice` is for, if that is due.
fn dispatch(notice: &Notice) -> Result<()> {
    let Some(callback) = STATE.with(|state| state.callbacks.get(&notice.ticket).cloned()) else {
        return Ok(());
    };
    let mut status = CL_COMPLETE;
    if let When::Reached(event, wanted) = &callback.when {
        status = match event.confirmed_status() {
            Ok(failure) if failure < CL_COMPLETE => failure,
            Ok(reached) if reached <= *wanted => *wanted,
            _ => return Ok(()),
        };
    }
    if !matches!(callback.when, When::NotifiedUntil(_)) {
        withdraw(notice.ticket);
    }
    in_flight::sweep();
    let block = Proc::try_convert(callback.block.get())?;
    let fiber = vm::current_fiber();
    STATE.with(|state| state.busy_fiber = Some(fiber));
    let outcome = (callback.call)(block, notice, status);
    STATE.with(|state| state.busy_fiber.take_if(|busy| *busy == fiber));
    outcome
}

/// Checks every registered callback, and posts a notice for each that is due. It runs less often the more callbacks
/// there are.
fn poll() {
    let now = Instant::now();
    let mut expired = Vec::new();
    STATE.with(|state| {
        if state.next_poll.is_some_and(|next| now < next) || notices::is_any_waiting() {
            return;
        }
        state.next_poll = Some(now + SLICE.max(POLL_COST * state.callbacks.len() as u32));
        for (ticket, callback) in &state.callbacks {
            match &callback.when {
                When::Reached(event, wanted)
                    if event.status().is_ok_and(|status| status <= *wanted) =>
                {
                    notices::remind(*ticket)
                }
                When::True(holds) if holds() => notices::remind(*ticket),
                When::NotifiedUntil(is_over) if is_over() => expired.push(*ticket),
                _ => {}
            }
        }
    });
    expired.into_iter().for_each(withdraw);
}
