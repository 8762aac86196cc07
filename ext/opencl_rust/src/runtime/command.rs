//! The way of every command onto a queue.

use super::in_flight::{self, Holds};
use super::{memory, objects, wait};
use crate::cl::queue::{self, Label, Slots};
use crate::cl::recording::{self, Parts, Step};
use crate::cl::{self, Event, Object, Queue, backlog, gates};
use crate::vm::{self, *};
use smallvec::SmallVec;
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub type Waits = SmallVec<[Event; 4]>;

/// A driver may copy this much host memory inside the call, so other threads run meanwhile.
const SLOW_BYTES: usize = 256 << 10;

const DIRECT_BYTES: usize = 64 << 20;

/// Whether the running fiber is inside `queue.record`.
#[inline(always)]
pub fn recording(queue: &Queue) -> bool {
    queue.tape.records(vm::current_fiber)
}

/// Reads a wait list: nothing, one event, or nested Arrays of them.
#[inline(always)]
pub fn waits(queue: &Queue, list: Value) -> Result<Waits> {
    let mut events = Waits::new();
    if let Some(list) = values::given(list) {
        // A recorded command gives nil in place of an Event, which the next may be told to wait for.
        let recording = recording(queue);
        values::each_leaf(list, &mut |item| match recording && item.is_nil() {
            true => Ok(()),
            false => objects::event(item).map(|event| events.push(event)),
        })?;
    }
    Ok(events)
}

pub struct Command<'a> {
    queue: &'a Queue,
    label: Label<'a>,
    waits: Waits,
    holds: Holds,
    blocking: bool,
    slow: bool,
    direct: bool,
    first: Option<&'a std::cell::OnceCell<Event>>,
}

impl<'a> Command<'a> {
    #[inline(always)]
    pub fn new(queue: &'a Queue, name: &'a str, waits: Waits) -> Self {
        waits.iter().for_each(gates::note_awaited);
        let label = Label { name, bytes: None, weight: 1, held_bytes: 0 };
        Self {
            queue,
            label,
            waits,
            holds: Holds::new(),
            blocking: false,
            slow: false,
            direct: false,
            first: None,
        }
    }

    /// A command that waits for the Ruby `list`.
    #[inline]
    pub fn after(queue: &'a Queue, name: &'a str, list: Value) -> Result<Self> {
        Ok(Self::new(queue, name, waits(queue, list)?))
    }

    /// Keeps `held` until the command has ended.
    pub fn holding(mut self, held: impl Any) -> Self {
        self.holds.push(Box::new(held));
        self
    }

    pub fn blocking(mut self, blocking: bool) -> Self {
        self.blocking = blocking;
        self
    }

    /// The bytes that it moves, for profiles.
    pub fn moving(mut self, bytes: usize) -> Self {
        self.label.bytes = Some(bytes);
        self
    }

    /// The same, when the driver is handed that much host memory.
    pub fn carrying(mut self, bytes: usize) -> Self {
        self.slow = bytes >= SLOW_BYTES;
        self.moving(bytes)
    }

    /// Lets the driver itself block in a blocking transfer, when nothing else is pending: it is then
    /// quicker (NVIDIA's by half), and ends too soon for an interrupt to matter.
    pub fn direct(mut self) -> Self {
        let brief = self.label.bytes.is_some_and(|bytes| bytes <= DIRECT_BYTES);
        self.direct = self.blocking
            && brief
            && self.waits.is_empty()
            && !gates::any_unset()
            && gvl::scheduler().is_none();
        self.slow |= self.direct;
        self
    }

    /// For a command of several parts: how many.
    pub fn weighing(mut self, parts: usize) -> Self {
        self.label.weight = parts.max(1) as u64;
        // So many can fill the driver's queue, and then it blocks.
        self.slow = self.label.weight > 2 * backlog::STRIDE && !gates::any_unset();
        self
    }

    /// For a command of several parts: where the event of its first will be.
    pub fn beginning_with(mut self, first: &'a std::cell::OnceCell<Event>) -> Self {
        self.first = Some(first);
        self
    }

    /// Enqueues a step, or inside `queue.record` adds it to the recording and gives no event.
    pub fn perform(self, step: Step, detail: impl Fn() -> String) -> Result<Option<Event>> {
        use cl::Explain;
        if !recording(self.queue) {
            return self.submit(|slots| step.enqueue(slots).explain(&detail)).map(Some);
        }
        self.record([step]).map(|()| None)
    }

    /// [`Self::perform`] for steps that no interrupt and no other thread's command may come between.
    /// `place` names a step that fails.
    pub fn perform_as_one(
        self,
        steps: Vec<Step>,
        place: impl Fn(usize) -> String,
    ) -> Result<Option<Event>> {
        if recording(self.queue) {
            return self.record(steps).map(|()| None);
        }
        let queue = self.queue;
        let done = self.submit_parts(|slots, parts| {
            let _alone = queue.enqueue_alone();
            recording::enqueue_all(queue, &steps, slots, parts, &place)
        })?;
        Ok(Some(done.event))
    }

    /// [`Self::submit`] for a command that is made of several of the driver's.
    pub fn submit_parts(
        self,
        enqueue: impl Fn(&Slots, &mut Parts) -> cl::Result<()>,
    ) -> Result<Done> {
        let first = OnceCell::new();
        let wants_all = gates::any_unset();
        let parts = Rc::new(RefCell::new(Parts { wants_all, events: Vec::new() }));
        let mut command = Command { first: Some(&first), ..self };
        if wants_all {
            command = command.holding(parts.clone());
        }
        let event = command.submit(|slots| {
            let mut parts = parts.borrow_mut();
            enqueue(slots, &mut parts)?;
            if let Some(event) = parts.events.first() {
                drop(first.set(event.share()?));
            }
            Ok(())
        })?;
        Ok(Done { event, first: first.into_inner() })
    }

    fn record(self, steps: impl IntoIterator<Item = Step>) -> Result<()> {
        if !self.waits.is_empty() {
            refuse!(
                INVALID_EVENT_WAIT_LIST,
                "a recorded command cannot wait for events; give them to the recording's enqueue"
            );
        }
        self.queue.tape.edit(vm::current_fiber(), |draft| draft.steps.extend(steps));
        Ok(())
    }

    /// Enqueues the command. `enqueue` must not touch Ruby, nor block unless the slots allow it. Unless
    /// the command is [`Self::carrying`] much or [`Self::direct`], no other Ruby thread runs during it.
    #[inline(always)]
    pub fn submit(self, enqueue: impl Fn(&Slots) -> cl::Result<()>) -> Result<Event> {
        let Self { queue, mut label, waits, holds, blocking, slow, direct, first } = self;
        if recording(queue) {
            return cannot_record(label.name);
        }
        if !blocking && !holds.is_empty() {
            label.held_bytes = label.bytes.unwrap_or(0);
        }
        let since = slow.then(|| queue.count());
        let blocked = std::cell::Cell::new(false);
        let attempt = || {
            // PoCL never ends a command that is enqueued behind a failure.
            waits.iter().try_for_each(|event| Event::must_not_have_failed(event.status()?))?;
            waits.iter().try_for_each(|event| event.must_belong_to(&queue.context))?;
            let blocking = match since {
                Some(count) if direct => queue.catch_up(count)?,
                _ => false,
            };
            blocked.set(blocking);
            let _beside_others = slow.then(|| queue.enqueue_beside_others());
            queue::submit(queue.raw(), &waits, |slots| enqueue(&Slots { blocking, ..*slots }))
        };
        let event = if slow { memory::slowly(attempt)? } else { memory::quickly(attempt)? };

        let settled = || -> Result<(bool, Option<Event>)> {
            let milestone =
                queue.note(&event, first.and_then(|first| first.get()), label, since)?;
            match since.filter(|_| blocked.get()) {
                Some(count) => {
                    queue.drained(count + 1);
                    in_flight::sweep();
                }
                None if blocking => wait::complete(&event)?,
                None => {}
            }
            // PoCL aborts when a user event fails a command whose event nobody holds.
            let keep = !blocking && (!holds.is_empty() || gates::any_unset());
            Ok((milestone, keep.then(|| event.share()).transpose()?))
        };
        match settled() {
            Ok((milestone, kept)) => {
                if let Some(kept) = kept {
                    in_flight::track(queue, kept, holds);
                }
                if milestone {
                    wait::throttle(queue)?;
                }
                Ok(event)
            }
            Err(error) => {
                if !event.is_over() {
                    in_flight::track(queue, event, holds);
                }
                Err(error)
            }
        }
    }
}

#[cold]
pub fn cannot_record<T>(what: &str) -> Result<T> {
    refuse!(
        INVALID_OPERATION,
        "{what} cannot be recorded; a recording takes launches, copies and fills"
    )
}

/// The event of a command that may have several parts. Its profiling span begins with `first`.
pub struct Done {
    pub event: Event,
    pub first: Option<Event>,
}

impl Done {
    pub fn wrap(self) -> Result<Value> {
        let event = object::wrap(self.event);
        if let Some(first) = self.first {
            object::set_attribute(event, id!("first"), object::wrap(first))?;
        }
        Ok(event)
    }

    /// The Event object of the first part, or the object itself.
    pub fn beginning(event: Value) -> Value {
        values::given(object::attribute(event, id!("first"))).unwrap_or(event)
    }
}
