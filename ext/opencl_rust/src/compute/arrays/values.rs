//! The values of arrays, and the operations that are yet to compute them.
//!
//! A value is one version of all that an array holds. It never changes, unless it is lent to be written. Three counts
//! keep it: the storages that stand for it, the operands that read it, and the code that holds it for a while. It is freed
//! when the last is gone, and a write may take over its buffer when that write is the only one left.

use crate::compute::graph::{Op, Term};
use crate::compute::memory::{Doubts, Holding};
use crate::compute::model::{DType, Shape, shape};
use slab::Slab;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// What values carry for the layer that runs them.
pub trait Backend: 'static {
    type Buffer: Clone;
    /// It launches an operation.
    type Primitive: Copy;

    fn bytes(buffer: &Self::Buffer) -> usize;
    /// Whether commands that we do not see may use it.
    fn is_exposed(buffer: &Self::Buffer) -> bool;
    fn doubts(buffer: &Self::Buffer) -> Doubts;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ValueId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OperandId(u32);

/// Names a set of pending values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ListId(u32);

/// The pending results outside all scopes that no operation has read.
pub const UNREAD: ListId = ListId(0);

pub struct Value<B: Backend> {
    pub state: State<B>,
    pub dtype: DType,
    /// The count of its elements.
    pub size: usize,
    /// It is higher than those of its operands.
    pub serial: u64,
    pub storages: u32,
    pub readers: u32,
    pub holders: u32,
    /// How many operations have ever read it, whether or not they are still pending.
    pub reads: u32,
    /// The first of the operands that read it, each of which names the next.
    first_reader: Option<OperandId>,
    /// The list that it is in, and its place there.
    listing: Option<(ListId, u32)>,
    /// Whether it is that of an array, and so is computed later than the program asked for it.
    pub is_late: bool,
    /// Whether its buffer has been lent to be written. No pending work reads it while that loan is out.
    pub is_lent: bool,
    /// If its elements are known to be indices, a length that they all lie below.
    pub index_limit: Option<usize>,
    /// The length of an axis that all its elements have been found to index, from either end.
    pub checked_length: Option<usize>,
    /// The last walk that has met it, and the place that that walk gave it.
    pub mark: (u64, usize),
}

pub enum State<B: Backend> {
    Pending(Entry<B>),
    Ready(B::Buffer),
}

/// An operation that has not run yet.
pub struct Entry<B: Backend> {
    pub op: Op,
    pub primitive: B::Primitive,
    pub shape: Shape,
    pub operands: SmallVec<[OperandId; 4]>,
    /// At least what is pending for it, with itself. What several operands share counts for each.
    pub weight: Weight,
    /// Whether it must not be put off.
    pub is_urgent: bool,
    pub doubts: Doubts,
    _holding: Holding,
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Weight {
    pub operations: usize,
    /// Those of the buffers that the operations keep alive.
    pub bytes: usize,
}

struct Operand {
    term: Term<ValueId>,
    reader: ValueId,
    /// Its neighbours among the operands that read the same value.
    previous: Option<OperandId>,
    next: Option<OperandId>,
}

pub struct Values<B: Backend> {
    values: Slab<Value<B>>,
    operands: Slab<Operand>,
    lists: Slab<Vec<ValueId>>,
    serials: u64,
    walks: u64,
}

impl<B: Backend> Value<B> {
    #[inline]
    pub fn entry(&self) -> Option<&Entry<B>> {
        match &self.state {
            State::Pending(entry) => Some(entry),
            State::Ready(_) => None,
        }
    }

    #[inline]
    pub fn entry_mut(&mut self) -> Option<&mut Entry<B>> {
        match &mut self.state {
            State::Pending(entry) => Some(entry),
            State::Ready(_) => None,
        }
    }

    #[inline]
    pub fn buffer(&self) -> Option<&B::Buffer> {
        match &self.state {
            State::Pending(_) => None,
            State::Ready(buffer) => Some(buffer),
        }
    }

    pub fn bytes(&self) -> usize {
        self.size.saturating_mul(self.dtype.size())
    }

    /// Whether commands that we do not see may write it.
    #[inline]
    pub fn may_change(&self) -> bool {
        self.is_lent && self.buffer().is_some_and(B::is_exposed)
    }

    #[inline]
    pub fn doubts(&self) -> Doubts {
        match &self.state {
            State::Pending(entry) => entry.doubts.clone(),
            State::Ready(buffer) => B::doubts(buffer),
        }
    }

    #[inline]
    fn weight(&self) -> Weight {
        match &self.state {
            State::Pending(entry) => entry.weight,
            State::Ready(buffer) => Weight { operations: 0, bytes: B::bytes(buffer) },
        }
    }

    #[inline]
    fn is_unwanted(&self) -> bool {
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

    /// A new value, which the caller holds.
    #[inline]
    pub fn insert(&mut self, state: State<B>, dtype: DType, size: usize) -> ValueId {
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
            is_late: false,
            is_lent: false,
            index_limit: None,
            checked_length: None,
            mark: (0, 0),
        }) as u32)
    }

    /// The value that `op` is to compute, which the caller holds.
    #[inline]
    pub fn add(
        &mut self,
        (op, primitive): (Op, B::Primitive),
        (dtype, shape): (DType, Shape),
        terms: impl IntoIterator<Item = Term<ValueId>>,
    ) -> ValueId {
        let reader = ValueId(self.values.vacant_key() as u32);
        let mut operands = SmallVec::new();
        let mut weight = Weight { operations: 1, bytes: 0 };
        let mut doubts = Doubts::default();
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
                    // A loan that has ended does not begin again by itself.
                    input.is_lent = input.may_change();
                    is_urgent |=
                        input.is_lent || input.entry().is_some_and(|entry| entry.is_urgent);
                    weight.operations += input.weight().operations;
                    weight.bytes = weight.bytes.saturating_add(input.weight().bytes);
                    doubts.extend(&input.doubts());
                }
            }
            self.operands.insert(Operand { term, reader, previous: None, next });
            operands.push(id);
        }
        let size = shape::size(&shape);
        let _holding = Holding::operation();
        let entry = Entry { op, primitive, shape, operands, weight, is_urgent, doubts, _holding };
        self.insert(State::Pending(entry), dtype, size)
    }

    #[inline]
    pub fn note_read(&mut self, id: ValueId) {
        let value = &mut self[id];
        value.reads = value.reads.saturating_add(1);
        if value.listing.is_some_and(|(list, _)| list == UNREAD) {
            self.unlist(id);
        }
    }

    /// The operands of an operation.
    #[inline]
    pub fn terms<'a>(&'a self, entry: &'a Entry<B>) -> impl Iterator<Item = &'a Term<ValueId>> {
        entry.operands.iter().map(|id| &self.operands[id.0 as usize].term)
    }

    /// The values that one reads, once for each operand. There is none if it is ready.
    #[inline]
    pub fn inputs(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        let terms = self[id].entry().into_iter().flat_map(|entry| self.terms(entry));
        terms.filter_map(Term::elements).map(|elements| elements.value)
    }

    /// The pending values that read one, once for each operand, from the newest.
    pub fn readers(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        let operand = |id: OperandId| &self.operands[id.0 as usize];
        let first = self[id].first_reader.map(operand);
        std::iter::successors(first, move |earlier| earlier.next.map(operand))
            .map(|each| each.reader)
    }

    /// Every pending value, in no order.
    pub fn pending(&self) -> impl Iterator<Item = ValueId> {
        let pending = self.values.iter().filter(|(_, value)| value.entry().is_some());
        pending.map(|(key, _)| ValueId(key as u32))
    }

    /// The value with this id, unless that is no longer the one of this `serial`.
    pub fn get(&self, id: ValueId, serial: u64) -> Option<&Value<B>> {
        self.values.get(id.0 as usize).filter(|value| value.serial == serial)
    }

    /// `roots` and all that is pending for them, with the ready values that that reads. It gives each once, in an order
    /// that follows from their structure alone.
    pub fn walk(&mut self, roots: &[ValueId], found: &mut Vec<ValueId>) {
        self.walks += 1;
        let walk = self.walks;
        let meet = |values: &mut Slab<Value<B>>, id: ValueId| {
            (std::mem::replace(&mut values[id.0 as usize].mark.0, walk) != walk).then_some(id)
        };
        found.clear();
        found.extend(roots.iter().filter_map(|root| meet(&mut self.values, *root)));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            next += 1;
            for position in 0..self[id].entry().map_or(0, |entry| entry.operands.len()) {
                let operand = self[id].entry().map(|entry| entry.operands[position]);
                let term = operand.map(|operand| &self.operands[operand.0 as usize].term);
                let input = term.and_then(Term::elements).map(|elements| elements.value);
                found.extend(input.and_then(|input| meet(&mut self.values, input)));
            }
        }
    }

    /// Gives a value its buffer, unless another thread has been quicker. Its operands are then let go.
    pub fn settle(&mut self, id: ValueId, buffer: B::Buffer) {
        if self[id].entry().is_none() {
            return;
        }
        self.unlist(id);
        let mut unwanted = SmallVec::new();
        if let State::Pending(entry) = std::mem::replace(&mut self[id].state, State::Ready(buffer))
        {
            self.drop_operands(&entry.operands, &mut unwanted);
        }
        self.free(unwanted);
    }

    #[inline]
    pub fn hold(&mut self, id: ValueId) {
        self[id].holders += 1;
    }

    #[inline]
    pub fn let_go(&mut self, id: ValueId) {
        self[id].holders -= 1;
        self.free_if_unwanted(id);
    }

    #[inline]
    pub fn free_if_unwanted(&mut self, id: ValueId) {
        if self[id].is_unwanted() {
            self.free(smallvec::smallvec![id]);
        }
    }

    /// It frees what only those values have kept too. That is a loop, since a chain may be longer than a stack is deep.
    fn free(&mut self, mut unwanted: SmallVec<[ValueId; 16]>) {
        while let Some(id) = unwanted.pop() {
            self.unlist(id);
            if let State::Pending(entry) = &self.values.remove(id.0 as usize).state {
                self.drop_operands(&entry.operands, &mut unwanted);
            }
        }
    }

    /// Adds to `unwanted` the values that only these operands have kept.
    #[inline]
    fn drop_operands(&mut self, ids: &[OperandId], unwanted: &mut SmallVec<[ValueId; 16]>) {
        for id in ids {
            let Operand { term, previous, next, .. } = &self.operands.remove(id.0 as usize);
            let Some(input) = term.elements().map(|elements| elements.value) else { continue };
            match previous {
                Some(previous) => self.operands[previous.0 as usize].next = *next,
                None => self[input].first_reader = *next,
            }
            if let Some(next) = next {
                self.operands[next.0 as usize].previous = *previous;
            }
            self[input].readers -= 1;
            if self[input].is_unwanted() {
                unwanted.push(input);
            }
        }
    }

    pub fn new_list(&mut self) -> ListId {
        ListId(self.lists.insert(Vec::with_capacity(64)) as u32)
    }

    /// In no order.
    pub fn listed(&self, list: ListId) -> &[ValueId] {
        &self.lists[list.0 as usize]
    }

    /// Puts a pending value into `list`, unless it is in one. It leaves when it is computed or freed.
    #[inline]
    pub fn enlist(&mut self, id: ValueId, list: ListId) {
        let value = &mut self.values[id.0 as usize];
        if value.entry().is_some()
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
        let Some((list, place)) = self[id].listing.take() else { return };
        let members = &mut self.lists[list.0 as usize];
        members.swap_remove(place as usize);
        if let Some(&moved) = members.get(place as usize) {
            self[moved].listing = Some((list, place));
        }
    }

    /// Ends `list`, and hands its values to `heir`.
    pub fn merge_list(&mut self, list: ListId, heir: ListId) {
        for id in self.lists.remove(list.0 as usize) {
            self[id].listing = None;
            self.enlist(id, heir);
        }
    }
}
