//! When pending work starts, besides when its result is read and when its scope ends. Each rule names the values to
//! compute, and `fusion.rs` has that done.
//!
//! | Rule | Why |
//! |---|---|
//! | [`Arena::is_due_at_once`] | Heavy work keeps the device busy while Ruby goes on, and a lent input could change |
//! | [`Arena::is_too_heavy`] | A loop must settle on a few kernels, and on flat memory |
//! | [`Arena::take_waiting_product`] | A product is heavy too, but waits for the map that may follow it |
//! | [`Arena::readers_to_run_first`] | A write would else copy a large array for the sake of a few rows |
//! | [`Arena::hoarders`] | As typed, a small result could keep large dead inputs alive for ever |
//! | [`Arena::unread`] | `finish` and `profile` cover all that has been asked for |

use crate::compute::arrays::arena::Arena;
use crate::compute::arrays::scopes::{ScopeId, WaitingProduct};
use crate::compute::arrays::values::{Backend, UNREAD, ValueId, Weight};
use crate::compute::graph::node::Elements;
use crate::compute::graph::{Op, Term};

/// So many pending operations are computed before another reads them.
pub const MOST_PENDING: usize = 32;
/// Together, pending results that are much smaller than their inputs may keep so many bytes alive.
pub const MOST_HOARDED: usize = 256 << 20;
/// The last so many values may still be read by the expression that is being written.
const RECENT: u64 = 2 * MOST_PENDING as u64;
/// A launch takes as long as moving so many bytes.
const LAUNCH_BYTES: usize = 64 << 10;

impl<B: Backend> Arena<B> {
    /// Whether a new value must not be put off. An empty one costs nothing.
    #[inline]
    pub fn is_due_at_once(&self, id: ValueId) -> bool {
        let value = &self.values[id];
        value.entry().is_none_or(|entry| {
            let is_heavy = matches!(entry.op, Op::Reduce { is_by_rows: false, .. });
            is_heavy || entry.is_urgent || value.size == 0
        })
    }

    /// Notes that the program has been given a pending value in `scope`.
    #[inline]
    pub fn put_off(&mut self, id: ValueId, scope: ScopeId) {
        self.values.enlist(id, self.scopes[scope].pending);
        self.follow_product(id, scope);
    }

    /// Has the product that waits in `scope` wait for this value too, if that is its next map.
    #[inline]
    pub fn follow_product(&mut self, id: ValueId, scope: ScopeId) {
        if let Some(WaitingProduct { itself, last }) = self.scopes[scope].product
            && self.values.get(last.0, last.1).is_some()
            && self.follows(id, last.0)
        {
            let last = (id, self.values[id].serial);
            self.scopes[scope].product = Some(WaitingProduct { itself, last });
        }
    }

    /// Whether a value is a map that reads the `earlier` one at its own index, while both are pending.
    fn follows(&self, id: ValueId, earlier: ValueId) -> bool {
        self.values[id].entry().is_some_and(|entry| {
            let is_at_own_index = |term: &Term<ValueId>| {
                matches!(term, Term::Elements(read) if read.value == earlier && read.layout.is_all_of(&entry.shape))
            };
            matches!(entry.op, Op::Elementwise { .. })
                && self.values[earlier].entry().is_some()
                && self.values.terms(entry).any(is_at_own_index)
        })
    }

    /// Whether so much is pending for a value that it must be computed before more is built on it.
    #[inline]
    pub fn is_too_heavy(&mut self, id: ValueId, most_bytes: usize) -> bool {
        let is_heavy =
            |weight: Weight| weight.operations >= MOST_PENDING || weight.bytes > most_bytes;
        if !self.values[id].entry().is_some_and(|entry| is_heavy(entry.weight)) {
            return false;
        }
        let exact = self.weigh(&[id]);
        self.values[id].entry_mut().into_iter().for_each(|entry| entry.weight = exact);
        is_heavy(exact)
    }

    /// Exactly what is pending for `roots`.
    #[cold]
    fn weigh(&mut self, roots: &[ValueId]) -> Weight {
        let mut all = Vec::new();
        self.values.walk(roots, &mut all);
        let buffers = || all.iter().filter_map(|id| self.values[*id].buffer());
        let bytes = buffers().map(B::bytes).fold(0, usize::saturating_add);
        Weight { operations: all.len() - buffers().count(), bytes }
    }

    pub fn wait_with_product(&mut self, id: ValueId, scope: ScopeId) {
        let itself = (id, self.values[id].serial);
        self.scopes[scope].product = Some(WaitingProduct { itself, last: itself });
    }

    /// The last map after the product that waits in `scope`. The next product or write is the end of its patience.
    pub fn take_waiting_product(&mut self, scope: ScopeId) -> Option<ValueId> {
        let WaitingProduct { itself, last } = self.scopes[scope].product.take()?;
        // Once the product has run, a map that is still pending is most likely a step that another kernel has taken in.
        self.values.get(itself.0, itself.1)?.entry()?;
        self.values.get(last.0, last.1).map(|_| last.0)
    }

    /// The pending readers of a value that is about to be written, if computing them moves fewer bytes than copying it.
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

    /// Whether a write of `values` to the elements of `target` should go to a new buffer. It should if they are most of their
    /// value and `values` read that: in place, those would have to be stored first, or all of the value copied.
    pub fn is_better_fresh(&mut self, target: &Elements<ValueId>, values: &Term<ValueId>) -> bool {
        let size = self.values[target.value].size;
        let Some(source) = values.elements().filter(|_| target.layout.size() >= size.div_ceil(2))
        else {
            return false;
        };
        let mut sources = Vec::new();
        self.values.walk(&[source.value], &mut sources);
        sources.contains(&target.value) && target.layout.gaps(size).is_some()
    }

    /// The older results that keep much more memory alive than they would take, if together that is too much.
    /// `newest` is the serial of the last value.
    #[cold]
    pub fn hoarders(&mut self, newest: u64) -> Vec<ValueId> {
        let is_hoarding = |id: &ValueId| {
            let value = &self.values[*id];
            (value.storages > 0 && value.readers == 0)
                && value.serial + RECENT < newest
                && value.entry().is_some_and(|entry| entry.weight.bytes / 2 > value.bytes())
        };
        let hoarders = self.oldest_first(self.values.pending().filter(is_hoarding));
        if self.weigh(&hoarders).bytes > MOST_HOARDED { hoarders } else { Vec::new() }
    }

    /// The pending results that no operation has read, but for those in the scopes of other fibers.
    pub fn unread(&self, fiber: usize) -> Vec<ValueId> {
        let lists = self.scopes.of(fiber).iter().map(|scope| self.scopes[*scope].pending);
        let listed = lists.chain([UNREAD]).flat_map(|list| self.values.listed(list)).copied();
        self.oldest_first(listed.filter(|id| self.values[*id].reads == 0))
    }

    /// Every pending value that an array has.
    pub fn all_pending(&self) -> Vec<ValueId> {
        self.oldest_first(self.values.pending().filter(|id| self.values[*id].storages > 0))
    }

    fn oldest_first(&self, ids: impl Iterator<Item = ValueId>) -> Vec<ValueId> {
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable_by_key(|id| self.values[*id].serial);
        ids
    }
}
