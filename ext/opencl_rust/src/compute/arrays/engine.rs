//! What stands behind an `OpenCL::Compute`: a launcher, with the arena of its arrays and the plans that it has made.

use crate::cl::base::library;
use crate::cl::queue::Queue;
use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::chains::Chains;
use crate::compute::arrays::gather::Gathered;
use crate::compute::arrays::held::{Elements, HeldValue, SharedArena};
use crate::compute::arrays::plan::Plan;
use crate::compute::arrays::scopes::{OUTSIDE, ScopeId};
use crate::compute::arrays::tables::Tables;
use crate::compute::arrays::values::State;
use crate::compute::error::Result;
use crate::compute::memory::{Block, Check, Flag};
use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType, Layout, shape};
use crate::compute::programs::args::Slot;
use crate::compute::programs::{Cache, Launcher};
use crate::vm::{self, Guarded};
use rustc_hash::FxHashSet;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// Past this many subjects, no warning is given any more.
const MOST_WARNINGS: usize = 2048;
/// A loop whose lengths change makes new plans for ever.
const MOST_PLANS: usize = 2048;

/// Every engine, each of which takes itself out as it is dropped.
static ENGINES: Guarded<Slab<Weak<Engine>>> = Guarded::new(Slab::new());

pub struct Engine {
    launcher: Launcher,
    pub(super) arena: SharedArena,
    pub(super) plans: Cache<Box<[u64]>, Rc<Plan>>,
    pub(super) chains: Chains,
    pub(super) tables: Tables,
    /// The vectors of the last flush, for the next.
    pub(super) spare_vectors: Cell<(Gathered, Vec<Slot>)>,
    /// The next flag to give out.
    pub(super) next_flag: RefCell<Option<Flag>>,
    /// The checks whose kernels have not run yet, each with the pending value that sets its flag.
    pub(super) pending_checks: RefCell<Vec<(Rc<Check>, Elements)>>,
    /// Whether operators may be put off at all.
    pub(super) fuses: bool,
    /// How many threads are making a user event.
    pub(super) pauses: Cell<usize>,
    /// Whether deferred work has been enqueued and not been waited for.
    pub(super) has_late_work: Cell<bool>,
    /// The least that a collection has left since the pending results were last weighed.
    pub(super) least_surviving_bytes: Cell<usize>,
    /// The serial from which on the collector is next asked whether it is due.
    pub(super) next_look: Cell<u64>,
    /// What the user has been warned about.
    warned: RefCell<FxHashSet<String>>,
    /// Its place in `ENGINES`.
    place: usize,
}

impl Deref for Engine {
    type Target = Launcher;

    #[inline]
    fn deref(&self) -> &Launcher {
        &self.launcher
    }
}

fn is_fusion_wanted() -> Checked<bool> {
    match std::env::var("OPENCL_FUSION").unwrap_or_default().to_lowercase().as_str() {
        "" | "on" => Ok(true),
        "off" => Ok(false),
        other => fault!(Argument, "OPENCL_FUSION is on or off, not {other:?}"),
    }
}

impl Engine {
    pub fn new(queue: Arc<Queue>) -> Result<Rc<Self>> {
        library::open()?;
        // On an out-of-order queue, the program's own commands would not wait for late work.
        let fuses = is_fusion_wanted()? && queue.in_order;
        let launcher = Launcher::new(queue)?;
        Ok(Rc::new_cyclic(|itself| Self {
            launcher,
            arena: Rc::new(RefCell::new(Arena::new())),
            plans: Cache::new(MOST_PLANS),
            chains: Chains::new(),
            tables: Tables::new(),
            spare_vectors: Cell::default(),
            next_flag: RefCell::default(),
            pending_checks: RefCell::default(),
            fuses,
            pauses: Cell::new(0),
            has_late_work: Cell::new(false),
            least_surviving_bytes: Cell::new(0),
            next_look: Cell::new(0),
            warned: RefCell::default(),
            place: ENGINES.with(|engines| engines.insert(itself.clone())),
        }))
    }

    pub fn all() -> Vec<Rc<Self>> {
        ENGINES.with(|engines| engines.iter().filter_map(|(_, engine)| engine.upgrade()).collect())
    }

    /// The innermost scope of the running fiber.
    #[inline]
    pub(super) fn current_scope(&self) -> ScopeId {
        if !self.arena.borrow().scopes.is_any_open() {
            return OUTSIDE;
        }
        let fiber = vm::current_fiber();
        self.arena.borrow().scopes.innermost(fiber)
    }

    pub fn is_in_a_scope(&self) -> bool {
        self.current_scope() != OUTSIDE
    }

    /// Whether work may be put off now. Behind a user event it could wait for ever or fail, where it would have run in
    /// its turn.
    #[inline]
    pub fn may_defer(&self) -> bool {
        self.fuses && !self.queue.user_events().is_any_unset() && self.pauses.get() == 0
    }

    /// All of a new value, which lies in `block`.
    pub fn elements_in(&self, block: Rc<Block>, shape: &[usize], dtype: DType) -> Elements {
        let id =
            self.arena.borrow_mut().values.insert(State::Ready(block), dtype, shape::size(shape));
        Elements { value: HeldValue::adopt(&self.arena, id), layout: Layout::dense(shape), dtype }
    }

    /// Whether a warning about `subject` has not been given yet.
    pub fn is_first_warning(&self, subject: &str) -> bool {
        let mut warned = self.warned.borrow_mut();
        warned.len() < MOST_WARNINGS && warned.insert(subject.into())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        ENGINES.with(|engines| engines.try_remove(self.place));
    }
}
