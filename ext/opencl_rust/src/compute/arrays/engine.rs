//! [`Engine`], the Rust side of an `OpenCL::Compute`: a launcher of kernels, the arena of its arrays, and its cache of
//! plans.

use crate::cl::base::library;
use crate::cl::queue::Queue;
use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::chains::Chains;
use crate::compute::arrays::gather::Gathered;
use crate::compute::arrays::held::{Elements, HeldValue, SharedArena};
use crate::compute::arrays::plan::Plan;
use crate::compute::arrays::scopes::{OUTSIDE, ScopeId};
use crate::compute::arrays::tables::Tables;
use crate::compute::arrays::values::ValueState;
use crate::compute::error::Result;
use crate::compute::memory::{Block, DeferredCheck, Flag};
use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType, Layout, shape};
use crate::compute::programs::args::PlanSlot;
use crate::compute::programs::{Cache, Launcher};
use crate::vm::{self, Guarded};
use rustc_hash::FxHashSet;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// After warnings about this many subjects, no more are given.
const MAX_WARNINGS: usize = 2048;
/// The capacity of the cache of plans. A loop whose lengths keep changing makes new plans without end.
const MAX_PLANS: usize = 2048;

/// Every live engine. Each removes itself when it is dropped.
static ENGINES: Guarded<Slab<Weak<Engine>>> = Guarded::new(Slab::new());

pub struct Engine {
    launcher: Launcher,
    pub(super) arena: SharedArena,
    /// The plan for each structure of pending work that has been seen, by the key from `gather.rs`.
    pub(super) plans: Cache<Box<[u64]>, Rc<Plan>>,
    pub(super) chains: Chains,
    pub(super) tables: Tables,
    /// The vectors of the last flush, which the next reuses to avoid allocating.
    pub(super) reusable_vectors: Cell<(Gathered, Vec<PlanSlot>)>,
    /// The next unused error flag, for deferred checks.
    pub(super) next_flag: RefCell<Option<Flag>>,
    /// The deferred checks whose kernels have not run yet, each with the pending value that sets its flag.
    pub(super) pending_checks: RefCell<Vec<(Rc<DeferredCheck>, Elements)>>,
    /// Whether operations may be deferred and fused at all.
    pub(super) fuses: bool,
    /// How many threads are finishing deferred work in order to create a user event. Nothing is deferred meanwhile.
    pub(super) pauses: Cell<usize>,
    /// Whether deferred work has been enqueued, and has not been waited for.
    pub(super) has_deferred_work: Cell<bool>,
    /// The fewest bytes that any collection has left since pending results were last searched for retained memory.
    pub(super) min_surviving_bytes: Cell<usize>,
    /// The serial number of the value at which to ask next whether a garbage collection is due.
    pub(super) next_collection_test: Cell<u64>,
    /// The subjects that the user has been warned about.
    warned: RefCell<FxHashSet<String>>,
    /// The engine's index in `ENGINES`.
    index: usize,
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
        // On an out-of-order queue, the user's own commands would not wait for deferred work.
        let fuses = is_fusion_wanted()? && queue.in_order;
        let launcher = Launcher::new(queue)?;
        Ok(Rc::new_cyclic(|weak_self| Self {
            launcher,
            arena: Rc::new(RefCell::new(Arena::new())),
            plans: Cache::new(MAX_PLANS),
            chains: Chains::new(),
            tables: Tables::new(),
            reusable_vectors: Cell::default(),
            next_flag: RefCell::default(),
            pending_checks: RefCell::default(),
            fuses,
            pauses: Cell::new(0),
            has_deferred_work: Cell::new(false),
            min_surviving_bytes: Cell::new(0),
            next_collection_test: Cell::new(0),
            warned: RefCell::default(),
            index: ENGINES.with(|engines| engines.insert(weak_self.clone())),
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

    /// Whether work may be deferred now. While a user event is unset it may not: enqueued later, behind a command that
    /// waits for that event, the work could hang or fail where it would have run in its turn.
    #[inline]
    pub fn may_defer(&self) -> bool {
        self.fuses && !self.queue.user_events().is_any_unset() && self.pauses.get() == 0
    }

    /// Adds a computed value whose buffer is `block`, and returns all its elements.
    pub fn elements_in(&self, block: Rc<Block>, shape: &[usize], dtype: DType) -> Elements {
        let id = self.arena.borrow_mut().values.insert(
            ValueState::Ready(block),
            dtype,
            shape::size(shape),
        );
        Elements { value: HeldValue::adopt(&self.arena, id), layout: Layout::dense(shape), dtype }
    }

    /// Returns true the first time that it is asked about `subject`, so that each warning is given once.
    pub fn is_first_warning(&self, subject: &str) -> bool {
        let mut warned = self.warned.borrow_mut();
        warned.len() < MAX_WARNINGS && warned.insert(subject.into())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        ENGINES.with(|engines| engines.try_remove(self.index));
    }
}
