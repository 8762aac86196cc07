//! The queue of notices from driver callbacks. A driver's thread must never run Ruby, so each C callback only posts a
//! [`Notice`] here. A Ruby thread takes the notices and calls the user's blocks: see `runtime/callbacks.rs`.

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Raw, library, lock};
use std::collections::VecDeque;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Condvar, Mutex, mpsc};
use std::time::Duration;

/// The id of one registered callback.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub usize);

impl Ticket {
    /// The ticket as a C callback's user data.
    pub(in crate::cl) fn as_user_data(self) -> Raw {
        self.0 as Raw
    }
}

/// One invocation of a C callback. Fields that the callback does not supply are empty.
#[derive(Default)]
pub struct Notice {
    pub ticket: Ticket,
    /// The address that a destroyed object had.
    pub address: usize,
    /// A context's error message.
    pub message: Vec<u8>,
    /// The `private_info` of a context's error, or a native kernel's arguments.
    pub bytes: Vec<u8>,
    /// Dropping this sender with the notice wakes the driver's thread in [`post_and_wait`].
    _handled: Option<mpsc::Sender<()>>,
}

static NOTICES: Mutex<VecDeque<Notice>> = Mutex::new(VecDeque::new());
static POSTED: Condvar = Condvar::new();

fn post(notice: Notice) {
    if !library::is_abandoned() {
        lock(&NOTICES).push_back(notice);
        POSTED.notify_all();
    }
}

/// Posts a notice without data, which tells the dispatcher to check whether the ticket's callback is due.
pub fn remind(ticket: Ticket) {
    post(Notice { ticket, ..Notice::default() });
}

/// Posts a native kernel's arguments, and blocks the driver's thread until the notice has been handled.
pub(in crate::cl) fn post_and_wait(ticket: Ticket, bytes: Vec<u8>) {
    const EXIT_CHECK_INTERVAL: Duration = Duration::from_millis(20);
    let (handled, receiver) = mpsc::channel();
    post(Notice { ticket, bytes, _handled: Some(handled), ..Notice::default() });
    while receiver.recv_timeout(EXIT_CHECK_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout)
        && !library::is_abandoned()
    {}
}

pub fn take_next() -> Option<Notice> {
    lock(&NOTICES).pop_front()
}

pub fn is_any_waiting() -> bool {
    !lock(&NOTICES).is_empty()
}

/// Waits for a notice, for at most `limit`.
pub fn wait_for_one(limit: Duration) -> impl Blocking<()> {
    blocking(move || {
        drop(POSTED.wait_timeout_while(lock(&NOTICES), limit, |notices| notices.is_empty()))
    })
}

/// The C callback for the destruction of a context or a memory object.
pub(in crate::cl) extern "C" fn on_destruction(object: Raw, ticket: Raw) {
    post(Notice { ticket: Ticket(ticket as usize), address: object as usize, ..Notice::default() });
}

/// The C callback for an event's status change. The status is not passed on, because drivers misreport it.
pub(in crate::cl) extern "C" fn on_status(_event: Raw, _status: i32, ticket: Raw) {
    remind(Ticket(ticket as usize));
}

/// The C callback for a context's error reports.
///
/// # Safety
/// `message` is a C string, and `details` has `size` bytes. Either may be null.
pub(in crate::cl) unsafe extern "C" fn on_error(
    message: *const c_char,
    details: *const c_void,
    size: usize,
    ticket: Raw,
) {
    let mut notice = Notice { ticket: Ticket(ticket as usize), ..Notice::default() };
    if !message.is_null() {
        // SAFETY: by the caller's contract.
        notice.message = unsafe { CStr::from_ptr(message) }.to_bytes().to_vec();
    }
    if !details.is_null() {
        // SAFETY: by the caller's contract.
        notice.bytes = unsafe { std::slice::from_raw_parts(details.cast::<u8>(), size) }.to_vec();
    }
    post(notice);
}
