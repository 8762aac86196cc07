//! Blocks that run when the driver says so.
//!
//! A driver's thread never runs Ruby: it only posts a notice. One Ruby thread, which lives while any
//! block is registered, reads the notices and calls the blocks. It also polls the events that it
//! watches, since some drivers never call back for a failure, or call back with the wrong status.

use super::in_flight;
use crate::cl::completion::SLICE;
use crate::cl::{self, Event, Raw, lock};
use crate::vm::gvl::{self, Guarded};
use crate::vm::pin::Pin;
use crate::vm::{self, *};
use magnus::block::Proc;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, mpsc};
use std::time::{Duration, Instant};

/// What a driver's callback passes on.
#[derive(Default)]
pub struct Notice {
    pub ticket: usize,
    pub address: usize,
    pub texts: [Vec<u8>; 2],
    /// Dropped when the block has returned, for a driver thread that waits for that.
    pub _running: Option<mpsc::Sender<()>>,
}

pub enum When {
    /// On the first notice.
    Told,
    /// On every notice, until the test says that no more can come.
    ToldUntil(Box<dyn Fn() -> bool>),
    /// Once the test holds.
    True(Box<dyn Fn() -> bool>),
    /// Once the event has reached this status, or failed.
    Reached(Event, i32),
}

/// Calls a block with arguments made from the notice and, for an event, its status.
type Call = dyn Fn(Proc, &Notice, i32) -> Result<()>;

struct Callback {
    when: When,
    block: Pin,
    call: Box<Call>,
}

struct Desk {
    callbacks: BTreeMap<usize, std::rc::Rc<Callback>>,
    tickets: usize,
    /// Numbers the serving threads. One whose shift has passed leaves after its current block.
    shift: usize,
    staffed: bool,
    /// The fiber of the thread on duty, while it is inside a block.
    busy: Option<usize>,
    next_poll: Option<Instant>,
}

static DESK: Guarded<Desk> = Guarded::new(Desk {
    callbacks: BTreeMap::new(),
    tickets: 0,
    shift: 0,
    staffed: false,
    busy: None,
    next_poll: None,
});
static NOTICES: Mutex<VecDeque<Notice>> = Mutex::new(VecDeque::new());
static POSTED: Condvar = Condvar::new();

pub fn init() -> Result<()> {
    let module = vm::opencl()?.define_module("Callbacks")?;
    methods!(module.singleton_class()?; "_run_next" => run_next / 1, "_leave" => leave / 1);
    Ok(())
}

/// May be called on any thread.
pub fn post(notice: Notice) {
    if !cl::library::abandoned() {
        lock(&NOTICES).push_back(notice);
        POSTED.notify_all();
    }
}

/// Posts `notice` and blocks a driver's thread until the block has run.
pub fn post_and_wait(notice: Notice) {
    let (running, returned) = mpsc::channel();
    post(Notice { _running: Some(running), ..notice });
    while returned.recv_timeout(SLICE) == Err(mpsc::RecvTimeoutError::Timeout)
        && !cl::library::abandoned()
    {}
}

/// The driver's callback for a destructor, whose user data is the ticket.
pub extern "C" fn on_destruction(object: Raw, ticket: Raw) {
    post(Notice { ticket: ticket as usize, address: object as usize, ..Notice::default() });
}

extern "C" fn on_status(_event: Raw, _status: i32, ticket: Raw) {
    on_destruction(std::ptr::null_mut(), ticket);
}

/// A registration that is withdrawn when dropped, unless it is kept.
pub struct Ticket(usize);

impl Ticket {
    pub fn raw(&self) -> Raw {
        self.0 as Raw
    }

    pub fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        drop(DESK.with(|desk| desk.callbacks.remove(&self.0)));
    }
}

pub fn register(
    block: Value,
    when: When,
    call: impl Fn(Proc, &Notice, i32) -> Result<()> + 'static,
) -> Result<Ticket> {
    cl::library::open()?;
    let callback = Callback { when, block: Pin::new(block), call: Box::new(call) };
    let ticket = DESK.with(|desk| {
        desk.tickets += 1;
        desk.callbacks.insert(desk.tickets, callback.into());
        Ticket(desk.tickets)
    });
    staff()?;
    Ok(ticket)
}

/// Calls `block` once `event` has reached `status`.
pub fn watch(
    event: &Event,
    status: i32,
    block: Value,
    call: impl Fn(Proc, i32) -> Result<()> + 'static,
) -> Result<()> {
    let watched = When::Reached(event.share()?, status);
    let ticket = register(block, watched, move |block, _, status| call(block, status))?;
    // Polling covers a driver that refuses, and the notice one that ignores an event already there.
    drop(call!(clSetEventCallback(event.raw(), status, Some(on_status), ticket.raw())));
    on_status(event.raw(), status, ticket.raw());
    ticket.keep();
    Ok(())
}

/// Starts a serving thread, if there is work and none is on duty.
fn staff() -> Result<()> {
    let shift = DESK.with(|desk| {
        (!desk.staffed && !desk.callbacks.is_empty()).then(|| {
            (desk.staffed, desk.busy, desk.shift) = (true, None, desk.shift + 1);
            desk.shift
        })
    });
    let Some(shift) = shift else { return Ok(()) };
    let started = vm::constant("Callbacks")
        .and_then(|module| module.funcall::<_, _, Value>("start", (shift,)));
    started.map(drop).inspect_err(|_| DESK.with(|desk| desk.staffed = false))
}

/// If the caller is a block that has begun a long wait, passes its duty to a new thread: what it waits
/// for may need another block to run.
pub fn stand_aside() -> Result<()> {
    match DESK.with(|desk| desk.busy) {
        Some(fiber) if fiber == vm::current_fiber() => {
            DESK.with(|desk| (desk.staffed, desk.busy, desk.shift) = (false, None, desk.shift + 1));
            staff()
        }
        _ => Ok(()),
    }
}

/// A serving thread has ended, perhaps because a block killed it.
fn leave(_: Value, shift: usize) -> Result<()> {
    DESK.with(|desk| desk.staffed &= desk.shift != shift);
    staff()
}

/// Runs one block, or waits a little for one. Returns whether the thread should go on.
fn run_next(_: Value, shift: usize) -> Result<bool> {
    if DESK.with(|desk| desk.shift != shift || desk.callbacks.is_empty()) {
        return Ok(false);
    }
    poll();
    let next = lock(&NOTICES).pop_front();
    let Some(notice) = next else {
        gvl::without(|| {
            drop(POSTED.wait_timeout_while(lock(&NOTICES), SLICE, |notices| notices.is_empty()))
        })?;
        return Ok(true);
    };
    let Some(callback) = DESK.with(|desk| desk.callbacks.get(&notice.ticket).cloned()) else {
        return Ok(true);
    };
    let status = match &callback.when {
        When::Reached(event, wanted) => {
            match event.status().and_then(|status| event.verdict(status)) {
                Ok(status) if status <= *wanted => {
                    if status < 0 {
                        status
                    } else {
                        *wanted
                    }
                }
                _ => return Ok(true),
            }
        }
        _ => 0,
    };
    if !matches!(callback.when, When::ToldUntil(_)) {
        drop(Ticket(notice.ticket));
    }
    in_flight::sweep();
    let block = Proc::try_convert(callback.block.get())?;
    let fiber = vm::current_fiber();
    DESK.with(|desk| desk.busy = Some(fiber));
    let outcome = (callback.call)(block, &notice, status);
    DESK.with(|desk| desk.busy.take_if(|busy| *busy == fiber));
    outcome.map(|_| true)
}

/// Looks at everything registered, less often the more there is.
fn poll() {
    let now = Instant::now();
    let mut expired = Vec::new();
    DESK.with(|desk| {
        if desk.next_poll.is_some_and(|next| now < next) || !lock(&NOTICES).is_empty() {
            return;
        }
        desk.next_poll =
            Some(now + SLICE.max(Duration::from_micros(10 * desk.callbacks.len() as u64)));
        for (ticket, callback) in &desk.callbacks {
            let due = match &callback.when {
                When::Reached(event, wanted) => {
                    event.status().is_ok_and(|status| status <= *wanted)
                }
                When::True(test) => test(),
                When::ToldUntil(over) if over() => {
                    expired.push(Ticket(*ticket));
                    false
                }
                _ => false,
            };
            if due {
                post(Notice { ticket: *ticket, ..Notice::default() });
            }
        }
    });
}
