//! Gathers the pending work of one flush from the arena, and encodes its structure as the key of its plan.
//!
//! The key has the operations, types and layouts. It has no buffers and no scalar values, and of an offset into a
//! buffer only what is left after subtracting an aligned origin. So the next iteration of a loop has the same key, and
//! reuses the plan. Outside the end of a scope, the key also does not depend on which dead arrays have been garbage
//! collected.
//!
//! ```text
//! t[5] * 2, where the rows of t have 16 elements:
//!
//! members   0: t, an input with origin 80   1: the multiplication
//! numbers   2
//! key       multiply(member 0 at offset 0 with shape [16], a scalar), in floats
//! ```
//!
//! `t[6] * 3` has the same key, with origin 96 and the number 3. A [`Graph`] is built only if the key has no plan yet.

use crate::compute::arrays::values::{Backend, PendingOp, ValueId, Values};
use crate::compute::graph::node::NumberBytes;
use crate::compute::graph::{Formula, Graph, Node, Op, TermOf};
use crate::compute::model::Layout;

/// Origins are multiples of this many elements. No choice of kernel depends on more than an offset modulo this.
const WIDEST_ALIGNMENT: usize = 8;

/// What a flush knows about whether the intermediate values will be needed again.
#[derive(Clone, Copy, PartialEq)]
pub enum Liveness {
    /// A dead temporary looks alive until it is garbage collected, so every value is assumed to be alive.
    Unknown,
    /// A scope has just released its temporaries, so the reference counts are accurate.
    Exact,
}

/// One value of a flush: an input that has a buffer, or a pending operation.
#[derive(Clone, Copy)]
pub struct Member {
    pub id: ValueId,
    /// For an input, or for the result of an in-place write: the element that the plan's offsets are relative to.
    pub origin: Option<usize>,
    /// Whether the value is a root of the flush, and so must end up in a buffer.
    escapes: bool,
    /// Whether the value may be needed after the flush.
    is_live: bool,
    /// How many operands in the flush read the value.
    references: u32,
    /// How many distinct operations those operands belong to.
    readers: u32,
    /// The index of the last such operation, so that each is counted once.
    last_reader: usize,
}

/// The gathered work of a flush. Its vectors are reused by the next flush, so running a cached plan allocates nothing
/// here.
#[derive(Default)]
pub struct Gathered {
    /// First the inputs, and then the pending values in program order.
    pub members: Vec<Member>,
    /// The number of inputs.
    pub inputs: usize,
    /// The scalar operands, in the order of the members and their operands.
    pub numbers: Vec<NumberBytes>,
    /// The key of the plan.
    pub key: Vec<u64>,
    /// Whether any of the work was deferred past the call that asked for it.
    pub is_deferred: bool,
    /// Scratch space for the traversal.
    found: Vec<ValueId>,
}

impl Gathered {
    /// Gathers all that is pending for `roots`, which are themselves pending, and writes the key.
    pub fn collect<B: Backend>(
        &mut self,
        values: &mut Values<B>,
        roots: &[ValueId],
        liveness: Liveness,
    ) {
        self.number_members(values, roots);
        self.count_readers(values);
        self.find_live(values, liveness);
        self.numbers.clear();
        self.key.clear();
        self.key.push(self.inputs as u64);
        for index in self.inputs..self.members.len() {
            self.describe(values, index);
        }
    }

    /// Fills `members`, and writes each member's index into its value's `mark`.
    fn number_members<B: Backend>(&mut self, values: &mut Values<B>, roots: &[ValueId]) {
        values.walk(roots, &mut self.found);
        let member = |id: &ValueId| Member {
            id: *id,
            origin: None,
            escapes: false,
            is_live: false,
            references: 0,
            readers: 0,
            last_reader: usize::MAX,
        };
        self.members.clear();
        self.members
            .extend(self.found.iter().filter(|id| values[**id].pending_op().is_none()).map(member));
        self.inputs = self.members.len();
        self.found.retain(|id| values[*id].pending_op().is_some());
        self.found.sort_unstable_by_key(|id| values[*id].serial);
        self.members.extend(self.found.iter().map(member));
        self.is_deferred = self.found.iter().any(|id| values[*id].is_deferred);
        for (index, member) in self.members.iter().enumerate() {
            values[member.id].mark.1 = index;
        }
        roots.iter().for_each(|root| self.members[values[*root].mark.1].escapes = true);
    }

    /// Counts the readers of each member, and takes each origin from the first operand with an offset into that member.
    fn count_readers<B: Backend>(&mut self, values: &Values<B>) {
        for index in self.inputs..self.members.len() {
            let Some(pending) = values[self.members[index].id].pending_op() else { continue };
            for term in values.terms(pending) {
                let Some(elements) = term.elements() else { continue };
                let input = &mut self.members[values[elements.value].mark.1];
                input.references += 1;
                input.readers +=
                    u32::from(std::mem::replace(&mut input.last_reader, index) != index);
                // What an out-of-place write copies depends on where in the buffer it writes, so its offsets stay
                // absolute.
                if matches!(
                    (&pending.op, term),
                    (Op::Write { is_out_of_place: true }, TermOf::Table(_))
                ) {
                    input.origin = Some(0);
                }
                if let Some(owner) = self.origin_owner(values, (index, pending), term) {
                    let origin = elements.layout.offset / WIDEST_ALIGNMENT * WIDEST_ALIGNMENT;
                    self.members[owner].origin.get_or_insert(origin);
                }
            }
        }
    }

    /// The member whose origin the offset of `term`, an operand of the operation at `index`, is relative to. An operand
    /// that reads a pending value has none, since its offset decides how it is fused.
    fn origin_owner<B: Backend>(
        &self,
        values: &Values<B>,
        (index, pending): (usize, &PendingOp<B>),
        term: &TermOf<ValueId>,
    ) -> Option<usize> {
        let input = values[term.elements()?.value].mark.1;
        match (&pending.op, term) {
            (Op::Write { is_out_of_place: false }, TermOf::Table(_)) => Some(index),
            (Op::Matmul, _) | (_, TermOf::Elements(_)) => (input < self.inputs).then_some(input),
            _ => None,
        }
    }

    /// Marks the members that may be needed after the flush.
    fn find_live<B: Backend>(&mut self, values: &Values<B>, liveness: Liveness) {
        for index in (self.inputs..self.members.len()).rev() {
            let member = &mut self.members[index];
            let value = &values[member.id];
            member.is_live |= liveness == Liveness::Unknown
                || value.storages > 0
                || value.holders > 0
                || value.readers > member.references;
            // A value that may stay pending keeps its operands alive.
            if liveness == Liveness::Exact && member.is_live && !member.escapes {
                for input in values.inputs(member.id) {
                    self.members[values[input].mark.1].is_live = true;
                }
            }
        }
    }

    /// How many operations outside the flush have read member `index`, capped at 2. It is 0 for a root, and for a value
    /// that cannot be needed again.
    fn other_readers<B: Backend>(&self, values: &Values<B>, index: usize) -> u32 {
        let Member { id, escapes, is_live, readers, .. } = self.members[index];
        if is_live && !escapes { values[id].reads.saturating_sub(readers).min(2) } else { 0 }
    }

    /// The offset of an operand in the plan: relative to its origin, if it has one.
    fn planned_offset<B: Backend>(
        &self,
        values: &Values<B>,
        reader: (usize, &PendingOp<B>),
        term: &TermOf<ValueId>,
        layout: &Layout,
    ) -> usize {
        let owner = self.origin_owner(values, reader, term);
        layout.offset.wrapping_sub(owner.and_then(|owner| self.members[owner].origin).unwrap_or(0))
    }

    /// Appends the operation of member `index` to the key, and its scalars to `numbers`.
    fn describe<B: Backend>(&mut self, values: &Values<B>, index: usize) {
        let Member { id, escapes, .. } = self.members[index];
        let Some(pending) = values[id].pending_op() else { return };
        let facts = u64::from(escapes) | u64::from(self.other_readers(values, index)) << 1;
        let counts = (pending.shape.len() as u64) << 16 | (pending.operands.len() as u64) << 32;
        self.key.push(facts | (values[id].dtype as u64) << 8 | counts);
        self.key.extend(pending.shape.iter().map(|length| *length as u64));
        describe_op(&pending.op, &mut self.key);
        for term in values.terms(pending) {
            let input = term.elements().map_or(0, |elements| values[elements.value].mark.1);
            let (kind, layout) = match term {
                TermOf::Elements(elements) => (0, Some(&elements.layout)),
                // A map takes only the pointer of a table, so the table's layout does not matter.
                TermOf::Table(_) if matches!(pending.op, Op::Elementwise { .. }) => (1, None),
                TermOf::Table(elements) => (1, Some(&elements.layout)),
                TermOf::Number(..) => (2, None),
                TermOf::Iota(layout) => (3, Some(layout)),
                TermOf::Draws(generator, _, layout) => {
                    self.key.extend([4, std::ptr::from_ref(*generator) as u64]);
                    (4, Some(layout))
                }
            };
            let rank = layout.map_or(0, |layout| layout.shape.len()) as u64;
            self.key.push(kind | (term.dtype() as u64) << 8 | rank << 16 | (input as u64) << 32);
            self.numbers.extend(term.number_bytes());
            if let Some(layout) = layout {
                self.key.push(self.planned_offset(values, (index, pending), term, layout) as u64);
                self.key.extend(layout.shape.iter().map(|length| *length as u64));
                self.key.extend(layout.strides.iter().map(|stride| *stride as u64));
            }
        }
    }

    /// The graph that the key describes, and the primitive of each node. It relies on the marks that [`Self::collect`]
    /// has left in `values`, so no other traversal may come between the two.
    pub fn graph<B: Backend>(&self, values: &Values<B>) -> (Graph, Vec<B::Primitive>) {
        let mut nodes = Vec::new();
        let mut primitives = Vec::new();
        let mut numbers = 0;
        for (index, member) in self.members.iter().enumerate() {
            let Some(pending) = values[member.id].pending_op() else { continue };
            let operand = |term: &TermOf<ValueId>| {
                let mut planned = term.renamed(|input| values[*input].mark.1);
                if let TermOf::Elements(elements) | TermOf::Table(elements) = &mut planned {
                    elements.layout.offset =
                        self.planned_offset(values, (index, pending), term, &elements.layout);
                }
                planned
            };
            nodes.push(Node {
                op: pending.op.clone(),
                dtype: values[member.id].dtype,
                shape: pending.shape.clone(),
                operands: values.terms(pending).map(operand).collect(),
                first_number: numbers,
                escapes: member.escapes,
                other_readers: self.other_readers(values, index),
            });
            primitives.push(pending.primitive);
            numbers += values.terms(pending).filter_map(TermOf::number_bytes).count();
        }
        (Graph { inputs: self.inputs, nodes }, primitives)
    }
}

/// Appends `op` to `key`. The low byte of the first word is the kind of operation, which determines what follows.
fn describe_op(op: &Op, key: &mut Vec<u64>) {
    match op {
        Op::Elementwise { formula: Formula::Builtin(operation), work } => {
            key.extend([(*work as u64) << 8, std::ptr::from_ref(*operation) as u64]);
        }
        Op::Elementwise { formula: Formula::UserExpression(expression), work } => {
            key.push(1 | (*work as u64) << 8);
            let names = expression.names.iter().map(String::as_str);
            for text in names.chain([expression.name, &expression.text]) {
                key.push(text.len() as u64);
                let word =
                    |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
                key.extend(text.as_bytes().chunks(8).map(word));
            }
        }
        Op::Reduce { reduction, extent, is_by_rows } => {
            key.extend([2 | u64::from(*is_by_rows) << 8, std::ptr::from_ref(*reduction) as u64]);
            key.extend([extent.outer, extent.length, extent.inner].map(|length| length as u64));
        }
        Op::Matmul => key.push(3),
        Op::Write { is_out_of_place } => key.push(4 | u64::from(*is_out_of_place) << 8),
        Op::Read => key.push(5),
    }
}
