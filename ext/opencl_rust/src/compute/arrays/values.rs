//! The values of arrays, and the graph of pending operations between them.
//!
//! A value is one version of all the elements of an array: a buffer, or the operation that will compute one. It never
//! changes, unless it is exported for writing. Three reference counts keep it alive:
//!
//! | Count | Of |
//! |---|---|
//! | `storages` | The arrays (each together with its views) whose current value it is |
//! | `readers` | The operands of pending operations that read it |
//! | `holders` | Rust code that holds it for a while |
//!
//! ```text
//! y = x + 1       x: 1 storage, 1 reader      y: pending, 1 storage
//! x.release       x: 1 reader, so its buffer stays
//! y.to_a          y gets a buffer and drops its operands, which frees x
//! ```
//!
//! A write may take over a value's buffer when that write is the only reference left.

use crate::compute::graph::{Op, TermOf};
use crate::compute::memory::{DeferredChecks, MemoryCharge};
use crate::compute::model::{DType, Shape, shape};
use slab::Slab;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// The types that values carry for the layer that runs them. Tests substitute a backend without a device.
pub trait Backend: 'static {
    type Buffer: Clone;
    /// What launches an operation.
    type Primitive: Copy;

    fn bytes(buffer: &Self::Buffer) -> usize;
    /// Whether commands outside the array library may use the buffer.
    fn is_exposed(buffer: &Self::Buffer) -> bool;
    fn deferred_checks(buffer: &Self::Buffer) -> DeferredChecks;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ValueId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OperandId(u32);

/// Identifies a list of pending values. Each scope has one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ListId(u32);

/// The list of pending results outside all scopes that no operation has read.
pub const UNREAD: ListId = ListId(0);

pub struct Value<B: Backend> {
    pub state: ValueState<B>,
    pub dtype: DType,
    /// The number of elements.
    pub size: usize,
    /// The serial number, in order of creation, and so higher than those of the value's operands. It is never reused,
    /// as an id is.
    pub serial: u64,
    pub storages: u32,
    pub readers: u32,
    pub holders: u32,
    /// How many operations have ever read the value, whether or not they are still pending.
    pub reads: u32,
    /// The head of the linked list of operands that read the value, newest first.
    first_reader: Option<OperandId>,
    /// The list of pending values that the value is in, and its index there.
    listing: Option<(ListId, u32)>,
    /// Whether the value belongs to an array and was left pending, so that it is computed later than the program asked
    /// for it.
    pub is_deferred: bool,
    /// Whether the buffer has been exported for writing. No pending operation reads the value while that export lasts.
    pub is_exported: bool,
    /// If the elements are known to be indices, an exclusive upper bound on them.
    pub index_limit: Option<usize>,
    /// The length of an axis for which all elements have been checked to be valid indices, negative ones included.
    pub checked_length: Option<usize>,
    /// Scratch space for traversals: the number of the last traversal that visited the value, and the value's index
    /// among the members of the flush that is being gathered.
    pub mark: (u64, usize),
}

pub enum ValueState<B: Backend> {
    Pending(PendingOp<B>),
    Ready(B::Buffer),
}

/// An operation that has not run yet.
pub struct PendingOp<B: Backend> {
    pub op: Op,
    pub primitive: B::Primitive,
    pub shape: Shape,
    pub operands: SmallVec<[OperandId; 4]>,
    /// An upper bound on the work that is pending for the value, including this operation. Work that several operands
    /// share is counted for each.
    pub weight: Weight,
    /// Whether the operation must run now, because it depends on a buffer that is exported for writing.
    pub is_urgent: bool,
    /// The deferred checks that the result depends on.
    pub deferred_checks: DeferredChecks,
    _charge: MemoryCharge,
}

/// The size of the pending work behind a value.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Weight {
    pub operations: usize,
    /// The bytes of the input buffers that the operations keep alive.
    pub bytes: usize,
}

/// An edge of the graph: one operand of the pending value `reader`.
struct OperandEdge {
    term: TermOf<ValueId>,
    reader: ValueId,
    /// The links of the doubly linked list of operands that read the same value.
    previous: Option<OperandId>,
    next: Option<OperandId>,
}

pub struct Values<B: Backend> {
    values: Slab<Value<B>>,
    operands: Slab<OperandEdge>,
    lists: Slab<Vec<ValueId>>,
    /// The last serial number given to a value.
    serials: u64,
    /// The number of traversals so far.
    walks: u64,
}

impl<B: Backend> Value<B> {
    /// The operation that will compute the value. `None` once the value has a buffer.
    #[inline]
    pub fn pending_op(&self) -> Option<&PendingOp<B>> {
        match &self.state {
            ValueState::Pending(pending) => Some(pending),
            ValueState::Ready(_) => None,
        }
    }

    #[inline]
    pub fn pending_op_mut(&mut self) -> Option<&mut PendingOp<B>> {
        match &mut self.state {
            ValueState::Pending(pending) => Some(pending),
            ValueState::Ready(_) => None,
        }
    }

    #[inline]
    pub fn buffer(&self) -> Option<&B::Buffer> {
        match &self.state {
            ValueState::Pending(_) => None,
            ValueState::Ready(buffer) => Some(buffer),
        }
    }

    pub fn bytes(&self) -> usize {
        self.size.saturating_mul(self.dtype.size())
    }

    /// Whether commands outside the array library may write the value's buffer.
    #[inline]
    pub fn may_change(&self) -> bool {
        self.is_exported && self.buffer().is_some_and(B::is_exposed)
    }

    #[inline]
    pub fn deferred_checks(&self) -> DeferredChecks {
        match &self.state {
            ValueState::Pending(pending) => pending.deferred_checks.clone(),
            ValueState::Ready(buffer) => B::deferred_checks(buffer),
        }
    }

    #[inline]
    fn weight(&self) -> Weight {
        match &self.state {
            ValueState::Pending(pending) => pending.weight,
            ValueState::Ready(buffer) => Weight { operations: 0, bytes: B::bytes(buffer) },
        }
    }

    #[inline]
    fn is_unreferenced(&self) -> bool {
        self.storages == 0 && self.readers == 0 && self.holders == 0
    }
}

impl<B: Backend> Index<ValueId> for Values<B> {
    type Output = Value<B>;

    #[inline]
    fn index(&self, id: ValueId) -> &Value<B> {
        &self.values[id.0 as usize]
    }
}

impl<B: Backend> IndexMut<ValueId> for Values<B> {
    #[inline]
    fn index_mut(&mut self, id: ValueId) -> &mut Value<B> {
        &mut self.values[id.0 as usize]
    }
}

impl<B: Backend> Values<B> {
    pub fn new() -> Self {
        let lists = Slab::from_iter([(UNREAD.0 as usize, Vec::new())]);
        Self { values: Slab::new(), operands: Slab::new(), lists, serials: 0, walks: 0 }
    }

    /// Adds a value. The caller owns its one reference, as a holder.
    #[inline]
    pub fn insert(&mut self, state: ValueState<B>, dtype: DType, size: usize) -> ValueId {
        self.serials += 1;
        ValueId(self.values.insert(Value {
            state,
            dtype,
            size,
            serial: self.serials,
            storages: 0,
            readers: 0,
            holders: 1,
            reads: 0,
            first_reader: None,
            listing: None,
            is_deferred: false,
            is_exported: false,
            index_limit: None,
            checked_length: None,
            mark: (0, 0),
        }) as u32)
    }

    /// Adds the pending result of `op` on the operands `terms`. The caller owns its one reference, as a holder.
    #[inline]
    pub fn add(
        &mut self,
        (op, primitive): (Op, B::Primitive),
        (dtype, shape): (DType, Shape),
        terms: impl IntoIterator<Item = TermOf<ValueId>>,
    ) -> ValueId {
        let reader = ValueId(self.values.vacant_key() as u32);
        let mut operands = SmallVec::new();
        let mut weight = Weight { operations: 1, bytes: 0 };
        let mut checks = DeferredChecks::default();
        let mut is_urgent = false;
        for term in terms {
            let id = OperandId(self.operands.vacant_key() as u32);
            let mut next = None;
            if let Some(input) = term.elements().map(|elements| elements.value) {
                next = self[input].first_reader.replace(id);
                self[input].readers += 1;
                let newest = next.map(|next| &mut self.operands[next.0 as usize]);
                let is_read_already = newest.is_some_and(|newest| {
                    newest.previous = Some(id);
                    newest.reader == reader
                });
                if !is_read_already {
                    self.note_read(input);
                    let input = &mut self[input];
                    // An export that has ended cannot begin again by itself, so the flag can be cleared.
                    input.is_exported = input.may_change();
                    is_urgent |= input.is_exported
                        || input.pending_op().is_some_and(|pending| pending.is_urgent);
                    weight.operations += input.weight().operations;
                    weight.bytes = weight.bytes.saturating_add(input.weight().bytes);
                    checks.extend(&input.deferred_checks());
                }
            }
            self.operands.insert(OperandEdge { term, reader, previous: None, next });
            operands.push(id);
        }
        let size = shape::size(&shape);
        let _charge = MemoryCharge::operation();
        let pending = PendingOp {
            op,
            primitive,
            shape,
            operands,
            weight,
            is_urgent,
            deferred_checks: checks,
            _charge,
        };
        self.insert(ValueState::Pending(pending), dtype, size)
    }

    /// Counts one more operation that has read the value `id`.
    #[inline]
    pub fn note_read(&mut self, id: ValueId) {
        let value = &mut self[id];
        value.reads = value.reads.saturating_add(1);
        if value.listing.is_some_and(|(list, _)| list == UNREAD) {
            self.unlist(id);
        }
    }

    /// The operands of a pending operation.
    #[inline]
    pub fn terms<'a>(
        &'a self,
        pending: &'a PendingOp<B>,
    ) -> impl Iterator<Item = &'a TermOf<ValueId>> {
        pending.operands.iter().map(|id| &self.operands[id.0 as usize].term)
    }

    /// The values that `id` reads, once for each operand. There are none if `id` has a buffer.
    #[inline]
    pub fn inputs(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        let terms = self[id].pending_op().into_iter().flat_map(|pending| self.terms(pending));
        terms.filter_map(TermOf::elements).map(|elements| elements.value)
    }

    /// The pending values that read `id`, once for each operand, newest first.
    pub fn readers(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        let operand = |id: OperandId| &self.operands[id.0 as usize];
        let first = self[id].first_reader.map(operand);
        std::iter::successors(first, move |earlier| earlier.next.map(operand))
            .map(|each| each.reader)
    }

    /// Every pending value, in no order.
    pub fn pending(&self) -> impl Iterator<Item = ValueId> {
        let pending = self.values.iter().filter(|(_, value)| value.pending_op().is_some());
        pending.map(|(key, _)| ValueId(key as u32))
    }

    /// The value `id`. `None` if the value with this `serial` number has been freed, even if its id has been reused.
    pub fn get(&self, id: ValueId, serial: u64) -> Option<&Value<B>> {
        self.values.get(id.0 as usize).filter(|value| value.serial == serial)
    }

    /// Fills `found` with `roots`, the pending values that they depend on, and the computed values that those read. The
    /// traversal is breadth-first and lists each value once, in an order that depends only on the graph's structure.
    pub fn walk(&mut self, roots: &[ValueId], found: &mut Vec<ValueId>) {
        self.walks += 1;
        let walk = self.walks;
        let visit = |values: &mut Slab<Value<B>>, id: ValueId| {
            (std::mem::replace(&mut values[id.0 as usize].mark.0, walk) != walk).then_some(id)
        };
        found.clear();
        found.extend(roots.iter().filter_map(|root| visit(&mut self.values, *root)));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            next += 1;
            for position in 0..self[id].pending_op().map_or(0, |pending| pending.operands.len()) {
                let operand = self[id].pending_op().map(|pending| pending.operands[position]);
                let term = operand.map(|operand| &self.operands[operand.0 as usize].term);
                let input = term.and_then(TermOf::elements).map(|elements| elements.value);
                found.extend(input.and_then(|input| visit(&mut self.values, input)));
            }
        }
    }

    /// Gives a pending value its buffer, and drops its operands. It does nothing if another thread has computed the
    /// value first.
    pub fn set_buffer(&mut self, id: ValueId, buffer: B::Buffer) {
        if self[id].pending_op().is_none() {
            return;
        }
        self.unlist(id);
        let mut unreferenced = SmallVec::new();
        if let ValueState::Pending(pending) =
            std::mem::replace(&mut self[id].state, ValueState::Ready(buffer))
        {
            self.drop_operands(&pending.operands, &mut unreferenced);
        }
        self.free(unreferenced);
    }

    #[inline]
    pub fn hold(&mut self, id: ValueId) {
        self[id].holders += 1;
    }

    /// Drops a holder's reference, and frees the value if no other reference is left.
    #[inline]
    pub fn drop_hold(&mut self, id: ValueId) {
        self[id].holders -= 1;
        self.free_if_unreferenced(id);
    }

    #[inline]
    pub fn free_if_unreferenced(&mut self, id: ValueId) {
        if self[id].is_unreferenced() {
            self.free(smallvec::smallvec![id]);
        }
    }

    /// Frees the `unreferenced` values, and those that only they kept alive. It does not recurse, since a chain may be
    /// longer than the stack is deep.
    fn free(&mut self, mut unreferenced: SmallVec<[ValueId; 16]>) {
        while let Some(id) = unreferenced.pop() {
            self.unlist(id);
            if let ValueState::Pending(pending) = &self.values.remove(id.0 as usize).state {
                self.drop_operands(&pending.operands, &mut unreferenced);
            }
        }
    }

    /// Removes the operands `ids`, and adds to `unreferenced` the values that only they kept alive.
    #[inline]
    fn drop_operands(&mut self, ids: &[OperandId], unreferenced: &mut SmallVec<[ValueId; 16]>) {
        for id in ids {
            let OperandEdge { term, previous, next, .. } = &self.operands.remove(id.0 as usize);
            let Some(input) = term.elements().map(|elements| elements.value) else { continue };
            match previous {
                Some(previous) => self.operands[previous.0 as usize].next = *next,
                None => self[input].first_reader = *next,
            }
            if let Some(next) = next {
                self.operands[next.0 as usize].previous = *previous;
            }
            self[input].readers -= 1;
            if self[input].is_unreferenced() {
                unreferenced.push(input);
            }
        }
    }

    pub fn new_list(&mut self) -> ListId {
        ListId(self.lists.insert(Vec::with_capacity(64)) as u32)
    }

    /// The values in `list`, in no order.
    pub fn listed(&self, list: ListId) -> &[ValueId] {
        &self.lists[list.0 as usize]
    }

    /// Adds a pending value to `list`, unless it is already in a list. The value leaves when it is computed or freed.
    #[inline]
    pub fn enlist(&mut self, id: ValueId, list: ListId) {
        let value = &mut self.values[id.0 as usize];
        if value.pending_op().is_some()
            && value.listing.is_none()
            && (list != UNREAD || value.reads == 0)
        {
            let members = &mut self.lists[list.0 as usize];
            value.listing = Some((list, members.len() as u32));
            members.push(id);
        }
    }

    #[inline]
    fn unlist(&mut self, id: ValueId) {
        let Some((list, index)) = self[id].listing.take() else { return };
        let members = &mut self.lists[list.0 as usize];
        members.swap_remove(index as usize);
        if let Some(&moved) = members.get(index as usize) {
            self[moved].listing = Some((list, index));
        }
    }

    /// Removes `list`, and moves its values to the list `into`.
    pub fn merge_list(&mut self, list: ListId, into: ListId) {
        for id in self.lists.remove(list.0 as usize) {
            self[id].listing = None;
            self.enlist(id, into);
        }
    }
}
