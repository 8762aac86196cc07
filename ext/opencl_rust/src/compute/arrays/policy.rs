//! The rules for when pending work starts, besides when its result is read and when its scope ends. Each rule only
//! names the values to compute, and `deferral.rs` launches them.
//!
//! | Rule | Why |
//! |---|---|
//! | [`Arena::is_due_at_once`] | Heavy work keeps the device busy meanwhile, and an exported input could change |
//! | [`Arena::is_too_heavy`] | A loop must settle on a few kernels, and on bounded memory |
//! | [`Arena::take_waiting_product`] | A matrix product is heavy too, but waits for maps that can be its epilogue |
//! | [`Arena::readers_to_run_first`] | A write would otherwise copy a large array for the sake of a few rows |
//! | [`Arena::results_retaining_inputs`] | A small pending result could keep large dead inputs alive for ever |
//! | [`Arena::unread`] | `finish` and `profile` cover all the work that has been asked for |
//!
//! A map is an elementwise operation.

use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::scopes::{ScopeId, WaitingProduct};
use crate::compute::arrays::values::{Backend, UNREAD, ValueId, Weight};
use crate::compute::graph::node::ElementsOf;
use crate::compute::graph::{Op, TermOf};

/// A value with this many pending operations is computed before another operation reads it.
pub const MAX_PENDING: usize = 32;
/// The most bytes that pending results much smaller than their inputs may keep alive, all together.
pub const MAX_RETAINED_BYTES: usize = 256 << 20;
/// The newest this many values may still be read by the Ruby expression that is being evaluated.
const RECENT: u64 = 2 * MAX_PENDING as u64;
/// A launch takes as long as moving this many bytes.
const LAUNCH_BYTES: usize = 64 << 10;

impl<B: Backend> Arena<B> {
    /// Whether a new value must be computed now: a reduction that is not row-wise, an operation on an exported buffer,
    /// or an empty result, which costs nothing.
    #[inline]
    pub fn is_due_at_once(&self, id: ValueId) -> bool {
        let value = &self.values[id];
        value.pending_op().is_none_or(|pending| {
            let is_heavy = matches!(pending.op, Op::Reduce { is_by_rows: false, .. });
            is_heavy || pending.is_urgent || value.size == 0
        })
    }

    /// Records that the program has been given the pending value `id` in `scope`.
    #[inline]
    pub fn note_deferred(&mut self, id: ValueId, scope: ScopeId) {
        self.values.enlist(id, self.scopes[scope].pending);
        self.follow_product(id, scope);
    }

    /// If `id` is the next map after the matrix product that waits in `scope`, makes it the end of that product's
    /// epilogue.
    #[inline]
    pub fn follow_product(&mut self, id: ValueId, scope: ScopeId) {
        if let Some(WaitingProduct { product, last }) = self.scopes[scope].product
            && self.values.get(last.0, last.1).is_some()
            && self.follows(id, last.0)
        {
            let last = (id, self.values[id].serial);
            self.scopes[scope].product = Some(WaitingProduct { product, last });
        }
    }

    /// Whether `id` is a map that reads `earlier` at the same index, and both are pending.
    fn follows(&self, id: ValueId, earlier: ValueId) -> bool {
        self.values[id].pending_op().is_some_and(|pending| {
            let is_at_same_index = |term: &TermOf<ValueId>| {
                matches!(term, TermOf::Elements(read) if read.value == earlier && read.layout.is_identity_of(&pending.shape))
            };
            matches!(pending.op, Op::Elementwise { .. })
                && self.values[earlier].pending_op().is_some()
                && self.values.terms(pending).any(is_at_same_index)
        })
    }

    /// Whether so many operations, or more than `max_bytes` of inputs, are pending for a value that it must be computed
    /// before more is built on it. The stored weight is an overestimate, so it is made exact before it counts.
    #[inline]
    pub fn is_too_heavy(&mut self, id: ValueId, max_bytes: usize) -> bool {
        let is_heavy =
            |weight: Weight| weight.operations >= MAX_PENDING || weight.bytes > max_bytes;
        if !self.values[id].pending_op().is_some_and(|pending| is_heavy(pending.weight)) {
            return false;
        }
        let exact = self.weigh(&[id]);
        self.values[id].pending_op_mut().into_iter().for_each(|pending| pending.weight = exact);
        is_heavy(exact)
    }

    /// The exact weight of what is pending for `roots`, with shared values counted once.
    #[cold]
    fn weigh(&mut self, roots: &[ValueId]) -> Weight {
        let mut all = Vec::new();
        self.values.walk(roots, &mut all);
        let buffers = || all.iter().filter_map(|id| self.values[*id].buffer());
        let bytes = buffers().map(B::bytes).fold(0, usize::saturating_add);
        Weight { operations: all.len() - buffers().count(), bytes }
    }

    /// Makes `id` the matrix product that waits in `scope` for its epilogue.
    pub fn wait_with_product(&mut self, id: ValueId, scope: ScopeId) {
        let product = (id, self.values[id].serial);
        self.scopes[scope].product = Some(WaitingProduct { product, last: product });
    }

    /// Ends the wait of the matrix product in `scope`, as the next product or write must. Returns the value to compute:
    /// the last map of the epilogue, or the product itself.
    pub fn take_waiting_product(&mut self, scope: ScopeId) -> Option<ValueId> {
        let WaitingProduct { product, last } = self.scopes[scope].product.take()?;
        // If the product has already run, a map that is still pending has most likely been fused into another kernel.
        self.values.get(product.0, product.1)?.pending_op()?;
        self.values.get(last.0, last.1).map(|_| last.0)
    }

    /// The pending readers of a value that is about to be written, oldest first, if computing them moves fewer bytes
    /// than copying the value. Otherwise none.
    pub fn readers_to_run_first(&self, id: ValueId) -> Vec<ValueId> {
        let mut budget = self.values[id].bytes();
        let mut readers: Vec<ValueId> = Vec::new();
        for reader in self.values.readers(id) {
            if readers.last() != Some(&reader) {
                let cost = self.values[reader].bytes().saturating_add(LAUNCH_BYTES);
                let Some(rest) = budget.checked_sub(cost) else { return Vec::new() };
                budget = rest;
                readers.push(reader);
            }
        }
        readers.reverse();
        readers
    }

    /// Whether writing `values` to the elements `target` should go to a new buffer. That is so if the target is at
    /// least half of its value, and `values` depend on that value. In place, `values` would have to be stored first, or
    /// the whole value copied.
    pub fn is_better_out_of_place(
        &mut self,
        target: &ElementsOf<ValueId>,
        values: &TermOf<ValueId>,
    ) -> bool {
        let size = self.values[target.value].size;
        let Some(source) = values.elements().filter(|_| target.layout.size() >= size.div_ceil(2))
        else {
            return false;
        };
        let mut sources = Vec::new();
        self.values.walk(&[source.value], &mut sources);
        sources.contains(&target.value) && target.layout.gaps(size).is_some()
    }

    /// The older pending results that keep more than twice their own size alive, if together they keep more than
    /// [`MAX_RETAINED_BYTES`]. `newest` is the serial number of the latest value.
    #[cold]
    pub fn results_retaining_inputs(&mut self, newest: u64) -> Vec<ValueId> {
        let is_retaining = |id: &ValueId| {
            let value = &self.values[*id];
            (value.storages > 0 && value.readers == 0)
                && value.serial + RECENT < newest
                && value
                    .pending_op()
                    .is_some_and(|pending| pending.weight.bytes / 2 > value.bytes())
        };
        let retaining = self.oldest_first(self.values.pending().filter(is_retaining));
        if self.weigh(&retaining).bytes > MAX_RETAINED_BYTES { retaining } else { Vec::new() }
    }

    /// The pending results that no operation has read, oldest first, except those in the scopes of other fibers.
    pub fn unread(&self, fiber: usize) -> Vec<ValueId> {
        let lists = self.scopes.of(fiber).iter().map(|scope| self.scopes[*scope].pending);
        let listed = lists.chain([UNREAD]).flat_map(|list| self.values.listed(list)).copied();
        self.oldest_first(listed.filter(|id| self.values[*id].reads == 0))
    }

    /// Every pending value that some array has, oldest first.
    pub fn all_pending(&self) -> Vec<ValueId> {
        self.oldest_first(self.values.pending().filter(|id| self.values[*id].storages > 0))
    }

    fn oldest_first(&self, ids: impl Iterator<Item = ValueId>) -> Vec<ValueId> {
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable_by_key(|id| self.values[*id].serial);
        ids
    }
}
